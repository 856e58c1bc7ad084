"""Ranks and pair counts, within many groups at once."""

import numpy as np
from scipy import stats

SMALL = 200  # up to this size, comparing all pairs beats sorting each group on its own


def runs(values: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item: how many of its group are lower, and how many are equal (itself included)."""
    order = np.lexsort((values, codes))
    ordered, owner = values[order], codes[order]
    opens = np.append(True, (ordered[1:] != ordered[:-1]) | (owner[1:] != owner[:-1]))[: len(order)]
    starts, run = np.flatnonzero(opens), opens.cumsum() - 1
    sizes = np.bincount(codes)
    lower, equal = np.empty_like(order), np.empty_like(order)
    lower[order] = starts[run] - (sizes.cumsum() - sizes)[owner]
    equal[order] = np.bincount(run)[run]
    return lower, equal


def midranks(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """1 for the highest of each group; ties share the mean of their places."""
    higher, equal = runs(-values, codes)
    return higher + (equal + 1) / 2


def tied_pairs(sizes: np.ndarray) -> int:
    return int((sizes * (sizes - 1)).sum()) // 2


def pair_counts(x: np.ndarray, y: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    """Rows of concordant pairs, discordant pairs, and pairs untied in x and in y; a column per group."""
    order = np.argsort(codes, kind="stable")
    sizes = np.bincount(codes, minlength=count)
    starts = sizes.cumsum() - sizes
    result = np.zeros((4, count), np.int64)
    for size in np.unique(sizes[(sizes > 1) & (sizes <= SMALL)]):
        members = np.flatnonzero(sizes == size)
        at = order[starts[members] + np.arange(size)[:, None]]
        a, b = x[at], y[at]
        tally = np.zeros((4, len(members)), np.int64)
        for gap in range(1, size):
            up, down, rise, fall = (
                a[gap:] > a[:-gap],
                a[gap:] < a[:-gap],
                b[gap:] > b[:-gap],
                b[gap:] < b[:-gap],
            )
            for row, pairs in zip(
                tally,
                (up & rise | down & fall, up & fall | down & rise, up | down, rise | fall),
                strict=True,
            ):
                row += pairs.sum(0, dtype=np.uint8)
        result[:, members] = tally
    for group in np.flatnonzero(sizes > SMALL):
        at = order[starts[group] : starts[group] + sizes[group]]
        i, j = (np.unique(values[at], return_inverse=True)[1] for values in (x, y))
        pairs = tied_pairs(sizes[group : group + 1])
        in_x, in_y = pairs - tied_pairs(np.bincount(i)), pairs - tied_pairs(np.bincount(j))
        both = in_x + in_y - pairs + tied_pairs(np.unique(i * len(at) + j, return_counts=True)[1])
        lead = (
            round(stats.kendalltau(i, j, method="asymptotic").statistic * in_x**0.5 * in_y**0.5)
            if both
            else 0
        )
        result[:, group] = (both + lead) // 2, (both - lead) // 2, in_x, in_y
    return result


def tau_b(counts: np.ndarray) -> np.ndarray:
    """From ``pair_counts``; NaN where a side is constant."""
    with np.errstate(invalid="ignore"):
        return (counts[0] - counts[1]) / np.sqrt(counts[2].astype(float) * counts[3])
