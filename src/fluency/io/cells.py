"""What the writers share: cells as JSON, and how to name one that a format cannot hold."""

import json
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.io.table import Row, is_unicode

Batches = Iterable[Sequence[Row]]
HALF_A_CHARACTER = "holds half of a character (a lone surrogate, as when an emoji is cut in two)"


class Unfit(Exception):
    """A value that the format cannot hold. The message goes after the name of the cell."""


def cell_name(row: int, column: str) -> str:
    """Rows count from 1, below the header."""
    return f"row {row}, column {column!r}" if row else f"the name of the column {column!r}"


def each(convert: Callable[[Any], Any], cells: Iterable[Any], column: str, first: int) -> list[Any]:
    """Convert a column's cells, from row ``first`` on, or refuse by naming the unfit one."""
    converted: list[Any] = []
    try:
        for cell in cells:
            converted.append(convert(cell))
    except Unfit as error:
        raise FluencyError(f"{cell_name(first + len(converted), column)} {error}") from None
    return converted


def by_column(columns: Sequence[str], batches: Batches) -> Iterator[tuple[int, list[list[Any]]]]:
    """For formats with a header: each batch's first row number, and its cells by column."""
    first, known = 1, set(columns)
    for batch in batches:
        if late := set().union(*batch) - known:
            row = next(row for row, cells in enumerate(batch, first) if min(late) in cells)
            raise FluencyError(
                f"{cell_name(row, min(late))} first appears after the header was written; "
                "write to a .jsonl file"
            )
        yield first, [[row.get(column) for row in batch] for column in columns]
        first += len(batch)


@dataclass
class Tally:
    """Cells that deserve one warning between them."""

    count: int = 0
    first: tuple[int, str] | None = None

    def add(self, row: int, column: str) -> None:
        self.count += 1
        if self.first is None or row < self.first[0]:
            self.first = (row, column)

    def warn(self, what: str) -> None:
        if self.first:
            cells = "1 cell (" if self.count == 1 else f"{self.count:,} cells (the first is "
            warnings.warn(f"{cells}{cell_name(*self.first)}) {what}", FluencyWarning, stacklevel=3)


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


def spelt(value: Any) -> str:
    """The text of a value that JSON has no type for, such as a date or a decimal."""
    if isinstance(value, bytes):
        raise Unfit("holds bytes, not text; write to a .parquet file")
    return str(value)


def as_text(value: Any) -> str:
    """A cell in a format that has only text. Lists and objects are written as JSON."""
    if isinstance(value, list | dict):
        text = json.dumps(value, ensure_ascii=False, default=spelt)
    else:
        text = "" if value is None else spelt(value)
    if not is_unicode(text):
        raise Unfit(f"{HALF_A_CHARACTER}; remove it, or write to a .jsonl file")
    return text
