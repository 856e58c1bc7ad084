"""People's judgements of fluency: better/worse pairs, and ratings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError, unknown
from fluency.core.normalising import is_blank, normalise
from fluency.corpora.sources import read
from fluency.io.reader import Layout
from fluency.io.table import TEXT, Table, key, match

BETTER = ("better", "more_fluent", "good", "sentence_good", "chosen")
WORSE = ("worse", "less_fluent", "bad", "sentence_bad", "rejected")
ORIGINAL = ("s", "original", "source")
RATING = ("rating", "ratings", "mean_rating", "human", "fluency")
GROUP = ("group", "cluster")
_RATER = re.compile(
    r"(?:rating|rater|judge|annotator)(?!_(?:id|name|count|sd|std|notes?|comments?)$)(?:_\w+|\d+)"
)


@dataclass(frozen=True)
class Pairs:
    """``scores`` holds measures made elsewhere, each as pairs × (better, worse)."""

    name: str
    texts: list[tuple[str, str]]  # empty if the file has scores alone
    kinds: list[str]
    groups: list[str]
    scores: dict[str, np.ndarray]
    originals: list[str]  # each row's S, with or without a pair; or else its better text
    original_scores: dict[str, np.ndarray]

    @cached_property
    def clusters(self) -> np.ndarray:
        return linked(self.texts or [()] * len(self.groups), self.groups)


@dataclass(frozen=True)
class Ratings:
    name: str
    texts: list[str]  # empty if the file has scores alone
    ratings: np.ndarray
    raters: dict[str, np.ndarray]
    groups: list[str]
    scores: dict[str, np.ndarray]

    @cached_property
    def clusters(self) -> np.ndarray:
        return linked([(text,) for text in self.texts] or [()] * len(self.groups), self.groups)


def linked(rows: Sequence[Sequence[str]], groups: Sequence[str]) -> np.ndarray:
    """A number for each row, shared by rows that a common text or group joins, even in a chain."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes: dict[Any, int] = {}
    edges = [(0, 0)]
    for i, (texts, group) in enumerate(zip(rows, groups, strict=True)):
        for name in [*(text.strip() for text in texts), *[(group,)] * bool(group)]:
            edges.append((i, nodes.setdefault(name, len(rows) + len(nodes))))
    size = len(rows) + len(nodes)
    graph = coo_array((np.ones(len(edges)), np.transpose(edges)), (size, size))
    return connected_components(graph, directed=False)[1][: len(rows)]


def _optional(table: Table, names: Sequence[str]) -> list[str]:
    column = table.find(names)
    return table.labels(column) if column else [""] * len(table.load())


def _groups(table: Table, column: str | None) -> list[str]:
    return (
        table.labels(table.column([column], "check the name"))
        if column
        else _optional(table, GROUP)
    )


def _measures(table: Table, sides: Sequence[str]) -> dict[str, dict[str, str]]:
    """Columns such as gpt2_better and worse_gpt2, by measure and side."""
    found: dict[str, dict[str, str]] = {}
    for column in table.columns:
        for side in sides:
            hit = re.fullmatch(rf"(.+?)[\s_-]+{side}|{side}[\s_-]+(.+)", column.strip(), re.I)
            if hit:
                name = hit[1] or hit[2]
                found.setdefault(match(list(found), [name]) or name, {})[side] = column
    return {name: columns for name, columns in found.items() if len(columns) == len(sides)}


