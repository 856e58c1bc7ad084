"""What to read, and what a file's name says of its format."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fluency.io.table import Names

FORMATS = {
    ".txt": "text", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl",
    ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet", ".xlsx": "xlsx",
}  # fmt: skip
BINARY = ("parquet", "xlsx")
COMPRESSIONS = (".gz", ".bz2")

Layout = Sequence[Names]  # the columns that make one usable header


@dataclass(frozen=True)
class Source:
    """A file, a folder or a corpus's name, and how to read it."""

    path: str
    format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header: bool = True
    keep_blank: bool = False
    report_blank: bool = False
    header_row: int | None = None  # counted from 1; without it, the header is looked for
    keep_bad: bool = False  # a bad row, or an unreadable file among several, becomes a BadRow
    more: tuple[str, ...] = ()  # files and folders whose rows follow those of ``path``
    label: str = ""  # what messages call it, where ``path`` is only a copy

    @property
    def name(self) -> str:
        return self.label or ("standard input" if self.path == "-" else self.path)


def compression(path: str | os.PathLike[str]) -> str:
    """One of ``COMPRESSIONS``, or nothing."""
    suffix = Path(path).suffix.lower()
    return suffix if suffix in COMPRESSIONS else ""


def ending(path: str | os.PathLike[str]) -> str:
    """The ending that names the format: ".csv" for both a.CSV and a.csv.gz."""
    return Path(Path(path).stem if compression(path) else path).suffix.lower()
