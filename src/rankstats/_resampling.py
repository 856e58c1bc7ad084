"""Seeded bootstrap and permutation, of items or of whole clusters."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import special

from rankstats import _inputs as check
from rankstats import _null as null
from rankstats._intervals import quantile
from rankstats._pairing import per_item
from rankstats._ranks import pair_counts, tau_b
from rankstats._result import Interval, Result, undefined

# A statistic of many resamples at once, each given as how often it holds each item.
Weighted = Callable[[np.ndarray], np.ndarray]


def _weights(n: int, codes: np.ndarray | None, n_resamples: int, rng: Any) -> Iterator[np.ndarray]:
    generator, units = np.random.default_rng(rng), n if codes is None else codes.max() + 1
    for size in null.chunks(n_resamples, n):
        draws = (
            generator.integers(0, units, (size, units), np.int32) + units * np.arange(size)[:, None]
        )
        counts = (
            np.bincount(draws.ravel(), minlength=size * units).reshape(size, units).astype(float)
        )
        yield counts if codes is None else counts[:, codes]


def _spearman(x: np.ndarray, y: np.ndarray) -> Weighted:
    """Sorted once; a resample's ranks are then running totals of its weights."""

    def ranker(values: np.ndarray) -> Weighted:
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        order, ends = np.argsort(codes), counts.cumsum()

        def centred(weights: np.ndarray) -> np.ndarray:
            totals = np.zeros((len(weights), len(order) + 1))
            np.cumsum(weights.take(order, 1), 1, out=totals[:, 1:])
            edges = totals if len(ends) == len(order) else totals.take(np.append(0, ends), 1)
            return (edges[:, :-1] + edges[:, 1:] - totals[:, -1:]).take(codes, 1)

        return centred

    rank_x, rank_y = ranker(x), ranker(y)

    def rho(weights: np.ndarray) -> np.ndarray:
        u, v = rank_x(weights), rank_y(weights)
        weighted = weights * u
        return np.vecdot(weighted, v) / np.sqrt(np.vecdot(weighted, u) * np.vecdot(weights * v, v))

    return rho


def _weighted(statistic: Any, arrays: Sequence[np.ndarray]) -> Weighted:
    items = np.arange(len(arrays[0]))
    if callable(statistic):
        return lambda weights: np.array(
            [
                float(statistic(*(a[items.repeat(row.astype(int))] for a in arrays)))
                for row in weights
            ]
        )
    check.choose("statistic", statistic, ("mean", "median", "spearman", "kendall"))
    wanted = 1 if statistic in ("mean", "median") else 2
    if len(arrays) != wanted:
        sequences = "1 sequence" if wanted == 1 else "2 sequences"
        raise check.InputError(f"the statistic {statistic!r} takes {sequences}; got {len(arrays)}")
    if statistic == "mean":
        deviations = (
            check.finite(arrays[0], "data[0]") - arrays[0][0]
        )  # so that equal values stay exactly equal
        return lambda weights: arrays[0][0] + weights @ deviations / weights.sum(1)
    if statistic != "kendall":
        return _spearman(*arrays) if statistic == "spearman" else _weighted(np.median, arrays)

    def tau(weights: np.ndarray) -> np.ndarray:
        owner, at = np.divmod(
            np.arange(weights.size).repeat(weights.ravel().astype(int)), len(items)
        )
        return tau_b(pair_counts(arrays[0][at], arrays[1][at], owner, len(weights)))

    return tau


def _run(
    function: Weighted, n: int, codes: np.ndarray | None, n_resamples: int, rng: Any
) -> tuple[float, np.ndarray]:
    with np.errstate(invalid="ignore", divide="ignore"):
        draws = np.concatenate(
            [function(weights) for weights in _weights(n, codes, n_resamples, rng)]
        )
        return float(function(np.ones((1, n)))[0]), draws[~np.isnan(draws)]


def _percentiles(draws: np.ndarray, units: int, level: float) -> Interval | None:
    """Hesterberg's expanded percentiles, which make up for a small sample's narrowness."""
    if units < 2 or not len(draws):
        return None
    tail = special.ndtr(-math.sqrt(units / (units - 1)) * quantile(level, units - 1))
    low, high = np.quantile(draws, [tail, 1 - tail]).tolist()
    return low, high


