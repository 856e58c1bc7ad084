"""Several systems on the same items: Cochran's Q and Friedman's test."""

from typing import Any

import numpy as np
from scipy import special, stats

from rankstats import _inputs as check
from rankstats import _null as null
from rankstats._pairing import per_item
from rankstats._result import Result


def _test(
    name: str,
    symbol: str,
    argument: str,
    data: np.ndarray,
    method: str,
    clusters: Any,
    nan_policy: str,
    n_resamples: int,
    rng: Any,
) -> Result:
    """Both tests are this one: Q is Friedman's tie-corrected statistic on 0/1 data."""
    (data,), codes = check.complete({argument: data}, nan_policy, clusters)
    n, k = data.shape
    if k < 2:
        raise check.InputError(f"{argument} needs a column for each of at least two systems")
    items = (2 * stats.rankdata(data, axis=1)).astype(np.int64) - (k + 1)
    rows = check.by_cluster(items, codes)
    between = np.square(rows.sum(0), dtype=float).sum()
    statistic, plain = (
        (k - 1) * between / max(np.square(r, dtype=float).sum(), 1) for r in (rows, items)
    )
    rows = rows[rows.any(1)]  # a row of ties is the same in any order
    if k == 2 or not len(rows):
        tails, method = null.sign_flip(rows[:, 0], method, n_resamples, rng)
        pvalue = null.pvalue(tails, "two-sided")
    else:
        steps = rows - rows.min(1, keepdims=True)
        steps //= np.gcd.reduce(steps, None)
        method = null.resolve(method, lambda: null.columns_seconds(steps))
        if method == "exact":
            pvalue = null.columns_tail(steps)
        elif method == "asymptotic":
            pvalue = special.chdtrc(k - 1, statistic)
        else:
            generator = np.random.default_rng(rng)
            shuffled = (
                generator.permuted(np.tile(rows, (size, 1, 1)), axis=2)
                for size in null.chunks(n_resamples, rows.size)
            )
            pvalue = null.sampled_tails(
                between, [np.square(s.sum(1), dtype=float).sum(1) for s in shuffled]
            )[1]
    return Result(
        name=name,
        symbol=symbol,
        statistic=statistic,
        df=k - 1,
        n=n,
        method=method,
        pvalue=pvalue,
        effect_name="Kendall's W",
        effect_size=plain / (n * (k - 1)),
        clusters=None if codes is None else codes.max() + 1,
    )


@per_item("outcomes", "clusters")
def cochran_q(
    outcomes: Any,
    *,
    method: str = "auto",
    clusters: Any = None,
    nan_policy: str = "raise",
    n_resamples: int = 9999,
    rng: Any = 0,
) -> Result:
    """Do the systems succeed equally often? ``outcomes`` is items × systems, of 0 and 1."""
    data = check.binary(check.table(outcomes, "outcomes")[0], "outcomes")
    return _test(
        "Cochran's test", "Q", "outcomes", data, method, clusters, nan_policy, n_resamples, rng
    )


@per_item("scores", "clusters")
def friedman(
    scores: Any,
    *,
    method: str = "auto",
    clusters: Any = None,
    nan_policy: str = "raise",
    n_resamples: int = 9999,
    rng: Any = 0,
) -> Result:
    """Do the systems rank alike within items? ``scores`` is items × systems."""
    data = check.table(scores, "scores")[0]
    return _test(
        "Friedman's test", "χ²", "scores", data, method, clusters, nan_policy, n_resamples, rng
    )
