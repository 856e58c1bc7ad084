"""Two systems on the same items: Wilcoxon's and McNemar's tests, and one system's success rate."""

import math
from typing import Any

import numpy as np

from rankstats import _inputs as check
from rankstats import _intervals as intervals
from rankstats import _null as null
from rankstats._pairing import per_item
from rankstats._result import Result


def _differences(
    x: Any, y: Any, nan_policy: str, clusters: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Each difference, the round-off that it may carry, and its cluster."""
    given = {"x": x} if y is None else {"x": x, "y": y}
    arrays, codes = check.complete(
        {name: check.numbers(v, name) for name, v in given.items()}, nan_policy, clusters
    )
    single = any(str(getattr(v, "dtype", "")).lower() == "float32" for v in given.values())
    eps = 2.0**-24 if single else 2.0**-50
    sizes = np.nan_to_num(np.abs(arrays), posinf=0).max(0)
    if y is None:  # what was subtracted is unknown, so allow for larger operands
        return arrays[0], eps * np.maximum((1 if single else 1024) * sizes, np.median(sizes)), codes
    return (
        np.subtract(arrays[0], arrays[1], out=np.zeros(len(sizes)), where=arrays[0] != arrays[1]),
        eps * sizes,
        codes,
    )


def _signed_ranks(d: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Twice the signed midranks. Sizes within round-off of each other are tied."""
    order = np.argsort(np.abs(d))
    sizes, slack = np.abs(d)[order], np.where(d[order] != 0, slack[order], 0)
    allowed = np.where(sizes[:-1] > 0, slack[1:] + slack[:-1], 0)
    run = np.append(0, np.cumsum(sizes[1:] > sizes[:-1] + allowed))[: len(d)]
    counts = np.bincount(run)
    ranks = np.empty(len(d), np.int64)
    ranks[order] = (2 * counts.cumsum() - counts + 1)[run]
    return ranks * np.sign(d).astype(np.int64)


def _rank_biserial(ranks: np.ndarray, codes: np.ndarray | None, level: float) -> tuple[float, Any]:
    """(W+ − W−) / (W+ + W−), with an interval from its form as a U-statistic."""
    total = np.abs(ranks).sum(dtype=float)
    if not total:
        return 0.0, None
    r, ordered, n = float(ranks.sum() / total), np.sort(ranks), len(ranks)
    lead = n - np.searchsorted(ordered, -ranks, "right") - np.searchsorted(ordered, -ranks, "left")
    pairs = np.where(ranks == 0, np.count_nonzero(ranks), n)
    influence = 2 * (lead - r * pairs) / pairs.sum()
    return r, intervals.bounded(
        r, check.by_cluster(influence - influence.mean(), codes), level, -1, n
    )


@per_item("x", "y", "clusters")
def wilcoxon(
    x: Any,
    y: Any = None,
    zero_method: str = "wilcox",
    correction: bool = False,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    rng: Any = 0,
) -> Result:
    """The signed-rank test of x − y. The statistic is W+, and ``n`` counts zeros too.

    "wilcox" drops zeros before ranking and "pratt" after. ``correction`` is the asymptotic
    test's continuity correction. With ``clusters``, a cluster's signs flip together.
    """
    check.choose("alternative", alternative, check.ALTERNATIVES)
    check.choose("zero_method", zero_method, ("wilcox", "pratt"))
    d, slack, codes = _differences(x, y, nan_policy, clusters)
    d = np.where(np.abs(d) <= slack, 0.0, d)
    keep = (d != 0) | (zero_method == "pratt")
    ranks = _signed_ranks(d[keep], slack[keep])
    kept = (
        None if codes is None or not keep.any() else np.unique(codes[keep], return_inverse=True)[1]
    )
    tails, method = null.sign_flip(
        check.by_cluster(ranks, kept), method, n_resamples, rng, 2 if correction else 0
    )
    effect, interval = _rank_biserial(ranks, kept, confidence_level)
    return Result(
        name="Wilcoxon's signed-rank test",
        symbol="W+",
        statistic=ranks[ranks > 0].sum() / 2,
        n=len(d),
        method=method,
        pvalue=null.pvalue(tails, alternative),
        alternative=alternative,
        effect_name="rank-biserial r",
        effect_size=effect,
        interval=interval,
        confidence_level=confidence_level,
        clusters=None if codes is None else codes.max() + 1,
    )


@per_item("a", "b", "clusters")
def mcnemar(
    a: Any,
    b: Any,
    correction: bool = False,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    rng: Any = 0,
) -> Result:
    """McNemar's test of two 0/1 vectors; "greater" means that ``a`` succeeds more often.

    The statistic is χ² if asymptotic, else the count where only ``a`` is 1. The effect is the
    difference in rates, with Bonett and Price's interval. ``method`` may also be "mid-p".
    """
    check.choose("alternative", alternative, check.ALTERNATIVES)
    check.choose("method", method, (*check.METHODS, "mid-p"))
    given = {name: check.binary(check.numbers(v, name), name) for name, v in (("a", a), ("b", b))}
    (a, b), codes = check.complete(given, nan_policy, clusters)
    d = (a - b).astype(np.int64)
    n, wins, losses, sums = (
        len(d),
        int((d > 0).sum()),
        int((d < 0).sum()),
        check.by_cluster(d, codes),
    )
    if method != "mid-p":
        tails, method = null.sign_flip(sums, method, n_resamples, rng, float(correction))
    elif codes is not None:
        raise check.InputError("method='mid-p' does not take clusters; use 'auto'")
    else:
        less, greater = null.binomial_tails(wins, wins + losses)
        below = null.binomial_tails(wins - 1, wins + losses)[0] if wins else 0.0
        above = null.binomial_tails(wins + 1, wins + losses)[1] if losses else 0.0
        tails = ((less + below) / 2, (greater + above) / 2) if wins + losses else (1.0, 1.0)
    asymptotic = method == "asymptotic"
    chi_square = max(abs(wins - losses) - correction, 0) ** 2 / max(int(sums @ sums), 1)

    centre = (wins - losses) / (n + 2)
    variance, df = ((wins + losses + 2) / (n + 2) - centre**2) / (n + 2), math.inf
    if codes is not None and len(sums) > 1:
        variance = intervals.variance(check.by_cluster(d - d.mean(), codes) / n) + 2 / (n + 2) ** 2
        df = len(sums) - 1
    half = intervals.quantile(confidence_level, df) * math.sqrt(variance)
    interval = (
        (max(centre - half, -1.0), min(centre + half, 1.0))
        if codes is None or len(sums) > 1
        else None
    )
    return Result(
        name="McNemar's test",
        symbol="χ²" if asymptotic else "b",
        statistic=float(chi_square if asymptotic else wins),
        df=1 if asymptotic else None,
        n=n,
        method=method,
        pvalue=null.pvalue(tails, alternative),
        alternative=alternative,
        effect_name="difference in rates",
        effect_size=(wins - losses) / n,
        interval=interval,
        confidence_level=confidence_level,
        clusters=None if codes is None else len(sums),
    )


@per_item("outcomes", "clusters")
def proportion(
    outcomes: Any,
    *,
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
) -> Result:
    """A success rate with Wilson's interval; with ``clusters``, at the effective sample size."""
    given = check.binary(check.numbers(outcomes, "outcomes"), "outcomes")
    (values,), codes = check.complete({"outcomes": given}, nan_policy, clusters)
    p, n = float(values.mean()), len(values)
    if codes is None:
        interval: Any = intervals.wilson(p, n, intervals.quantile(confidence_level))
    else:
        interval = intervals.bounded(
            p, check.by_cluster(values - p, codes) / n, confidence_level, most=n
        )
    return Result(
        name="Proportion",
        symbol="rate",
        statistic=p,
        effect_size=p,
        n=n,
        method="Wilson",
        interval=interval,
        confidence_level=confidence_level,
        clusters=None if codes is None else codes.max() + 1,
    )
