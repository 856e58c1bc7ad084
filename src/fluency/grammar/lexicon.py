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
ROUND_OFF = 0.01  # counts are sums of posteriors, so a whole number may come out a little over
LETTER = math.log(1 / 28)  # of an unknown word: 26 letters, any other character, or the end

# Pseudo-counts. Annotations need more than tags, as each has a smaller share of the evidence.
TAG_SMOOTHING, STATE_SMOOTHING = 0.3, 2.0  # of a word, towards its class
CLASS_TAG_SMOOTHING, CLASS_STATE_SMOOTHING = 2, 4  # of a class towards its shape, and so on up
COMMON_WORDS = 0.1  # so that an unknown word can have a tag that no rare word had
UNSEEN_CLASS = 0.5  # so that an unknown word can be of any class
UNSEEN_STATE = 1e-6  # so that no annotation is impossible
LEAST_PRIOR = 1e-300  # of the annotations that only pad a row, which are divided by


def word_class(word: str) -> str:
    """ "shape/detail"; the shape alone is the fall-back."""
    if not any(c.isalpha() for c in word):
        return "number/" if any(c.isdigit() for c in word) else "mark/"
    shape = "CAPS" if word.isupper() else "Cap" if word[0].isupper() else "low"
    if any(c.isdigit() for c in word):
        shape += "9"
    if "-" in word:
        shape += "-"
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

        weight = np.where(self._frequency[word] <= RARE + ROUND_OFF, 1 / self._frequency[word], 0)
        rare = _sum_by(class_of[word] * tags + tag, counts * weight[:, None], len(classes) * tags)
        rare = rare.reshape(len(classes), tags, width)
        by_shape = _sum_by(shape_of, rare.reshape(len(classes), -1), len(shapes)).reshape(
            -1, tags, width
        )
        exists = np.arange(width) < sizes[:, None]
        overall = _sum_by(tag, counts, tags) + np.where(exists, UNSEEN_STATE, 0)
        anything = rare.sum(0) + COMMON_WORDS * overall / overall.sum()

        def smoothed(own: np.ndarray, prior: np.ndarray) -> np.ndarray:
            per_tag, prior_tag = own.sum(-1, keepdims=True), prior.sum(-1, keepdims=True)
            total = per_tag.sum(-2, keepdims=True) + CLASS_TAG_SMOOTHING
            p_tag = (per_tag + CLASS_TAG_SMOOTHING * prior_tag) / total
            states = own + CLASS_STATE_SMOOTHING * prior / prior_tag
            return p_tag * states / (per_tag + CLASS_STATE_SMOOTHING)

        anything /= anything.sum()
        by_shape = smoothed(by_shape, anything)
        self._given_class = np.concatenate(
            [smoothed(rare, by_shape[shape_of]), by_shape, anything[None]]
        )
        singletons = class_of[self._frequency < 1 + ROUND_OFF]
        self._unknown = np.bincount(singletons, minlength=len(names)) + UNSEEN_CLASS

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
        self.prior = np.maximum(mass / self._total, LEAST_PRIOR)  # P(annotated tag)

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
