"""Plain text: a question per line."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from fluency.core.errors import FluencyWarning
from fluency.io.cells import Batches, Unfit, as_text, by_column, each
from fluency.io.source import Source
from fluency.io.table import Record, Table


def read(source: Source, lines: Iterable[str]) -> Table:
    def generate() -> Iterator[Record]:
        blank = 0
        for number, line in enumerate(lines, 1):
            if source.keep_blank or not line.isspace():
                yield number, {"text": line.rstrip("\r\n")}
            else:
                blank += 1
        if blank and source.report_blank:
            message = f"{blank} blank line{'s' * (blank > 1)} in {source.name} skipped; --keep-blank keeps them"
            warnings.warn(message, FluencyWarning, stacklevel=2)

    return Table(source.name, "text", ["text"], generate())


def write(out: TextIO, column: str, batches: Batches) -> None:
    for first, (cells,) in by_column([column], batches):
        out.writelines(each(_line, cells, column, first))


def _line(cell: Any) -> str:
    text = as_text(cell)
    if "\n" in text or "\r" in text:
        raise Unfit("has a line break, so it would read as two rows; write to a .csv file")
    return text + "\n"
