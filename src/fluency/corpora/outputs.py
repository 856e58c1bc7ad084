"""Several systems' outputs: a row per output, a column per system, or a file per system."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError, FluencyWarning, unknown
from fluency.core.normalising import is_blank, normalise
from fluency.corpora import catalogue, judgement_rows, judgements
from fluency.corpora.judgement_rows import RATER, finite, numbered, spelt_alike
from fluency.corpora.judgements import RATING, linked, rater_columns
from fluency.corpora.sources import read
from fluency.io import folders, nested
from fluency.io.reader import Layout, Source
from fluency.io.source import compression
from fluency.io.table import TEXT, Names, Table, key, match

MAX_SYSTEMS = 100  # 4,950 pairs to test
SYSTEM = (*judgement_rows.SYSTEM, "system_name", "system_id", "model_name", "method")
OUTPUT = (*TEXT, "output", "prediction", "hypothesis", "generation", "generated", "response")
_PASSAGE = ("passage_id", "context_id", "passage", "context", "paragraph")
_PROMPT = ("prompt_id", "source_id", "prompt", "input", "source", "src")
ITEM = ("item", "item_id", "example_id", "question_id", "qid", "id", "idx", *_PROMPT, *_PASSAGE)
DOCUMENT = (*judgements.DOCUMENT, *judgements.GROUP, *_PASSAGE)
_NOT_SYSTEMS = {*ITEM, *DOCUMENT, "answer", "title", "topic", "type", "split", "note", "notes",
    "comment", "comments", "remark", "remarks"}  # fmt: skip


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. The rest are found by their usual names."""

    text: str | None = None
    item: str | None = None
    system: str | None = None
    group: str | None = None
    ratings: Sequence[str] = ()
    scores: Sequence[str] = ()


@dataclass(frozen=True)
class Outputs:
    """An entry per output. ``systems`` indexes ``names``; ``items`` and ``clusters`` are numbers.

    A cluster is what is resampled, and ``unit`` is the word for it. A missing rating is NaN.
    """

    name: str
    names: list[str]
    systems: np.ndarray
    items: np.ndarray
    clusters: np.ndarray
    unit: str
    texts: list[str]  # empty if the table has scores alone
    ratings: np.ndarray
    scores: dict[str, np.ndarray]


@dataclass
class _Rows:
    """What the layouts have in common. An item of "" is one that no other system was given."""

    systems: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    numbers: list[np.ndarray] = field(default_factory=list)  # rows × (rating, each score)
    judged: bool = False  # a row is one rater's judgement, so an output may have several

    def add(self, table: Table, columns: Columns, systems: list[str], text: str | None) -> None:
        item, group = _find(table, columns.item, ITEM), _find(table, columns.group, DOCUMENT)
        self.systems += systems
        self.items += table.names(item) if item else [""] * len(systems)
        self.groups += table.labels(group) if group else [""] * len(systems)
        self.texts += table.texts(text) if text else []
        given = [finite(table, table.column([x], "check the name")) for x in columns.scores]
        self.numbers.append(np.column_stack([_ratings(table, columns.ratings), *given]))
        self.judged |= table.find(RATER) is not None


def _find(table: Table, named: str | None, usual: Names) -> str | None:
    return table.column([named], "check the name") if named else table.find(usual)