def read_pairs(source: Any, scores: Sequence[str] | None = (), group: str | None = None) -> Pairs:
    """Columns better and worse, or Wilson's S, MF and LF, where a row may hold one pair or two.

    ``scores`` names the measures to read from the file; None reads all that it has.
    """
    layouts: list[Layout] = [
        [BETTER, WORSE],
        [ORIGINAL, ["mf"]],
        [ORIGINAL, ["lf"]],
        [["mf"], ["lf"]],
    ]
    table = read(source, layouts, "pairs")
    records = table.load()
    paper = {
        side: c
        for side in ("s", "mf", "lf")
        if (c := table.find(ORIGINAL if side == "s" else [side]))
    }
    shapes = [("better", "worse", "")]
    if len(paper) > 1 and not table.find(BETTER):
        columns = paper
        shapes = [("mf", "s", "MF"), ("s", "lf", "LF")] if "s" in paper else [("mf", "lf", "")]
        shapes = [shape for shape in shapes if {*shape[:2]} <= paper.keys()]
    elif table.find(BETTER) or table.find(WORSE) or not _measures(table, ("better", "worse")):
        remedy = "name the columns better and worse, or S, MF and LF"
        columns = {"better": table.column(BETTER, remedy), "worse": table.column(WORSE, remedy)}
    else:
        columns = {}

    cells = {
        side: table.labels(column) if side in ("mf", "lf") else table.texts(column)
        for side, column in columns.items()
    }
    picked = []
    first = next(iter(columns), "better")
    for i, (number, _) in enumerate(records):
        whole = [s for s in shapes if not cells or not any(is_blank(cells[x][i]) for x in s[:2])]
        if not whole and (first != "s" or is_blank(cells["s"][i])):
            raise FluencyError(f"{table.where(number)} has half a pair; fill it in or delete it")
        picked += [(i, *shape) for shape in whole]
    if not picked:
        raise FluencyError(f"{table.name} has no pairs; give some rows an MF or an LF")

    offered = _measures(table, list(columns) or ["better", "worse"])
    given, originals = {}, {}
    for wanted in offered if scores is None else scores:
        name = match(list(offered), [wanted])
        if name is None:
            raise unknown("score columns (NAME_better and NAME_worse) for", wanted, offered)
        values = {side: table.numbers(c, missing=True) for side, c in offered[name].items()}
        given[name] = np.array([(values[a][i], values[b][i]) for i, a, b, _ in picked])
        originals[name] = values[first]
        gaps = [picked[i][0] for i in np.flatnonzero(np.isnan(given[name]).any(1))]
        if gaps := gaps or np.flatnonzero(np.isnan(values[first])).tolist():
            where = table.where(records[gaps[0]][0])
            raise FluencyError(f"{where} lacks a score for {name!r}; fill it in or delete the row")

    kinds, groups = _optional(table, ["kind"]), _groups(table, group)
    spelt = {normalise(kind).casefold(): kind for kind in reversed(kinds)}
    return Pairs(
        table.name,
        [(cells[a][i], cells[b][i]) for i, a, b, _ in picked] if cells else [],
        [kind or spelt[normalise(kinds[i]).casefold()] for i, _, _, kind in picked],
        [groups[i] for i, *_ in picked],
        given,
        cells.get(first, []),
        originals,
    )


def rater_columns(table: Table) -> list[str]:
    """Those of single raters: rating_A, rater2, judge_3."""
    return [column for column in table.columns if _RATER.fullmatch(key(column))]


def rating_columns(table: Table) -> list[str]:
    return [column for column in table.columns if key(column) in RATING] + rater_columns(table)


def read_ratings(
    source: Any,
    column: str | None = None,
    ratings: Sequence[str] = (),
    scores: Sequence[str] = (),
    group: str | None = None,
) -> Ratings:
    """Texts with a rating, or with a column per rater, whose mean is then the rating."""
    names = [column] if column else TEXT
    table = read(source, [[names, ratings[:1] or RATING], [names], [ratings[:1] or RATING]])
    records = table.load()
    named = [table.column([name], "check the name") for name in ratings]
    mean = (named[0] if len(named) == 1 else None) if named else table.find(RATING)
    raters = [name for name in named or rater_columns(table) if name != mean]
    if not (mean or raters):
        table.column(RATING, "name the one that holds the ratings with --rating")
    values = {name: table.numbers(name, missing=True) for name in raters}
    for name, given_by in values.items():
        if np.isinf(given_by).any():
            where = table.where(records[np.isinf(given_by).argmax()][0])
            raise FluencyError(f"{where}: {name!r} is infinite; write a number")
    if mean:
        overall = table.numbers(mean)
    else:
        overall = np.ma.mean(np.ma.masked_invalid(list(values.values())), 0).filled(np.nan)
    if not np.isfinite(overall).all():
        where = table.where(records[np.isfinite(overall).argmin()][0])
        raise FluencyError(f"{where} has no rating; fill it in or delete the row")
    texts = []
    if table.find(names) or column or not scores:
        texts = table.texts(table.column(names, "name the one that holds the text with --column"))
    given = {name: table.numbers(table.column([name], "check the name")) for name in scores}
    return Ratings(table.name, texts, overall, values, _groups(table, group), given)
