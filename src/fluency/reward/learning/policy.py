"""What the policies of moves share: a weight for each fact about a move, learnt from the reward."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

from fluency.core import shipped
from fluency.core.errors import FluencyError
from fluency.core.records import Record
from fluency.grammar.sentence import Sentence
from fluency.reward.reward import ParaphraseReward
from fluency.reward.wording import LIGHT

BATCH = 256  # questions whose parses and options are held at once
_LARGEST_SIZE = 8  # words; longer edits are too rare to learn a weight for each size

# Noise added to each move's expected gain.
_BLIND = 1e6  # in the first round: it drowns any weights, so that moves are tried at random
_EXPLORING = 0.1  # after that, about a typical gain, divided by the rounds done
_TIE_BREAKING = 1e-9  # with no weights at all, so that the order of the moves does not choose
_SHRINKAGE = 5.0  # a feature needs about this many tries to earn half its weight
_LEAST_WEIGHT = 0.003  # a smaller one seldom changes a choice, and is not stored

Tried = list[tuple[list[str], float]]  # each move's features, and what it gained


@dataclass(frozen=True)
class Rewrite(Record):
    """With no move worth making, ``text`` is the source and ``reward`` is 0."""

    source: str
    text: str
    moves: tuple[str, ...]
    reward: float


class Surroundings:
    """Describes an edit by the words and tags round it."""

    def __init__(self, s: Sentence) -> None:
        self._tags = ["^", *s.tags, "$"]
        words = zip(s.lower, s.tags, strict=True)
        self._shapes = ["^", *(word if word in LIGHT else tag for word, tag in words), "$"]

    def facts(self, start: int, end: int, new: Sequence[str]) -> list[str]:
        tags, shapes = self._tags, self._shapes
        put = new[0] if new and new[0] in LIGHT else ""
        first, before, after = shapes[start + 1], shapes[start], shapes[end + 1]
        return [
            "", f"size {min(end - start, _LARGEST_SIZE)}", f"put {put} for {first}", f"put {put} after {before}",
            f"put {put} before {after}", f"{before} _ {after}", f"{tags[start]} {tags[start + 1]} {tags[end + 1]}",
            f"last {tags[end]}", f"parallel {tags[start + 1] == tags[end + 1]} {first == after}",
            f"restart {start == 0} {tags[end + 1]}",
        ]  # fmt: skip


class LinearPolicy:
    """Expects of a move the sum of its features' weights."""

    feature_set: ClassVar[int]  # a new number, if one of the facts comes to mean something else
    known_moves: ClassVar[Collection[str]]
    known_facts = re.compile(r"|(size|put|last|parallel|restart) .*|\S+ \S+ \S+")

    def __init__(self, state: Mapping[str, Any], reward: ParaphraseReward) -> None:
        self.weights: dict[str, float] = state["weights"]
        self._grammar = shipped.recorded("pcfg", state.get("shipped"))
        self._reward = reward
        for feature in self.weights:
            move, _, fact = feature.partition(": ")
            if move not in self.known_moves or not self.known_facts.fullmatch(fact):
                raise FluencyError(
                    f"the policy uses the feature {feature!r}, which this release does not know; "
                    "upgrade fluency-rankstats, or train the policy again"
                )

    def stored(self) -> dict[str, Any]:
        return {
            "weights": self.weights,
            "feature_set": self.feature_set,
            "shipped": {"pcfg": self._grammar.record},
        }

    def fit(self, sources: list[str], rounds: int, rng: Random) -> None:
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.linear_model import Ridge

        tried: Tried = []
        for done in range(rounds):
            self._explore(sources, rng, _EXPLORING / done if done else _BLIND, tried)
            if not tried:
                raise FluencyError("no move applies to these texts; train on English questions")
            encoder = DictVectorizer()
            x = encoder.fit_transform([dict.fromkeys(features, 1) for features, _ in tried])
            fitted = (
                Ridge(_SHRINKAGE, fit_intercept=False).fit(x, [gain for _, gain in tried]).coef_
            )
            self.weights = {
                name: round(weight, 3)
                for name, weight in zip(encoder.feature_names_, fitted.tolist(), strict=True)
                if abs(weight) > _LEAST_WEIGHT
            }

    def _explore(self, sources: list[str], rng: Random, noise: float, tried: Tried) -> object:
        raise NotImplementedError

    def _promise(self, features: Sequence[str], rng: Random, noise: float) -> float:
        noise += 0 if self.weights else _TIE_BREAKING
        return sum(self.weights.get(f, 0.0) for f in features) + rng.gauss(0, noise)
