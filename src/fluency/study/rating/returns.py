"""Joining the sheets that come back to their key, and naming every cell that cannot be used."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fluency.core.errors import FluencyError
from fluency.core.normalising import normalise
from fluency.core.records import Record, counted, raw
from fluency.io import reader
from fluency.io.table import Row, Table, cell_text
from fluency.study.rating.handout import KEY, SHEETS
from fluency.study.rating.workbook import CODE, COMMENT, RATING, TEXT

_SHEET_ENDINGS = (".xlsx", ".csv", ".tsv")
_KEY_COLUMNS = (CODE, "rater", "repeat", "low", "high", TEXT)


@dataclass(frozen=True, eq=False)
class Problem(Record):
    """``cell`` is as a spreadsheet names it, or "" for what is not there at all."""

    rater: str
    file: str
    cell: str
    code: str
    problem: str
    value: str = ""


@dataclass(frozen=True, eq=False)
class Merged(Record):
    """``rows`` has a row per usable judgement. ``asked`` and ``given`` count them by rater.

    ``files`` are those that were read, the key first.
    """

    asked: dict[str, int]
    given: dict[str, int]
    problems: list[Problem]
    files: list[str]
    rows: list[Row] = raw()

    @property
    def verdict(self) -> str:
        text = f"{len(self.rows):,} of {sum(self.asked.values()):,} ratings are usable."
        if not self.problems:
            return text
        kinds = Counter(found.problem for found in self.problems)
        listing = "; ".join(f"{kind}: {count:,}" for kind, count in kinds.items())
        return f"{text} {counted(len(self.problems), 'problem')} ({listing})."

    def __str__(self) -> str:
        return self.verdict


@dataclass(frozen=True)
class _Answer:
    """What one row of a returned sheet says. ``fault`` is "" if ``rating`` can be used."""

    file: str
    cell: str
    written: str
    rating: int | None
    fault: str
    comment: str


def _key(path: Path) -> dict[str, Row]:
    table = reader.read(path, [[[CODE], ["rater"]]])
    remedy = f"name the study's folder, or the {KEY} that was written with its sheets"
    for name in _KEY_COLUMNS:
        if name not in table.columns:
            raise FluencyError(f"{table.name} has no column {name!r}; {remedy}")
    numbers = {name: table.numbers(name).astype(int).tolist() for name in ("repeat", "low", "high")}
    return {
        code: row | {name: values[i] for name, values in numbers.items()}
        for i, (code, (_, row)) in enumerate(zip(table.names(CODE), table.load(), strict=True))
    }


def _tables(sheets: Sequence[str | os.PathLike[str]], encoding: str) -> Iterator[Table]:
    for given in sheets:
        paths = [Path(given)]
        if os.path.isdir(given):
            paths = [
                path
                for path in sorted(Path(given).iterdir())
                if path.suffix.lower() in _SHEET_ENDINGS
                and path.name != KEY
                and not path.name.startswith((".", "~$"))  # the locks of open workbooks
            ]
            if not paths:
                raise FluencyError(f"{given} holds no xlsx or CSV file; put the sheets in it")
        for path in paths:
            table = reader.read(reader.Source(str(path), encoding=encoding), [[[CODE], [RATING]]])
            merged_before = path != Path(given) and {"rater", "repeat"} <= set(table.columns)
            if not merged_before:
                yield table


def _rating(written: str, low: int, high: int) -> tuple[int | None, str]:
    """The rating, or else what is wrong with it."""
    if not written:
        return None, "missing"
    if not re.fullmatch(r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?", written):
        return None, "not a number"
    number = float(written.replace(",", "."))
    if not low <= number <= high:
        return None, "out of range"
    return (int(number), "") if number.is_integer() else (None, "not a whole number")


def _wording(text: Any) -> str:
    return normalise(cell_text(text))


def _read(
    table: Table, entries: dict[str, Row], problems: list[Problem]
) -> Iterator[tuple[str, _Answer]]:
    from openpyxl.utils import get_column_letter

    remedy = "a returned sheet must keep its header"
    code_column, rating_column = (table.column([name], remedy) for name in (CODE, RATING))
    text_column, comment_column = table.find([TEXT]), table.find([COMMENT])
    codes = [code.upper() for code in table.labels(code_column)]
    if not entries.keys() & codes:
        raise FluencyError(f"no code of {table.name} is in the key; is it from another study?")
    wordings = {_wording(entries[code][TEXT]) for code in codes if code in entries}

    def cell(column: str, number: int) -> str:
        return f"{get_column_letter(table.columns.index(column) + 1)}{number}"

    for code, (number, row) in zip(codes, table.load(), strict=True):
        written = normalise(cell_text(row.get(rating_column)))
        if code not in entries:
            where = cell(code_column, number)
            problems.append(Problem("", table.name, where, code, "unknown code", written))
            continue
        entry = entries[code]
        rating, fault = _rating(written, entry["low"], entry["high"])
        if text_column and (seen := _wording(row.get(text_column))) != _wording(entry[TEXT]):
            if seen in wordings:  # some columns were sorted without the others
                rating, fault = None, "beside another row's text"
            else:
                where, note = cell(text_column, number), "text edited, rating kept"
                problems.append(Problem(entry["rater"], table.name, where, code, note, seen))
        comment = cell_text(row.get(comment_column or COMMENT)).strip()
        yield (
            code,
            _Answer(table.name, cell(rating_column, number), written, rating, fault, comment),
        )


def merge(study: str | os.PathLike[str], sheets: Any = (), *, encoding: str = "utf-8") -> Merged:
    """Join filled-in sheets to the key that ``write_sheets`` made.

    ``study`` is its folder, or the key. ``sheets`` are files or folders, under any names; the
    default is the study's own sheets. A rating that is missing, off the scale or in doubt is left
    out, and named in ``problems``. A corrected copy of a sheet fills the gaps of the first.
    """
    key = Path(study, KEY) if os.path.isdir(study) else Path(study)
    entries, problems, files = _key(key), list[Problem](), [str(key)]
    sheets = [sheets] if isinstance(sheets, str | os.PathLike) else list(sheets)
    answers: dict[str, list[_Answer]] = {}
    for table in _tables(sheets or [key.parent / SHEETS], encoding):
        files.append(table.name)
        for code, answer in _read(table, entries, problems):
            answers.setdefault(code, []).append(answer)
    asked = Counter(entry["rater"] for entry in entries.values())
    started = {
        entries[code]["rater"] for code, own in answers.items() if any(x.written for x in own)
    }
    returned = {entries[code]["rater"]: own[0].file for code, own in answers.items()}
    for rater in asked:
        if rater not in started:
            absence = "sheet is blank" if rater in returned else "sheet not returned"
            problems.append(Problem(rater, returned.get(rater, ""), "", "", absence))

    rows = []
    for code, entry in entries.items():
        rater, own = entry["rater"], answers.get(code, [])
        usable = [answer for answer in own if not answer.fault]
        if len({answer.rating for answer in usable}) == 1:
            about = {k: v for k, v in entry.items() if k not in _KEY_COLUMNS[:-1]}
            judged = {"rater": rater, RATING: usable[0].rating, "repeat": entry["repeat"]}
            rows.append(about | judged | {COMMENT: usable[0].comment, CODE: code})
        elif rater in started and not own:
            problems.append(Problem(rater, returned[rater], "", code, "row deleted"))
        elif rater in started:
            problems += [
                Problem(rater, x.file, x.cell, code, x.fault or "copies differ", x.written)
                for x in usable or own
            ]
    given = Counter(row["rater"] for row in rows)
    return Merged(dict(asked), {rater: given[rater] for rater in asked}, problems, files, rows)
