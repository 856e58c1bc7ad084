"""JSON Lines, and JSON documents. The content says which a file is, since .json names both."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TextIO

from fluency.core.errors import FluencyError
from fluency.io.cells import Batches, Tally, Unfit, each, finite, spelt
from fluency.io.document import MAX_DEPTH, TOO_DEEP, Document, complaint, too_deep
from fluency.io.source import Source, ending
from fluency.io.streams import split_lines
from fluency.io.table import BadRow, Record, Row, Table, key

PEEK_CHARACTERS = 20_000_000  # the rows that give the columns are held, however long they are
SNIFF = 1_000_000  # characters; a first line that is longer is read as a document
EXCERPT = 200  # characters of a bad line that go into its reason
_STRICT = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=spelt).encode
_LAX = json.JSONEncoder(default=spelt).encode


def read(
    source: Source, chunks: Iterator[str], dotted: Sequence[str], taken: Callable[[], int]
) -> Table:
    """``taken`` gives the number of characters read so far."""
    start = ""
    for chunk in chunks:
        start += chunk
        if len(start) > SNIFF or start.strip().count("\n") > 1:
            break
    chunks = chain([start], chunks)
    records: Iterator[Record]
    if _is_document(start, source):
        lists = {key(name.partition(".")[0]) for name in dotted}
        values = enumerate(Document(source.name, chunks).rows(lists), 1)
        unit, records = "item", ((n, _row(source, "item", n, value)) for n, value in values)
    else:
        unit, records = "line", _lines(source, split_lines(source.name, chunks))
    table = Table.peeking(source.name, "jsonl", records, unit, lambda: taken() > PEEK_CHARACTERS)
    table.whole = True
    return table


def _is_document(start: str, source: Source) -> bool:
    first, *others = [line for line in start.split("\n") if line.strip()][:2] or [""]
    first = first.strip()
    if first.startswith("[") or first == "{" or (len(first) > SNIFF and "\r" not in first):
        return True
    if ending(source.path) != ".json" or not others:
        return False
    return not first.endswith(("}", '"')) and not others[0].startswith("{") or first.endswith("[")


def _lines(source: Source, lines: Iterable[str]) -> Iterator[Record]:
    decode = json.JSONDecoder().decode
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            value = decode(line)
        except (ValueError, RecursionError) as error:
            yield number, _bad(source, "line", number, complaint(error), line)
            continue
        if (
            len(line) > MAX_DEPTH
            and line.count("{") + line.count("[") > MAX_DEPTH
            and too_deep(value)
        ):
            yield number, _bad(source, "line", number, TOO_DEEP, line)
        else:
            yield number, value if type(value) is dict else _row(source, "line", number, value)


def _row(source: Source, unit: str, number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    return _bad(source, unit, number, "is not an object", json.dumps(value))


def _bad(source: Source, unit: str, number: int, problem: str, text: str) -> BadRow:
    if not source.keep_bad:
        raise FluencyError(
            f'{source.name}, {unit} {number} {problem}; write each row as {{"text": "..."}}'
        )
    excerpt = text.strip()[:EXCERPT].encode(errors="backslashreplace").decode()
    return BadRow({}, f"{problem}: {excerpt}")


def write(out: TextIO, batches: Batches, document: bool = False) -> None:
    """An object per line: alone, or in one list if ``document``."""
    nulled, count = Tally(), 0

    def encoded(number: int, row: Row) -> str:
        try:
            return _STRICT(row)
        except (ValueError, Unfit):
            for column, cell in row.items():
                if each(_LAX, [cell], column, number) != [_LAX(finite(cell))]:
                    nulled.add(number, column)
            return _STRICT(finite(row))

    out.write("[" if document else "")
    for batch in batches:
        lines = [encoded(number, row) for number, row in enumerate(batch, count + 1)]
        if lines and document:
            out.write((",\n" if count else "\n") + ",\n".join(lines))
        elif lines:
            out.write("\n".join(lines) + "\n")
        count += len(lines)
    out.write("\n]\n" if document else "")
    nulled.warn("held NaN or infinity, which JSON lacks; null was written")