def _means(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(owners, np.where(known, values, 0)) / np.bincount(owners, known)


def _ratings(table: Table, named: Sequence[str]) -> np.ndarray:
    found, count = [table.column([name], "check the name") for name in named], len(table.load())
    if not found:
        found = [mean] if (mean := table.find(RATING)) else rater_columns(table)
        found = [column for column in found if key(column) not in RATER]
    if not found:
        return np.full(count, np.nan)
    values = np.concatenate([finite(table, column) for column in found])
    return _means(values, np.tile(np.arange(count), len(found)))


def _text_column(table: Table, columns: Columns) -> str | None:
    if columns.text:
        return table.column([columns.text], "check the name")
    rivals = list({key(c): c for c in table.columns if key(c) in OUTPUT}.values())
    if len(rivals) > 1:
        raise FluencyError(
            f"{table.name} has the columns {rivals[0]!r} and {rivals[1]!r}; choose one with --column"
        )
    if columns.scores and not rivals:
        return None
    return table.column(OUTPUT, "name the one that holds the outputs with --column")


def _system_columns(table: Table, columns: Columns) -> list[str]:
    """Each column that holds text, but for those that say what the systems were given."""
    if table.find(OUTPUT) or columns.text or columns.scores:
        table.column(
            SYSTEM,
            "name it with --system-column, name each system's column with --system, "
            "or give a file per system",
        )
    named = {key(name) for name in (columns.item, columns.group) if name}
    found, others = [], []
    for column in table.columns:
        if column.endswith(".1"):
            table.find([column[:-2]])  # refuses a name that is there twice
        worded = any(x.isalpha() for cell in table.labels(column) for x in cell)
        if column and key(column) not in _NOT_SYSTEMS | named and worded:
            found.append(column)
        elif column and key(column) not in {*ITEM, *DOCUMENT, *named}:
            others.append(column)
    if len(found) < 2:
        table.column(SYSTEM, "give the columns item, system and text, or a column per system")
    if others:
        message = f"not taken for systems: {', '.join(others[:12])}; --system chooses the columns"
        warnings.warn(message, FluencyWarning, stacklevel=2)
    return found


def _from_table(source: Any, columns: Columns, chosen: Sequence[str]) -> tuple[str, _Rows]:
    item, system, text = (
        [named] if named else usual
        for named, usual in ((columns.item, ITEM), (columns.system, SYSTEM), (columns.text, OUTPUT))
    )
    layouts: list[Layout] = [[item, system, text], [system], [item], *([[x]] for x in chosen)]
    table, rows = judgement_rows.on_fluency(read(source, layouts, "outputs")), _Rows()
    count = len(table.load())
    if column := _find(table, columns.system, SYSTEM):
        found = _text_column(table, columns)
        table = nested.reach(table, [found] if found else [])  # a list of samples gives a row each
        rows.add(table, columns, table.names(column), found)
        return table.name, rows
    if columns.ratings or (chosen and columns.scores):
        raise FluencyError("ratings and scores need a row per output, with a column 'system'")
    named = dict.fromkeys(table.column([name], "check the name") for name in chosen)
    for column in named or _system_columns(table, columns):
        rows.add(table, columns, [column] * count, column)
    rows.judged = False
    for numbers in rows.numbers:
        numbers[:, 0] = np.nan  # a rating beside several systems' outputs belongs to none of them
    if not columns.item:  # the row pairs them, whatever else it shares with other rows
        rows.groups = [group or item for group, item in zip(rows.groups, rows.items, strict=True)]
        rows.items = [str(i % count) for i in range(len(rows.items))]
    return table.name, rows


def _files(source: Any) -> dict[str, Source] | None:
    """Each system's file, if that is what was given."""

    def is_path(value: Any) -> bool:
        return isinstance(value, str | os.PathLike | Source)

    def opened(value: Any) -> Source:
        return value if isinstance(value, Source) else Source(os.fspath(value))

    if isinstance(source, Mapping) and source and all(map(is_path, source.values())):
        return {str(name): opened(path) for name, path in source.items()}
    if is_path(source):
        folder = opened(source)
        if not os.path.isdir(folder.path) or catalogue.is_corpus(folder.path):
            return None
        inside = folders.files_in(Path(folder.path))
        if strays := [path for path in inside if not (folder.format or folders.is_table(path))]:
            raise FluencyError(
                f"{strays[0]} is not named as a table or as text; name the systems' files one by one"
            )
        source = [replace(folder, path=str(path)) for path in inside]
        if not source:
            raise FluencyError(f"the folder {folder.path} has no files; put one there per system")
    if not (isinstance(source, list | tuple) and source and all(map(is_path, source))):
        return None
    files = [opened(path) for path in source]
    paths = [Path(x.path).with_suffix("") if compression(x.path) else Path(x.path) for x in files]
    for names in ([p.stem for p in paths], [p.parent.name for p in paths], list(map(str, paths))):
        if len({name.casefold() for name in names} - {""}) == len(files):
            return dict(zip(names, files, strict=True))
    raise FluencyError("a file is named twice; give each system's file once")


def _filled(table: Table) -> list[bool]:
    return [
        any(not is_blank(str(x)) for x in row.values() if x is not None) for _, row in table.load()
    ]


def _lined_up(tables: Sequence[Table]) -> list[list[bool]]:
    """Which rows are outputs. A blank one is an empty output if it keeps the files in step."""
    filled = [_filled(table) for table in tables]
    count = max(len(rows) - rows[::-1].index(True) for rows in filled)
    if all(len(rows) >= count for rows in filled):
        used = [any(cells) for cells in zip(*filled, strict=False)]
        return [used + [False] * (len(rows) - len(used)) for rows in filled]
    counts = [sum(rows) for rows in filled]
    if len(set(counts)) > 1:
        few, many = (tables[counts.index(x(counts))].name for x in (min, max))
        raise FluencyError(
            f"{many} has {max(counts):,} outputs but {few} has {min(counts):,}, so they can't be "
            "paired by line; add a column 'item', or pass --unpaired"
        )
    return filled


def _from_files(files: Mapping[str, Source], columns: Columns, paired: bool) -> _Rows:
    layouts: list[Layout] = [[TEXT], [[columns.text] if columns.text else OUTPUT]]
    tables = [read(replace(file, keep_blank=True), layouts) for file in files.values()]
    kept = [_filled(table) for table in tables]
    for table, filled in zip(tables, kept, strict=True):
        if not any(filled):
            raise FluencyError(f"{table.name} is empty; it needs at least one output")
    by_line = paired and not all(_find(table, columns.item, ITEM) for table in tables)
    if by_line:
        kept = _lined_up(tables)
    rows = _Rows()
    for name, table, own in zip(files, tables, kept, strict=True):
        table.records = [record for record, keep in zip(table.load(), own, strict=True) if keep]
        column = _find(table, columns.system, SYSTEM)
        systems = table.names(column) if column else [name] * sum(own)
        rows.add(table, columns, systems, _text_column(table, columns))
        if by_line:
            rows.items[-len(systems) :] = map(str, range(len(systems)))
    return rows


def _chosen(systems: list[str], chosen: Sequence[str]) -> np.ndarray:
    names = list(dict.fromkeys(systems))
    wanted = {match(names, [name]) or name for name in chosen or names}
    if strange := wanted - set(names):
        raise unknown("system", min(strange), names[:MAX_SYSTEMS])
    if len(wanted) > MAX_SYSTEMS:
        raise FluencyError(
            f"there are {len(wanted):,} systems; choose at most {MAX_SYSTEMS} with --system"
        )
    return np.flatnonzero([system in wanted for system in systems])


def _items(systems: list[str], items: list[str], groups: list[str]) -> np.ndarray:
    """A number for each row's item. Ids may start again in each document."""
    restart = len(set(zip(systems, items, groups, strict=True))) > len(
        set(zip(systems, items, strict=True))
    )
    return numbered(
        [
            (normalise(item).casefold(), group * restart) if item else row
            for row, (item, group) in enumerate(zip(items, groups, strict=True))
        ]
    )[1]


def read_outputs(
    source: Any, columns: Columns, chosen: Sequence[str] = (), paired: bool = True
) -> Outputs:
    """``chosen`` names the systems to read, or else all are. Unless ``paired``, items are ignored."""
    if files := _files(source):
        name, rows = f"{len(files)} files", _from_files(files, columns, paired)
    else:
        name, rows = _from_table(source, columns, chosen)
    if 0 < len(rows.texts) < len(rows.systems):
        raise FluencyError("only some of the files have texts; name their column with --column")
    systems, groups = spelt_alike(rows.systems), spelt_alike(rows.groups)
    kept, numbers = _chosen(systems, chosen), np.concatenate(rows.numbers)
    labels = rows.items if paired else [""] * len(systems)
    items = _items(systems, labels, groups)
    if rows.judged:
        texts = rows.texts or labels
        keys = zip(systems, labels, groups, (text.strip() for text in texts), strict=True)
        owners = numbered(list(keys))[1]
        numbers = np.column_stack([_means(column, owners)[owners] for column in numbers.T])
        kept = kept[np.unique(owners[kept], return_index=True)[1]]
    names, codes = numbered([systems[i] for i in kept])
    items = np.unique(items[kept], return_inverse=True)[1]
    clusters = linked([(str(item),) for item in items], [groups[i] for i in kept])
    unit = "document" if 0 < clusters.max() < items.max() else "item"
    return Outputs(
        name,
        names,
        codes,
        items,
        clusters if unit == "document" else items,
        unit,
        [rows.texts[i] for i in kept] if rows.texts else [],
        numbers[kept, 0],
        dict(zip(columns.scores, numbers[kept, 1:].T, strict=True)),
    )
