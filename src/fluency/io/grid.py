"""Rows of cells, as CSV and xlsx hold them: which row is the header, and the table below it.

The header is the top row, or the first below a title. A row is not made the header just because
one of its cells reads "question": where that is in doubt, the user is asked.
"""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.io.source import Layout, Source
from fluency.io.table import BadRow, Record, Table, cell_text, match

HEAD = 50  # the header must be within this many rows of the top
PHRASE = 3  # words: a column's name seldom has so many, and a question seldom has fewer
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")

Cells = Iterable[tuple[int, Sequence[Any]]]


@dataclass(frozen=True)
class Line:
    """A row that is not empty, near the top, as stripped text."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        """The width, less the empty cells at the end. No row of data exceeds its header's."""
        return max((i for i, cell in enumerate(self.cells, 1) if cell), default=0)


def head(rows: Cells) -> list[Line]:
    lines = (Line(number, [cell_text(cell).strip() for cell in cells]) for number, cells in rows)
    return list(islice((line for line in lines if line.filled), HEAD))


def is_sentence(cell: str) -> bool:
    return cell.endswith("?") or (cell.endswith((".", "!")) and " " in cell)


def _most(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) >= len(votes)


def is_data(line: Line, below: Sequence[Line]) -> bool:
    """A form's header has questions too, but what stands under them is answers."""
    if _NUMBER.fullmatch(line.cells[0]) and any(len(c.split()) >= PHRASE for c in line.cells):
        return True
    return any(
        _most([i < len(other.cells) and other.cells[i].endswith(cell[-1]) for other in below])
        for i, cell in enumerate(line.cells)
        if is_sentence(cell) and (below or " " in cell)
    )


def fits(line: Line, below: Sequence[Line]) -> bool:
    """Whether there are rows below, and they are as wide as this one."""
    return bool(below) and _most([len(other.cells) == len(line.cells) for other in below])


def _is_title(above: Sequence[Line], line: Line) -> bool:
    """A title has no question. It is a cell to a row, or narrower than the header, or set apart."""
    if any(cell.endswith("?") for other in above for cell in other.cells):
        return False
    if all(other.filled == 1 for other in above):
        return not _NUMBER.fullmatch(line.cells[0])
    widest = max(other.extent for other in above)
    apart = line.number > above[-1].number + 1
    numbers = any(_NUMBER.fullmatch(cell) for cell in line.cells)
    return not numbers and (widest < line.extent or (apart and line.filled > 1))


def has_names(lines: Sequence[Line], place: int, layouts: Sequence[Layout]) -> bool:
    """Whether a line reads as the header of one of the layouts, whatever stands above it."""
    line = lines[place]
    named = any(all(match(line.cells, names) for names in layout) for layout in layouts)
    return named and not is_data(line, lines[place + 1 :])


def headers(lines: Sequence[Line], layouts: Sequence[Layout]) -> Iterator[int]:
    """The places of the lines that could be the header of one of the layouts."""
    for place, line in enumerate(lines):
        if has_names(lines, place, layouts) and (not place or _is_title(lines[:place], line)):
            yield place


def header(lines: Sequence[Line], layouts: Sequence[Layout]) -> Line | None:
    """The widest, so that a title such as "Questions" gives way; of equals, the highest."""
    found = [lines[place] for place in headers(lines, layouts)]
    return max(found, key=lambda line: line.extent, default=None)


def _unique(source: Source, names: Sequence[str]) -> list[str]:
    columns: dict[str, None] = {}
    given, copies = set(names), dict.fromkeys(names, 0)
    for name in names:
        column = name
        while column in columns or (column != name and column in given):
            copies[name] += 1
            column = f"{name}.{copies[name]}"
        if name and column != name:
            message = f"{source.name} has several columns named {name!r}; one is read as {column!r}"
            warnings.warn(message, FluencyWarning, stacklevel=2)
        columns[column] = None
    return list(columns)


def _columns(
    source: Source, lines: Sequence[Line], start: int | None, unit: str
) -> tuple[list[str], int]:
    """The names, and the number of the row that they are in: 0 if they are in none."""
    top = lines[0]
    if not source.header:
        width = max(len(line.cells) for line in lines)
        return ["text"] if width == 1 else [str(i + 1) for i in range(width)], 0
    if start is None:
        if len(top.cells) == 1 and top.cells[0].endswith("?"):
            return ["text"], 0
        if is_data(top, lines[1:]):
            raise FluencyError(
                f"{source.name}, {unit} {top.number} looks like data, not a header; add a header, "
                f"or pass --no-header, or give the header's {unit} as in --header {top.number}"
            )
        start = top.number
    place = next((i for i, line in enumerate(lines) if line.number == start), None)
    if place is None:
        raise FluencyError(
            f"{source.name}, {unit} {start} is empty or not among the first {HEAD}; check --header"
        )
    if place and not source.header_row:
        message = (
            f"{source.name}: the header is {unit} {start}; what is above it was left out as a title"
        )
        warnings.warn(message, FluencyWarning, stacklevel=2)
    return _unique(source, lines[place].cells[: lines[place].extent]), start


def table(
    source: Source, format: str, rows: Cells, start: int | None, separator: str | None = None
) -> Table:
    """The rows below row ``start``, or else below the top row."""
    typed = format == "xlsx"
    unit, empty = ("row", None) if typed else ("line", "")
    rows = iter(rows)
    first = list(islice(rows, HEAD))
    while not (lines := head(first)):
        if not (first := list(islice(rows, HEAD))):
            return Table(source.name, format, ["text"], [], unit)
    first += islice(rows, HEAD)
    lines = head(first)
    columns, start = _columns(source, lines, source.header_row or start, unit)
    width = len(columns)

    def filled(cells: Sequence[Any]) -> bool:
        return bool("".join(map(cell_text, cells) if typed else cells).strip())

    def uneven(number: int, cells: Sequence[Any]) -> dict[str, Any]:
        if not filled(cells[width:]):
            return dict(zip(columns, chain(cells, [empty] * width), strict=False))
        problem = f"has {len(cells)} cells but the header names {width}"
        if not source.keep_bad:
            raise FluencyError(
                f"{source.name}, {unit} {number} {problem}; "
                "name every column, and put quotes around text that holds the separator"
            )
        rest = (separator or ",").join(map(cell_text, cells[width - 1 :]))
        return BadRow(zip(columns, [*cells[: width - 1], rest], strict=True), problem)

    def generate() -> Iterator[Record]:
        for number, cells in chain((row for row in first if row[0] > start), rows):
            if not (source.keep_blank or filled(cells)):
                continue
            if len(cells) == width:
                yield number, dict(zip(columns, cells, strict=False))
            else:
                yield number, uneven(number, cells)

    whole = not typed and start == lines[0].number
    return Table(source.name, format, columns, generate(), unit, whole=whole)
