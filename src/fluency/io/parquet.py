"""Parquet. A column that passes through keeps its type, and a pandas frame its index."""

import json
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fluency.core.errors import FluencyError, first_line
from fluency.io.cells import Batches, Unfit, as_text, by_column, each
from fluency.io.source import Source
from fluency.io.table import Record, Row, Table

BATCH = 8192  # rows
BUFFER = 1 << 20  # bytes; without one, Arrow reads a whole row group at once


def read(source: Source) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from fluency.io import arrow

    def damaged(error: Exception) -> Exception:
        if isinstance(error, MemoryError):
            return error
        return FluencyError(
            f"{source.name} is damaged or is not Parquet ({first_line(error)}); export it again"
        )

    try:
        file = pq.ParquetFile(source.path, buffer_size=BUFFER, pre_buffer=False)
        schema, index = _with_index(file.schema_arrow, file.metadata.num_rows)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(error) from None
    names, taken = schema.names, 0
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise FluencyError(f"{source.name} has two columns named {twice!r}; rename one")

    def cells(name: str, array: Any) -> list[Any]:
        try:
            return arrow.to_cells(array)
        except MemoryError:
            raise
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise FluencyError(
                f"{source.name}: the column {name!r} cannot be read ({first_line(error)}); "
                "export it as text"
            ) from None

    def generate() -> Iterator[Record]:
        nonlocal taken
        try:
            for batch in file.iter_batches(BATCH):
                columns: list[Any] = list(map(cells, batch.schema.names, batch.columns))
                if index:
                    columns.append(index[taken : taken + len(batch)])
                rows: list[Row] = [{} for _ in range(len(batch))]
                for name, column in zip(names, columns, strict=True):  # faster than row by row
                    for row, cell in zip(rows, column, strict=True):
                        row[name] = cell
                yield from enumerate(rows, taken + 1)
                taken += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from None

    total = max(file.metadata.num_rows, 1)
    return Table(
        source.name, "parquet", names, generate(), "row", schema, lambda: taken / total, whole=True
    )


def _with_index(schema: Any, rows: int) -> tuple[Any, range | None]:
    """pandas stores evenly spaced ids as a note, not a column. Those with a name become one."""
    import pyarrow as pa

    notes = schema.pandas_metadata or {}
    index = next(iter(notes.get("index_columns", ())), None)
    if not isinstance(index, dict) or not index.get("name") or str(index["name"]) in schema.names:
        return schema, None
    name, values = str(index["name"]), range(index["start"], index["stop"], index["step"])
    if len(values) != rows:  # the note outlived the rows that it was about
        return schema, None
    notes["index_columns"] = [name]
    kinds = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    notes["columns"].append({"name": name, "field_name": name, **kinds})
    metadata = {**schema.metadata, b"pandas": json.dumps(notes)}
    return schema.append(pa.field(name, pa.int64())).with_metadata(metadata), values


def write(path: Path, columns: Sequence[str], batches: Batches, known: Any = None) -> None:
    """``known`` gives some columns' types. The rest depend on every row, so rows wait on disk."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from fluency.io import arrow

    for column in columns:
        each(as_text, [column], column, 0)
    given = {field.name: field for field in known or () if field.name in columns}
    kinds = {column: given[column].type if column in given else pa.null() for column in columns}

    def widen(column: str, cells: list[Any], first: int) -> None:
        def by(*some: Any) -> None:
            kinds[column] = arrow.widened(kinds[column], some)

        try:
            by(*cells)
        except Unfit:
            each(by, cells, column, first)

    def convert(column: str, cells: list[Any], first: int) -> Any:
        def writable(cell: Any) -> None:
            if arrow.has_empty_object(arrow.widened(pa.null(), [cell])):
                raise Unfit(f"holds {{}}, an empty object, which Parquet cannot; {arrow.REMEDY}")

        if arrow.has_empty_object(kinds[column]):
            each(writable, cells, column, first)
        try:
            return arrow.to_array(cells, kinds[column])
        except Unfit as error:
            each(lambda cell: arrow.to_array([cell], kinds[column]), cells, column, first)
            raise FluencyError(f"the column {column!r} {error}") from None

    def spooled() -> Iterator[list[Any]]:
        spool.seek(0)
        for first in starts:
            parts = zip(columns, pickle.load(spool), strict=True)
            yield [cells if c in given else convert(c, cells, first) for c, cells in parts]

    starts = []
    with tempfile.TemporaryFile(dir=path.parent if not path.exists() else None) as spool:
        for first, parts in by_column(columns, batches):
            for i, column in enumerate(columns):
                if column not in given:
                    widen(column, parts[i], first)
                    continue
                parts[i] = array = convert(column, parts[i], first)
                if array.null_count:
                    given[column] = given[column].with_nullable(True)
            pickle.dump(parts, spool, pickle.HIGHEST_PROTOCOL)
            starts.append(first)
        if any(map(arrow.has_empty_object, kinds.values())):
            list(map(len, spooled()))  # to find the cell, before Arrow refuses the whole schema
        kinds.update({c: pa.string() for c in columns if c not in given and kinds[c] == pa.null()})
        fields = [given.get(column) or pa.field(column, kinds[column]) for column in columns]
        whole = known is not None and len(given) == len(known)  # its notes speak of every column
        schema = pa.schema(fields, known.metadata if whole else None)
        with pq.ParquetWriter(path, schema) as writer:
            for arrays in spooled():
                writer.write_table(pa.table(arrays, schema=schema))
