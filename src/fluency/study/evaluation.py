"""Measures against people's ratings, with the raters' own agreement as the ceiling."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

import rankstats
from fluency.core.errors import FluencyError
from fluency.core.records import Record, raw, useful
from fluency.corpora.judgements import read_ratings
from fluency.scorers import load_all
from fluency.study.comparison import Difference
from fluency.study.confounds import Check, rating_checks, word_counts
from fluency.study.measures import COMBINED, combination, measure


@dataclass(frozen=True, eq=False)
class Fit(Record):
    """``without_length`` is the partial ρ, with the word count held constant."""

    spearman: rankstats.Result
    kendall: rankstats.Result
    without_length: float | None


@dataclass(frozen=True, eq=False)
class Evaluation(Record):
    """``raters`` holds each rater's ρ with the mean of the others."""

    data: str
    n: int
    signatures: dict[str, str]
    measures: dict[str, Fit]
    differences: list[Difference]
    raters: dict[str, rankstats.Result]
    alpha: rankstats.Result | None
    checks: list[Check]
    clusters: int
    adjustment: str
    seed: int
    lengths: np.ndarray | None = raw()
    scores: dict[str, np.ndarray] = raw()

    @property
    def verdict(self) -> str:
        rhos = {
            name: fit.spearman.statistic
            for name, fit in self.measures.items()
            if not fit.spearman.reason
        }
        if not rhos:
            return "Every measure gives all the texts one score."
        best = max(rhos, key=rhos.__getitem__)
        text = f"{best} correlates{' best' * (len(self.measures) > 1)} with the {self.n:,} ratings: ρ = {rhos[best]:.2f}."
        rivals = [
            ({d.a, d.b} - {best}).pop()
            for d in self.differences
            if best in (d.a, d.b) and d.adjusted_pvalue >= 0.05
        ]
        text += f" Its lead over {', '.join(rivals)} could be chance." * bool(rivals)
        if ceiling := [found.statistic for found in self.raters.values() if not found.reason]:
            text += (
                f" One rater against the others reaches {min(ceiling):.2f} to {max(ceiling):.2f}."
            )
        return text

    def __str__(self) -> str:
        return "\n".join([self.verdict, *(check.message for check in self.checks if check.fired)])


def _partial(scores: np.ndarray, ratings: np.ndarray, lengths: np.ndarray) -> float | None:
    sides = ((scores, ratings), (scores, lengths), (ratings, lengths))
    xy, xz, yz = (rankstats.spearman(a, b, method="asymptotic").statistic for a, b in sides)
    spread = (1 - xz**2) * (1 - yz**2)
    return (xy - xz * yz) / math.sqrt(spread) if spread > 1e-9 else None


def _ceiling(raters: Mapping[str, np.ndarray]) -> dict[str, rankstats.Result]:
    table, found = np.ma.masked_invalid(np.array(list(raters.values()))), {}
    for i, (name, own) in enumerate(raters.items()):
        others = np.ma.mean(table[np.arange(len(table)) != i], 0).filled(np.nan)
        if np.isfinite(own + others).sum() > 2:
            found[name] = rankstats.spearman(own, others, nan_policy="omit")
    return found


def evaluate(
    ratings: Any,
    scorers: Any = (),
    *,
    scores: Sequence[str] = (),
    column: str | None = None,
    rating: str | Sequence[str] = (),
    group: str | None = None,
    combine: bool = False,
    adjustment: str = "holm",
    rng: int = 0,
) -> Evaluation:
    """Correlate measures with a table's ratings, where higher is more fluent.

    ``rating`` names their column, or one column per rater. ``scores`` names columns that
    hold measures made elsewhere.
    """
    loaded = load_all(scorers)
    data = read_ratings(
        ratings, column, [rating] if isinstance(rating, str) else rating, scores, group
    )
    y, clusters = data.ratings, useful(data.clusters)
    if len(y) < 3 or not np.ptp(y):
        raise FluencyError(f"{data.name} needs at least 3 rows, with ratings that differ")
    rows = [(text,) for text in data.texts]
    columns, signatures = measure(
        rows, loaded, {name: x[:, None] for name, x in data.scores.items()}
    )
    if combine:
        columns[COMBINED] = combination(rows, loaded, columns, y, data.clusters)
        signatures[COMBINED] = "ridge regression on the other measures, in up to 10 folds"
    found = {name: values[:, 0] for name, values in columns.items()}
    lengths = word_counts(data.texts) if data.texts else None
    options: dict[str, Any] = {
        "clusters": clusters,
        "rng": rng,
        "n_resamples": 2000 if len(y) <= 20_000 else 400,
    }

    def fit(x: np.ndarray) -> Fit:
        rho = rankstats.spearman(x, y, rng=rng)
        if clusters is not None and not rho.reason:
            resampled = rankstats.bootstrap(x, y, statistic="spearman", **options)
            rho = replace(rho, interval=resampled.interval, clusters=resampled.clusters)
        return Fit(
            rho,
            rankstats.kendall_tau_b(x, y, rng=rng),
            None if lengths is None else _partial(x, y, lengths),
        )

    tests = {
        (a, b): rankstats.compare_correlations(found[a], found[b], y, **options)
        for a, b in combinations(found, 2)
    }
    adjusted = rankstats.adjust(
        [test.pvalue for test in tests.values()], adjustment, nan_policy="omit"
    )
    raters = _ceiling(data.raters) if len(data.raters) > 1 else {}
    return Evaluation(
        data.name,
        len(y),
        signatures,
        {name: fit(x) for name, x in found.items()},
        [
            Difference(a, b, test, p)
            for ((a, b), test), p in zip(tests.items(), adjusted.tolist(), strict=True)
        ],
        raters,
        rankstats.krippendorff_alpha(data.raters) if raters else None,
        [] if lengths is None else rating_checks(data.texts, lengths, loaded, found, y),
        len(np.unique(data.clusters)),
        adjustment,
        rng,
        lengths,
        found,
    )
