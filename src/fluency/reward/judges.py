"""The ways of judging whether a candidate keeps its source's meaning. Each gives 0 to 1."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fluency.core import shipped
from fluency.core.arrays import sigmoid
from fluency.core.errors import FluencyError, require, unknown
from fluency.reward.meaning import Match
from fluency.reward.wording import Wording

KEPT_SOURCES = 512  # a trainer offers many candidates for each source, so sources are cached

# The sentence model's cosine, stretched from that of questions on one topic to that of paraphrases.
TOPIC_COSINE, COSINE_RANGE = 0.4, 0.55
SENTENCE_SHARE, WORD_SHARE = 0.3, 0.7  # words keep the most: the model misses small changes

BY_WORDS = 0.1  # the share that shared words earn: it orders the candidates that the model rejects
CUT_SHORT = 0.4  # the model forgives a lost ending too easily, as speakers take words back
OPPOSED = 0.3  # a listed opposite, or another name or number, in case the model misses it
REORDERED = 3.0  # least log-odds of a mended word order, which the models can take for new roles
RESPELT = 0.7  # least verdict on a mended typo, whose pieces the models can take for another word
ENTAILMENT_SHARE = 0.6  # of the log-odds
HOPELESS = -6.0  # log-odds from the small model, under which the large one is not asked


class _Sources:
    """What ``read`` makes of each source and candidate. The sources' results are kept."""

    def __init__(self) -> None:
        self._kept: dict[str, Any] = {}

    def __call__(
        self, read: Callable[[list[str]], Any], pairs: Sequence[tuple[str, str]]
    ) -> list[tuple[Any, Any]]:
        texts = dict.fromkeys(text for pair in pairs for text in pair)
        found = {text: self._kept[text] for text in texts if text in self._kept}
        if new := [text for text in texts if text not in found]:
            found |= zip(new, read(new), strict=True)
        kept = self._kept if len(self._kept) < KEPT_SOURCES else {}
        self._kept = kept | {source: found[source] for source, _ in pairs}
        return [(found[source], found[text]) for source, text in pairs]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Sources, ()


class Words:
    """Shared words, and rules for the changes that those miss."""

    name = "words"
    models: tuple[str, ...] = ()  # the shipped ones that it rests on
    charges_additions = True  # whether added words lower its verdict by themselves
    leaves_a_core = False  # whether it is worth running beside the scorer

    def __init__(self, models: Sequence[shipped.Shipped] = ()) -> None:
        self._models, self._sources = {model.name: model for model in models}, _Sources()

    @property
    def spec(self) -> str:
        if all(model is shipped.get(name) for name, model in self._models.items()):
            return self.name
        return f"{self.name}:version={self._models[self.models[-1]].version}"

    @property
    def hash(self) -> str | None:
        return "+".join(model.record["hash"] for model in self._models.values()) or None

    def stored(self) -> dict[str, Any]:
        records = {name: model.record for name, model in self._models.items()}
        return {
            "meaning": self.name,
            "hash": self.hash,
            **({"shipped": records} if records else {}),
        }

    def __call__(self, matches: Sequence[Match]) -> np.ndarray:
        return self._alike(matches) * [match.facts() * match.order() for match in matches]

    def _alike(self, matches: Sequence[Match]) -> np.ndarray:
        return np.array([match.overlap() for match in matches])


class Sentences(Words):
    """Those, and the cosine of a sentence model from the hub."""

    name = "sentences"

    @property
    def hash(self) -> str:
        from fluency.backends import embedding

        return embedding.fingerprint("AutoModel", embedding.MODEL)

    def _alike(self, matches: Sequence[Match]) -> np.ndarray:
        from fluency.backends.embedding import embed

        def meant(text: Wording) -> str:
            return " ".join(text.words[text.meant :] if text.restarts else text.words) + "?"

        pairs = self._sources(embed, [(meant(m.source), meant(m.candidate)) for m in matches])
        alike = np.clip((np.array([a @ b for a, b in pairs]) - TOPIC_COSINE) / COSINE_RANGE, 0, 1)
        return alike * (SENTENCE_SHARE * alike + WORD_SHARE * super()._alike(matches))


class Learned(Words):
    """The shipped model's chance that the two ask the same, graded by how alike they are."""

    name = "learned"
    models: tuple[str, ...] = ("meaning",)
    charges_additions, leaves_a_core = False, True
    rules = 0.25  # a power of the words' rules: they are a check, but misjudge free paraphrases

    def __call__(self, matches: Sequence[Match]) -> np.ndarray:
        from fluency.backends.alignment import aligner_of

        aligner = aligner_of(self._models["meaning"])
        pairs = [(match.source.text, match.candidate.text) for match in matches]
        read = self._sources(aligner.read, pairs)
        odds = self._checked(pairs, _log_odds(np.array([aligner.same(*pair) for pair in read])))
        sure = [match.reorders() for match in matches]
        odds[sure] = odds[sure].clip(REORDERED)
        cosines = np.array([a.vector @ b.vector for a, b in read], float).clip(0, 1)
        overlap, facts, order, short = np.array(
            [(m.overlap(), m.facts(), m.order(), m.cut_short()) for m in matches]
        ).T
        opposed = [match.contrasts() or match.replaces_fact() for match in matches]
        kept = (1 - BY_WORDS) * sigmoid(odds) + BY_WORDS * overlap * facts
        found = kept * cosines * facts**self.rules * order
        found = np.maximum(found, [RESPELT * match.respells() for match in matches])
        return found * np.where(short, CUT_SHORT, 1) * np.where(opposed, OPPOSED, 1)

    def _checked(self, pairs: Sequence[tuple[str, str]], odds: np.ndarray) -> np.ndarray:
        return odds


class Entailment(Learned):
    """That, with an entailment model from the hub, run both ways, for the larger say."""

    name = "entailment"
    models = ("meaning", "entailment")
    leaves_a_core = False
    rules = 0.1

    def _checked(self, pairs: Sequence[tuple[str, str]], odds: np.ndarray) -> np.ndarray:
        from fluency.backends.entailment import both_ways

        if doubtful := np.flatnonzero(odds > HOPELESS).tolist():
            found = both_ways(self._models["entailment"], [pairs[i] for i in doubtful])
            odds[doubtful] += ENTAILMENT_SHARE * (_log_odds(found) - odds[doubtful])
        return odds


def _log_odds(log_chances: np.ndarray) -> np.ndarray:
    return log_chances - np.log(1e-6 - np.expm1(log_chances))


JUDGES = {judge.name: judge for judge in (Words, Sentences, Learned, Entailment)}


def _kind(name: str) -> type[Words]:
    if name not in JUDGES:
        raise unknown("meaning", name, ["auto", *JUDGES])
    if JUDGES[name] in (Sentences, Entailment):
        require("neural", "torch", "transformers")
    return JUDGES[name]


def judge(spec: str) -> Words:
    """From a name, such as "learned", or from "learned:version=1"."""
    name, pinned, version = spec.partition(":version=")
    kind = _kind(name)
    if pinned and not kind.models:
        raise FluencyError(f'meaning="{name}" has no versions; give its name alone')
    return kind([shipped.get(model, version if pinned else None) for model in kind.models])


def restored(state: Mapping[str, Any]) -> Words:
    """A judge from what its ``stored`` gave."""
    kind = _kind(state["meaning"])
    found = kind([shipped.recorded(model, state.get("shipped")) for model in kind.models])
    if found.hash != state["hash"]:
        raise FluencyError(
            "the model of meaning has changed since this policy was saved; restore it, or name a reward"
        )
    return found
