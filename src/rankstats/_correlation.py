"""Spearman's rho and Kendall's tau-b."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from rankstats import _inputs as check
from rankstats import _null as null
from rankstats._intervals import fisher
from rankstats._pairing import per_item
from rankstats._ranks import pair_counts, tau_b
from rankstats._result import Result, undefined


class _Side:
    def __init__(self, values: np.ndarray) -> None:
        _, self.codes, self.counts = np.unique(values, return_inverse=True, return_counts=True)

    @property
    def ties(self) -> null.Ties:
        return tuple(self.counts.tolist())

    def centred_ranks(self) -> np.ndarray:
        return (self.counts.cumsum() - self.counts / 2 - len(self.codes) / 2)[self.codes]


def _sides(
    x: Any, y: Any, alternative: str, method: str, nan_policy: str
) -> tuple[_Side, _Side, str | None]:
    check.choose("alternative", alternative, check.ALTERNATIVES)
    check.choose("method", method, check.METHODS)
    a, b = map(
        _Side,
        check.complete({"x": check.numbers(x, "x"), "y": check.numbers(y, "y")}, nan_policy)[0],
    )
    constant = [name for name, side in (("x", a), ("y", b)) if len(side.counts) == 1]
    return a, b, f"{constant[0]} is constant" if constant else None


def _plan(a: _Side, b: _Side, kendall: bool) -> tuple[float, Callable[[], tuple[int, np.ndarray]]]:
    """The cheapest way to the exact null distribution, and its cost."""
    n = len(a.codes)
    if n > 2000:
        return math.inf, lambda: (0, np.ones(1))
    if kendall and n in (len(a.counts), len(b.counts)):
        return 1e-7 * n**3, lambda: null.inversion_null(min(a.ties, b.ties, key=len))
    seconds, rows, columns = min(
        (null.pairing_seconds(*ties, kendall), *ties)
        for ties in ((a.ties, b.ties), (b.ties, a.ties))
    )
    return seconds, lambda: null.pairing_null(rows, columns, kendall)


def _exact_tails(distribution: tuple[int, np.ndarray], observed: int) -> null.Tails:
    least, mass = distribution
    return mass[: observed - least + 1].sum(), mass[observed - least :].sum()


def _shuffles(values: np.ndarray, n_resamples: int, rng: Any) -> Any:
    generator = np.random.default_rng(rng)
    return (
        generator.permuted(np.tile(values, (size, 1)), axis=1)
        for size in null.chunks(n_resamples, len(values))
    )


@per_item("x", "y")
def spearman(
    x: Any,
    y: Any,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    rng: Any = 0,
) -> Result:
    """Spearman's ρ. The asymptotic test is t with n − 2 df; the interval is Bonett and Wright's."""
    name = "Spearman's rank correlation"
    a, b, reason = _sides(x, y, alternative, method, nan_policy)
    n = len(a.codes)
    if reason:
        return undefined(name, "ρ", n, reason)
    u, v = a.centred_ranks(), b.centred_ranks()
    rho = float(np.clip(u @ v / math.sqrt((u @ u) * (v @ v)), -1, 1))
    seconds, distribution = _plan(a, b, kendall=False)
    method = null.resolve(method, lambda: seconds)
    if method == "exact":
        i, j = (np.array(null.rank_scores(side.ties))[side.codes] for side in (a, b))
        tails = _exact_tails(distribution(), int(i @ j))
    elif method == "permutation":
        tails = null.sampled_tails(u @ v, [rows @ u for rows in _shuffles(v, n_resamples, rng)])
    elif n < 3:
        tails = (1.0, 1.0)
    else:
        t = rho * math.sqrt((n - 2) / (1 - rho**2)) if abs(rho) < 1 else rho * math.inf
        tails = special.stdtr(n - 2, t), special.stdtr(n - 2, -t)
        if abs(rho) == 1:  # t is infinite, but just one cross-table is this extreme, so p is known
            least = math.exp(special.gammaln(a.counts + 1).sum() - special.gammaln(n + 1))
            tails = max(tails[0], least), max(tails[1], least)
    interval = (
        fisher(rho, math.sqrt((1 + rho**2 / 2) / (n - 3)), n, confidence_level) if n > 3 else None
    )
    return Result(
        name=name,
        symbol="ρ",
        statistic=rho,
        effect_size=rho,
        n=n,
        method=method,
        pvalue=null.pvalue(tails, alternative),
        alternative=alternative,
        interval=interval,
        confidence_level=confidence_level,
    )


def _kendall_variance(a: _Side, b: _Side) -> float:
    """Of S under the null, with ties (Kendall, 1970)."""
    n, t, u = float(len(a.codes)), a.counts.astype(float), b.counts.astype(float)
    pairs = [n * (n - 1) - (c * (c - 1)).sum() for c in (t, u)]
    triples = [n * (n - 1) * (n - 2) - (c * (c - 1) * (c - 2)).sum() for c in (t, u)]
    return math.prod(pairs) / (2 * n * (n - 1)) + math.prod(triples) / (
        9 * n * (n - 1) * max(n - 2, 1)
    )


@per_item("x", "y")
def kendall_tau_b(
    x: Any,
    y: Any,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    rng: Any = 0,
) -> Result:
    """Kendall's τ-b. The interval is on Fisher's scale, with the tie-corrected variance."""
    name = "Kendall's rank correlation"
    a, b, reason = _sides(x, y, alternative, method, nan_policy)
    n = len(a.codes)
    if reason:
        return undefined(name, "τ-b", n, reason)

    def count(rows: np.ndarray) -> np.ndarray:
        return pair_counts(
            np.tile(a.codes, len(rows)), rows.ravel(), np.repeat(np.arange(len(rows)), n), len(rows)
        )

    counts = count(b.codes[None])
    lead, tau, variance = (
        int(counts[0, 0] - counts[1, 0]),
        float(tau_b(counts)[0]),
        _kendall_variance(a, b),
    )
    seconds, distribution = _plan(a, b, kendall=True)
    method = null.resolve(method, lambda: seconds)
    if method == "exact":
        tails = _exact_tails(distribution(), lead)
    elif method == "permutation":
        tails = null.sampled_tails(
            lead, [c[0] - c[1] for c in map(count, _shuffles(b.codes, n_resamples, rng))]
        )
    else:
        tails = null.normal_tails(lead, variance)
    interval = None
    if n > 4:
        interval = fisher(
            tau,
            math.sqrt(variance / counts[2, 0] / counts[3, 0] * n / (n - 2)),
            n,
            confidence_level,
        )
    return Result(
        name=name,
        symbol="τ-b",
        statistic=tau,
        effect_size=tau,
        n=n,
        method=method,
        pvalue=null.pvalue(tails, alternative),
        alternative=alternative,
        interval=interval,
        confidence_level=confidence_level,
    )
