"""Wilson's learner: a policy that learns from the reward how to rewrite a question."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from random import Random
from typing import Any, Self

from fluency.core import modelfile, shipped
from fluency.core.errors import FluencyError, unknown
from fluency.core.scorer import as_texts
from fluency.core.spec import parse_options
from fluency.reward.learning.directed import Directed
from fluency.reward.learning.generative import Generative
from fluency.reward.learning.policy import Rewrite
from fluency.reward.learning.undirected import Undirected
from fluency.reward.reward import MAX_CHARACTERS, ParaphraseReward
from fluency.scorers import ScorerLike

MOST_PARAPHRASES = 20  # of one question; past this, few are distinct
_SHIPPED = {
    "moves": ("policy", ["version"]),
    "neural": ("paraphraser", ["version", "base", "device"]),
}


def _questions(questions: Iterable[str]) -> list[str]:
    sources = as_texts(questions, "questions")
    for i, source in enumerate(sources):
        if len(source) > MAX_CHARACTERS:
            raise FluencyError(
                f"question {i + 1} is over {MAX_CHARACTERS:,} characters; give one question at a time"
            )
    return sources


def _found(path: str | os.PathLike[str]) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """The policy that a path or a shipped one's spec names, and the spec's options."""
    name, _, listed = path.partition(":") if isinstance(path, str) else ("", "", "")
    if name not in _SHIPPED or os.path.isfile(path):
        return modelfile.read(path, "policy"), {}
    (file, known), options = _SHIPPED[name], parse_options(listed)
    for key in options:
        if key not in known:
            raise unknown("option", key, known)
    return shipped.get(file, options.get("version")).model, options


def _own_reward(state: Mapping[str, Any]) -> ParaphraseReward:
    """A shipped policy names its reward by specs; a saved one holds all of it."""
    given = state.get("reward", {"scorer": f"fast:version={shipped.FIRST}", "meaning": "words"})
    if isinstance(given["scorer"], str):
        return ParaphraseReward(given["scorer"], meaning=given["meaning"])
    return ParaphraseReward.restore(given)


def _policy(
    state: Mapping[str, Any], options: Mapping[str, Any], reward: ParaphraseReward
) -> Undirected | Directed | Generative:
    if "architecture" in state:
        return Generative(state, reward, options)
    for kind in (Undirected, Directed):
        if kind.feature_set == state.get("feature_set", Undirected.feature_set):
            return kind(state, reward)
    raise FluencyError(
        "the policy's features are newer than this release's; upgrade fluency-rankstats"
    )


class Paraphraser:
    """Mends a faulty question, and rewords a sound one.

    A new object has the shipped policy of moves, which needs no download: the faults that
    ``diagnose`` finds say which moves to try, and the reward picks among the results.
    ``fit`` learns another. ``Paraphraser.load("neural")`` is a sequence-to-sequence model.
    """

    def __init__(self, reward: ParaphraseReward | ScorerLike | None = None) -> None:
        self._adopt(shipped.get("policy").model, {}, reward)

    def _adopt(
        self,
        state: Mapping[str, Any],
        options: Mapping[str, Any],
        reward: ParaphraseReward | ScorerLike | None,
    ) -> None:
        reward = _own_reward(state) if reward is None else reward
        self._reward = reward if isinstance(reward, ParaphraseReward) else ParaphraseReward(reward)
        self._policy = _policy(state, options, self._reward)

    def paraphrase(self, questions: Iterable[str]) -> list[Rewrite]:
        """A result per question: its ``source``, the ``text``, the ``moves`` and the ``reward``.

        A faulty question is mended, and a sound one is said in another way.
        """
        return self._policy.paraphrase(_questions(questions))

    def mend(self, questions: Iterable[str]) -> list[Rewrite]:
        """As ``paraphrase``, but a question with no fault comes back exactly as it was."""
        return self._policy.mend(_questions(questions))

    def paraphrases(self, questions: Iterable[str], n: int = 3) -> list[list[Rewrite]]:
        """For each question, up to ``n`` rewrites that the reward pays well for, best first.

        No two have the same words, and none has the source's. There may be fewer, or none.
        """
        if isinstance(n, bool) or not isinstance(n, Integral) or not 0 < n <= MOST_PARAPHRASES:
            raise FluencyError(f"ask for 1 to {MOST_PARAPHRASES} paraphrases, not {n!r}")
        return self._policy.paraphrases(_questions(questions), int(n))

    def fit(self, questions: Iterable[str], *, rounds: int = 3, rng: int = 0) -> Self:
        """Play, exploring less each round, and regress each move's gain on its description."""
        self._policy.fit(_questions(questions), rounds, Random(rng))
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy, with its reward. A function can't be stored: the default stands in."""
        storable = self._reward.scorer.name != "function"
        reward = self._reward if storable else ParaphraseReward()
        modelfile.write(path, "policy", {**self._policy.stored(), "reward": reward.stored()})

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], reward: ParaphraseReward | ScorerLike | None = None
    ) -> Self:
        """A saved policy, or a shipped one: "moves" or "neural", as in "moves:version=1".

        It has the reward that it was saved with, unless another is given.
        """
        self = cls.__new__(cls)
        self._adopt(*_found(path), reward)
        return self
