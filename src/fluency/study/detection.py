"""How well scores tell good texts from bad ones, given yes/no labels."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from fluency.core.records import SIGNIFICANT, Record

_CURVE_POINTS = 200  # enough to draw; a curve has as many as there are distinct scores


@dataclass(frozen=True, eq=False)
class Curve(Record):
    """What keeping the scores at or above each threshold gives. The thresholds fall."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, good: np.ndarray) -> "Curve":
        """The curve at every distinct score."""
        thresholds, places = np.unique(scores, return_inverse=True)
        kept = np.bincount(places)[::-1].cumsum()
        right = np.bincount(places, good)[::-1].cumsum()
        return cls(thresholds[::-1], right / kept, right / right[-1])

    def thinned(self) -> "Curve":
        """A few evenly spread points, with both ends."""
        at = np.unique(np.linspace(0, len(self.recall) - 1, _CURVE_POINTS).round().astype(int))
        return Curve(self.thresholds[at], self.precision[at], self.recall[at])


@dataclass(frozen=True, eq=False)
class Detection(Record):
    """``auc`` is how often a good text outscores a bad one, a tie counting half.

    ``base_rate``, the share of good texts, is the average precision of a measure that guesses.
    """

    auc: float
    interval: tuple[float, float] | None
    average_precision: float
    base_rate: float
    curve: Curve


def _placements(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of the others that each of ``own`` outscores."""
    others = np.sort(others)
    below, up_to = (np.searchsorted(others, own, side) for side in ("left", "right"))
    return (below + up_to) / (2 * len(others))


def detection(scores: np.ndarray, good: np.ndarray, clusters: np.ndarray | None) -> Detection:
    """The interval is DeLong's, on the logit scale, with the errors summed within clusters."""
    wins, losses = (
        _placements(scores[good], scores[~good]),
        _placements(scores[~good], scores[good]),
    )
    auc = float(wins.mean())
    errors: np.ndarray = np.empty(len(scores))
    errors[good], errors[~good] = (wins - auc) / len(wins), (1 - losses - auc) / len(losses)
    if clusters is not None:
        errors = np.bincount(np.unique(clusters, return_inverse=True)[1], errors)
    units, interval = len(errors), None
    spread = math.sqrt(errors @ errors * units / (units - 1))
    if 0 < auc < 1 and spread > 0:
        half = stats.t.isf(SIGNIFICANT / 2, units - 1) * spread / (auc * (1 - auc))
        low, high = special.expit(special.logit(auc) + np.array([-half, half])).tolist()
        interval = low, high
    curve = Curve.of(scores, good)
    average = float(np.diff(curve.recall, prepend=0) @ curve.precision)
    return Detection(auc, interval, average, float(good.mean()), curve.thinned())
