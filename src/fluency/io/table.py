"""A table as every command sees it, whatever file it came from."""

import math
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError, FluencyWarning

Row = dict[str, Any]
Record = tuple[int, Row]  # with its line or row number
Names = Sequence[str]  # the names that one column may go by, best first

TEXT = (
    "text",
    "question",
    "questions",
    "sentence",
    "utterance",
    "query",
    "generated_question",
    "question_text",
    "candidate",
)
MAX_ROWS = 10_000_000  # for commands that hold a whole table
_MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a", "-"}
_SUMMARY = re.compile(r"\s*(?:(?:grand )?totals?|sum|mean|average):?\s*", re.I)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
PEEK = 10_000  # rows whose keys give the columns, where there is no header
SURROGATE = re.compile("[\ud800-\udfff]")


class BadRow(dict[str, Any]):
    """As much of a row as could be read, under ``Source.keep_bad``.

    ``reason`` reads on from ``Table.where``, as in "has 3 cells but the header names 2".
    """

    def __init__(self, cells: Any = (), reason: str = "") -> None:
        super().__init__(cells)
        self.reason = reason


def is_unicode(text: str) -> bool:
    return text.isascii() or not SURROGATE.search(text)


def unused(name: str, taken: Collection[str]) -> str:
    """A name for a new column, never in place of one that is there."""
    found, copy = name, 1
    while found in taken:
        copy += 1
        found = f"{name}_{copy}"
    return found


