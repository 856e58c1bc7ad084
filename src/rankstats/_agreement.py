"""Chance-corrected agreement: Cohen's kappa and Krippendorff's alpha."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from rankstats import _inputs as check
from rankstats._intervals import bounded
from rankstats._pairing import per_item
from rankstats._result import Record, Result, figure, undefined

MAX_RATIO_VALUES = 5000


def _distance(a: np.ndarray, b: np.ndarray, metric: str) -> np.ndarray:
    if metric == "nominal":
        return (a != b).astype(float)
    if metric == "ratio":
        return ((a - b) / np.where(a + b == 0, 1, a + b)) ** 2
    return np.abs(a - b) if metric == "linear" else (a - b) ** 2


def _mean_distance(values: np.ndarray, pool: np.ndarray, metric: str) -> np.ndarray:
    """From each value to all of the pool, without listing the pairs."""
    if metric == "quadratic":
        return (values - pool.mean()) ** 2 + pool.var()
    if metric == "ratio":
        distinct, counts = np.unique(pool, return_counts=True)
        if len(distinct) > MAX_RATIO_VALUES:
            raise check.InputError(
                f"the ratio level takes {MAX_RATIO_VALUES:,} distinct values at most; round them"
            )
        means = np.array([_distance(value, distinct, metric) @ counts for value in distinct]) / len(
            pool
        )
        return means[np.searchsorted(distinct, values)]
    pool = np.sort(pool)
    below = np.searchsorted(pool, values)
    if metric == "nominal":
        return 1 - (np.searchsorted(pool, values, "right") - below) / len(pool)
    sums = np.append(0, pool.cumsum())
    return (values * (2 * below - len(pool)) + sums[-1] - 2 * sums[below]) / len(pool)


def _within_items(values: np.ndarray, sizes: np.ndarray, metric: str) -> np.ndarray:
    """Each item's sum of distances over its ordered pairs. ``values`` runs item by item."""
    items = np.arange(len(sizes)).repeat(sizes)
    if metric == "quadratic":
        means = np.bincount(items, values) / sizes
        return 2 * sizes * np.bincount(items, (values - means[items]) ** 2)
    # Items are taken a size at a time, so that a few with very many raters cost little.
    totals = np.zeros(len(sizes))
    for size in np.unique(sizes):
        table = values[sizes[items] == size].reshape(-1, size)
        totals[sizes == size] = sum(_distance(table, x[:, None], metric).sum(1) for x in table.T)
    return totals


def _result(
    name: str,
    symbol: str,
    method: str,
    observed: np.ndarray,
    expected: np.ndarray,
    sizes: np.ndarray,
    level: float,
) -> Result:
    """1 − observed/expected disagreement, from each item's part of them; a delta-method interval."""
    ratio = float(observed.sum() / expected.sum())
    influence = (observed - 2 * ratio * expected) / expected.sum() + ratio * sizes / sizes.sum()
    interval = bounded(1 - ratio, influence, level, -1) if ratio <= 2 else None
    return Result(
        name=name,
        symbol=symbol,
        statistic=1 - ratio,
        effect_size=1 - ratio,
        n=len(sizes),
        method=method,
        interval=interval,
        confidence_level=level,
    )


def _coded(columns: Mapping[str, Any], scale: Any = None) -> dict[str, np.ndarray]:
    """Labels of any type as numbers: their places on the scale, or in order of appearance."""
    index = {label: i for i, label in enumerate(() if scale is None else scale)}
    coded = {}
    for name, column in columns.items():
        coded[name] = np.full(len(column), np.nan)
        for i, label in enumerate(column):
            if not check.is_missing(label):
                if scale is not None and label not in index:
                    raise check.InputError(f"{name}[{i}] is {label!r}, which is not among labels")
                coded[name][i] = index.setdefault(label, len(index))
    return coded


@per_item("a", "b")
def cohen_kappa(
    a: Any,
    b: Any,
    *,
    weights: str | None = None,
    labels: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
) -> Result:
    """Cohen's κ; ``weights`` may be "linear" or "quadratic".

    Distances are between the ratings themselves, so an unused point of the scale still
    counts. For a scale of words, list them in order as ``labels``.
    """
    check.choose("weights", weights, (None, "linear", "quadratic"))
    given = {"a": a, "b": b}
    if weights and labels is None:
        given = {
            name: check.finite(check.numbers(values, name), name) for name, values in given.items()
        }
    else:
        given = _coded(given, labels)
    (a, b), _ = check.complete(given, nan_policy)
    if np.ptp([a, b]) == 0:
        return undefined("Cohen's kappa", "κ", len(a), "both raters gave one label throughout")
    metric = weights or "nominal"
    expected = (_mean_distance(a, b, metric) + _mean_distance(b, a, metric)) / 2
    return _result(
        "Cohen's kappa",
        "κ",
        weights or "unweighted",
        _distance(a, b, metric),
        expected,
        np.ones(len(a)),
        confidence_level,
    )


