"""Measures against people's ratings, with the raters' own agreement as the ceiling."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, compress
from typing import Any

import numpy as np

import rankstats
from fluency.core.errors import FluencyError
from fluency.core.records import Record, listed, raw, useful
from fluency.corpora.judgements import Ratings, read_ratings
from fluency.scorers import load_all
from fluency.study.comparison import Difference, lead
from fluency.study.confounds import Check, rating_checks, word_counts
from fluency.study.detection import Detection, detection
from fluency.study.measures import COMBINED, combination, measure, scored_rows

_DIGITS = 10  # of a mean rating, so that round-off breaks no tie


@dataclass(frozen=True, eq=False)
class Fit(Record):
    """``without_length`` is the partial ρ, with the word count held constant.

    Only ``spearman``'s interval allows for groups; ``kendall``'s treats the rows as independent.
    """

    spearman: rankstats.Result
    kendall: rankstats.Result
    without_length: float | None


@dataclass(frozen=True, eq=False)
class Evaluation(Record):
    """``raters`` holds each rater's ρ with the mean of the others.

    ``detection`` is empty unless the ratings are yes/no labels. ``missing`` counts the rows
    that were left out, because a measure gave no score.
    """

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
    detection: dict[str, Detection] = field(default_factory=dict)
    missing: int = 0

    @property
    def verdict(self) -> str:
        rhos = {
            name: fit.spearman.statistic
            for name, fit in self.measures.items()
            if not fit.spearman.reason
        }
        if not rhos:
            return "Every measure gives all the texts one score."
        top = max(rhos.values())
        best = [name for name, rho in rhos.items() if math.isclose(rho, top, abs_tol=1e-12)]
        if len(best) > 1:
            opening = "tie: each correlates"
        else:
            opening = "correlates best" if len(self.measures) > 1 else "correlates"
        ratings = "mean ratings" if self.raters else "ratings"
        text = f"{listed(best)} {opening} with the {ratings} of {self.n:,} texts: ρ = {top:.2f}"
        text += f", AUC = {self.detection[best[0]].auc:.2f}." if self.detection else "."
        text += lead(best, self.differences)
        if ceiling := [found.statistic for found in self.raters.values() if not found.reason]:
            span = dict.fromkeys(f"{rho:.2f}" for rho in (min(ceiling), max(ceiling)))
            text += f" One rater against the others reaches {' to '.join(span)}."
        return text

    def __str__(self) -> str:
        return "\n".join([self.verdict, *(check.message for check in self.checks if check.fired)])


def _partial(scores: np.ndarray, ratings: np.ndarray, lengths: np.ndarray) -> float | None:
    sides = ((scores, ratings), (scores, lengths), (ratings, lengths))
    xy, xz, yz = (rankstats.spearman(a, b, method="asymptotic").statistic for a, b in sides)
    spread = (1 - xz**2) * (1 - yz**2)
    return (xy - xz * yz) / math.sqrt(spread) if spread > 1e-9 else None


def _ceiling(raters: Mapping[str, np.ndarray]) -> dict[str, rankstats.Result]:
    table, found = np.array(list(raters.values())), {}
    totals, company = np.nansum(table, 0), np.isfinite(table).sum(0) - 1
    for name, own in raters.items():
        shared = np.isfinite(own) & (company > 0)
        if shared.sum() > 2:
            others = (totals - own)[shared] / company[shared]
            found[name] = rankstats.spearman(own[shared], others.round(_DIGITS))
    return found


def _only(data: Ratings, kept: np.ndarray) -> Ratings:
    return replace(
        data,
        texts=list(compress(data.texts, kept)),
        ratings=data.ratings[kept],
        raters={name: given[kept] for name, given in data.raters.items()},
        groups=list(compress(data.groups, kept)),
    )


def _detection(data: Ratings, scores: Mapping[str, np.ndarray]) -> dict[str, Detection]:
    """Only if there are two labels, the higher being yes. Raters vote, and a split is left out."""
    given = np.concatenate(list(data.raters.values())) if data.raters else data.ratings
    levels = np.unique(given[~np.isnan(given)])
    if len(levels) != 2:
        levels = np.unique(data.ratings)
    if len(levels) != 2:
        return {}
    decided = ~np.isclose(data.ratings, levels.mean())
    good = data.ratings[decided] > levels.mean()
    if good.all() or not good.any():
        return {}
    clusters = useful(data.clusters[decided])
    return {name: detection(x[decided], good, clusters) for name, x in scores.items()}


def _check_enough(data: Ratings) -> None:
    if len(data.ratings) < 3 or not np.ptp(data.ratings):
        raise FluencyError(f"{data.name} needs at least 3 scored rows, with ratings that differ")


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
    hold measures made elsewhere. Yes/no labels also get an AUC and a precision-recall curve.
    """
    loaded = load_all(scorers)
    data = read_ratings(
        ratings, column, [rating] if isinstance(rating, str) else rating, scores, group, tested=True
    )
    _check_enough(data)
    given = {name: x[:, None] for name, x in data.scores.items()}
    columns, signatures = measure([(text,) for text in data.texts], loaded, given)
    scored = scored_rows(columns)
    data, columns = _only(data, scored), {name: x[scored] for name, x in columns.items()}
    _check_enough(data)
    y, clusters, rows = data.ratings, useful(data.clusters), [(text,) for text in data.texts]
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
        _detection(data, found),
        int((~scored).sum()),
    )
