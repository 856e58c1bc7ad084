"""P(word | annotated tag), for any word.

Tags are estimated given the word, smoothed towards the rare words of its class (its shape,
and its dictionary readings or its ending), and turned round by Bayes' rule. An unknown
word is its class, then a spelling. So each tag's distribution sums to at most 1.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from fluency.core.arrays import find
from fluency.text.morphology import readings

RARE = 6  # words seen this often, or less, stand in for unknown ones
TAG_SMOOTHING = 0.3
STATE_SMOOTHING = 2.0
LETTER = math.log(1 / 28)


def word_class(word: str) -> str:
    """ "shape/detail"; the shape alone is the fall-back."""
    if not any(c.isalpha() for c in word):
        return "number/" if any(c.isdigit() for c in word) else "mark/"
    shape = "CAPS" if word.isupper() else "Cap" if word[0].isupper() else "low"
    shape += "9" * any(c.isdigit() for c in word) + "-" * ("-" in word)
    last = word.lower().rpartition("-")[2]
    return f"{shape}/{'+'.join(sorted(readings(last))) or last[-2:]}"


def _sum_by(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    ones = np.ones(len(groups))
    return sparse.csr_array((ones, (groups, np.arange(len(groups)))), (count, len(groups))) @ rows


class Lexicon:
    """``pairs`` are sorted keys ``word × tags + tag``; ``counts`` has a row of annotations for each."""

    def __init__(
        self,
        classes: Sequence[str],
        class_of: np.ndarray,
        pairs: np.ndarray,
        counts: np.ndarray,
        sizes: np.ndarray,
    ) -> None:
        tags, width = len(sizes), counts.shape[1]
        word, tag = np.divmod(pairs, tags)
        counts = counts.astype(np.float64)
        seen = counts.sum(1)
        self._pairs, self._class_of = pairs, class_of
        self._frequency = np.bincount(word, seen, len(class_of))
        shapes, shape_of = np.unique(
            [name.partition("/")[0] for name in classes], return_inverse=True
        )
        names = [*classes, *shapes.tolist(), ""]
        self._classes = {name: i for i, name in enumerate(names)}

        weight = np.where(self._frequency[word] <= RARE + 0.01, 1 / self._frequency[word], 0)
        rare = _sum_by(class_of[word] * tags + tag, counts * weight[:, None], len(classes) * tags)
        rare = rare.reshape(len(classes), tags, width)
        by_shape = _sum_by(shape_of, rare.reshape(len(classes), -1), len(shapes)).reshape(
            -1, tags, width
        )
        overall = _sum_by(tag, counts, tags) + 1e-6 * (np.arange(width) < sizes[:, None])
        anything = rare.sum(0) + 0.1 * overall / overall.sum()

        def smoothed(own: np.ndarray, prior: np.ndarray) -> np.ndarray:
            per_tag, prior_tag = own.sum(-1, keepdims=True), prior.sum(-1, keepdims=True)
            p_tag = (per_tag + 2 * prior_tag) / (per_tag.sum(-2, keepdims=True) + 2)
            return p_tag * (own + 4 * prior / prior_tag) / (per_tag + 4)

        anything /= anything.sum()
        by_shape = smoothed(by_shape, anything)
        self._given_class = np.concatenate(
            [smoothed(rare, by_shape[shape_of]), by_shape, anything[None]]
        )
        singletons = class_of[self._frequency < 1.01]
        self._unknown = np.bincount(singletons, minlength=len(names)) + 0.5

        prior = self._given_class[class_of[word], tag]
        prior_tag = prior.sum(1)
        scale = self._frequency + TAG_SMOOTHING
        p_tag = (seen + TAG_SMOOTHING * prior_tag) / scale[word]
        p_state = (counts + STATE_SMOOTHING * prior / prior_tag[:, None]) / (
            seen + STATE_SMOOTHING
        )[:, None]
        self._given_pair = p_tag[:, None] * p_state

        spare = self._frequency * TAG_SMOOTHING / scale  # what each word leaves to its class
        mass = np.tensordot(
            np.bincount(class_of, spare, len(names)) + self._unknown, self._given_class, 1
        )
        mass += _sum_by(
            tag, self._frequency[word, None] * self._given_pair - spare[word, None] * prior, tags
        )
        self._total = self._frequency.sum() + self._unknown.sum()
        self.prior = np.maximum(mass / self._total, 1e-300)  # P(annotated tag)

    def pair_ratios(self) -> np.ndarray:
        """P(word | annotated tag) / P(word) for each pair that was seen."""
        return self._given_pair / self.prior[self._pairs % len(self.prior)]

    def lookup(self, word: str, index: int | None) -> tuple[np.ndarray, float]:
        """P(annotated tag | word) as tags × annotations, and ln P(word)."""
        if index is None:
            name = word_class(word)
            found = next(
                self._classes[key]
                for key in (name, name.partition("/")[0], "")
                if key in self._classes
            )
            return self._given_class[found], math.log(
                self._unknown[found] / self._total
            ) + LETTER * (len(word) + 1)
        tags, frequency = len(self.prior), self._frequency[index]
        given = self._given_class[self._class_of[index]] * (
            TAG_SMOOTHING / (frequency + TAG_SMOOTHING)
        )
        at = find(self._pairs, index * tags + np.arange(tags))
        given[at >= 0] = self._given_pair[at[at >= 0]]
        return given, math.log(frequency / self._total)
