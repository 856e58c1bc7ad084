"""The systems in order under one measure, and which of them can be told apart."""

import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

import rankstats
from fluency.core.records import SIGNIFICANT, Record, useful
from fluency.corpora.outputs import Outputs
from fluency.study.comparison import Difference
from fluency.study.systems.contrasts import Contrasts, Gap, Interval, estimate
from fluency.study.systems.flips import flip_tests

PAIRED, UNPAIRED = "Paired permutation test", "Unpaired sign-flip test"


@dataclass(frozen=True, eq=False)
class Standing(Record):
    """``share`` of the ``n`` outputs reach the line. Systems that can't be told apart share a letter."""

    n: int
    mean: float
    interval: Interval
    share: float | None
    share_interval: Interval
    letters: str


@dataclass(frozen=True, eq=False)
class Standings(Record):
    """``systems`` runs from the highest mean down. In a difference, ``a`` has the higher mean.

    ``least_pvalue`` is the smallest corrected p-value that so many clusters allow.
    """

    line: float | None
    systems: dict[str, Standing]
    differences: list[Difference]
    groups: list[list[str]]
    adjustment: str
    least_pvalue: float


def _groups(apart: np.ndarray) -> list[list[int]]:
    """Groups with no pair that is ``apart``, such that each other pair is together in one."""
    groups, covered = [], apart.copy()
    for a in range(len(apart)):
        for b in [*range(a + 1, len(apart)), a]:
            if covered[a, b]:
                continue
            members = {a, b}
            for other in [*range(a, len(apart)), *range(a)]:
                if not apart[other, list(members)].any():
                    members.add(other)
            groups.append(sorted(members))
            covered[np.ix_(groups[-1], groups[-1])] = True
    return sorted(groups)


def _letter(group: int) -> str:
    return string.ascii_letters[group] if group < len(string.ascii_letters) else f"({group + 1})"


def _standing(
    scores: np.ndarray, clusters: np.ndarray, line: float | None, bounded: bool
) -> Standing:
    mean, interval = estimate(scores, clusters)
    if interval and bounded:
        interval = max(interval[0], 0.0), min(interval[1], 1.0)
    if line is None:
        return Standing(len(scores), mean, interval, None, None, "")
    share = rankstats.proportion(scores >= line, clusters=useful(clusters))
    return Standing(len(scores), mean, interval, share.statistic, interval and share.interval, "")


def _result(gap: Gap, pvalue: float, method: str) -> rankstats.Result:
    return rankstats.Result(
        name=PAIRED if gap.paired else UNPAIRED,
        symbol="mean difference",
        statistic=gap.value,
        effect_size=gap.value,
        n=gap.n,
        method=method,
        pvalue=pvalue,
        alternative="two-sided",
        interval=gap.interval,
        clusters=gap.clusters if gap.clusters < gap.n else None,
    )


def standings(
    data: Outputs,
    scores: np.ndarray,
    *,
    line: float | None = None,
    bounded: bool = False,
    adjustment: str | None = None,
    rng: int = 0,
) -> Standings:
    """Of the systems that have a score. ``bounded`` scores run from 0 to 1."""
    contrasts, known, found = Contrasts(data, scores), ~np.isnan(scores), {}
    for system in filter(contrasts.has, range(len(data.names))):
        own = known & (data.systems == system)
        found[system] = _standing(scores[own], data.clusters[own], line, bounded)
    order = sorted(found, key=lambda system: (-found[system].mean, data.names[system]))
    names, pairs = [data.names[x] for x in order], list(combinations(range(len(order)), 2))
    gaps, used = [], np.unique(data.clusters[known])

    def sums() -> Iterator[np.ndarray]:  # one at a time: with no items, each is as long as the data
        for a, b in pairs:
            gap = contrasts.gap(order[a], order[b])
            gaps.append(replace(gap, sums=np.zeros(0)))
            yield gap.sums[used]

    tests = flip_tests(sums(), len(pairs), len(used), adjustment, rng)
    differences, apart = [], np.zeros((len(order), len(order)), bool)
    for i, (a, b) in enumerate(pairs):
        test = _result(gaps[i], tests.pvalues[i], tests.methods[i])
        differences.append(Difference(names[a], names[b], test, float(tests.adjusted[i])))
        apart[a, b] = apart[b, a] = tests.adjusted[i] < SIGNIFICANT
    groups = _groups(apart)
    letters = [
        "".join(_letter(i) for i, group in enumerate(groups) if place in group)
        for place in range(len(order))
    ]
    return Standings(
        line,
        {names[i]: replace(found[x], letters=letters[i]) for i, x in enumerate(order)},
        differences,
        [[names[place] for place in group] for group in groups],
        tests.adjustment,
        tests.least,
    )
