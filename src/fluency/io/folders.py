"""Several files, or a folder of them, as one table with a column that names each row's file."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from fluency.core.errors import FluencyError
from fluency.io.source import FORMATS, Layout, Source, compression, ending
from fluency.io.table import BadRow, Record, Table, match, unused

Opener = Callable[[Source, Sequence[Layout]], Table]


def is_bookkeeping(path: PurePath) -> bool:
    """Whether a path within a folder is that of a hidden file, a job's mark or Excel's lock."""
    return any(part.startswith((".", "_", "~$")) for part in path.parts)


def files_in(folder: Path) -> list[Path]:
    """The files in a folder and below it."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not is_bookkeeping(path.relative_to(folder))
    ]


def is_table(path: str | os.PathLike[str]) -> bool:
    """Whether a file's name says that it can be read."""
    return ending(path) in FORMATS or bool(compression(path) and not ending(path))


@dataclass
class _Part:
    source: Source
    table: Table | None = None  # without its rows, unless it can be read only once
    problem: str = ""
    renamed: dict[str, str] = field(default_factory=dict)


def _reason(error: FluencyError | OSError) -> str:
    return f"cannot be read: {getattr(error, 'strerror', None) or error}"


def _parts(source: Source, layouts: Sequence[Layout], open: Opener) -> Iterator[_Part]:
    """Each file is opened for its columns, and closed again: there may be thousands."""
    for given in (source.path, *source.more):
        folder = os.path.isdir(given)
        paths = [os.fspath(path) for path in files_in(Path(given))] if folder else [given]
        if not paths:
            raise FluencyError(f"the folder {given} holds no files; name one that does")
        for path in paths:
            own = replace(source, path=path, more=())
            try:
                if folder and not source.format and not is_table(path):
                    raise FluencyError(f"{path} is not a table; move it out of the folder")
                table = open(own, layouts)
            except (FluencyError, OSError) as error:
                if not source.keep_bad:
                    raise
                yield _Part(own, problem=_reason(error))
                continue
            if os.path.isfile(path):
                table.records = ()
            yield _Part(own, table)


def _align(table: Table, columns: list[str], layout: Layout) -> dict[str, str]:
    """The earlier files' names for this one's columns: "Question" here may be "text" there."""
    renamed: dict[str, str] = {}
    for column in table.columns:
        names = next((names for names in layout if table.find(names) == column), [])
        known = match(columns, [column, *names])
        if known and known not in table.columns and known not in renamed.values():
            renamed[column] = known
    return renamed


def _schema(parts: Sequence[_Part]) -> Any:
    """Arrow's types for the columns on which all the files agree."""
    types: dict[str, set[Any]] = {}
    for part in parts:
        if table := part.table:
            known = {f.name: f.type for f in table.schema or ()}
            for column in table.columns:
                types.setdefault(part.renamed.get(column, column), set()).add(known.get(column))
    agreed = [(name, *own) for name, own in types.items() if len(own) == 1 and None not in own]
    if not agreed:
        return None
    import pyarrow as pa

    return pa.schema(agreed)


def read(source: Source, layouts: Sequence[Layout], open: Opener) -> Table:
    parts = list(_parts(source, layouts, open))
    tables = [part.table for part in parts if part.table]
    if not tables:
        raise FluencyError(f"no file could be read; {parts[0].source.name} {parts[0].problem}")
    columns: list[str] = []
    for part in parts:
        if part.table:
            part.renamed = _align(part.table, columns, layouts[0])
            columns += [c for c in part.table.columns if part.renamed.get(c, c) not in columns]
    label = unused("file", columns)
    offsets: list[int] = []  # a row's number is its own, plus that of its file

    def rows(part: _Part) -> Iterator[Record]:
        number, problem = 0, part.problem
        try:
            if part.table:
                if os.path.isfile(part.source.path):
                    part.table = open(part.source, layouts)
                for number, row in part.table.records:
                    yield number, row
        except (FluencyError, OSError) as error:
            if not source.keep_bad:
                raise
            problem = _reason(error)
        if problem:
            yield number + 1, BadRow({}, problem)

    def generate() -> Iterator[Record]:
        last = 0
        for part in parts:
            offsets.append(last)
            for number, row in rows(part):
                last = offsets[-1] + number
                if label in row:
                    raise FluencyError(f"{locate(last)} has a {label!r} of its own; rename it")
                named = {label: part.source.path} | {part.renamed.get(k, k): row[k] for k in row}
                yield last, BadRow(named, row.reason) if isinstance(row, BadRow) else named

    def locate(number: int) -> str:
        place = bisect_left(offsets, number) - 1
        part = parts[place]
        return part.table.where(number - offsets[place]) if part.table else part.source.name

    def done() -> float:
        table = parts[len(offsets) - 1].table
        return max(len(offsets) - 1 + ((table and table.done()) or 0), 0) / len(parts)

    formats = {table.format for table in tables}
    return Table(
        f"{source.name} (with the other files)" if source.more else source.name,
        formats.pop() if len(formats) == 1 else "jsonl" if "jsonl" in formats else "tsv",
        [label, *columns],
        generate(),
        schema=_schema(parts),
        done=done,
        aliases={path: name for table in reversed(tables) for path, name in table.aliases.items()},
        locate=locate,
    )
