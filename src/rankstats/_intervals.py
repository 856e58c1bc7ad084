"""Closed-form confidence intervals."""

import math

import numpy as np
from scipy import special

from rankstats._inputs import share
from rankstats._result import Interval


def quantile(level: float, df: float = math.inf) -> float:
    share("confidence_level", level)
    tail = (1 + level) / 2
    return float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail))


def fisher(r: float, se: float, n: int, level: float) -> Interval:
    """For a correlation. A perfect one is pulled in first, or its interval would be a point."""
    limit = 1 - 2 / n**2
    z, half = math.atanh(min(max(r, -limit), limit)), quantile(level) * se
    return min(math.tanh(z - half), r), max(math.tanh(z + half), r)


def wilson(p: float, n: float, z: float) -> Interval:
    centre = (p + z * z / (2 * n)) / (1 + z * z / n)
    half = z * math.sqrt(max(p * (1 - p), 0) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return max(min(centre - half, p), 0.0), min(max(centre + half, p), 1.0)


def variance(influence: np.ndarray) -> float:
    """An estimate's variance, from what each independent unit adds to its error."""
    return float(influence @ influence) * len(influence) / (len(influence) - 1)


def bounded(
    value: float, influence: np.ndarray, level: float, low: float = 0.0, most: float = math.inf
) -> Interval | None:
    """For an estimate in [low, 1]: Wilson's interval, at the sample size that its variance implies."""
    if len(influence) < 2:
        return None
    p, spread = (value - low) / (1 - low), variance(influence) / (1 - low) ** 2
    n = min(p * (1 - p) / spread, most) if spread > 1e-24 and 0 < p < 1 else len(influence)
    a, b = wilson(p, n, quantile(level, len(influence) - 1))
    return low + a * (1 - low), low + b * (1 - low)
