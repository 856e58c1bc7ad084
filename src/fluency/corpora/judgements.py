"""People's judgements of fluency: better/worse pairs, and ratings."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError, FluencyWarning, unknown
from fluency.core.normalising import is_blank, normalise
from fluency.corpora import judgement_rows, surveys
from fluency.corpora.judgement_rows import ITEM, RATER, SYSTEM, Judgements, finite, optional
from fluency.corpora.sources import read
from fluency.io.reader import Layout
from fluency.io.table import TEXT, Table, key, match

BETTER = ("better", "more_fluent", "good", "sentence_good", "chosen")
WORSE = ("worse", "less_fluent", "bad", "sentence_bad", "rejected")
ORIGINAL = ("s", "original", "source")
RATING = ("rating", "ratings", "mean_rating", "human", "fluency")
_TURK_TEXT = tuple(f"Input.{name}" for name in TEXT)  # as Mechanical Turk names its columns
_ANSWERS = (*RATING, *(f"Answer.{name}" for name in RATING))
GROUP = ("group", "cluster")
DOCUMENT = ("document", "doc", "document_id", "doc_id")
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


def _groups(table: Table, column: str | None) -> list[str]:
    return (
        table.labels(table.column([column], "check the name")) if column else optional(table, GROUP)
    )


def _note_documents(table: Table) -> None:
    """Rows from one document are not independent, and tests that part them overstate."""
    if not (column := table.find(DOCUMENT)):
        return
    rows = enumerate(zip(table.labels(column), optional(table, GROUP), strict=True))
    parts = {(document, group or row) for row, (document, group) in rows if document}
    if 1 < (count := len({document for document, _ in parts})) < len(parts):
        message = (
            f"{table.name} comes from {count:,} documents, and the tests hold for these alone; "
            f"to resample whole documents, pass --group {column}"
        )
        warnings.warn(message, FluencyWarning, stacklevel=2)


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


def read_pairs(
    source: Any,
    scores: Sequence[str] | None = (),
    group: str | None = None,
    *,
    tested: bool = False,
) -> Pairs:
    """Columns better and worse, or Wilson's S, MF and LF, where a row may hold one pair or two.

    ``scores`` names the measures to read from the file; None reads all that it has. If the
    pairs are to be ``tested``, documents that no ``group`` keeps whole get a warning.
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

    if tested and not group:
        _note_documents(table)
    kinds, groups = optional(table, ["kind"]), _groups(table, group)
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


def _rating_column(table: Table) -> str | None:
    """A label is the last resort: beside ratings, it is more often a category."""
    return table.find(_ANSWERS) or (None if rater_columns(table) else table.find(["label"]))


def _open(source: Any, column: str | None, ratings: Sequence[str]) -> Table:
    text, rating = [column] if column else (*TEXT, *_TURK_TEXT), ratings[:1] or _ANSWERS
    layouts: list[Layout] = [[text, rating], [text], [rating], *surveys.LAYOUTS]
    return judgement_rows.on_fluency(read(source, layouts))


def _texts(table: Table, column: str | None, needed: bool) -> list[str]:
    names = [column] if column else (*TEXT, *_TURK_TEXT)
    if not (needed or column or table.find(names)):
        return []
    return table.texts(table.column(names, "name the one that holds the text with --column"))


def _melted(
    name: str, columns: dict[str, np.ndarray], texts: list[str], labels: Sequence[list[str]]
) -> Judgements:
    """From a column per rater. ``labels`` holds the items, the systems and the groups."""
    table, names = np.array(list(columns.values())), list(columns)
    raters, outputs = np.nonzero(~np.isnan(table))
    items, systems, groups = labels
    given_by = [names[i] for i in raters]
    values = table[raters, outputs]
    return Judgements(name, outputs, given_by, values, texts, items, systems, groups, {})


def _from_survey(survey: surveys.Survey, wanted: Sequence[str]) -> Judgements:
    table, texts = survey.table, survey.rated_texts(wanted)
    answers = {column: finite(table, column) for column in texts}
    if skipped := [column for column, values in answers.items() if np.isnan(values).all()]:
        if len(skipped) == len(answers):
            raise FluencyError(f"nobody answered {skipped[0]!r} in {table.name}; choose another")
        message = f"questions that nobody answered are left out: {', '.join(skipped[:5])}"
        warnings.warn(message, FluencyWarning, stacklevel=2)
    rated = [column for column in texts if column not in skipped]
    rows = np.array([answers[column] for column in rated])
    outputs, raters = np.nonzero(~np.isnan(rows))
    names, blank = survey.respondents(), [""] * len(rated)
    return Judgements(
        name=table.name,
        outputs=outputs,
        raters=[names[i] for i in raters],
        values=rows[outputs, raters],
        texts=[texts[column] for column in rated],
        items=blank,
        systems=blank,
        groups=blank,
        scores={},
    )


