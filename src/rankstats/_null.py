"""Null distributions: exact ones that allow for ties, and p-values from any kind."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import special

from rankstats._inputs import METHODS, InputError, choose

# Estimated seconds. The estimates depend on the data alone, so `auto` chooses alike on any machine.
QUICK = 0.3
LIMIT = 30.0
Tails = tuple[float, float]  # P(T ≤ t), P(T ≥ t)
Ties = tuple[int, ...]  # the sizes of the runs of equal values, from the least value up


def resolve(method: str, seconds: Callable[[], float]) -> str:
    choose("method", method, METHODS)
    if method == "auto":
        return "exact" if seconds() <= QUICK else "asymptotic"
    if method == "exact" and seconds() > LIMIT:
        raise InputError(
            "the exact test is too large to finish; use method='permutation' or 'asymptotic'"
        )
    return method


def pvalue(tails: Tails, alternative: str) -> float:
    less, greater = tails
    return float(
        min({"less": less, "greater": greater, "two-sided": 2 * min(tails)}[alternative], 1.0)
    )


def normal_tails(deviation: float, variance: float, correction: float = 0.0) -> Tails:
    if variance == 0:
        return 1.0, 1.0
    sd = math.sqrt(variance)
    return special.ndtr((deviation + correction) / sd), special.ndtr((correction - deviation) / sd)


def chunks(n_resamples: int, width: int) -> Iterator[int]:
    """Numbers of resamples to draw at a time, so that their arrays stay in the cache."""
    if not isinstance(n_resamples, int | np.integer) or not 1 <= n_resamples <= 10**7:
        raise InputError(
            f"n_resamples must be a whole number from 1 to 10,000,000; got {n_resamples!r}"
        )
    step = max(32_768 // max(width, 1), 1)
    return (min(step, n_resamples - start) for start in range(0, n_resamples, step))


def sampled_tails(observed: float, draws: list[np.ndarray]) -> Tails:
    """The observed value counts as a draw, so p is never 0."""
    null = np.concatenate(draws)
    slack = 1e-12 * max(abs(observed), np.abs(null).max())
    less, greater = (null <= observed + slack).sum(), (null >= observed - slack).sum()
    return (less + 1) / (len(null) + 1), (greater + 1) / (len(null) + 1)


def binomial_tails(k: int, n: int) -> Tails:
    def at_most(count: int) -> float:
        return 1.0 if count >= n else special.betainc(n - count, count + 1, 0.5)

    return at_most(k), at_most(n - k)


def sign_flip(
    scores: np.ndarray, method: str, n_resamples: int, rng: Any, correction: float = 0.0
) -> tuple[Tails, str]:
    """Tails of the sum of signed scores, when each sign is a coin toss."""
    scores = scores[scores != 0]
    sizes, n = np.abs(scores), len(scores)
    whole = scores.dtype.kind == "i"
    if whole and n:
        sizes = sizes // np.gcd.reduce(sizes)
    plus, minus = sizes[scores > 0].sum(), sizes[scores < 0].sum()
    equal = not n or sizes.min() == sizes.max()
    counting = 3e-9 * n * (float(min(plus, minus)) + 1000) if whole else math.inf
    listing = 2.0 ** min(n, 99) * 4e-7
    method = resolve(method, lambda: 0 if equal else min(counting, listing))
    if method == "asymptotic":
        return normal_tails(
            float(scores.sum()), np.square(scores, dtype=float).sum(), correction
        ), method
    if method == "permutation":
        generator = np.random.default_rng(rng)
        draws = [
            (2.0 * generator.integers(0, 2, (size, n)) - 1) @ scores
            for size in chunks(n_resamples, n)
        ]
        return sampled_tails(scores.sum(), draws), method
    if equal:
        return binomial_tails(int((scores > 0).sum()), n), method
    if listing < counting:
        sums = np.zeros(1)
        for size in sizes:
            sums = np.concatenate([sums, sums + size])
        slack = 1e-13 * sums[-1]
        return (float((sums <= plus + slack).mean()), float((sums >= plus - slack).mean())), method
    # Only the smaller tail is summed, never subtracted from 1, so a tiny p keeps its digits.
    mass = np.zeros(min(plus, minus) + 1)
    mass[0] = 1.0
    for size in np.sort(sizes):
        mass *= 0.5
        mass[size:] += mass[: max(len(mass) - size, 0)]
    small, large = mass.sum(), 1 - mass[:-1].sum()
    return ((small, large) if plus <= minus else (large, small)), method


def rank_scores(ties: Ties) -> list[int]:
    """The smallest whole numbers that are spaced as the midranks are."""
    doubled = [2 * end - size - ties[0] for end, size in zip(accumulate(ties), ties, strict=True)]
    step = math.gcd(*doubled) or 1
    return [value // step for value in doubled]


def pairing_seconds(rows: Ties, columns: Ties, kendall: bool) -> float:
    """An estimate of what ``pairing_null`` costs."""
    n = sum(rows)
    if n > 2000 or len(columns) > 24:
        return math.inf
    states = np.ones(1)  # by the number of items placed
    for size in columns:
        states = np.convolve(states, np.ones(size + 1))
    steps = 0.0
    for end, size in zip(accumulate(rows), rows, strict=True):
        live = states[end - size]
        for j, count in enumerate(columns, 1):
            options = 1 if j == len(columns) or end == n else min(size, count) + 1
            steps += live * options
            live = min(live * options, states[end - size : end + 1].sum())
    length = n * n / 2 if kendall else n * rank_scores(rows)[-1] * rank_scores(columns)[-1] / 4
    return steps * (2e-6 + 1e-9 * length + 1e-8 * n)


@lru_cache(64)
def pairing_null(rows: Ties, columns: Ties, kendall: bool) -> tuple[int, np.ndarray]:
    """The least value, and the distribution, of Kendall's S or of the sum of rank-score products.

    The cross-table is filled a cell at a time, by hypergeometric draws. All that the rest
    depends on is how many of each column are used, so that is the state.
    """
    x, y = rank_scores(rows), rank_scores(columns)
    states: dict[Ties, tuple[int, np.ndarray]] = {(0,) * len(columns): (0, np.ones(1))}
    for i, end in enumerate(accumulate(rows)):
        for j, count in enumerate(columns):
            later = sum(columns[j + 1 :])
            after: dict[Ties, tuple[int, np.ndarray]] = {}
            for used, (least, mass) in states.items():
                need, above = end - sum(used), sum(used[j + 1 :])
                here, beyond = count - used[j], later - above
                each = sum(used[:j]) - (rows[i] - need) - above if kendall else x[i] * y[j]
                for d in range(max(need - beyond, 0), min(here, need) + 1):
                    chance = (
                        math.comb(here, d)
                        * math.comb(beyond, need - d)
                        / math.comb(here + beyond, need)
                    )
                    state = (*used[:j], used[j] + d, *used[j + 1 :])
                    new = least + d * each, mass if chance == 1 else mass * chance
                    after[state] = _add(after[state], new) if state in after else new
            states = after
    return states[columns]


def _add(a: tuple[int, np.ndarray], b: tuple[int, np.ndarray]) -> tuple[int, np.ndarray]:
    least = min(a[0], b[0])
    total = np.zeros(max(a[0] + len(a[1]), b[0] + len(b[1])) - least)
    for start, mass in (a, b):
        total[start - least : start - least + len(mass)] += mass
    return least, total


@lru_cache(64)
def inversion_null(ties: Ties) -> tuple[int, np.ndarray]:
    """Kendall's S when one side has no ties: a q-multinomial, in exact integers."""
    n = sum(ties)
    pairs = (n * n - sum(size * size for size in ties)) // 2
    counts = np.zeros(pairs + 1, object)
    counts[0] = 1
    for placed, k in enumerate((k for size in ties for k in range(1, size + 1)), 1):
        counts[placed:] = (
            counts[placed:] - counts[: max(len(counts) - placed, 0)]
        )  # × (1 − q^placed)
        for start in range(k):  # ÷ (1 − q^k)
            counts[start::k] = counts[start::k].cumsum()
    mass = np.zeros(2 * pairs + 1)
    mass[::2] = counts / counts.sum()
    return -pairs, mass


