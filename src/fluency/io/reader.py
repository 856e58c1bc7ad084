"""The one reader: text, CSV, TSV, JSON Lines, Parquet, xlsx, standard input, or a corpus's name."""

import codecs
import json
import os
import re
import sys
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fluency.core.errors import FluencyError, FluencyWarning, first_line
from fluency.io.delimited import records
from fluency.io.table import TEXT, Names, Record, Table, cell_text, match

FORMATS = {
    ".txt": "text", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl",
    ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet", ".xlsx": "xlsx",
}  # fmt: skip
HEAD = 50  # the header must be within this many lines of the top
MAX_LINE = 10_000_000  # characters

Layout = Sequence[Names]  # the columns that make one usable header
Cells = Iterable[tuple[int, Sequence[Any]]]


@dataclass(frozen=True)
class Source:
    """A file or a corpus's name, and how to read it."""

    path: str
    format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header: bool = True
    keep_blank: bool = False
    report_blank: bool = False


def read(source: Any, layouts: Sequence[Layout] = ([TEXT],)) -> Table:
    """Open a table. Its header is the first row that has the columns of one of the layouts.

    Rows that are already in memory (dicts, a dict of columns, a pandas or Polars frame)
    are accepted too.
    """
    if isinstance(source, str | os.PathLike):
        source = Source(os.fspath(source))
    if isinstance(source, Table):
        return source
    if not isinstance(source, Source):
        return _in_memory(source, layouts)
    path = Path(source.path)
    if source.path != "-" and (not path.exists() or path.is_dir()):
        if path.is_dir():
            raise FluencyError(f"{path} is a folder; name a file in it")
        raise FluencyError(
            f"there is no file or corpus {source.path!r}; check the path, or run: fluency corpora list"
        )
    if (
        path.suffix.lower() in (".xls", ".ods", ".docx", ".pdf", ".gz", ".zip")
        and not source.format
    ):
        raise FluencyError(
            f"{path.suffix} files are not read; save {path.name} as CSV, xlsx or text"
        )
    format = source.format or FORMATS.get(path.suffix.lower())
    if format in ("parquet", "xlsx"):
        if source.path == "-":
            raise FluencyError(f"{format} cannot come from standard input; name the file")
        return _parquet(source) if format == "parquet" else _xlsx(source, layouts)
    return _textual(source, format, layouts)


def _in_memory(data: Any, layouts: Sequence[Layout]) -> Table:
    if hasattr(data, "columns"):
        data = {column: data[column].to_list() for column in data.columns}
    if isinstance(data, Mapping):
        if len({len(column) for column in data.values()}) > 1:
            raise FluencyError("the columns have different lengths; give each one cell per row")
        data = [dict(zip(data, cells, strict=True)) for cells in zip(*data.values(), strict=True)]
    names = [names[0] for names in layouts[0]]

    def as_row(number: int, row: Any) -> dict[str, Any]:
        if isinstance(row, Mapping):
            return {str(name): value for name, value in row.items()}
        cells = list(row) if isinstance(row, Iterable) and not isinstance(row, str) else [row]
        if len(cells) != len(names):
            raise FluencyError(f"row {number} should be a dict, or hold: {', '.join(names)}")
        return dict(zip(names, cells, strict=True))

    return Table.of("the data", (as_row(number, row) for number, row in enumerate(data, 1)))


