"""Rows pass through the rules batch by batch. What has to wait does so on disk."""

import math
import pickle
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fluency.core.errors import FluencyError
from fluency.core.faults import NOT_A_QUESTION, Fault
from fluency.core.normalising import fold, is_blank
from fluency.core.scorer import Scorer
from fluency.io.table import Record, Row, Table, cell_text
from fluency.parallel.columns import NewColumns
from fluency.parallel.job import Job, Options
from fluency.parallel.streaming import scored
from fluency.study.filtering.duplicates import Seen
from fluency.study.measures import held_against
from fluency.text.asking import starts_question

EMPTY, UNSCORED, LOW, NO_QUESTION = "empty", "no score", "low score", "not a question"
FAULT, DUPLICATE, NOT_BEST = "fault", "duplicate", "not the best"
REASONS = (EMPTY, UNSCORED, LOW, NO_QUESTION, FAULT, DUPLICATE, NOT_BEST)


@dataclass(frozen=True)
class Rules:
    """``best_of`` is a column; the ``top`` rows are kept for each of its values."""

    minimum: float | None
    questions_only: bool
    drop_faults: frozenset[str]
    drop_duplicates: bool
    best_of: str | None
    top: int
    clean: bool
    jobs: int | None


class Judged(NamedTuple):
    """A row with no ``reason`` is kept."""

    number: int
    row: Row
    text: str
    score: float
    group: str
    reason: str = ""
    detail: str = ""


class Spool:
    """Batches in a nameless temporary file, to be read back once they are all written."""

    def __init__(self) -> None:
        self._file, self._batches = tempfile.TemporaryFile(), 0  # noqa: SIM115 - see close

    def add(self, batch: list[Any]) -> None:
        pickle.dump(batch, self._file)
        self._batches += 1

    def __iter__(self) -> Iterator[list[Any]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

    def close(self) -> None:
        self._file.close()


def _asks(text: str, faults: Sequence[Fault] | None) -> bool:
    if faults is not None:
        return all(fault.kind != NOT_A_QUESTION for fault in faults)
    return "?" in fold(text) or starts_question(text.strip().capitalize())


def _verdict(
    rules: Rules, text: str, score: float, faults: Sequence[Fault] | None
) -> tuple[str, str]:
    """The first rule that a text fails on its own, and the particulars."""
    held = None if faults is None else held_against(faults)
    kinds = list(dict.fromkeys(fault.kind for fault in held or ()))
    if math.isnan(score):
        return UNSCORED, ""
    if rules.minimum is not None and score < rules.minimum:
        if is_blank(text):
            return EMPTY, ""
        return LOW, "; ".join(filter(None, [f"below {rules.minimum}", ", ".join(kinds)]))
    if rules.questions_only and (is_blank(text) or not _asks(text, held)):
        return NO_QUESTION, ""
    if dropped := [kind for kind in kinds if kind in rules.drop_faults]:
        return FAULT, ", ".join(dropped)
    return "", ""


def _one_by_one(
    table: Table, column: str, scorer: Scorer, rules: Rules, explain: bool
) -> Iterator[list[Judged]]:
    numbers = deque[int]()  # of the rows that are being scored

    def noted() -> Iterator[Record]:
        for record in table.records:
            numbers.append(record[0])
            yield record

    diagnose = scorer.diagnoses and (explain or rules.questions_only or bool(rules.drop_faults))
    job = Job([scorer], Options(faults=diagnose, clean=rules.clean))
    new = NewColumns(replace(table, records=noted()), [column], job)
    with closing(scored(new, rules.jobs)) as batches:
        for rows in batches:
            batch, judged = [(numbers.popleft(), row) for row in rows], []
            for (number, row), text in zip(batch, table.cells(column, batch), strict=True):
                added = [row.pop(name) for name in new.names[len(table.columns) :]]
                if rules.clean:
                    row[column] = text = added.pop(0)
                faults = [Fault(**fault) for fault in added.pop()] if diagnose else None
                (score,) = added
                group = cell_text(row.get(rules.best_of)).strip() if rules.best_of else ""
                if rules.best_of and not group:
                    where = table.where(number)
                    raise FluencyError(f"{where}: {rules.best_of!r} is empty; fill it in")
                verdict = _verdict(rules, text, score, faults)
                judged.append(Judged(number, row, text, score, group, *verdict))
            yield judged


def _place(table: Table, number: int) -> str:
    return table.where(number).removeprefix(f"{table.name}, ")


def _first_of_each(table: Table, batches: Iterable[list[Judged]]) -> Iterator[list[Judged]]:
    with closing(Seen()) as seen:
        for batch in batches:
            for i, x in enumerate(batch):
                if not x.reason and (earlier := seen.earlier(x.text, x.number)) is not None:
                    batch[i] = x._replace(reason=DUPLICATE, detail=f"of {_place(table, earlier)}")
            yield batch


def _best_of_each(
    table: Table, batches: Iterable[list[Judged]], rules: Rules
) -> Iterator[list[Judged]]:
    """A group's rows may lie anywhere, so all are read first. The best claim their places first,
    so of two duplicates the better is kept, and a group that loses one still gets its share.
    """
    with closing(Spool()) as spool, closing(Seen()) as seen:
        entrants: list[tuple[float, int, int, int, str]] = []
        groups: dict[str, int] = {}
        for batch in batches:
            for x in batch:
                if not x.reason:
                    group = groups.setdefault(x.group, len(groups))
                    text = x.text * rules.drop_duplicates
                    entrants.append((-x.score, len(entrants), x.number, group, text))
            spool.add(batch)
        entrants.sort()
        verdicts: list[tuple[str, int] | None] = [None] * len(entrants)
        taken, best = Counter[int](), dict[int, int]()
        for _, turn, number, group, text in entrants:
            if taken[group] == rules.top:
                verdicts[turn] = NOT_BEST, best[group]
            elif rules.drop_duplicates and (earlier := seen.earlier(text, number)) is not None:
                verdicts[turn] = DUPLICATE, earlier
            else:
                taken[group] += 1
                best.setdefault(group, number)
        turns = iter(verdicts)
        for batch in spool:
            for i, x in enumerate(batch):
                if not x.reason and (verdict := next(turns)):
                    reason, other = verdict
                    detail = f"{'of' if reason == DUPLICATE else 'below'} {_place(table, other)}"
                    batch[i] = x._replace(reason=reason, detail=detail)
            yield batch


def sift(
    table: Table, column: str, scorer: Scorer, rules: Rules, explain: bool
) -> Iterator[list[Judged]]:
    """Every row, in order. With ``explain``, a low score comes with its faults, where they are known."""
    batches = _one_by_one(table, column, scorer, rules, explain)
    if rules.best_of:
        return _best_of_each(table, batches, rules)
    return _first_of_each(table, batches) if rules.drop_duplicates else batches