def _one_by_one(
    table: Table,
    column: str | None,
    ratings: Sequence[str],
    scores: Sequence[str],
    group: str | None,
    needs_texts: bool,
) -> Judgements | None:
    """A survey's judgements, or those of a table with a row for each. None for any other table."""
    if not (column or table.find(_ANSWERS)) and (survey := surveys.as_survey(table)):
        if scores or group:
            raise FluencyError(
                f"{table.name} is a survey, with a column per text; leave out --scores and --group"
            )
        return _from_survey(survey, ratings)
    rater = table.find([name for name in RATER if not match([*scores, *ratings], [name])])
    offered = [table.column([name], "check the name") for name in ratings]
    offered = offered or [c for c in [_rating_column(table)] if c] or rater_columns(table)
    if not offered or (not rater and (len(offered) > 1 or rater_columns(table))):
        return None
    texts, groups = _texts(table, column, needs_texts), _groups(table, group)
    by_row = judgement_rows.has_row_per_judgement(table, rater, offered[0], texts, groups)
    if by_row and len(offered) > 1:
        raise FluencyError(
            f"{table.name} has a row per judgement, but several columns of ratings "
            f"({', '.join(offered[:5])}); choose one with --rating"
        )
    if by_row or (rater and len(offered) == 1 and not rater_columns(table)):
        return judgement_rows.read_rows(table, rater, offered[0], texts, groups, scores)
    return None


def _by_column(
    table: Table,
    column: str | None,
    ratings: Sequence[str],
    scores: Sequence[str],
    group: str | None,
    needs_texts: bool,
) -> Ratings:
    """A row per text, with a rating, or with a column per rater."""
    named = [table.column([name], "check the name") for name in ratings]
    mean = (named[0] if len(named) == 1 else None) if named else _rating_column(table)
    raters = [name for name in named or rater_columns(table) if name != mean]
    if not (mean or raters):
        table.column(RATING, "name the one that holds the ratings with --rating")
    values = {name: finite(table, name) for name in raters}
    if mean:
        overall = table.numbers(mean)
    else:
        overall = np.ma.mean(np.ma.masked_invalid(list(values.values())), 0).filled(np.nan)
    if not np.isfinite(overall).all():
        where = table.where(table.load()[np.isfinite(overall).argmin()][0])
        raise FluencyError(f"{where} has no rating; fill it in or delete the row")
    texts = _texts(table, column, needs_texts)
    given = {name: table.numbers(table.column([name], "check the name")) for name in scores}
    return Ratings(table.name, texts, overall, values, _groups(table, group), given)


def read_ratings(
    source: Any,
    column: str | None = None,
    ratings: Sequence[str] = (),
    scores: Sequence[str] = (),
    group: str | None = None,
    *,
    tested: bool = False,
) -> Ratings:
    """Each text once, with its rating. Where it has several raters, that is their mean.

    The table has a row per text, a row per judgement, or a survey's row per respondent.
    """
    table = _open(source, column, ratings)
    if tested and not group:
        _note_documents(table)
    found = _one_by_one(table, column, ratings, scores, group, not scores)
    if found is None:
        return _by_column(table, column, ratings, scores, group, not scores)
    raters = found.by_turn().by_rater()
    overall = np.nanmean(list(raters.values()), 0)
    return Ratings(found.name, found.texts, overall, raters, found.groups, found.scores)


def read_judgements(
    source: Any,
    column: str | None = None,
    ratings: Sequence[str] = (),
    group: str | None = None,
    *,
    tested: bool = False,
) -> Judgements:
    """Every single rating, from any table that ``read_ratings`` takes. Texts are optional."""
    table = _open(source, column, ratings)
    if tested and not group:
        _note_documents(table)
    if found := _one_by_one(table, column, ratings, (), group, False):
        return found
    wide = _by_column(table, column, ratings, (), group, False)
    systems = judgement_rows.spelt_alike(optional(table, SYSTEM))
    labels = [optional(table, ITEM), systems, wide.groups]
    return _melted(wide.name, wide.raters or {"rating": wide.ratings}, wide.texts, labels)
