"""Splitting CSV and TSV records without harming the quotes inside a question.

The csv module, pandas and Arrow all read ``"Inertia" means what?`` as a quoted field and
lose its quotes, or swallow the rows after an unclosed one. Here a field is quoted only if
it is so from one separator to the next; any other quote is text.
"""

import re
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.io.streams import MAX_LINE

_OPEN = re.compile(r' *"(?:[^"]++|"")*+\Z')


def records(
    lines: Iterable[str], separator: str | None, name: str = ""
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number and fields. With no separator, a record is one field.

    Doubtful quotes are warned of only if there is a ``name`` to give: not in a trial reading.
    """
    end = re.escape(separator) if separator else r"\Z"
    quoted = re.compile(rf' *"((?:[^"]++|"")*+)" *(?={end}|[\r\n]*\Z)')
    source = iter(lines)
    ahead: deque[str] = deque()
    number, warned = 0, not name

    def closing(start: str) -> int:
        """How many more lines the quoted field that is open in ``start`` takes; 0 if it is none."""
        fresh: list[str] = []
        length, closed = len(start), 0
        for taken, line in enumerate(chain(ahead, source), 1):
            if taken > len(ahead):
                fresh.append(line)
            if '"' in line.replace('""', ""):
                closed = taken
                break
            length += len(line)
            if length > MAX_LINE:
                raise FluencyError(
                    f"{name}, line {number} opens a quote that is not closed within {MAX_LINE:,} "
                    "characters, the limit for a cell; close it, or shorten the cell"
                )
        ahead.extend(fresh)
        return closed if quoted.match(start + "".join(islice(ahead, closed))) else 0

    while (line := ahead.popleft() if ahead else next(source, None)) is not None:
        number += 1
        if '"' not in line:
            line = line.rstrip("\r\n")
            yield number, line.split(separator) if separator else [line]
            continue
        first, fields, position = number, [], 0
        while True:
            if _OPEN.match(line, position):
                taken = closing(line[position:])
                line += "".join(ahead.popleft() for _ in range(taken))
                number += taken
            if match := quoted.match(line, position):
                fields.append(match[1].replace('""', '"'))
                stop = match.end()
            else:
                stop = line.find(separator, position) if separator else -1
                stop = len(line) if stop < 0 else stop
                fields.append(line[position:stop].rstrip("\r\n"))
            if not separator or not line.startswith(separator, stop):
                break
            position = stop + 1
        if number > first and separator and not warned and _joins_rows(line, separator, fields):
            message = (
                f"{name}: lines {first} to {number} are read as one row, since quotes enclose them; "
                "if they are separate rows, remove the quote that opens"
            )
            warnings.warn(message, FluencyWarning, stacklevel=2)
            warned = True
        yield first, fields


def _joins_rows(record: str, separator: str, fields: list[str]) -> bool:
    """Whether each line is as wide as the whole: a stray quote may have met another, as in 5"."""
    return len(fields) > 1 and all(
        line.count(separator) == len(fields) - 1 for line in record.splitlines()
    )