def lines(source: Source) -> Iterator[str]:
    """The lines of a text file, with their line ends."""
    try:
        encoding = codecs.lookup(source.encoding).name
    except LookupError:
        raise FluencyError(f"unknown encoding {source.encoding!r}; try cp1252 or utf-16") from None
    file = sys.stdin.fileno() if source.path == "-" else source.path
    try:
        encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        with open(file, encoding=encoding, newline="", closefd=source.path != "-") as stream:
            while line := stream.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise FluencyError(
                        f"{source.path} has a line of over {MAX_LINE:,} characters; split it"
                    )
                yield line
    except UnicodeError:
        raise FluencyError(
            f"{source.path} is not {source.encoding} text; save it as UTF-8, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None


def _textual(source: Source, format: str | None, layouts: Sequence[Layout]) -> Table:
    name = "standard input" if source.path == "-" else source.path
    size = 0 if source.path == "-" else os.path.getsize(source.path)
    taken = 0

    def counted() -> Iterator[str]:
        nonlocal taken
        for line in lines(source):
            taken += len(line)
            yield line

    rest = counted()
    head = list(islice(rest, HEAD))
    everything = chain(head, rest)
    first = next((line.strip() for line in head if line.strip()), "")
    if format == "jsonl" or (format is None and re.match(r'\{\s*"', first)):
        table = Table.peeking(name, "jsonl", _json(name, everything, first), "line")
    elif source.format == "text":
        table = _text(name, everything, source)
    else:
        plain = format in (None, "text")
        # Excel's "Unicode text" is a table in a .txt file, so those are searched for a header too.
        found = _separator(head, layouts, format) if source.header else None
        if found and plain and found[0] is None and layouts[0] == [TEXT]:
            found = None  # a line that reads "question" is just another line
        if found is None and plain and source.header:
            table = _text(name, everything, source)
        else:
            separator, start = found or (_likeliest(head, format, source.header), None)
            table = _gridded(name, records(everything, separator), start, source, "line")
            table.format = "tsv" if separator == "\t" or format == "tsv" else "csv"
    table.done = lambda: min(taken / size, 1.0) if size else None
    return table


def _separator(
    head: list[str], layouts: Sequence[Layout], format: str | None
) -> tuple[str | None, int] | None:
    """The separator under which some line is a header, and that line's number."""
    found = []
    for separator in ("\t", ",", ";", "|") if format != "csv" else (",", ";", "\t", "|"):
        rows = list(records(head, separator))
        if format in (None, "text") and layouts[0] == [
            TEXT
        ]:  # unless it says so at once, it is prose
            rows = [row for row in rows if "".join(row[1]).strip()][:4]
            rows = [row for row in rows if len(row[1]) == len(rows[-1][1])]
        if header := _header(rows, layouts):
            found.append((separator, *header))
    if not found:
        return None
    best, start, width = max(found, key=lambda entry: (entry[2] > 1, entry[1], entry[2]))
    return (best if width > 1 else None), start


def _header(rows: Cells, layouts: Sequence[Layout]) -> tuple[int, int] | None:
    """The number and width of the header row. A title such as "Questions" gives way to a real one."""
    best: tuple[int, int, int] | None = None
    for place, (number, cells) in enumerate(row for row in rows if any(row[1])):
        names = [cell_text(cell) for cell in cells]
        filled = sum(bool(name.strip()) for name in names)
        if best and (best[2] > 1 or place > 3):
            break
        if any("?" in name and len(name.split()) > 2 for name in names) and (best or filled == 1):
            if best:
                break
            continue
        if any(all(match(names, wanted) is not None for wanted in layout) for layout in layouts):
            best = (number, len(names), filled)
    return best[:2] if best else None


def _likeliest(head: list[str], format: str | None, header: bool) -> str | None:
    """With no header to go by, the separator that gives every row the same width."""
    for separator in ("\t", ",", ";", "|") if format != "tsv" else ("\t",):
        widths = {len(cells) for _, cells in records(head, separator) if "".join(cells).strip()}
        if len(widths) == 1 and widths != {1}:
            return separator
    first = next((line for line in head if line.strip()), "")
    default = "\t" if format == "tsv" else ","
    return (
        default if header and default in first and not first.rstrip('"\r\n').endswith("?") else None
    )


def _gridded(name: str, rows: Cells, start: int | None, source: Source, unit: str) -> Table:
    """A table from rows of cells, whose header is row ``start`` or else the first."""

    def filled(cells: Sequence[Any]) -> bool:
        return any(cell_text(cell).strip() for cell in cells)

    rows = iter(rows)
    for number, cells in rows:
        if filled(cells) and number >= (start or 0):
            break
        if any(cell_text(cell).rstrip().endswith("?") for cell in cells):
            raise FluencyError(
                f"{name}: {unit} {number} looks like data, but {unit} {start} looks like the header; "
                "put the header first, or pass --no-header"
            )
    else:
        return Table(name, "csv", ["text"], [], unit)
    names = [cell_text(cell).strip() for cell in cells]
    if not source.header or (start is None and len(names) == 1 and names[0].endswith("?")):
        rows = chain([(number, cells)], rows)
        names = ["text"] if len(names) == 1 else [str(i + 1) for i in range(len(names))]
    while not names[-1]:
        names.pop()
    columns: list[str] = []
    for i, column in enumerate(names):
        repeats = names[:i].count(column)
        columns.append(f"{column}.{repeats}" if repeats else column)
    width = len(columns)

    def generate() -> Iterator[Record]:
        for number, cells in rows:
            if not source.keep_blank and not filled(cells):
                continue
            if len(cells) > width and filled(cells[width:]):
                raise FluencyError(
                    f"{name}, {unit} {number} has {len(cells)} cells but the header names {width}; "
                    "name every column, and put quotes around text that holds the separator"
                )
            yield (
                number,
                dict(zip(columns, chain(cells, [""] * (width - len(cells))), strict=False)),
            )

    return Table(name, "csv", columns, generate(), unit)


def _text(name: str, text: Iterable[str], source: Source) -> Table:
    def generate() -> Iterator[Record]:
        blank = 0
        for number, line in enumerate(text, 1):
            if source.keep_blank or not line.isspace():
                yield number, {"text": line.rstrip("\r\n")}
            else:
                blank += 1
        if blank and source.report_blank:
            message = (
                f"{blank} blank line{'s' * (blank > 1)} in {name} skipped; --keep-blank keeps them"
            )
            warnings.warn(message, FluencyWarning, stacklevel=2)

    return Table(name, "text", ["text"], generate())


def _json(name: str, text: Iterable[str], first: str) -> Iterator[Record]:
    def parse(content: str, number: int) -> Any:
        try:
            return json.loads(content)
        except (ValueError, RecursionError) as error:
            number += max(min(getattr(error, "lineno", 1), content.rstrip().count("\n") + 1) - 1, 0)
            reason = getattr(error, "msg", "nested too deeply")
            raise FluencyError(
                f"{name}, line {number} is not valid JSON ({reason}); write one object per line"
            ) from None

    if first.startswith("[") or first == "{":  # one JSON document, not one per line
        document = parse("".join(text), 1)
        values: Iterable[tuple[int, Any]] = enumerate(
            document if isinstance(document, list) else [document], 1
        )
    else:
        values = ((n, parse(line, n)) for n, line in enumerate(text, 1) if not line.isspace())
    for number, value in values:
        if not isinstance(value, dict | str):
            raise FluencyError(
                f'{name}, line {number} is not an object; write it as {{"text": "..."}}'
            )
        yield number, value if isinstance(value, dict) else {"text": value}


def _parquet(source: Source) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def damaged(error: Exception) -> FluencyError:
        return FluencyError(
            f"{source.path} is damaged or is not Parquet ({first_line(error)}); export it again"
        )

    try:
        file = pq.ParquetFile(source.path)
    except (pa.ArrowException, OSError) as error:
        raise damaged(error) from None
    taken = 0

    def generate() -> Iterator[Record]:
        nonlocal taken
        try:
            for batch in file.iter_batches(8192):
                yield from enumerate(batch.to_pylist(), taken + 1)
                taken += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from None

    schema = file.schema_arrow
    total = max(file.metadata.num_rows, 1)
    return Table(
        source.path, "parquet", schema.names, generate(), "row", schema, lambda: taken / total
    )


def _xlsx(source: Source, layouts: Sequence[Layout]) -> Table:
    import openpyxl

    try:
        book = openpyxl.load_workbook(source.path, read_only=True, data_only=True)
    except (
        zipfile.BadZipFile,
        KeyError,
        ValueError,
        SyntaxError,
        openpyxl.utils.exceptions.InvalidFileException,
    ):
        raise FluencyError(
            f"{source.path} is damaged or is not an xlsx workbook; save it again"
        ) from None

    def cells(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
        sheet.reset_dimensions()  # some writers record a wrong size, which would cut the sheet short
        return enumerate(sheet.iter_rows(values_only=True), 1)

    sheets = [
        s for s in book.worksheets if source.sheet is None or match([s.title], [source.sheet])
    ]
    if not sheets:
        raise FluencyError(
            f"{source.path} has no sheet {source.sheet!r}; choose from: {', '.join(book.sheetnames)}"
        )
    headers = [(sheet, _header(islice(cells(sheet), HEAD), layouts)) for sheet in sheets]
    usable = [(sheet, header[0]) for sheet, header in headers if header]
    if len(usable) > 1:
        titles = ", ".join(sheet.title for sheet, _ in usable)
        raise FluencyError(
            f"several sheets of {source.path} hold such a table ({titles}); choose one with --sheet"
        )
    sheet, start = usable[0] if usable and source.header else (sheets[0], None)
    table = _gridded(source.path, cells(sheet), start, source, "row")
    table.format = "xlsx"
    return table
