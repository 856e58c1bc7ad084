"""The one reader: it opens a file, a folder, standard input or rows in memory as a table."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from fluency.core.errors import FluencyError
from fluency.io import delimited, folders, jsonl, nested, parquet, plain, xlsx
from fluency.io.source import BINARY, FORMATS, Layout, Source, compression, ending
from fluency.io.streams import Text, lines, split_lines
from fluency.io.table import SURROGATE, TEXT, BadRow, Record, Table, is_unicode

__all__ = ["FORMATS", "Layout", "Source", "lines", "read"]

_NOT_READ = (".xls", ".ods", ".docx", ".pdf", ".zip", ".tar", ".tgz", ".xz", ".zst", ".7z")
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def read(source: Any, layouts: Sequence[Layout] = ([TEXT],)) -> Table:
    """Open a table. Its header is the row that has the columns of one of the layouts.

    Rows that are already in memory (dicts, a dict of columns, a pandas or Polars frame)
    are accepted too. A dotted name in a layout reaches into nested rows.
    """
    if isinstance(source, str | os.PathLike):
        source = Source(os.fspath(source))
    if isinstance(source, Table):
        return source
    dotted = [name for layout in layouts for names in layout for name in names if "." in name]
    if not isinstance(source, Source):
        return nested.reach(_in_memory(source, layouts), dotted)
    if source.more or os.path.isdir(source.path):
        return folders.read(source, layouts, read)
    table = _file(source, layouts, dotted)
    if source.keep_bad and table.format not in BINARY:
        table.records = _marking_bad_text(table.records, source.encoding)
    return nested.reach(table, dotted)


def _file(source: Source, layouts: Sequence[Layout], dotted: Sequence[str]) -> Table:
    if source.path != "-" and not os.path.exists(source.path):
        raise FluencyError(
            f"there is no file or corpus {source.path!r}; check the path, or run: fluency corpora list"
        )
    if ending(source.path) in _NOT_READ and not source.format:
        raise FluencyError(
            f"{ending(source.path)} files are not read; save {source.name} as CSV, xlsx or text"
        )
    format = source.format or FORMATS.get(ending(source.path))
    if format in BINARY:
        if source.path == "-":
            raise FluencyError(f"{format} cannot come from standard input; name the file")
        if compression(source.path):
            raise FluencyError(f"{format} is not read from a compressed file; unpack {source.name}")
        return parquet.read(source) if format == "parquet" else xlsx.read(source, layouts)
    text = Text(source)
    rest = iter(text)
    start = next(rest, "")
    chunks = chain([start], rest)
    if format == "jsonl" or (format is None and _JSON.match(start)):
        table = jsonl.read(source, chunks, dotted, lambda: text.characters)
    elif source.format == "text":
        table = plain.read(source, split_lines(source.name, chunks))
    else:
        table = delimited.read(source, format, split_lines(source.name, chunks), layouts)
    table.done = text.done
    table.whole = table.whole and not (source.keep_bad or source.format)
    return table


def _marking_bad_text(records: Iterable[Record], encoding: str) -> Iterator[Record]:
    """Bytes that could not be decoded, and lone surrogates, are spelt out with backslashes."""

    def mended(value: Any) -> Any:
        if isinstance(value, dict):
            return {mended(name): mended(item) for name, item in value.items()}
        if isinstance(value, list):
            return [mended(item) for item in value]
        if isinstance(value, str) and not is_unicode(value):
            return SURROGATE.sub(spelling, value)
        return value

    def spelling(found: re.Match[str]) -> str:
        code = ord(found[0])
        return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"

    for number, row in records:
        cells = mended(row)
        if cells == row:
            yield number, row
        else:
            reason = f"has bytes that are not {encoding} text, or half of a character"
            yield number, BadRow(cells, getattr(row, "reason", reason))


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
