"""Excel workbooks. What a cell cannot hold exactly as a number or a date is written as text."""

import math
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.io import grid
from fluency.io.cells import Batches, Unfit, as_text, by_column, each
from fluency.io.source import Layout, Source
from fluency.io.streams import check_expansion
from fluency.io.table import Table, match

# Excel's own limits.
MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
MAX_DIGITS = 15
FIRST_YEAR = 1901  # it has no dates before 1900, and takes that for a leap year

# ECMA-376's ST_Xstring: _xHHHH_ stands for a character that XML would refuse or, like CR, change.
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

# A formula as a program writes it, before any spreadsheet has worked out its result.
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_BLOCK = 1 << 20  # bytes


@contextmanager
def _reading(path: str) -> Iterator[None]:
    """openpyxl meets damage with whatever its zip, XML or own code happens to raise."""
    try:
        yield
    except (FluencyError, FluencyWarning, MemoryError, PermissionError):
        raise
    except Exception:
        raise FluencyError(f"{path} is damaged or is not an xlsx workbook; save it again") from None


def _workbook(path: str) -> Any:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            """openpyxl's own deletes every "x005F_", after which escapes cannot be told from text."""
            if part := self.package.find(SHARED_STRINGS):
                with self.archive.open(part.PartName[1:]) as strings:
                    for _, node in iterparse(strings):
                        if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                            self.shared_strings.append(Text.from_tree(node).content)
                            node.clear()

    reader = Reader(path, read_only=True, data_only=True, keep_links=False)
    expanded = sum(member.file_size for member in reader.archive.infolist())
    check_expansion(path, Path(path).stat().st_size, expanded)
    reader.read()
    parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    for sheet in reader.wb.worksheets:
        sheet.part = parts[sheet.title]
    return reader.wb


def _unescaped(cell: Any) -> Any:
    if isinstance(cell, str) and "_x" in cell:
        text = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), cell)
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return cell


def _warn_of_formulas(path: str, sheet: Any) -> None:
    """openpyxl gives such a cell as an empty one, with no sign that it held anything."""
    with _reading(path), zipfile.ZipFile(path) as archive, archive.open(sheet.part) as xml:
        rest = b""
        while block := xml.read(_BLOCK):
            if found := _UNCALCULATED.search(rest + block):
                message = (
                    f"{path}: cell {found[1].decode()} has a formula with no saved result, and such "
                    "cells are read as empty; open the workbook in a spreadsheet and save it"
                )
                return warnings.warn(message, FluencyWarning, stacklevel=2)
            rest = block[-MAX_CELL:]


def read(source: Source, layouts: Sequence[Layout]) -> Table:
    with _reading(source.name):
        book = _workbook(source.path)

    def rows(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
        with _reading(source.name):
            sheet.reset_dimensions()  # some writers record a wrong size, which would cut it short
            for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
                yield number, list(map(_unescaped, cells))

    sheets = [
        s for s in book.worksheets if source.sheet is None or match([s.title], [source.sheet])
    ]
    if not sheets:
        raise FluencyError(
            f"{source.name} has no sheet {source.sheet!r}; choose from: {', '.join(book.sheetnames)}"
        )
    heads = {sheet: grid.head(islice(rows(sheet), 2 * grid.HEAD)) for sheet in sheets}
    usable = {s: line.number for s, head in heads.items() if (line := grid.header(head, layouts))}
    filled = list(usable) or [sheet for sheet, head in heads.items() if head]
    if len(filled) > 1:
        titles = ", ".join(sheet.title for sheet in filled)
        raise FluencyError(
            f"several sheets of {source.name} hold a table ({titles}); choose one with --sheet"
        )
    sheet = (filled or sheets)[0]
    _warn_of_formulas(source.path, sheet)
    return grid.table(source, "xlsx", rows(sheet), usable.get(sheet))


def _is_native(value: Any) -> bool:
    """Whether a cell holds the value exactly. Its times have milliseconds, and no zone."""
    if value is None or isinstance(value, int):
        return abs(value or 0) < 10**MAX_DIGITS
    if isinstance(value, date) and value.year < FIRST_YEAR:
        return False
    if isinstance(value, datetime | time):
        return value.tzinfo is None and value.microsecond % 1000 == 0
    if isinstance(value, timedelta):
        return value.microseconds % 1000 == 0
    return isinstance(value, date)


def write(path: Path, columns: Sequence[str], batches: Batches) -> None:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell

    if len(columns) > MAX_COLUMNS:
        raise FluencyError(
            f"an xlsx sheet holds {MAX_COLUMNS:,} columns at most; write to a .csv file"
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def typed(text: str, kind: str) -> Any:
        result = WriteOnlyCell(sheet, text)
        result.data_type = kind
        return result

    def cell(value: Any) -> Any:
        if isinstance(value, float) and math.isfinite(value):
            return typed(repr(float(value)), "n")  # openpyxl would write 16 digits of the 17
        if _is_native(value):
            return value
        text = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(value))
        if len(text) > MAX_CELL:
            raise Unfit(
                f"is over the {MAX_CELL:,} characters of an xlsx cell; write to a .csv file"
            )
        # "=1+1" is a user's text, not a formula, and "#N/A" is not an error.
        return typed(text, "s") if text.startswith(("=", "#")) else text

    try:
        header = (0, [[column] for column in columns])
        for first, parts in chain([header], by_column(columns, batches)):
            if parts and first + len(parts[0]) - 1 > MAX_ROWS:
                raise FluencyError(
                    f"an xlsx sheet holds {MAX_ROWS:,} rows at most; write to a .csv file"
                )
            ready = [each(cell, own, c, first) for own, c in zip(parts, columns, strict=True)]
            for row in zip(*ready, strict=True):
                sheet.append(row)
    finally:
        book.save(path)  # on failure too: only this closes openpyxl's own temporary file