def _arrangements(row: tuple[int, ...]) -> list[tuple[int, ...]]:
    if len(set(row)) <= 1:
        return [row]
    starts = [row.index(value) for value in set(row)]
    return [(row[i], *rest) for i in starts for rest in _arrangements(row[:i] + row[i + 1 :])]


def columns_seconds(rows: np.ndarray) -> float:
    """An estimate of what ``columns_tail`` costs."""
    n, k = rows.shape
    if n > 1000 or k > 30:
        return math.inf
    steps, live, span = 0.0, 1.0, 0
    for row in rows[1:].tolist():
        ways = math.factorial(k) / math.prod(map(math.factorial, Counter(row).values()))
        steps += live * ways + 10 * ways + 300
        span += max(row) - min(row)
        reach = span + int(np.ptp(rows[0]))
        live = min(live * ways, math.comb(reach + k - 1, k - 1) / max((k - 1) * (k - 2), 1))
    return steps * 1e-7 * k


def columns_tail(rows: np.ndarray) -> float:
    """P(the column sums' sum of squares is this large), when each row is shuffled.

    Columns are exchangeable, so sorted sums are state enough.
    """
    states, mass = np.sort(rows[:1]), np.ones(1)
    for row in rows[1:].tolist():
        ways = np.array(_arrangements(tuple(row)))
        reached = np.sort((states[:, None] + ways).reshape(-1, len(row)))
        order = np.lexsort(reached.T)
        reached = reached[order]
        starts = np.flatnonzero(np.append(True, (reached[1:] != reached[:-1]).any(1)))
        states, mass = (
            reached[starts],
            np.add.reduceat(mass[order // len(ways)], starts) / len(ways),
        )
    return min(mass[(states**2).sum(1) >= (rows.sum(0) ** 2).sum()].sum(), 1.0)
