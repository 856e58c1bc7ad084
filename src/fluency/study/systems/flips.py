"""Permutation tests of every pair of systems, which swap the two within whole clusters."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

import rankstats

MAX_T = "max-t"
_MANY = 100  # clusters that differ; beyond this, the flips' sum is as good as normal
_DRAWS = (9_999, 199_999)  # the fewest and the most
_PER_PAIR = 2000  # draws, so that a p-value can still reach 0.001 once it is corrected
_CELLS = 2_000_000  # of draws × pairs, held at once
_HOLM_NEEDS = 0.01  # as its least corrected p; above it, one contrary cluster hides any difference
_SLACK = 1 - 1e-9  # a flip that equals the data but for round-off counts as reaching it


class Tests(NamedTuple):
    """An entry per pair. ``least`` is the smallest corrected p-value that the clusters allow."""

    pvalues: np.ndarray
    adjusted: np.ndarray
    methods: list[str]
    adjustment: str
    least: float


def _signs(clusters: int, draws: int, step: int, rng: int) -> Iterator[np.ndarray]:
    """Every way to flip, but for mirror images; or if those are too many, none and a sample."""
    if 2 ** (clusters - 1) <= draws:
        for start in range(0, 2 ** (clusters - 1), step):
            numbers = np.arange(start, min(start + step, 2 ** (clusters - 1)))
            yield 1.0 - 2 * (numbers[:, None] >> np.arange(clusters) & 1)
        return
    yield np.ones((1, clusters))
    generator = np.random.default_rng(rng)
    for start in range(0, draws, step):
        yield 1.0 - 2 * generator.integers(0, 2, (min(step, draws - start), clusters), np.int8)


def _flipped(sums: np.ndarray, draws: int, rng: int, joint: bool) -> tuple[np.ndarray, np.ndarray]:
    """The p-values of pairs × clusters; and if ``joint``, Westfall and Young's step-down max-T."""
    sizes = np.linalg.norm(sums, axis=1, keepdims=True)
    scaled = sums / np.where(sizes > 0, sizes, 1)
    order = np.argsort(np.abs(scaled.sum(1)))
    scaled = scaled[order]
    observed = np.abs(scaled.sum(1)) * _SLACK - (1 - _SLACK)
    reached, total = np.zeros((2, len(sums))), 0
    for signs in _signs(sums.shape[1], draws, _CELLS // max(sums.shape), rng):
        null = np.abs(signs @ scaled.T)
        reached[0] += (null >= observed).sum(0)
        if joint:
            reached[1] += (np.maximum.accumulate(null, 1) >= observed).sum(0)
        total += len(signs)
    reached[1] = np.maximum.accumulate(reached[1, ::-1])[::-1]
    own, corrected = reached[:, np.argsort(order)] / total
    return own, corrected


def flip_tests(
    sums: Iterable[np.ndarray], pairs: int, clusters: int, adjustment: str | None, rng: int
) -> Tests:
    """Two-sided tests of each pair's ``sums``, which have an entry per cluster.

    With no ``adjustment``, Holm's is used, unless the clusters are so few that it could find next
    to nothing. Max-T then flips every pair together, and gains from their being correlated.
    """
    draws, least = int(np.clip(_PER_PAIR * pairs, *_DRAWS)), math.ldexp(1.0, 1 - clusters)

    def method(width: int) -> str:
        return "exact" if 2 ** (width - 1) <= draws else "permutation"

    if adjustment is None and pairs > 1 and least * pairs > _HOLM_NEEDS:
        own, corrected = _flipped(np.array(list(sums)), draws, rng, joint=True)
        return Tests(own, corrected, [method(clusters)] * pairs, MAX_T, least)

    pvalues, methods, few = np.ones(pairs), ["asymptotic"] * pairs, {}
    for pair, own in enumerate(sums):
        if len(own := own[own != 0]) > _MANY:
            pvalues[pair] = 2 * special.ndtr(-abs(own.sum()) / np.linalg.norm(own))
        else:
            few[pair] = own
    for kind in ("exact", "permutation"):
        chosen = {pair: own for pair, own in few.items() if method(len(own)) == kind}
        if chosen:
            width = max(1, *map(len, chosen.values()))
            padded = np.array([np.pad(own, (0, width - len(own))) for own in chosen.values()])
            pvalues[list(chosen)] = _flipped(padded, draws, rng, joint=False)[0]
        for pair in chosen:
            methods[pair] = kind
    adjustment = adjustment or "holm"
    least = min(least * pairs, 1) if adjustment == "holm" else least
    return Tests(pvalues, rankstats.adjust(pvalues, adjustment), methods, adjustment, least)
