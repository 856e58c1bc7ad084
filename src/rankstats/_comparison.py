"""Comparing systems in one call, and planning how many pairs that takes."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special, stats

from rankstats import _inputs as check
from rankstats._omnibus import cochran_q, friedman
from rankstats._paired import mcnemar, wilcoxon
from rankstats._pairing import per_item
from rankstats._result import Record, Result, p_text


@per_item("pvalues")
def adjust(pvalues: Any, method: str = "holm", *, nan_policy: str = "raise") -> np.ndarray:
    """Holm's or Benjamini and Hochberg's ("bh") adjusted p-values, in the input's order."""
    check.choose("method", method, ("holm", "bh"))
    given = check.numbers(pvalues, "pvalues")
    if (stray := (given < 0) | (given > 1)).any():
        raise check.InputError(
            f"{check.cell('pvalues', stray.argmax())} is {given[stray][0]:g}; p-values lie in [0, 1]"
        )
    result = given.copy()
    if not len(given) or (nan_policy == "omit" and np.isnan(given).all()):
        return result
    (p,), _ = check.complete({"pvalues": given}, nan_policy)
    if method == "bh":
        adjusted = stats.false_discovery_control(p)
    else:
        order, adjusted = np.argsort(p), np.empty(len(p))
        adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    result[~np.isnan(given)] = adjusted
    return result


@dataclass(frozen=True, kw_only=True)
class SystemComparison(Record):
    """``pairs`` holds each pairwise test as it ran; ``adjusted`` holds their corrected p-values."""

    omnibus: Result
    pairs: dict[tuple[str, str], Result]
    adjusted: dict[tuple[str, str], float]
    adjustment: str

    def __str__(self) -> str:
        name = {"holm": "Holm", "bh": "Benjamini-Hochberg"}[self.adjustment]
        lines = (
            f"{a} vs {b}: {test} {name}-adjusted {p_text(self.adjusted[a, b])}."
            for (a, b), test in self.pairs.items()
        )
        return "\n".join([str(self.omnibus), *lines])

    def __repr__(self) -> str:
        return f"<SystemComparison: {self.omnibus} Pairs tested: {len(self.pairs):,}.>"

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each pair's test."""
        import pandas as pd

        frame = pd.concat([test.to_frame() for test in self.pairs.values()], ignore_index=True)
        names = pd.DataFrame(list(self.pairs), columns=["a", "b"])
        return names.join(frame).assign(adjusted=list(self.adjusted.values()))

    def _repr_html_(self) -> str:
        shown = ["a", "b", "effect_size", "low", "high", "pvalue", "adjusted"]
        return self.omnibus._repr_html_() + self.to_frame()[shown].to_html(index=False)  # noqa: SLF001


@per_item("scores", "clusters")
def compare_systems(
    scores: Any,
    *,
    adjustment: str = "holm",
    method: str = "auto",
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    rng: Any = 0,
) -> SystemComparison:
    """Cochran's Q and McNemar's tests if all scores are 0 or 1; else Friedman's and Wilcoxon's.

    ``scores`` is items × systems; a dict or a data frame names the systems.
    """
    check.choose("adjustment", adjustment, ("holm", "bh"))
    data, names = check.table(scores, "scores")
    (data,), codes = check.complete({"scores": data}, nan_policy, clusters)
    overall, paired = (cochran_q, mcnemar) if np.isin(data, (0, 1)).all() else (friedman, wilcoxon)
    options = {"method": method, "clusters": codes, "n_resamples": n_resamples, "rng": rng}
    omnibus = overall(data, **options)
    pairs = {
        (names[i], names[j]): paired(
            data[:, i], data[:, j], confidence_level=confidence_level, **options
        )
        for i, j in combinations(range(len(names)), 2)
    }
    adjusted = adjust([test.pvalue for test in pairs.values()], adjustment).tolist()
    return SystemComparison(
        omnibus=omnibus,
        pairs=pairs,
        adjusted=dict(zip(pairs, adjusted, strict=True)),
        adjustment=adjustment,
    )


@dataclass(frozen=True, kw_only=True)
class SampleSize(Record):
    n: int
    power: float  # as reached at n
    difference: float
    discordance: float
    alpha: float

    def __str__(self) -> str:
        return (
            f"{self.n:,} pairs give McNemar's exact test {self.power:.0%} power at α = {self.alpha:g} to detect "
            f"a difference of {self.difference:g}, if the systems disagree on {self.discordance:.0%} of them."
        )


def pairs_needed(
    difference: float,
    *,
    discordance: float = 0.5,
    power: float = 0.8,
    alpha: float = 0.05,
    alternative: str = "two-sided",
) -> SampleSize:
    """How many items McNemar's exact test needs to detect a difference between two success rates.

    ``discordance`` is the share of items on which just one system succeeds.
    """
    check.choose("alternative", alternative, check.ALTERNATIVES)
    check.share("power", power)
    check.share("alpha", alpha)
    gap = abs(difference)
    if not 0.001 <= gap <= discordance <= 1:
        raise check.InputError(
            "difference must be at least 0.001 and at most discordance, which is at most 1"
        )
    tail, ahead = alpha / 2 if alternative == "two-sided" else alpha, (1 + gap / discordance) / 2

    def reached(n: int) -> float:
        low, high = stats.binom.ppf([1e-12, 1 - 1e-12], n, discordance)
        m = np.arange(low, high + 1)
        return float(
            stats.binom.pmf(m, n, discordance)
            @ stats.binom.sf(stats.binom.isf(tail, m, 0.5), m, ahead)
        )

    low, high = (
        0,
        math.ceil(discordance * (special.ndtri(power) - special.ndtri(tail)) ** 2 / gap**2) + 1,
    )
    while reached(high) < power:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if reached(middle) < power else (low, middle)
    return SampleSize(
        n=high, power=reached(high), difference=difference, discordance=discordance, alpha=alpha
    )
