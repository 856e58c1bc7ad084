"""Choosing a threshold from labelled rows, and finding how well such a choice holds up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import rankstats
from fluency.core.errors import FluencyError
from fluency.core.records import Record, useful
from fluency.core.scorer import Scorer
from fluency.corpora.labels import read_labels
from fluency.study.detection import Curve, Detection, detection

FOLDS = 10
FEWEST = 5  # texts of each label; with fewer, held-out figures mean nothing
_SLACK = 1e-12  # 9 of 10 is a precision of 0.9


@dataclass(frozen=True, eq=False)
class Figures(Record):
    """``precision`` is the share of the kept texts that are good; ``recall``, of the good that are kept."""

    kept: int
    precision: float | None
    precision_interval: tuple[float, float] | None
    recall: float
    recall_interval: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class Threshold(Record):
    """``fitted`` is what ``value`` gives on the ``n`` labelled texts. If it was chosen to reach
    a ``wanted`` ``target``, that flatters it, and ``held_out`` judges each text by a threshold
    that was chosen on the other folds.
    """

    data: str
    n: int
    value: float
    target: str | None
    wanted: float | None
    fitted: Figures
    held_out: Figures | None
    folds: int
    detection: Detection


def _pick(scores: np.ndarray, good: np.ndarray, target: str, wanted: float) -> float:
    """The threshold that reaches the target, and is best at the other figure; ∞ if there is none."""
    if not good.any():
        return math.inf
    curve = Curve.of(scores, good)
    own, other = (curve.precision, curve.recall)[:: 1 if target == "precision" else -1]
    reaching = np.flatnonzero(own >= wanted - _SLACK)
    if not len(reaching):
        return math.inf
    best = reaching[np.lexsort((own[reaching], other[reaching]))[-1]]
    high, low = np.append(curve.thresholds, -math.inf)[best : best + 2].tolist()
    return _between(low, high)


def _between(low: float, high: float) -> float:
    """A short number near the middle, so that the threshold as printed can be given to --min."""
    if math.isinf(low) or math.isinf(high):
        return high
    near = (round((low + high) / 2, digits) for digits in range(17))
    return next((x for x in near if abs(2 * x - low - high) < (high - low) / 2), high)


def _figures(kept: np.ndarray, good: np.ndarray, clusters: np.ndarray) -> Figures:
    recall = rankstats.proportion(kept[good], clusters=useful(clusters[good]))
    if not kept.any():
        return Figures(0, None, None, recall.statistic, recall.interval)
    precision = rankstats.proportion(good[kept], clusters=useful(clusters[kept]))
    return Figures(
        int(kept.sum()), precision.statistic, precision.interval, recall.statistic, recall.interval
    )


def threshold(
    source: Any,
    scorer: Scorer,
    *,
    column: str | None,
    label: str | None,
    goal: tuple[str, float] | float,
    prepare: Callable[[list[str]], list[str]],
    rng: int,
) -> Threshold:
    """``goal`` is a target and its wanted level, or else a threshold, which is only measured."""
    labels = read_labels(source, column, label)
    texts = [(text,) for text in prepare(labels.texts)]
    scores = scorer.score_rows(texts)[:, 0] if texts else np.zeros(0)
    scored = ~np.isnan(scores)
    scores, good, clusters = scores[scored], labels.good[scored], labels.clusters[scored]
    if min(good.sum(), (~good).sum()) < FEWEST:
        raise FluencyError(
            f"{labels.name} has {good.sum():,} good and {(~good).sum():,} bad texts; "
            f"label at least {FEWEST} of each"
        )
    found = detection(scores, good, useful(clusters))
    if not isinstance(goal, tuple):
        fitted = _figures(scores >= goal, good, clusters)
        return Threshold(labels.name, len(good), goal, None, None, fitted, None, 0, found)

    value = _pick(scores, good, *goal)
    if value == math.inf:
        best = Curve.of(scores, good).precision.max()
        raise FluencyError(
            f"no threshold on {scorer.spec} reaches a precision of {goal[1]:g} on {labels.name}; "
            f"the best is {best:.3f}, so ask for less, or use another scorer"
        )
    units = np.arange(len(good)) if useful(clusters) is None else clusters
    codes = np.unique(units, return_inverse=True)[1]
    folds = (np.random.default_rng(rng).permutation(codes.max() + 1) % FOLDS)[codes]
    kept = np.zeros(len(good), bool)
    for fold in np.unique(folds):
        rest = folds != fold
        kept[~rest] = scores[~rest] >= _pick(scores[rest], good[rest], *goal)
    fitted, held_out = (_figures(x, good, clusters) for x in (scores >= value, kept))
    count = len(np.unique(folds))
    return Threshold(labels.name, len(good), value, *goal, fitted, held_out, count, found)
