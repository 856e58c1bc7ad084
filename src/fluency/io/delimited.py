"""CSV and TSV, whichever separator they really have."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any, TextIO

from fluency.core.errors import FluencyError
from fluency.io import grid, plain
from fluency.io.cells import Batches, Tally, as_text, by_column, each
from fluency.io.source import Layout, Source
from fluency.io.splitting import records
from fluency.io.streams import MAX_LINE
from fluency.io.table import TEXT, Table, is_unicode

PROSE_TITLE = 3  # lines that may stand above the header in a file that is not named as a table
FENCE = "```"  # round a table that was copied from Markdown, or from a chat model
# What OWASP lists as starting a formula. A signed number is only a number, as is a lone sign.
_FORMULA_STARTS = frozenset("=+-@\t\r")
_HARMLESS = re.compile(r"[+-]?(?:[\d.,]+(?:e[+-]?\d+)?%?|inf|infinity)|[-+=@]|-+|\s+", re.I)


def read(
    source: Source, format: str | None, lines: Iterator[str], layouts: Sequence[Layout]
) -> Table:
    """Text that is not named as a table may be one too, as Excel's "Unicode text" is."""
    top = _top(lines)
    everything = chain(iter(top), lines)
    order = ",;\t|" if format == "csv" else "\t,;|"
    heads = {separator: grid.head(records(top, separator)) for separator in order}
    unnamed = format in (None, "text")
    found = None
    if source.header_row:
        widths = {separator: _width(head, source.header_row) for separator, head in heads.items()}
        widest = max(widths, key=widths.__getitem__)
        found = (widest if widths[widest] > 1 else None), source.header_row
    elif source.header:
        found = _header(heads, layouts, prose=unnamed and list(layouts[0]) == [TEXT])
        if found is None:
            _refuse_a_doubtful_title(source, heads, layouts)
        if found is None and unnamed:
            return plain.read(source, everything)
    separator, start = found or (_likeliest(heads, format, source.header), None)
    format = "tsv" if separator == "\t" or format == "tsv" else "csv"
    rows = records(everything, separator, source.name)
    if start and any(line.startswith(FENCE) for line in top[: start - 1]):
        rows = (row for row in rows if "".join(row[1]).strip() != FENCE)
    return grid.table(source, format, rows, start, separator)


def _top(lines: Iterator[str]) -> list[str]:
    """Enough lines to find the header by, not ending inside a quoted cell."""
    top: list[str] = []
    rows = quotes = length = 0
    for line in lines:
        top.append(line)
        quotes += line.count('"')
        length += len(line)
        if quotes % 2 == 0 and not line.isspace():
            rows += 1
        if rows == grid.HEAD or length > MAX_LINE // 2:
            break
    return top


def _width(head: Sequence[grid.Line], number: int) -> int:
    return next((len(line.cells) for line in head if line.number == number), 0)


def _header(
    heads: dict[str, list[grid.Line]], layouts: Sequence[Layout], prose: bool
) -> tuple[str | None, int] | None:
    """The separator under which some line is a header, and that line's number."""
    found = [
        (separator, head[place])
        for separator, head in heads.items()
        for place in grid.headers(head, layouts)
        if _is_split_rightly(heads, separator, place, prose)
    ]
    if not found:
        return None
    separator, line = max(found, key=lambda f: (f[1].extent, -f[1].number, len(f[1].cells)))
    return (separator if len(line.cells) > 1 else None), line.number


def _is_split_rightly(
    heads: dict[str, list[grid.Line]], separator: str, place: int, prose: bool
) -> bool:
    """Cut at the wrong mark, "a word, sentence, or clause" and "wh;question" hold a column's name."""
    line, *below = heads[separator][place:]
    widths = {mark: _width(head, line.number) for mark, head in heads.items()}
    if len(line.cells) == 1:
        return not prose  # there, a line that reads "question" is just another line
    if separator != "\t" and widths["\t"] > 1:
        return False
    if place and (
        separator != max(widths, key=widths.__getitem__) or (prose and place > PROSE_TITLE)
    ):
        return False
    if grid.fits(line, below):
        return True
    # Rows may leave out their last cells, but then nothing else may be in doubt.
    rivals = [mark for mark, width in widths.items() if width > 1 and mark != separator]
    wordy = any(len(cell.split()) >= grid.PHRASE or "?" in cell for cell in line.cells)
    spaced = any(" " in cell for cell in line.cells)
    return not (place or rivals or wordy or (prose and (spaced or below)))


def _refuse_a_doubtful_title(
    source: Source, heads: dict[str, list[grid.Line]], layouts: Sequence[Layout]
) -> None:
    """A question above a table may be its title, or the first line of a list of questions."""
    for separator, head in heads.items():
        for place, line in enumerate(head[: PROSE_TITLE + 1]):
            if (
                place
                and len(head[0].cells) < len(line.cells)
                and grid.has_names(head, place, layouts)
                and _is_split_rightly(heads, separator, place, prose=True)
            ):
                raise FluencyError(
                    f"{source.name}: line {head[0].number} looks like data, but line {line.number} "
                    f"looks like the header; pass --header {line.number}, or --no-header, "
                    "or --format text for a question per line"
                )


def _likeliest(heads: dict[str, list[grid.Line]], format: str | None, header: bool) -> str | None:
    """With no header to go by, the separator that gives every row the same width."""
    for separator in "\t" if format == "tsv" else "\t,;|":
        widths = {len(line.cells) for line in heads[separator]}
        if len(widths) == 1 and widths != {1}:
            return separator
    default = "\t" if format == "tsv" else ","
    first = heads[default][0].cells if heads[default] else []
    asks = default == "," and first and first[-1].endswith("?")
    return default if header and len(first) > 1 and not asks else None


def write(
    out: TextIO, separator: str, columns: Sequence[str], batches: Batches, escape: bool = False
) -> None:
    """``escape`` puts an apostrophe before each cell that a spreadsheet would run."""
    formulas = Tally()
    lines: list[str] = []
    # The csv module quotes a lone CR only if the line terminator has one, so write CRLF and trim.
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator)

    def prepared(cells: list[Any], column: str, first: int) -> list[Any]:
        types = set(map(type, cells))
        if types <= {int, float, bool, type(None)}:
            return cells
        if types != {str} or not is_unicode("".join(cells)):
            cells = each(as_text, cells, column, first)
        for i in [i for i, cell in enumerate(cells) if cell[:1] in _FORMULA_STARTS]:
            if _HARMLESS.fullmatch(cells[i]):
                continue
            if escape:
                cells[i] = "'" + cells[i]
            else:
                formulas.add(first + i, column)
        return cells

    header = (0, [[column] for column in columns])
    for first, cells in chain([header], by_column(columns, batches)):
        ready = [prepared(own, column, first) for own, column in zip(cells, columns, strict=True)]
        writer.writerows(zip(*ready, strict=True))
        out.write("".join([line[:-2] + "\n" for line in lines]))
        lines.clear()
    formulas.warn(
        "would run as a formula in a spreadsheet; to open the file in one, "
        "pass --escape-formulas or write to an .xlsx file"
    )
