"""Who rates which item, and in what order."""

import math
from collections.abc import Sequence

import numpy as np


def share_of(count: int, share: float) -> int:
    """Rounded up, so that a small study still has some overlap and some repeats."""
    return math.ceil(round(count * share, 9))


def assign(
    sizes: Sequence[int], raters: int, per_item: int, overlap: float, generator: np.random.Generator
) -> list[list[int]]:
    """Each rater's items. ``sizes`` counts each item's texts.

    An item goes to the raters with the least work. Among those it goes by lot, so that the same
    raters are not always paired.
    """
    order, common = generator.permutation(len(sizes)), share_of(len(sizes), overlap)
    given = [order[:common].tolist() for _ in range(raters)]
    work = np.zeros(raters)
    for item in order[common:].tolist():
        for rater in np.argsort(work + generator.random(raters))[:per_item]:
            given[rater].append(item)
            work[rater] += sizes[item]
    return given


def arrange(
    blocks: Sequence[np.ndarray], repeats: float, generator: np.random.Generator
) -> list[tuple[int, bool]]:
    """One sheet's rows, and whether each is a repeat. A block's rows stay side by side.

    Repeats come from the start of the sheet, and are scattered through its last third, so that a
    rater cannot simply recall the first rating.
    """
    order = [(blocks[i], False) for i in generator.permutation(len(blocks))]
    again = [(block, True) for block, _ in order[: share_of(len(blocks), repeats)]]
    start = max(2 * len(order) // 3, len(again))
    tail = order[start:] + again
    order[start:] = [tail[i] for i in generator.permutation(len(tail))]
    return [(int(row), repeat) for block, repeat in order for row in generator.permutation(block)]
