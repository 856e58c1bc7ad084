"""The reward: fluency, paid only while the meaning is kept and the source is not copied."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from fluency.core.errors import FluencyError, FluencyWarning, require, unknown
from fluency.core.normalising import is_blank
from fluency.core.scorer import Scorer, as_texts
from fluency.corpora.texts import read_corpus
from fluency.reward.completions import answer, instructions, question_in, said, without_reasoning
from fluency.reward.meaning import Match
from fluency.reward.wording import Wording
from fluency.scorers import DEFAULT, ScorerLike, load, restore

MAX_CHARACTERS = 1000  # far over any one question, and it bounds what a runaway completion costs
MEANINGS = ("auto", "words", "sentences")
_KEPT_SOURCES = 4096  # a trainer offers many candidates for each source, so sources are cached

# The sentence model's cosine, stretched from that of questions on one topic to that of paraphrases.
TOPIC_COSINE, COSINE_RANGE = 0.4, 0.55
SENTENCE_SHARE, WORD_SHARE = 0.3, 0.7  # words keep the most: the model misses small changes
SLIP = 0.3  # what is left of the fluency after each sure fault that the scorer may have missed
# Tinkering is paid as a repair, by the fluency it gains. A gain of about a quarter earns in full.
TINKERING, PER_GAIN = 0.2, 3
LEAST_NOVELTY = 0.1  # above a copy's 0, so that a learner gains by trying
FEWEST_USUAL = 10  # finite scores of good questions, without which no line is fitted
LEAST_SPREAD = 1e-6  # a scorer that is a straight line in length has none of its own


class ParaphraseReward:
    """A number from 0 to 1 for each rewrite of a source question.

    ``meaning`` is judged by shared "words", which needs no download, or also by a model of
    "sentences". "auto" takes the second for the scorers ``neural``, ``lm`` and ``mlm``.
    The object is also a reward function for TRL, which finds the sources in the data
    set's column ``source_column``.
    """

    def __init__(
        self, scorer: ScorerLike = DEFAULT, *, meaning: str = "auto", source_column: str = "source"
    ) -> None:
        if meaning not in MEANINGS:
            raise unknown("meaning", str(meaning), MEANINGS)
        self._scorer = load(scorer)
        if meaning == "auto":
            meaning = "sentences" if self._scorer.name in ("neural", "lm", "mlm") else "words"
        if meaning == "sentences":
            require("neural", "torch", "transformers")
        self._meaning, self._column = meaning, source_column
        self._vectors: dict[str, np.ndarray] = {}
        self._known: dict[str, float] = {}
        self.__name__ = "paraphrase_reward"

    @property
    def signature(self) -> str:
        """All that a reward depends on: how meaning is judged, and the scorer's signature."""
        model = f"|meaning_hash={self._meaning_hash()}" if self._meaning == "sentences" else ""
        return f"reward|meaning={self._meaning}{model}|{self._scorer.signature}"

    @property
    def scorer(self) -> Scorer:
        """The measure of fluency."""
        return self._scorer

    def stored(self) -> dict[str, Any]:
        """The reward as data, to keep inside a policy. ``restore`` reads it back."""
        return {
            "scorer": self._scorer.stored(),
            "meaning": self._meaning,
            "hash": self._meaning_hash(),
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        """A reward from what ``stored`` gave."""
        self = cls(restore(state["scorer"]), meaning=state["meaning"])
        if self._meaning_hash() != state["hash"]:
            raise FluencyError(
                "the model of meaning has changed since this policy was saved; restore it, or name a reward"
            )
        return self

    def _meaning_hash(self) -> str | None:
        if self._meaning != "sentences":
            return None
        from fluency.backends import embedding

        return embedding.fingerprint("AutoModel", embedding.MODEL)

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
        for start in range(0, len(usable), _KEPT_SOURCES):
            batch = usable[start : start + _KEPT_SOURCES]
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
        meaning = np.array([match.overlap() for match in matches])
        if self._meaning == "sentences":
            alike = np.clip((self._cosines(matches) - TOPIC_COSINE) / COSINE_RANGE, 0, 1)
            meaning = alike * (SENTENCE_SHARE * alike + WORD_SHARE * meaning)
        meaning *= [
            m.facts() * m.order() if m.source.words and m.candidate.words else 0.0 for m in matches
        ]
        fluency = self._fluency(list(read.values()))
        fluency = np.array(list(map(dict(zip(read, fluency, strict=True)).get, texts)))
        fluency *= [SLIP ** match.slips() for match in matches]
        novelty = np.array([0.0 if match.copies() else 1.0 for match in matches])
        if small := [
            i for i, match in enumerate(matches) if novelty[i] and meaning[i] and match.tinkers()
        ]:
            gain = fluency[small] - self._before([matches[i].source for i in small])
            novelty[small] = np.clip(TINKERING + PER_GAIN * gain, LEAST_NOVELTY, 1)
        return np.column_stack([fluency, meaning, novelty, [m.economy() for m in matches]])

    def _before(self, sources: list[Wording]) -> list[float]:
        """The sources' own fluency."""
        if len(self._known) > _KEPT_SOURCES:
            self._known = {}
        new = {source.text: source for source in sources if source.text not in self._known}
        self._known |= zip(new, self._fluency(list(new.values())).tolist(), strict=True)
        return [self._known[source.text] for source in sources]

    def _fluency(self, read: list[Wording]) -> np.ndarray:
        scores = self._scorer.score([text.text[:MAX_CHARACTERS] for text in read])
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

    def _cosines(self, matches: list[Match]) -> np.ndarray:
        from fluency.backends.embedding import embed

        def meant(text: Wording) -> str:
            return " ".join(text.words[text.meant :] if text.restarts else text.words) + "?"

        sources, texts = [meant(m.source) for m in matches], [meant(m.candidate) for m in matches]
        if len(self._vectors) > _KEPT_SOURCES:
            self._vectors = {s: self._vectors[s] for s in sources if s in self._vectors}
        new = [text for text in dict.fromkeys(sources + texts) if text not in self._vectors]
        vectors = {**self._vectors, **dict(zip(new, embed(new) if new else [], strict=True))}
        self._vectors |= {source: vectors[source] for source in sources}
        return np.array([vectors[s] @ vectors[t] for s, t in zip(sources, texts, strict=True)])

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_vectors": {}, "_known": {}}

    def __repr__(self) -> str:
        return f"ParaphraseReward({self._scorer.spec!r}, meaning={self._meaning!r})"


_source = lru_cache(_KEPT_SOURCES)(Wording)