@per_item("ratings")
def krippendorff_alpha(
    ratings: Any, *, level: str = "interval", confidence_level: float = 0.95
) -> Result:
    """Krippendorff's α of items × raters, with NaN for a missing rating.

    ``level`` is "nominal" (labels may be text), "ordinal", "interval" or "ratio".
    """
    check.choose("level", level, ("nominal", "ordinal", "interval", "ratio"))
    if level == "nominal":
        ratings = _coded(
            ratings
            if isinstance(ratings, Mapping)
            else {str(i): column for i, column in enumerate(np.asarray(ratings, object).T)}
        )
    data = check.finite(check.table(ratings, "ratings")[0], "ratings")
    if level == "ratio" and (data < 0).any():
        raise check.InputError(
            f"{check.cell('ratings', np.argwhere(data < 0)[0])} is negative; the ratio level starts at 0"
        )
    data = data[(~np.isnan(data)).sum(1) > 1]
    rated = ~np.isnan(data)
    if not rated.any() or np.ptp(data[rated]) == 0:
        reason = "all the ratings are equal" if rated.any() else "no item has two ratings"
        return undefined("Krippendorff's alpha", "α", len(data), reason)
    if level == "ordinal":
        data[rated] = stats.rankdata(data[rated])
    metric = level if level in ("nominal", "ratio") else "quadratic"
    sizes, pool = rated.sum(1), data[rated]
    observed = _within_items(pool, sizes, metric) / (sizes - 1)
    expected = (
        np.bincount(rated.nonzero()[0], _mean_distance(pool, pool, metric))
        * len(pool)
        / (len(pool) - 1)
    )
    return _result("Krippendorff's alpha", "α", level, observed, expected, sizes, confidence_level)


@dataclass(frozen=True, kw_only=True)
class TagAgreement(Record):
    """``statistic`` is the mean of the labels' κ, where defined."""

    statistic: float
    n: int
    kappas: dict[str, float]
    exact: float  # the share of items with equal sets of tags
    partial: float  # the mean of shared tags over distinct tags

    def __str__(self) -> str:
        return (
            f"Mean κ = {figure(self.statistic)} over {len(self.kappas)} labels; exact agreement "
            f"{figure(self.exact)}, partial agreement {figure(self.partial)} (n = {self.n:,})."
        )


@per_item("a", "b")
def tag_agreement(a: Any, b: Any) -> TagAgreement:
    """Agreement on multi-label tags. Each item is a collection of tags, or one tag."""
    check.same_length({"a": a, "b": b})
    if not len(a):
        raise check.InputError("a and b are empty")

    def sets(name: str, items: Any) -> list[set[str]]:
        for i, item in enumerate(items):
            if not np.iterable(item) and check.is_missing(item):
                raise check.InputError(f"{name}[{i}] is missing; use an empty list for no tags")
        return [
            set(map(str, item if np.iterable(item) and not isinstance(item, str) else [item]))
            for item in items
        ]

    pairs, n = list(zip(sets("a", a), sets("b", b), strict=True)), len(a)
    first, second, both = (
        Counter(tag for tags in side for tag in tags)
        for side in (*zip(*pairs, strict=True), [x & y for x, y in pairs])
    )
    kappas = {}
    for tag in sorted(first | second):
        expected = first[tag] + second[tag] - 2 * first[tag] * second[tag] / n
        kappas[tag] = (
            1 - (first[tag] + second[tag] - 2 * both[tag]) / expected if expected else math.nan
        )
    defined = [kappa for kappa in kappas.values() if not math.isnan(kappa)]
    return TagAgreement(
        statistic=sum(defined) / len(defined) if defined else math.nan,
        n=n,
        kappas=kappas,
        exact=sum(x == y for x, y in pairs) / n,
        partial=math.fsum(len(x & y) / len(x | y) if x | y else 1 for x, y in pairs) / n,
    )
