"""The one writer. Rows stream out, and a failure leaves the old file whole."""

import os
from collections.abc import Sequence
from itertools import chain
from typing import Any, TextIO

from fluency.core.errors import FluencyError
from fluency.core.files import replacing
from fluency.io import delimited, jsonl, parquet, plain, streams, xlsx
from fluency.io.cells import Batches, finite, to_json
from fluency.io.source import BINARY, FORMATS, compression, ending

__all__ = ["Batches", "finite", "format_of", "to_json", "write", "write_stream"]


def format_of(path: str | os.PathLike[str]) -> str:
    suffix = ending(path)
    if suffix and suffix not in FORMATS:
        raise FluencyError(
            f"cannot write {suffix} files; end the name with one of: {' '.join(FORMATS)}"
        )
    if FORMATS.get(suffix) in BINARY and compression(path):
        raise FluencyError(f"{suffix} files are compressed already; leave out {compression(path)}")
    return "json" if suffix == ".json" else FORMATS.get(suffix, "text")


def write(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    batches: Batches,
    schema: Any = None,
    format: str | None = None,
    *,
    escape: bool = False,
) -> None:
    """Write in the format that the path's ending names. ``schema`` keeps Parquet columns' types.

    ``escape`` disarms the CSV and TSV cells that a spreadsheet would run as formulas.
    """
    format = format or format_of(path)
    with replacing(path) as temporary:
        if format == "parquet":
            parquet.write(temporary, columns, batches, schema)
        elif format == "xlsx":
            xlsx.write(temporary, columns, batches)
        else:
            with streams.writing(temporary, compression(path)) as out:
                write_stream(out, format, columns, batches, escape=escape)


def write_stream(
    out: TextIO, format: str, columns: Sequence[str], batches: Batches, *, escape: bool = False
) -> None:
    """Text with one column is one line per row, with no header; with more, it is TSV."""
    batches = iter(batches)
    batches = chain(iter([next(batches, [])]), batches)  # an early error leaves no lone header
    if format in ("json", "jsonl"):
        jsonl.write(out, batches, document=format == "json")
    elif format == "text" and len(columns) == 1:
        plain.write(out, columns[0], batches)
    else:
        delimited.write(out, "," if format == "csv" else "\t", columns, batches, escape)
