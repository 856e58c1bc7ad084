"""A stratified sample of items."""

import heapq
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from fluency.core.errors import FluencyError
from fluency.io.table import Row, unused
from fluency.scorers import ScorerLike, load
from fluency.study.rating.material import Material, read_material

BANDS = 3  # low, middling and high


def _by_column(material: Material, name: str) -> list[str]:
    """Each item's label."""
    table = material.table
    column = table.column([name], "check the name")
    labels = table.labels(column)
    for rows in material.items:
        if len({labels[i] for i in rows}) > 1:
            raise FluencyError(
                f"{column!r} differs within the item {material.labels[rows[0]]!r}, whose outputs "
                "are sampled together; stratify by something that they share"
            )
    return [f"{column}={labels[rows[0]]}" for rows in material.items]


def _by_score(material: Material, scorer: ScorerLike, bands: int) -> list[str]:
    """Each item's band, by its outputs' mean rank. Band 1 scores lowest."""
    scores = load(scorer).score_rows([(text,) for text in material.texts])[:, 0]
    ranks = rankdata(np.where(np.isnan(scores), -np.inf, scores))
    places = rankdata([ranks[rows].mean() for rows in material.items]) - 0.5
    return [f"band={int(place * bands / len(places)) + 1}" for place in places]


def allocation(sizes: Sequence[int], total: int, equal: bool) -> list[int]:
    """One place for each stratum, and the rest by Webster's method, never more than it holds."""
    counts = [1] * len(sizes)

    def claim(i: int) -> tuple[float, int]:
        return (counts[i] + 0.5) / (1 if equal else sizes[i]), i

    waiting = [claim(i) for i, size in enumerate(sizes) if size > 1]
    heapq.heapify(waiting)
    for _ in range(total - len(sizes)):
        _, i = heapq.heappop(waiting)
        counts[i] += 1
        if counts[i] < sizes[i]:
            heapq.heappush(waiting, claim(i))
    return counts


def sample(
    outputs: Any,
    n: int,
    *,
    by: str | Sequence[str] = (),
    scorer: ScorerLike | None = None,
    bands: int = BANDS,
    equal: bool = False,
    column: str | None = None,
    item: str | None = None,
    rng: int = 0,
) -> list[Row]:
    """The rows of ``n`` items, with every output of each, in the table's order.

    The strata are the values of the columns ``by``, crossed with ``bands`` of a ``scorer``'s
    scores. Each gets its share of the sample or, if ``equal``, the same number. Each row gains
    its ``stratum``, and a ``weight``: how many items of the table its item stands for.
    """
    material = read_material(outputs, column, item)
    table, count = material.table, len(material.items)
    if not 1 <= n <= count:
        raise FluencyError(f"{table.name} has {count:,} items; sample from 1 to that many")
    if bands < 1:
        raise FluencyError("bands is a whole number, 1 or more")
    facets = [_by_column(material, name) for name in ([by] if isinstance(by, str) else by)]
    if scorer is not None:
        facets.append(_by_score(material, scorer, bands))
    strata: dict[str, list[int]] = {}
    for i in range(count):
        strata.setdefault(", ".join(facet[i] for facet in facets) or "all", []).append(i)
    if len(strata) > n:
        raise FluencyError(
            f"there are {len(strata):,} strata; sample more items, or use fewer strata"
        )
    generator, records, chosen = np.random.default_rng(rng), table.load(), {}
    stratum, weight = (unused(name, table.columns) for name in ("stratum", "weight"))
    counts = allocation([len(members) for members in strata.values()], n, equal)
    for (name, members), size in zip(strata.items(), counts, strict=True):
        for i in generator.choice(members, size, replace=False):
            for row in material.items[i]:
                chosen[row] = {**records[row][1], stratum: name, weight: len(members) / size}
    return [chosen[row] for row in sorted(chosen)]
