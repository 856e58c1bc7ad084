"""Wins, ties and losses on pairs."""

from dataclasses import dataclass

import numpy as np

import rankstats
from fluency.core.records import Record, useful


def margins(scores: np.ndarray) -> np.ndarray:
    """Per pair, 1 if the better text scores higher, -1 if lower, and 0 within round-off of a tie."""
    better, worse = scores.T
    return np.where(np.isclose(better, worse, 1e-12, 0), 0, np.where(better > worse, 1, -1))


@dataclass(frozen=True, eq=False)
class Agreement(Record):
    """``rate`` is wins over ``n``: as in Wilson's study, a tie is not agreement."""

    n: int
    wins: int
    ties: int
    losses: int
    rate: float
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, outcomes: np.ndarray, clusters: np.ndarray) -> "Agreement":
        losses, ties, wins = np.bincount(outcomes + 1, minlength=3).tolist()
        found = rankstats.proportion(outcomes > 0, clusters=useful(clusters))
        return cls(len(outcomes), wins, ties, losses, found.statistic, found.interval)
