"""How far raters agree, with one another and with themselves, and which of them stand out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, stats

import rankstats
from fluency.core.records import SIGNIFICANT, Record
from fluency.corpora.judgement_rows import Judgements, numbered

FEWEST_SHARED = 5  # texts, for a figure about one rater or two
FEWEST_TO_FLAG = 10  # texts; on fewer, even a careful rater may give one rating throughout
MOST_PAIRS = 200  # of raters: those that share the most texts
MOST_LEFT_OUT = 30  # raters; among more, leaving one out barely moves α
LARGE_BIAS = 0.5  # standard deviations of the ratings: Cohen's medium effect
LARGE_SHORTFALL = 0.1  # of ρ, between the top of a rater's interval and the typical rater


@dataclass(frozen=True, eq=False)
class Kappa(Record):
    """Two raters' κ, and the share of their common texts that they rated the same."""

    a: str
    b: str
    kappa: rankstats.Result
    exact: float


@dataclass(frozen=True, eq=False)
class Rater(Record):
    """``bias`` and ``rho`` are against the others' mean, on the texts that others rated too.

    ``repeat_gap`` is the mean distance between two ratings of one text. ``flags`` says how the
    rater stands out.
    """

    n: int
    mean: float
    bias: float | None
    rho: rankstats.Result | None
    alpha_without: float | None
    repeats: int
    repeat_gap: float | None
    flags: list[str]


def only(judgements: Judgements, kept: np.ndarray) -> Judgements:
    return replace(
        judgements,
        outputs=judgements.outputs[kept],
        raters=[judgements.raters[i] for i in np.flatnonzero(kept)],
        values=judgements.values[kept],
    )


def without_repeats(judgements: Judgements) -> tuple[Judgements, dict[str, list[float]]]:
    """Each rater's first rating of each text, and how far their later ones were from it."""
    _, cells = numbered(list(zip(judgements.raters, judgements.outputs.tolist(), strict=True)))
    first = np.unique(cells, return_index=True)[1][cells]
    again = first != np.arange(len(cells))
    gaps: dict[str, list[float]] = {}
    for i in np.flatnonzero(again):
        gap = abs(judgements.values[i] - judgements.values[first[i]])
        gaps.setdefault(judgements.raters[i], []).append(float(gap))
    return only(judgements, ~again), gaps


def alpha(judgements: Judgements, level: str) -> rankstats.Result:
    return rankstats.krippendorff_alpha(judgements.by_turn().by_rater(), level=level)


def kappas(judgements: Judgements, level: str) -> list[Kappa]:
    """Weighted by squared distance, unless the ratings are nominal."""
    names, raters = numbered(judgements.raters)
    places = sparse.csr_array((np.arange(1, len(raters) + 1), (raters, judgements.outputs)))
    rated = (places > 0).astype(np.int64)
    shared = sparse.triu(rated @ rated.T, 1).tocoo()
    most = np.argsort(-shared.data, kind="stable")[:MOST_PAIRS]
    most = most[shared.data[most] >= FEWEST_SHARED]
    found = []
    for a, b in sorted(zip(shared.row[most], shared.col[most], strict=True)):
        both = places[[a, b]].toarray()
        x, y = judgements.values[both[:, both.all(0)] - 1]
        kappa = rankstats.cohen_kappa(x, y, weights=None if level == "nominal" else "quadratic")
        found.append(Kappa(names[a], names[b], kappa, float(np.mean(x == y))))
    return found


def _exceeds(values: np.ndarray, bound: float, tests: int) -> bool:
    """Whether their mean is above the bound, by a t-test that allows for so many tests."""
    if len(values) < FEWEST_SHARED:
        return False
    margin = stats.t.isf(SIGNIFICANT / tests, len(values) - 1) / math.sqrt(len(values))
    return bool(values.mean() - margin * values.std(ddof=1) > bound)


def _habit(gaps: np.ndarray, spread: float, raters: int) -> list[str]:
    """``gaps`` are a rater's ratings less the others', from where the typical rater stands."""
    for sign, word in ((1, "lenient"), (-1, "harsh")):
        if _exceeds(sign * gaps, 0, 2 * raters) and abs(gaps.mean()) >= LARGE_BIAS * spread:
            return [f"is {word}"]
    return []


def _discord(own: np.ndarray, others: np.ndarray, peers: Sequence[float]) -> list[str]:
    """By the most that the rater's ρ could be, allowing for a look at each of the raters."""
    rho = _rho(own, others, 1 - SIGNIFICANT / (len(peers) + 1))
    if rho is None or rho.interval is None or rho.n < FEWEST_TO_FLAG:
        return []
    if rho.interval[1] < 0:
        return ["may have reversed the scale"]
    if len(peers) > 1 and rho.interval[1] < np.median(peers) - LARGE_SHORTFALL:
        return ["disagrees with the others"]
    return []


def _rho(own: np.ndarray, others: np.ndarray, level: float = 0.95) -> rankstats.Result | None:
    if len(own) < FEWEST_SHARED:
        return None
    found = rankstats.spearman(own, others, method="asymptotic", confidence_level=level)
    return None if found.reason else found


def raters(judgements: Judgements, repeats: dict[str, list[float]], level: str) -> dict[str, Rater]:
    """``judgements`` has no repeats."""
    (names, codes), values = numbered(judgements.raters), judgements.values
    company = np.bincount(judgements.outputs)[judgements.outputs] - 1
    others = (np.bincount(judgements.outputs, values)[judgements.outputs] - values) / company.clip(
        1
    )
    others = others.round(10)  # so that round-off breaks no tie
    rows = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    shared = [own[company[own] > 0] for own in rows]
    gaps = [values[own] - others[own] for own in shared]
    rhos = [_rho(values[own], others[own]) for own in shared]
    biases = [float(x.mean()) if len(x) >= FEWEST_SHARED else None for x in gaps]
    # One harsh rater makes all the rest look lenient, so habits are measured from the median.
    typical = np.median([bias for bias in biases if bias is not None] or [0])
    between = np.abs(np.concatenate(gaps)).mean() if company.any() else math.inf
    spread, found = float(values.std()), {}
    for i, name in enumerate(names):
        own, again = values[rows[i]], np.array(repeats.get(name, []))
        if len(own) >= FEWEST_TO_FLAG and not np.ptp(own) and spread:
            flags = ["gave one rating throughout"]
        else:
            peers = [rho.statistic for j, rho in enumerate(rhos) if rho and j != i]
            flags = _discord(values[shared[i]], others[shared[i]], peers)
            flags = flags or _habit(gaps[i] - typical, spread, len(names))
        if _exceeds(again, between, len(names)):
            flags.append("is inconsistent on repeats")
        without = None
        if 2 < len(names) <= MOST_LEFT_OUT:
            without = alpha(only(judgements, codes != i), level).statistic
        found[name] = Rater(
            n=len(own),
            mean=float(own.mean()),
            bias=biases[i],
            rho=rhos[i],
            alpha_without=without,
            repeats=len(again),
            repeat_gap=float(again.mean()) if len(again) else None,
            flags=flags,
        )
    return found
