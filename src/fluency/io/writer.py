"""The one writer. Rows stream out, and a failure leaves the old file whole."""

import csv
import json
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from fluency.core.errors import FluencyError, first_line
from fluency.core.files import replacing
from fluency.io.reader import FORMATS
from fluency.io.table import Row

XLSX_ROWS = 1_048_575
XLSX_CELL = 32_767
Batches = Iterable[Sequence[Row]]


def finite(value: Any) -> Any:
    """The value with null for each NaN and infinity, which JSON cannot hold."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(finite(value), ensure_ascii=False, default=str, indent=indent)


def format_of(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix == ".json":
        return "json"
    if suffix and suffix not in FORMATS:
        raise FluencyError(
            f"cannot write {suffix} files; end the name with one of: {' '.join(FORMATS)}"
        )
    return FORMATS.get(suffix, "text")


def write(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    batches: Batches,
    schema: Any = None,
    format: str | None = None,
) -> None:
    """Write in the format that the path's ending names. ``schema`` keeps Parquet columns' types."""
    format = format or format_of(path)
    with replacing(path) as temporary:
        if format == "parquet":
            _parquet(temporary, columns, _fixed(columns, batches), schema)
        elif format == "xlsx":
            _xlsx(temporary, columns, _fixed(columns, batches))
        else:
            with open(
                temporary, "w", encoding="utf-8", errors="backslashreplace", newline=""
            ) as out:
                write_stream(out, format, columns, batches)


def write_stream(out: TextIO, format: str, columns: Sequence[str], batches: Batches) -> None:
    """Text with one column is one line per row, with no header; with more, it is TSV."""
    batches = iter(batches)
    batches = chain([next(batches, [])], batches)  # so that an early error leaves no lone header
    if format == "json":
        out.write("[")
        for i, row in enumerate(chain.from_iterable(batches)):
            out.write(("," if i else "") + "\n" + to_json(row))
        out.write("\n]\n")
    elif format == "jsonl":
        for batch in batches:
            out.writelines(to_json(row) + "\n" for row in batch)
    elif format == "text" and len(columns) == 1:
        for batch in batches:
            out.writelines(f"{row[columns[0]]}\n" for row in batch)
    else:
        # The csv module quotes a lone CR only if the line terminator has one, so write CRLF and trim.
        writer = csv.writer(_Trimming(out), delimiter="," if format == "csv" else "\t")
        writer.writerow(columns)
        for batch in _fixed(columns, batches):
            writer.writerows(
                zip(*(_flat([row.get(c) for row in batch]) for c in columns), strict=True)
            )


class _Trimming:
    def __init__(self, out: TextIO) -> None:
        self._write = out.write

    def write(self, line: str) -> None:
        self._write(line[:-2] + "\n")


def _flat(cells: list[Any]) -> list[Any]:
    if set(map(type, cells)).isdisjoint((list, dict)):
        return cells
    return [to_json(cell) if isinstance(cell, list | dict) else cell for cell in cells]


def _fixed(columns: Sequence[str], batches: Batches) -> Iterator[Sequence[Row]]:
    for batch in batches:
        if late := set().union(*batch) - set(columns):
            raise FluencyError(
                f"the key {min(late)!r} first appears after the header was written; write to a .jsonl file"
            )
        yield batch


def _parquet(path: Path, columns: Sequence[str], batches: Batches, known: Any) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def infer(column: str, batch: Sequence[Row]) -> Any:
        if known is not None and column in known.names:
            return known.field(column).type
        try:
            found = pa.array([row.get(column) for row in batch]).type
        except (pa.ArrowException, OverflowError):
            return pa.string()
        return pa.string() if pa.types.is_null(found) else found

    def convert(field: Any, batch: Sequence[Row]) -> Any:
        cells = [row.get(field.name) for row in batch]
        if pa.types.is_string(field.type):
            cells = [cell if cell is None else str(cell) for cell in _flat(cells)]
        try:
            if known is not None:
                return pa.array(cells, field.type)
            array = pa.array(cells)  # inferred, then cast: a direct conversion would cut 2.5 to 2
            return array.cast(field.type)
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise FluencyError(
                f"the column {field.name!r} changes type ({first_line(error)}); write to a .jsonl file"
            ) from None

    batches = iter(batches)
    first = next(batches, [])
    schema = pa.schema([(column, infer(column, first)) for column in columns])
    with pq.ParquetWriter(path, schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(pa.table([convert(field, batch) for field in schema], schema=schema))


def _xlsx(path: Path, columns: Sequence[str], batches: Batches) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        plain = isinstance(value, int | float | None) or hasattr(value, "isoformat")
        if plain and finite(value) is value and not getattr(value, "tzinfo", None):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub(lambda m: f"_x{ord(m.group()):04X}_", str(value))
        if len(text) > XLSX_CELL:
            raise FluencyError(
                f"an xlsx cell holds {XLSX_CELL:,} characters at most; write to a .csv file"
            )
        result = WriteOnlyCell(sheet, text)
        result.data_type = "s"  # "=1+1" is a user's text, not a formula
        return result

    try:
        sheet.append([cell(column) for column in columns])
        for count, row in enumerate(chain.from_iterable(batches), 1):
            if count > XLSX_ROWS:
                raise FluencyError(
                    f"an xlsx sheet holds {XLSX_ROWS:,} rows at most; write to a .csv file"
                )
            sheet.append([cell(value) for value in _flat([row.get(column) for column in columns])])
    finally:
        book.save(path)  # on failure too: only this closes openpyxl's own temporary file
