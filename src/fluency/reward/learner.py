"""Wilson's learner: a policy that learns from the reward which move to try."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple, Self

from fluency.core import modelfile, shipped
from fluency.core.errors import FluencyError
from fluency.core.normalising import is_blank
from fluency.core.records import Record
from fluency.core.scorer import as_texts
from fluency.grammar.parsing import sentences_of
from fluency.grammar.sentence import Sentence
from fluency.grammar.trees import as_written
from fluency.reward.moves import MOVES
from fluency.reward.reward import MAX_CHARACTERS, ParaphraseReward
from fluency.reward.wording import LIGHT
from fluency.scorers import DEFAULT, ScorerLike

FEATURE_SET = 1  # rises if one of the facts in _options comes to mean something else
_FACTS = re.compile(r"|(size|put|last|parallel|restart) .*|\S+ \S+ \S+")
STEPS, TRIES = 3, 4  # few questions have more faults; each try costs a call of the reward
_MARGIN = 0.05  # a move that gains less is not worth making
_LARGEST_SIZE = 8  # words; longer edits are too rare to learn a weight for each size
_BATCH = 256  # questions whose parses and options are held at once

# Noise added to each move's expected gain.
_BLIND = 1e6  # in the first round: it drowns any weights, so that moves are tried at random
_EXPLORING = 0.1  # after that, about a typical gain, divided by the rounds done
_TIE_BREAKING = 1e-9  # with no weights at all, so that the order of MOVES does not choose
_SHRINKAGE = 5.0  # a feature needs about this many tries to earn half its weight
_LEAST_WEIGHT = 0.003  # a smaller one seldom changes a choice, and is not stored


@dataclass(frozen=True)
class Rewrite(Record):
    """With no move worth making, ``text`` is the source and ``reward`` is 0."""

    source: str
    text: str
    moves: tuple[str, ...]
    reward: float


class _Option(NamedTuple):
    text: str
    move: str
    features: list[str]


def _options(original: str, s: Sentence) -> list[_Option]:
    """Every move that applies, described by the words and tags round it."""
    tags = ["^", *s.tags, "$"]
    shapes = ["^", *(w if w in LIGHT else tag for w, tag in zip(s.lower, s.tags, strict=True)), "$"]
    found = {}
    for name, move in MOVES.items():
        for start, end, new in move(s):
            words = s.spliced(start, end, *new)
            if not words or words == s.words:
                continue
            put = new[0] if new and new[0] in LIGHT else ""
            first, before, after = shapes[start + 1], shapes[start], shapes[end + 1]
            facts = [
                "", f"size {min(end - start, _LARGEST_SIZE)}", f"put {put} for {first}", f"put {put} after {before}",
                f"put {put} before {after}", f"{before} _ {after}", f"{tags[start]} {tags[start + 1]} {tags[end + 1]}",
                f"last {tags[end]}", f"parallel {tags[start + 1] == tags[end + 1]} {first == after}",
                f"restart {start == 0} {tags[end + 1]}",
            ]  # fmt: skip
            text = as_written(original, s.render(words, "?"))
            text = text[0].upper() + text[1:]
            found[text] = _Option(
                text, name.replace("_", " "), [f"{name}: {fact}" for fact in facts]
            )
    return list(found.values())


class Paraphraser:
    """Rewrites a question in up to three moves.

    At each step the policy picks the four moves that it expects most from, and the best of
    them is kept if the reward rises. A new object has the shipped policy; ``fit`` learns another.
    """

    def __init__(self, reward: ParaphraseReward | ScorerLike = DEFAULT) -> None:
        self._reward = reward if isinstance(reward, ParaphraseReward) else ParaphraseReward(reward)
        self._adopt(shipped.get("policy").model)

    def _adopt(self, policy: Mapping[str, Any]) -> None:
        self._weights: dict[str, float] = policy["weights"]
        self._grammar = shipped.recorded("pcfg", policy.get("shipped"))
        if policy.get("feature_set", 1) > FEATURE_SET:
            raise FluencyError(
                "the policy's features are newer than this release's; upgrade fluency-rankstats"
            )
        for feature in self._weights:
            move, _, fact = feature.partition(": ")
            if move not in MOVES or not _FACTS.fullmatch(fact):
                raise FluencyError(
                    f"the policy uses the feature {feature!r}, which this release does not know; "
                    "upgrade fluency-rankstats, or train the policy again"
                )

    def paraphrase(self, questions: Iterable[str]) -> list[Rewrite]:
        """A result per question: its ``source``, the ``text``, the ``moves`` and the ``reward``."""
        return self._play(as_texts(questions, "questions"), Random(0), 0, None)

    def fit(self, questions: Iterable[str], *, rounds: int = 3, rng: int = 0) -> Self:
        """Play, exploring less each round, and regress each move's gain on its description."""
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.linear_model import Ridge

        sources, random = as_texts(questions, "questions"), Random(rng)
        tried: list[tuple[list[str], float]] = []
        for done in range(rounds):
            self._play(sources, random, _EXPLORING / done if done else _BLIND, tried)
            if not tried:
                raise FluencyError("no move applies to these texts; train on English questions")
            encoder = DictVectorizer()
            x = encoder.fit_transform([dict.fromkeys(features, 1) for features, _ in tried])
            fitted = (
                Ridge(_SHRINKAGE, fit_intercept=False).fit(x, [gain for _, gain in tried]).coef_
            )
            self._weights = {
                name: round(weight, 3)
                for name, weight in zip(encoder.feature_names_, fitted.tolist(), strict=True)
                if abs(weight) > _LEAST_WEIGHT
            }
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy, with its reward. A function can't be stored: the default stands in."""
        storable = self._reward.scorer.name != "function"
        state = {
            "weights": self._weights,
            "feature_set": FEATURE_SET,
            "shipped": {"pcfg": self._grammar.record},
            "reward": (self._reward if storable else ParaphraseReward()).stored(),
        }
        modelfile.write(path, "policy", state)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], reward: ParaphraseReward | ScorerLike | None = None
    ) -> Self:
        """A saved policy, with the reward that it was saved with, unless another is given."""
        policy = modelfile.read(path, "policy")
        if reward is None and "reward" in policy:
            reward = ParaphraseReward.restore(policy["reward"])
        elif reward is None:
            reward = ParaphraseReward(f"fast:version={shipped.FIRST}", meaning="words")
        self = cls(reward)
        self._adopt(policy)
        return self

    def _play(
        self,
        sources: list[str],
        rng: Random,
        noise: float,
        tried: list[tuple[list[str], float]] | None,
    ) -> list[Rewrite]:
        for i, source in enumerate(sources):
            if len(source) > MAX_CHARACTERS:
                raise FluencyError(
                    f"question {i + 1} is over {MAX_CHARACTERS:,} characters; give one question at a time"
                )

        if not self._weights:
            noise += _TIE_BREAKING

        def promise(option: _Option) -> float:
            return sum(self._weights.get(f, 0.0) for f in option.features) + rng.gauss(0, noise)

        states = [Rewrite(source, source, (), 0.0) for source in sources]
        for start in range(0, len(states), _BATCH):
            active = [
                i for i in range(len(states))[start : start + _BATCH] if not is_blank(sources[i])
            ]
            for _ in range(STEPS):
                parsed = zip(
                    active,
                    sentences_of([states[i].text for i in active], self._grammar),
                    strict=True,
                )
                picks = [
                    (i, o)
                    for i, s in parsed
                    for o in sorted(_options(states[i].text, s), key=promise)[-TRIES:]
                ]
                rewards = self._reward.score(
                    [sources[i] for i, _ in picks], [o.text for _, o in picks]
                )
                better: dict[int, Rewrite] = {}
                for (i, option), reward in zip(picks, rewards.tolist(), strict=True):
                    if tried is not None:
                        tried.append((option.features, reward - states[i].reward))
                    if reward > (better[i].reward if i in better else states[i].reward + _MARGIN):
                        better[i] = Rewrite(
                            sources[i], option.text, (*states[i].moves, option.move), reward
                        )
                active = list(better)
                for i, state in better.items():
                    states[i] = state
        return states
