"""Several raters' scores of grouped items, as in Becker et al. (2012), sections 3.4.1 and 4.

``ratings`` is items × raters, or a dict of columns; NaN marks an item that a rater skipped.
"""

import math
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from rankstats import _inputs as check
from rankstats import _ranks as ranks
from rankstats._pairing import per_item
from rankstats._result import Record, figure


def _read(ratings: Any, groups: Any) -> tuple[np.ndarray, tuple[str, ...], np.ndarray]:
    data, names = check.table(ratings, "ratings")
    codes = np.zeros(len(data), np.int64) if groups is None else check.labels(groups, "groups")[1]
    check.same_length({"ratings": data, "groups": codes})
    if np.isnan(data).all():
        raise check.InputError("ratings holds no rating")
    return data, names, codes


def _wins(data: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Items × raters: how many of its group the rater put below the item."""
    wins = np.zeros(data.shape)
    for rater, column in enumerate(data.T):
        rated = ~np.isnan(column)
        wins[rated, rater] = ranks.runs(column[rated], codes[rated])[0]
    return wins


@per_item("ratings", "groups")
def pairwise_wins(ratings: Any, groups: Any = None) -> np.ndarray:
    """Each item's wins over all raters, or NaN if nobody rated it. Use this as a metric's ``gold``."""
    data, _, codes = _read(ratings, groups)
    return np.where(np.isnan(data).all(1), np.nan, _wins(data, codes).sum(1))


@per_item("ratings", "groups")
def gold_ranks(ratings: Any, groups: Any = None) -> np.ndarray:
    """Ranks by pairwise wins: 1 is best, and two items tied for second both rank 2.5."""
    wins, codes = pairwise_wins(ratings, groups), _read(ratings, groups)[2]
    rated = ~np.isnan(wins)
    wins[rated] = ranks.midranks(wins[rated], codes[rated])
    return wins


@dataclass(frozen=True, kw_only=True, eq=False)
class RaterAgreement(Record):
    """``statistic`` is the mean τ-b over the ``n`` (pair of raters, group) cases that define it."""

    raters: tuple[str, ...]
    statistic: float
    n: int
    undefined: int
    tau: np.ndarray = field(repr=False)  # rater × rater
    top_choice: float  # the chance that two raters pick the same top item, breaking ties at random
    against_others: dict[str, float]  # mean τ-b with the other raters' pairwise wins
    self_agreement: dict[str, float]

    def __str__(self) -> str:
        others = ", ".join(f"{name} {figure(tau)}" for name, tau in self.against_others.items())
        again = ", ".join(f"{name} {figure(tau)}" for name, tau in self.self_agreement.items())
        repeated = f"; with themselves: {again}" if again else ""
        return (
            f"{len(self.raters)} raters agreed at mean τ-b = {figure(self.statistic)} (n = {self.n:,}; "
            f"{self.undefined:,} undefined) and on the top choice at {figure(self.top_choice)}; "
            f"against the others: {others}{repeated}."
        )


def _mean(values: np.ndarray) -> float:
    defined = np.sort(values[~np.isnan(values)])
    return float(defined.mean()) if len(defined) else math.nan


def _compare(a: np.ndarray, b: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """τ-b and top-choice agreement in each group where both rated two items or more."""
    both = ~np.isnan(a) & ~np.isnan(b)
    both &= np.bincount(codes, both)[codes] > 1
    distinct, codes = np.unique(codes[both], return_inverse=True)
    x, y = (ranks.runs(-values[both], codes)[0] == 0 for values in (a, b))
    top = np.bincount(codes, x & y) / np.bincount(codes, x) / np.bincount(codes, y)
    return ranks.tau_b(ranks.pair_counts(a[both], b[both], codes, len(distinct))), top


@per_item("ratings", "groups", "repeated")
def rater_agreement(ratings: Any, groups: Any = None, *, repeated: Any = None) -> RaterAgreement:
    """How alike raters rank each group. ``repeated`` holds a second trial, for self-agreement."""
    data, names, codes = _read(ratings, groups)
    if len(names) < 2:
        raise check.InputError("ratings needs a column for each of at least two raters")
    tau, found = np.eye(len(names)), []
    for i, j in combinations(range(len(names)), 2):
        found.append(_compare(data[:, i], data[:, j], codes))
        tau[i, j] = tau[j, i] = _mean(found[-1][0])
    taus, tops = map(np.concatenate, zip(*found, strict=True))
    wins, rated = _wins(data, codes), ~np.isnan(data)
    others = np.where(
        rated.sum(1, keepdims=True) > rated, wins.sum(1, keepdims=True) - wins, np.nan
    )
    again = {}
    if repeated is not None:
        second, repeaters = check.table(repeated, "repeated")
        check.same_length({"ratings": data, "repeated": second})
        for name, column in zip(repeaters, second.T, strict=True):
            check.choose("each rater of repeated", name, names)
            again[name] = _mean(_compare(data[:, names.index(name)], column, codes)[0])
    undefined = int(np.isnan(taus).sum())
    return RaterAgreement(
        raters=names,
        statistic=_mean(taus),
        n=len(taus) - undefined,
        undefined=undefined,
        tau=tau,
        top_choice=_mean(tops),
        against_others={
            name: _mean(_compare(data[:, i], others[:, i], codes)[0])
            for i, name in enumerate(names)
        },
        self_agreement=again,
    )
