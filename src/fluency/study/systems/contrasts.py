"""Means, and differences between systems, with errors that allow for clusters."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from fluency.core.records import SIGNIFICANT
from fluency.corpora.outputs import Outputs

Interval = tuple[float, float] | None
_SHARED = 0.5  # of the items of the system with fewer: below it, pairing would waste most outputs
_ROUND_OFF = 1e-12


def _mean(
    values: np.ndarray, weights: np.ndarray, clusters: np.ndarray, count: int
) -> tuple[float, np.ndarray]:
    """A weighted mean, and how far it falls when each of ``count`` clusters is left out."""
    mean = float(np.average(values, weights=weights))
    rest = weights.sum() - np.bincount(clusters, weights, count)
    errors = np.bincount(clusters, weights * (values - mean), count)
    return mean, errors / np.where(rest > 0, rest, np.nan)


def _interval(value: float, errors: np.ndarray, units: int) -> Interval:
    """The jackknife's, with Student's t: it holds its level with few and unequal clusters."""
    if units < 2:
        return None
    spread = math.sqrt(errors @ errors * (units - 1) / units)
    half = float(special.stdtrit(units - 1, 1 - SIGNIFICANT / 2)) * spread
    return value - half, value + half


def estimate(values: np.ndarray, clusters: np.ndarray) -> tuple[float, Interval]:
    """A mean and its interval."""
    found, codes = np.unique(clusters, return_inverse=True)
    mean, errors = _mean(values, np.ones(len(values)), codes, len(found))
    return mean, _interval(mean, errors, len(found))


@dataclass(frozen=True)
class Gap:
    """One system's lead over another, on ``n`` items.

    ``sums`` is what each cluster adds to it. With no true difference, each is as likely to be
    negative as positive.
    """

    value: float
    interval: Interval
    n: int
    clusters: int
    paired: bool
    sums: np.ndarray


class Contrasts:
    """The systems' ``scores``, one per output, of which NaN is missing."""

    def __init__(self, data: Outputs, scores: np.ndarray) -> None:
        self._count = int(data.clusters.max()) + 1
        self._cluster = np.empty(data.items.max() + 1, np.int64)
        self._cluster[data.items] = data.clusters
        self._cells = []
        known = ~np.isnan(scores)
        self._noise = _ROUND_OFF * np.abs(scores[known]).max(initial=0)
        for system in range(len(data.names)):
            own = known & (data.systems == system)
            items, cell, counts = np.unique(
                data.items[own], return_inverse=True, return_counts=True
            )
            self._cells.append((items, np.bincount(cell, scores[own]) / counts, counts))

    def has(self, system: int) -> bool:
        """Whether the system has any score."""
        return len(self._cells[system][0]) > 0

    def gap(self, a: int, b: int) -> Gap:
        """On the items that both have; or if those are few, between all their outputs."""
        (items_a, x, n_x), (items_b, y, n_y) = self._cells[a], self._cells[b]
        shared, i, j = np.intersect1d(items_a, items_b, assume_unique=True, return_indices=True)
        if len(shared) < _SHARED * min(len(x), len(y)):
            return self._unpaired(a, b)
        differences, weights, clusters = x[i] - y[j], n_x[i] + n_y[j], self._cluster[shared]
        value, errors = _mean(differences, weights, clusters, self._count)
        sums = np.bincount(clusters, weights * differences, self._count)
        sums[np.abs(sums) <= self._noise * np.bincount(clusters, weights, self._count)] = 0
        units = len(np.unique(clusters))
        return Gap(value, _interval(value, errors, units), len(shared), units, True, sums)

    def _unpaired(self, a: int, b: int) -> Gap:
        sides = [self._cells[a], self._cells[b]]
        pooled = sum(x @ n for _, x, n in sides) / sum(n.sum() for _, _, n in sides)
        value, errors, sums = 0.0, np.zeros(self._count), np.zeros(self._count)
        for sign, (items, x, n) in zip((1, -1), sides, strict=True):
            mean, own = _mean(x, n, self._cluster[items], self._count)
            value, errors = value + sign * mean, errors + sign * own
            sums += (
                sign * np.bincount(self._cluster[items], n * (x - pooled), self._count) / n.sum()
            )
        sums[np.abs(sums) <= self._noise / self._count] = 0
        units = min(len(np.unique(self._cluster[items])) for items, _, _ in sides)
        every = np.union1d(sides[0][0], sides[1][0])
        clusters = len(np.unique(self._cluster[every]))
        return Gap(value, _interval(value, errors, units), len(every), clusters, False, sums)
