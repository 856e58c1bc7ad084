"""The reward: fluency, paid only while the meaning is kept and the source is not copied."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from fluency.core.cores import threads
from fluency.core.errors import FluencyError, FluencyWarning
from fluency.core.faults import NOT_A_QUESTION
from fluency.core.normalising import is_blank
from fluency.core.scorer import Scorer, as_texts
from fluency.corpora.texts import read_corpus
from fluency.reward import judges
from fluency.reward.completions import answer, instructions, question_in, said, without_reasoning
from fluency.reward.meaning import Match
from fluency.reward.wording import Wording
from fluency.scorers import DEFAULT, ScorerLike, load, restore

MAX_CHARACTERS = 1000  # far over any one question, and it bounds what a runaway completion costs
_KEPT_SOURCES = 4096  # a trainer offers many candidates for each source, so sources are cached
_BATCH = 512  # candidates whose readings are held at once
_WORTH_A_THREAD = 32  # candidates

SLIP = 0.3  # what is left of the fluency after each sure fault that the scorer may have missed
STATEMENT = 0.05  # and what is left if the text asks nothing
LABELLED = 0.2  # of the economy, if a label comes before the question
FRAMED = 0.4  # and after each empty phrase: a learner hides a change of meaning behind one
# Tinkering is paid as a repair, by the fluency it gains. A gain of about a quarter earns in full.
TINKERING, PER_GAIN = 0.2, 3
LEAST_NOVELTY = 0.1  # above a copy's 0, so that a learner gains by trying
FEWEST_USUAL = 10  # finite scores of good questions, without which no line is fitted
LEAST_SPREAD = 1e-6  # a scorer that is a straight line in length has none of its own


class ParaphraseReward:
    """A number from 0 to 1 for each rewrite of a source question.

    ``meaning`` is "learned", by a shipped model that needs no download, or "entailment", which
    adds a model from the hub. "auto" takes the second for the scorers ``neural``, ``lm`` and
    ``mlm``. "words" and "sentences" judge by shared words, the second with a sentence model.
    The object is also a reward function for TRL, which finds the sources in the data
    set's column ``source_column``.
    """

    def __init__(
        self, scorer: ScorerLike = DEFAULT, *, meaning: str = "auto", source_column: str = "source"
    ) -> None:
        self._scorer = load(scorer)
        if meaning == "auto":
            meaning = "entailment" if self._scorer.name in ("neural", "lm", "mlm") else "learned"
        self._judge, self._column = judges.judge(str(meaning)), source_column
        self._known: dict[str, float] = {}
        self.__name__ = "paraphrase_reward"

    @property
    def signature(self) -> str:
        """All that a reward depends on: how meaning is judged, and the scorer's signature."""
        model = f"|meaning_hash={self._judge.hash}" if self._judge.hash else ""
        return f"reward|meaning={self._judge.name}{model}|{self._scorer.signature}"

    @property
    def scorer(self) -> Scorer:
        """The measure of fluency."""
        return self._scorer

    def stored(self) -> dict[str, Any]:
        """The reward as data, to keep inside a policy. ``restore`` reads it back."""
        return {"scorer": self._scorer.stored(), **self._judge.stored()}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        """A reward from what ``stored`` gave."""
        self = cls(restore(state["scorer"]), meaning="words")
        self._judge = judges.restored(state)
        return self

    def score(self, sources: Iterable[str] | str, candidates: Iterable[str]) -> np.ndarray:
        """One reward per candidate. A single source stands for all of them."""
        return self.parts(sources, candidates)["reward"]

    def parts(
        self, sources: Iterable[str] | str, candidates: Iterable[str]
    ) -> dict[str, np.ndarray]:
        """``reward``, and the factors that it is the product of.

        A candidate's ``<think>`` block is left out. One that never closes it, is blank, or is over
        the length limit gets 0 for each, and no error: a learner must be free to write anything.
        """
        texts = [without_reasoning(text) for text in as_texts(candidates, "candidates")]
        origins = (
            [sources] * len(texts) if isinstance(sources, str) else as_texts(sources, "sources")
        )
        if len(origins) != len(texts):
            raise FluencyError(
                f"there are {len(origins)} sources and {len(texts)} candidates; give one source for each"
            )
        for i, source in enumerate(origins):
            if len(source) > MAX_CHARACTERS:
                raise FluencyError(
                    f"sources[{i}] is over {MAX_CHARACTERS:,} characters; give the question alone"
                )
        found = np.zeros((len(texts), 4))
        usable = [
            i for i, text in enumerate(texts) if len(text) <= MAX_CHARACTERS and not is_blank(text)
        ]
        for start in range(0, len(usable), _BATCH):
            batch = usable[start : start + _BATCH]
            found[batch] = self._factors([origins[i] for i in batch], [texts[i] for i in batch])
        names = ("fluency", "meaning", "novelty", "economy")
        return {"reward": found.prod(1), **dict(zip(names, found.T, strict=True))}

    def __call__(
        self, *, completions: Sequence[Any], prompts: Sequence[Any] | None = None, **columns: Any
    ) -> list[float]:
        """TRL's form. A completion that repeats its prompt's instruction gets 0.

        Without the source column, a source is the one question in its prompt's last user
        message, and a warning says so.
        """
        asked = [said(prompt, "user") for prompt in prompts] if prompts is not None else None
        texts = [said(completion, "assistant") for completion in completions]
        sources, others = self._sources(asked, columns.get(self._column))
        if asked is not None and len(asked) == len(sources) == len(texts):
            texts = list(map(answer, texts, asked, sources, others))
        parts = self.parts(sources, texts)
        if callable(log := columns.get("log_metric")) and len(completions):
            for name in list(parts)[1:]:
                log(f"{self.__name__}/{name}", float(parts[name].mean()))
        return parts["reward"].tolist()

    def _sources(
        self, prompts: list[str] | None, column: Sequence[Any] | None
    ) -> tuple[list[str], list[list[str]]]:
        """Each source, and the sentences of its prompt that a completion must not give back."""
        if column is not None:
            return [said(x, "user") for x in column], [instructions(x) for x in prompts or ()]
        missing = f"the data set has no column {self._column!r}"
        if prompts is None or self._column != "source":
            raise FluencyError(f"{missing}; add it, with the source questions")
        found = [question_in(prompt) for prompt in prompts]
        sources = [question for question, _ in found]
        doubt = "" if all(sources) else ", and a prompt with no one clear question earns 0"
        warnings.warn(
            f"{missing}, so each source is taken from its prompt{doubt}; "
            "add the column, with the source questions",
            FluencyWarning,
            stacklevel=3,
        )
        return sources, [others for _, others in found]

    def _factors(self, sources: list[str], texts: list[str]) -> np.ndarray:
        read = {text: Wording(text) for text in dict.fromkeys(texts)}
        matches = [Match(_source(s), read[t]) for s, t in zip(sources, texts, strict=True)]
        novelty = np.array([0.0 if match.copies() else 1.0 for match in matches])
        economy = np.array([match.economy() for match in matches])
        slight = [match.tinkers() for match in matches]
        if not self._judge.charges_additions:
            slight = [tinkers or m.pads() for tinkers, m in zip(slight, matches, strict=True)]
            economy[[match.labels() for match in matches]] *= LABELLED
            economy *= [FRAMED ** match.frames() for match in matches]
        small = np.flatnonzero(novelty * slight)
        wanted = [match.candidate for match in matches], [matches[i].source for i in small]
        if self._judge.leaves_a_core and threads() > 1 and len(texts) >= _WORTH_A_THREAD:
            with ThreadPoolExecutor(1) as pool:  # a user's scorer stays in the user's thread
                pending = pool.submit(self._meaning, matches)
                (fluency, before), meaning = self._fluencies(*wanted), pending.result()
        else:
            (fluency, before), meaning = self._fluencies(*wanted), self._meaning(matches)
        fluency *= [SLIP ** match.slips() for match in matches]
        repair = np.clip(TINKERING + PER_GAIN * (fluency[small] - before), LEAST_NOVELTY, 1)
        novelty[small] = np.where(meaning[small], repair, 1)
        return np.column_stack([fluency, meaning, novelty, economy])

    def _meaning(self, matches: list[Match]) -> np.ndarray:
        meaning = np.zeros(len(matches))
        if worded := [i for i, m in enumerate(matches) if m.source.words and m.candidate.words]:
            meaning[worded] = self._judge([matches[i] for i in worded])
        return meaning

    def _fluencies(
        self, candidates: list[Wording], sources: list[Wording]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of both, in one call of the scorer. Those of the sources are kept."""
        known = self._known if len(self._known) < _KEPT_SOURCES else {}
        new = {x.text: x for x in (*candidates, *sources) if x.text not in known}
        found = (
            dict(zip(new, self._fluency(list(new.values())).tolist(), strict=True)) if new else {}
        )
        found |= {x.text: known[x.text] for x in (*candidates, *sources) if x.text not in new}
        known |= {source.text: found[source.text] for source in sources}
        self._known = known
        ours, theirs = (np.array([found[x.text] for x in own]) for own in (candidates, sources))
        return ours, theirs

    def _fluency(self, read: list[Wording]) -> np.ndarray:
        texts = [text.text[:MAX_CHARACTERS] for text in read]
        if self._scorer.diagnoses:  # such a scorer finds a statement as fluent as a question
            scores, faults = self._scorer.assess(texts)
            silent = [any(fault.kind == NOT_A_QUESTION for fault in own) for own in faults]
            scores[[s and not text.requests for s, text in zip(silent, read, strict=True)]] *= (
                STATEMENT
            )
        else:
            scores = self._scorer.score(texts)
        scores = np.where(np.isnan(scores), -np.inf, scores)  # no score earns no reward
        if self._scorer.scale == "unit":
            return scores.clip(0)
        line, spread = self._usual
        expected = np.polyval(line, [len(text.text.split()) for text in read])
        # One spread below the usual score is 0.5, so most good questions get more.
        return np.clip(0.5 + np.arctan((scores - expected) / spread + 1) / np.pi, 0, 1)

    @cached_property
    def _usual(self) -> tuple[np.ndarray, float]:
        """What the scorer gives good questions, as a line in their length, and the spread round it."""
        questions = read_corpus("starter")[::3]
        scores = self._scorer.score(questions)
        lengths = np.array([len(question.split()) for question in questions])[np.isfinite(scores)]
        scores = scores[np.isfinite(scores)]
        if len(scores) < FEWEST_USUAL:
            return np.zeros(2), 1.0
        line = np.polyfit(lengths, scores, 1)
        return line, float(np.std(scores - np.polyval(line, lengths))) + LEAST_SPREAD

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_known": {}}

    def __repr__(self) -> str:
        return f"ParaphraseReward({self._scorer.spec!r}, meaning={self._judge.spec!r})"


_source = lru_cache(_KEPT_SOURCES)(Wording)
