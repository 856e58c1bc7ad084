"""Whether two questions ask the same, from a small encoder's reading of each alone.

Each token of either is aligned with the other text, and is given a cost for what it finds
there. The costs add up, so a long match does not make up for one word that is unaccounted for.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fluency.backends.heads import Tokens, tokenise
from fluency.backends.runtime import encoder_of
from fluency.core.shipped import Shipped

SIGNS = 6  # facts about a token's alignment that the head is told outright
MOST_CROSSINGS = 6


def as_asked(text: str) -> str:
    """With a "?" for its last mark, so that a statement is known by its words."""
    return text.rstrip("?.! ") + "?"


def encoded(tokenizer: Any, texts: Sequence[str]) -> list[Tokens]:
    return tokenise(tokenizer, [as_asked(text) for text in texts])


class Reading(NamedTuple):
    """All that the head needs of one text."""

    ids: np.ndarray
    values: np.ndarray  # a row per token: what is compared
    keys: np.ndarray  # a unit row per token: what is aligned
    vector: np.ndarray  # the whole text, as a unit vector


def _unit(x: np.ndarray) -> np.ndarray:
    return x / np.sqrt((x * x).sum(-1, keepdims=True))


def _softmax(x: np.ndarray) -> np.ndarray:
    raised = np.exp(x - x.max(1, keepdims=True))
    return raised / raised.sum(1, keepdims=True)


def _gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


class Aligner:
    def __init__(self, source: Shipped) -> None:
        self._encoder, self._head = encoder_of(source), source.model["head"]

    def _linear(self, name: str, x: np.ndarray) -> np.ndarray:
        return x @ self._head[f"{name}.weight"] + self._head[f"{name}.bias"]

    def read(self, texts: Sequence[str]) -> list[Reading]:
        tokens = encoded(self._encoder.tokenizer, texts)
        return list(map(self._reading, tokens, self._encoder.states(tokens)))

    def _reading(self, tokens: Tokens, states: np.ndarray) -> Reading:
        mean = states.mean(0)
        own = states - 0.5 * mean  # a sentence encoder writes much of the whole into every token
        keys = _unit(np.hstack([own, self._linear("key", own)]))
        return Reading(np.array(tokens.ids), self._linear("project", own), keys, _unit(mean))

    def same(self, source: Reading, candidate: Reading) -> float:
        """The log-probability that the candidate asks what the source means to."""
        cosines, equal = source.keys @ candidate.keys.T, source.ids[:, None] == candidate.ids
        ours, our_signs = self._aligned(candidate.values, cosines, equal, 0)
        theirs, their_signs = self._aligned(source.values, cosines.T, equal.T, 1)
        x, aligned = np.vstack([source.values, candidate.values]), np.vstack([ours, theirs])
        gap = x - aligned
        h = self._linear("compare", np.hstack([x, gap, np.abs(gap), x * aligned]))
        h = _gelu(h + self._linear("signs", np.vstack([our_signs, their_signs])))
        width = h.shape[1]
        h = _unit(h - h.mean(1, keepdims=True)) * width**0.5
        query, key, value = self._linear("attend", h).reshape(len(h), 3, width).swapaxes(0, 1)
        context = _softmax(query @ key.T / width**0.5) @ value
        h = h + _gelu(self._linear("mix", np.hstack([h, context])))
        return -float(np.logaddexp(0, self._linear("cost", h)).sum())

    def _aligned(
        self, other: np.ndarray, cosines: np.ndarray, equal: np.ndarray, side: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each token: what it finds in the other text, and how well and in what order."""
        sharpness = self._head["sharpness"]
        weights = _softmax(sharpness[0] * cosines + sharpness[1] * equal)
        best, steps = weights.argmax(1), np.arange(len(weights))
        crossed = (best[:, None] - best) * (steps[:, None] - steps) < 0
        signs = np.zeros((len(best), SIGNS), np.float32)
        signs[:, 0] = 4 * cosines.max(1) - 3
        signs[:, 1] = equal.any(1)
        signs[:, 2] = np.minimum(crossed.sum(1), MOST_CROSSINGS) / 3
        signs[1:, 3] = signs[:-1, 4] = best[1:] - best[:-1] == 1
        signs[:, 5] = side
        return weights @ other, signs


aligner_of = cache(Aligner)