@per_item("data", "clusters")
def bootstrap(
    *data: Any,
    statistic: Any = "mean",
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    rng: Any = 0,
) -> Result:
    """An interval for "mean", "median", "spearman", "kendall", or a function of the paired sequences."""
    if not data:
        raise check.InputError("bootstrap needs at least one sequence")
    given = {f"data[{i}]": check.numbers(values, f"data[{i}]") for i, values in enumerate(data)}
    arrays, codes = check.complete(given, nan_policy, clusters)
    n, symbol = len(arrays[0]), getattr(statistic, "__name__", str(statistic))
    value, draws = _run(_weighted(statistic, arrays), n, codes, n_resamples, rng)
    if math.isnan(value):
        return undefined(
            "Bootstrap", symbol, n, "the statistic is NaN on the data, as when a side is constant"
        )
    units = n if codes is None else int(codes.max()) + 1
    return Result(
        name="Bootstrap",
        symbol=symbol,
        statistic=value,
        effect_size=value,
        n=n,
        method="expanded percentile",
        interval=_percentiles(draws, units, confidence_level),
        confidence_level=confidence_level,
        clusters=None if codes is None else units,
    )


@per_item("a", "b", "ratings", "clusters")
def compare_correlations(
    a: Any,
    b: Any,
    ratings: Any,
    *,
    statistic: str = "spearman",
    alternative: str = "two-sided",
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    rng: Any = 0,
) -> Result:
    """Does ``a`` or ``b`` correlate better with the same ratings? A paired bootstrap of the difference."""
    check.choose("alternative", alternative, check.ALTERNATIVES)
    check.choose("statistic", statistic, ("spearman", "kendall"))
    given = {
        name: check.numbers(values, name)
        for name, values in (("a", a), ("b", b), ("ratings", ratings))
    }
    (a, b, ratings), codes = check.complete(given, nan_policy, clusters)
    first, second = (_weighted(statistic, [values, ratings]) for values in (a, b))
    name, symbol, n = (
        "Difference between correlations",
        "Δρ" if statistic == "spearman" else "Δτ-b",
        len(a),
    )
    value, draws = _run(
        lambda weights: first(weights) - second(weights), n, codes, n_resamples, rng
    )
    units = n if codes is None else int(codes.max()) + 1
    if math.isnan(value) or not len(draws) or units < 2:
        return undefined(
            name, symbol, n, "there is only one cluster" if units < 2 else "a side is constant"
        )
    # The level at which the expanded interval just reaches 0, so that the two agree.
    above, below = null.sampled_tails(0.0, [draws])
    less, greater = special.stdtr(
        units - 1, special.ndtri([below, above]) * math.sqrt(1 - 1 / units)
    )
    return Result(
        name=name,
        symbol=symbol,
        statistic=value,
        effect_size=value,
        n=n,
        method="bootstrap",
        pvalue=null.pvalue((less, greater), alternative),
        alternative=alternative,
        interval=_percentiles(draws, units, confidence_level),
        confidence_level=confidence_level,
        clusters=None if codes is None else units,
    )


@per_item("x", "y", "clusters")
def permutation_test(
    x: Any,
    y: Any,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    rng: Any = 0,
) -> Result:
    """A paired test of the mean of x − y, swapping the two within items or within whole clusters."""
    check.choose("alternative", alternative, check.ALTERNATIVES)
    given = {
        name: check.finite(check.numbers(values, name), name)
        for name, values in (("x", x), ("y", y))
    }
    (x, y), codes = check.complete(given, nan_policy, clusters)
    sums = check.by_cluster(x - y, codes)
    sums[np.abs(sums) <= 2.0**-50 * check.by_cluster(np.abs(x) + np.abs(y), codes)] = 0
    if (sums == sums.round()).all() and np.abs(sums).sum() < 2**53:
        sums = sums.astype(np.int64)
    tails, used = null.sign_flip(sums, method, n_resamples, rng)
    if method == "auto" and used == "asymptotic":
        tails, used = null.sign_flip(sums, "permutation", n_resamples, rng)
    mean = bootstrap(x - y, clusters=codes, confidence_level=confidence_level, rng=rng)
    return Result(
        name="Paired permutation test",
        symbol="mean difference",
        statistic=mean.statistic,
        effect_size=mean.statistic,
        n=len(x),
        method=used,
        pvalue=null.pvalue(tails, alternative),
        alternative=alternative,
        interval=mean.interval,
        confidence_level=confidence_level,
        clusters=mean.clusters,
    )
