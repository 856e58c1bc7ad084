"""Which system do people rate higher, once raters' habits and items' difficulty are allowed for?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import stats

import rankstats
from fluency.core.errors import FluencyError
from fluency.core.records import Record
from fluency.corpora.judgement_rows import Judgements, numbered
from fluency.study.rating import mixed

MAX_SYSTEMS = 100
# The likelihood's cost grows as the square of the random effects. So many fix the variances well.
MAX_LEVELS = 1500
_NO_NOISE = 1e-4  # of all the variance: a smaller residual means that raters agreed exactly
UNNAMED = "(no system)"


@dataclass(frozen=True, eq=False)
class Estimate(Record):
    """``df`` is Satterthwaite's, and ``interval`` is at 95%."""

    value: float
    error: float
    df: float
    interval: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Contrast(Record):
    """The mean of ``a`` less that of ``b``, and its p-value corrected for all such tests."""

    a: str
    b: str
    difference: Estimate
    pvalue: float
    adjusted_pvalue: float


@dataclass(frozen=True, eq=False)
class Effects(Record):
    """``means`` runs from the highest. ``variances`` come from ``fitted_on`` of the ratings."""

    means: dict[str, Estimate]
    ratings: dict[str, int]
    contrasts: list[Contrast]
    variances: dict[str, float]
    fitted_on: int
    confounded: bool  # no rater saw two systems


def _codes(judgements: Judgements, labels: Sequence[Hashable]) -> np.ndarray:
    """From a label per text, a number per judgement."""
    return numbered([labels[i] for i in judgements.outputs])[1]


def _items(judgements: Judgements) -> list[Hashable]:
    """Each text's item. A text without one is an item by itself."""
    pairs = enumerate(zip(judgements.groups, judgements.items, strict=True))
    return [(group, item) if item else i for i, (group, item) in pairs]


def _random_effects(judgements: Judgements, systems: np.ndarray) -> dict[str, np.ndarray]:
    """Those that the design can tell from the systems, the residual and one another.

    Without the ones that involve the system, several ratings of an output, or several outputs on
    one document, would count as independent evidence about that system.
    """
    items = _items(judgements)
    groups = [group or item for group, item in zip(judgements.groups, items, strict=True)]
    offered = {
        "output": numbered(judgements.outputs.tolist())[1],
        "item": _codes(judgements, items),
        "item × system": _codes(judgements, list(zip(items, judgements.systems, strict=True))),
        "group": _codes(judgements, groups),
        "group × system": _codes(judgements, list(zip(groups, judgements.systems, strict=True))),
        "rater": numbered(judgements.raters)[1],
    }
    taken, kept = [np.arange(len(systems)), np.zeros(len(systems), int), systems], {}
    for name, codes in offered.items():
        if not any(np.array_equal(codes, other) for other in taken):
            kept[name] = codes
            taken.append(codes)
    return kept


def _affordable(design: mixed.Design, items: np.ndarray, rng: int) -> mixed.Design:
    """The design, or as many whole items of it, drawn at random, as ``MAX_LEVELS`` allows."""
    turn = np.random.default_rng(rng).permutation(items.max() + 1)[items]
    order = np.argsort(turn, kind="stable")
    arrivals = [np.unique(codes[order], return_index=True)[1] for codes in design.effects.values()]
    if sum(map(len, arrivals)) <= MAX_LEVELS:
        return design
    return design.subset(order[: np.sort(np.concatenate(arrivals))[MAX_LEVELS]])


def _fit(judgements: Judgements, systems: np.ndarray, rng: int) -> tuple[mixed.Fitted, float]:
    """The model, and the share of the ratings that its variances come from."""
    design = mixed.Design(judgements.values, systems, _random_effects(judgements, systems))
    part = _affordable(design, _codes(judgements, _items(judgements)), rng)
    fitted = mixed.fit(design, part)
    variances = fitted.variances
    if "output" in variances and variances[mixed.RESIDUAL] < _NO_NOISE * sum(variances.values()):
        # The likelihood then has no peak, and an output's second rating adds nothing to its first.
        _, first, outputs = np.unique(judgements.outputs, return_index=True, return_inverse=True)
        values = np.bincount(outputs, judgements.values) / np.bincount(outputs)
        order = np.argsort(first)
        first = first[order]
        once = replace(
            judgements,
            outputs=judgements.outputs[first],
            raters=[""] * len(first),
            values=values[order],
        )
        return _fit(once, systems[first], rng)
    return fitted, len(part.values) / len(systems)


def _estimate(fitted: mixed.Fitted, weights: np.ndarray) -> Estimate:
    value, error, df = fitted.contrast(weights)
    half = float(stats.t.ppf(0.975, df)) * error
    return Estimate(value, error, df, (value - half, value + half))


def effects(judgements: Judgements, adjustment: str = "holm", rng: int = 0) -> Effects | None:
    """None if the ratings do not vary within any system, which leaves nothing to test against."""
    names, systems = numbered([judgements.systems[i] or UNNAMED for i in judgements.outputs])
    if len(names) > MAX_SYSTEMS:
        raise FluencyError(
            f"{judgements.name} names {len(names):,} systems; use {MAX_SYSTEMS} at most"
        )
    if len(np.unique(np.column_stack([systems, judgements.values]), axis=0)) == len(names):
        return None
    (fitted, share), unit = _fit(judgements, systems, rng), np.eye(len(names))
    order = np.argsort(-fitted.means, kind="stable").tolist()
    gaps = {(a, b): _estimate(fitted, unit[a] - unit[b]) for a, b in combinations(order, 2)}
    pvalues = [float(2 * stats.t.sf(abs(x.value) / x.error, x.df)) for x in gaps.values()]
    adjusted = rankstats.adjust(pvalues, adjustment).tolist()
    pairings = set(zip(judgements.raters, systems.tolist(), strict=True))
    return Effects(
        means={names[i]: _estimate(fitted, unit[i]) for i in order},
        ratings={names[i]: int((systems == i).sum()) for i in order},
        contrasts=[
            Contrast(names[a], names[b], gap, p, corrected)
            for ((a, b), gap), p, corrected in zip(gaps.items(), pvalues, adjusted, strict=True)
        ],
        variances=fitted.variances,
        fitted_on=round(share * len(systems)),
        confounded=len(names) > 1 and len(pairings) == len(set(judgements.raters)),
    )