def key(name: object) -> str:
    """A column's name, without the differences that people don't mean."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().lower())


def match(columns: Sequence[str], names: Names) -> str | None:
    """The column that goes by one of the names."""
    for name in names:
        if name in columns:
            return name
        for column in columns:
            if key(column) == key(name):
                return column
    return None


def cell_text(value: Any) -> str:
    return (
        value if isinstance(value, str) else "" if value is None or value != value else str(value)
    )


@dataclass
class Table:
    """Rows that are read as they are asked for, once. ``load`` keeps them."""

    name: str
    format: str
    columns: list[str]
    records: Iterable[Record]
    unit: str = "line"
    schema: Any = None  # Arrow's, for a Parquet file
    done: Callable[[], float | None] = field(default=lambda: None)  # the share read so far
    whole: bool = False  # the rows are all that the file holds, so they may be written over it
    aliases: dict[str, str] = field(default_factory=dict)  # a dotted path -> its column
    locate: Callable[[int], str] | None = None  # ``where``, for the rows of several files

    @classmethod
    def of(cls, name: str, rows: Iterable[Row], format: str = "tsv") -> "Table":
        return cls.peeking(name, format, enumerate(rows, 1), "row")

    @classmethod
    def peeking(
        cls,
        name: str,
        format: str,
        records: Iterable[Record],
        unit: str,
        enough: Callable[[], bool] = lambda: False,
    ) -> "Table":
        """A table whose columns are the keys of its first rows: ``PEEK`` of them, or ``enough``."""
        records = iter(records)
        head = []
        for record in islice(records, PEEK):
            head.append(record)
            if enough():
                break
        columns = list(dict.fromkeys(column for _, row in head for column in row))
        return cls(name, format, columns, chain(iter(head), records), unit)

    def where(self, number: int) -> str:
        return self.locate(number) if self.locate else f"{self.name}, {self.unit} {number}"

    def find(self, names: Names) -> str | None:
        found = match(self.columns, [self.aliases.get(name, name) for name in names])
        if found is not None and f"{found}.1" in self.columns:
            raise FluencyError(f"{self.name} has two columns named {found!r}; rename one")
        return found

    def column(self, names: Names, remedy: str = "rename one of them") -> str:
        found = self.find(names)
        if found is None:
            listed = ", ".join(repr(column[:40]) for column in self.columns[:12])
            raise FluencyError(
                f"{self.name} has no column {names[0]!r}; its columns are {listed}; {remedy}"
            )
        return found

    def batches(self, size: int) -> Iterator[list[Record]]:
        records = iter(self.records)
        while batch := list(islice(records, size)):
            yield batch

    def load(self) -> list[Record]:
        if not isinstance(self.records, list):
            self.records = list(islice(self.records, MAX_ROWS + 1))
        if len(self.records) > MAX_ROWS:
            raise FluencyError(f"{self.name} has over {MAX_ROWS:,} rows, the limit; use a sample")
        if not self.records:
            raise FluencyError(f"{self.name} is empty; it needs at least one row of data")
        return self.records

    def sift(self, column: str, records: Sequence[Record]) -> tuple[list[str], dict[int, str]]:
        """A column's cells as text, and, by position, why some rows have none (theirs is "").

        A reason reads on from ``where``. JSON rows may spell a key differently, or lack it.
        """
        values: list[Any] = [row.get(column) if type(row) is dict else None for _, row in records]
        if set(map(type, values)) <= {str}:
            return values, {}
        reasons = {}
        for i, (_, row) in enumerate(records):
            spelt = column if column in row else match(list(row), [column])
            value = None if spelt is None else row[spelt]
            if isinstance(row, BadRow):
                reasons[i] = row.reason
            elif spelt is None:
                reasons[i] = f"has no {column!r}; add it"
            elif isinstance(value, dict) and value:
                reasons[i] = (
                    f"has an object in {column!r}, not text; "
                    f"name one of its keys, as in --column {column}.{next(iter(value))}"
                )
            elif isinstance(value, list | dict | bytes):
                reasons[i] = f"has a {type(value).__name__} in {column!r}, not text"
            values[i] = "" if i in reasons else cell_text(value)
        return values, reasons

    def cells(self, column: str, records: Sequence[Record]) -> list[str]:
        """``sift``, where every row must have a text."""
        texts, reasons = self.sift(column, records)
        if reasons:
            raise FluencyError(f"{self.where(records[min(reasons)][0])} {reasons[min(reasons)]}")
        return texts

    def texts(self, column: str) -> list[str]:
        return self.cells(column, self.load())

    def labels(self, column: str) -> list[str]:
        """A column of names or ids; a row may lack one."""
        return [cell_text(row.get(column)).strip() for _, row in self.load()]

    def names(self, column: str) -> list[str]:
        """``labels``, where every row must have one."""
        found = self.labels(column)
        if "" in found:
            raise FluencyError(
                f"{self.where(self.load()[found.index('')][0])}: {column!r} is empty; fill it in"
            )
        return found

    def numbers(self, column: str, *, missing: bool = False) -> np.ndarray:
        """A column as floats. Decimal commas and true/false are read; "1,234" is ambiguous."""
        cells = [cell.lower().replace("\u2212", "-") for cell in self.labels(column)]
        number, last = self.load()[-1]
        if any(isinstance(cell, str) and _SUMMARY.fullmatch(cell) for cell in last.values()):
            message = f"{self.where(number)} looks like a summary, but counts as data; delete it if it is one"
            warnings.warn(message, FluencyWarning, stacklevel=2)
        commas = any("," in cell and not _GROUPED.fullmatch(cell) for cell in cells)
        values = np.empty(len(cells))
        for i, cell in enumerate(cells):
            problem = None
            if cell in _MISSING:
                values[i] = math.nan
                problem = None if missing else "is missing; fill it in or delete the row"
            elif cell in ("true", "false", "yes", "no"):
                values[i] = cell in ("true", "yes")
            elif not commas and _GROUPED.fullmatch(cell):
                problem = (
                    f"is {cell!r}, which could be thousands or a decimal; write it without a comma"
                )
            else:
                try:
                    values[i] = float(cell.replace(",", ".").replace("_", " "))
                except ValueError:
                    problem = f"is {cell[:40]!r}, not a number; write numbers like 3 or 2.5"
            if problem:
                raise FluencyError(f"{self.where(self.load()[i][0])}: {column!r} {problem}")
        return values
