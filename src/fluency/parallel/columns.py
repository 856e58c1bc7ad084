"""The columns that scoring adds to a table: their names, and their cells."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fluency.core.errors import CountedWarning, FluencyError
from fluency.io.table import Record, Row, Table, unused
from fluency.parallel.job import Job, Outcome


@dataclass(frozen=True)
class Batch:
    """Cells are counted column by column. ``texts[i]`` is the cell ``cells[i]``, and
    ``reasons`` says why each of the other cells has no text."""

    records: list[Record]
    texts: list[str]
    cells: Sequence[int]
    reasons: dict[int, str]

    def number(self, text: int) -> int:
        """The line or row that a text came from."""
        return self.records[self.cells[text] % len(self.records)][0]

    def spread(self, values: list[Any]) -> list[Any]:
        """A value per cell, from a value per text."""
        if not self.reasons:
            return values
        found = dict(zip(self.cells, values, strict=True))
        return [found.get(cell) for cell in range(len(self.cells) + len(self.reasons))]


class NewColumns:
    """A new column never takes the name of one that is there.

    A score's column is named after its scorer, and the others are "faults", "cleaned" and
    "error". Where there are several of a kind, what tells them apart goes first: better_llr.
    """

    def __init__(self, table: Table, columns: Sequence[str], job: Job) -> None:
        self.table, self.job, self._columns = table, job, columns
        self.names = list(table.columns)
        several = sum(map(job.diagnoses, job.scorers)) > 1
        self._cleaned = self._add("cleaned") if job.options.clean else []
        self._scores = [self._add(scorer.spec) for scorer in job.scorers]
        self._faults = [
            self._add(f"{scorer.spec}_faults" if several else "faults")
            if job.diagnoses(scorer)
            else []
            for scorer in job.scorers
        ]
        self._error = unused("error", self.names) if job.options.skip else None
        self.names += [self._error] if self._error else []

    def _add(self, name: str) -> list[str]:
        for column in self._columns:
            own = f"{column}_{name}" if len(self._columns) > 1 else name
            self.names.append(unused(own, self.names))
        return self.names[-len(self._columns) :]

    def schema(self) -> Any:
        """Arrow's types, so that shards agree even if one has no fault or no score at all."""
        import pyarrow as pa

        span = [("start", pa.int64()), ("end", pa.int64())]
        fault = pa.struct([("kind", pa.string()), *span, ("probability", pa.float64())])
        known = self.table.schema or pa.schema([])
        for groups, kind in ((self._scores, pa.float64()), (self._faults, pa.list_(fault))):
            for name in (name for group in groups for name in group):
                known = known.append(pa.field(name, kind))
        return known

    def batch(self, records: list[Record]) -> Batch:
        texts: list[str] = []
        reasons: dict[int, str] = {}
        for column in self._columns:
            if self.job.options.skip:
                own, bad = self.table.sift(column, records)
                reasons |= {len(texts) + row: reason for row, reason in bad.items()}
            else:
                own = self.table.cells(column, records)
            texts += own
        if not reasons:
            return Batch(records, texts, range(len(texts)), {})
        cells = [cell for cell in range(len(texts)) if cell not in reasons]
        return Batch(records, [texts[cell] for cell in cells], cells, reasons)

    def filled(self, batch: Batch, outcome: Outcome) -> list[Row]:
        if self._cleaned:
            cleaned = list(batch.texts)
            for place, text in outcome.cleaned:
                cleaned[place] = text
            self._fill(batch, self._cleaned, batch.spread(cleaned))
        scores = outcome.scores.tolist()
        for scorer, text, _ in outcome.refusals:
            scores[scorer][text] = None
        for names, values in zip(self._scores, scores, strict=True):
            self._fill(batch, names, batch.spread(values))
        for names, faults in zip(self._faults, outcome.faults, strict=True):
            if faults is not None:
                self._fill(batch, names, batch.spread(faults))
        if self._error:
            self._fill(batch, [self._error], self._errors(batch, outcome))
        return [row for _, row in batch.records]

    def readable(self, rows: list[Row]) -> list[Row]:
        """For a terminal: each fault with its words in place of its span."""
        for names in filter(None, self._faults):
            for name, column in zip(names, self._cleaned or self._columns, strict=True):
                texts, _ = self.table.sift(column, list(enumerate(rows)))
                for row, text in zip(rows, texts, strict=True):
                    row[name] = "; ".join(
                        f'{f["kind"]} "{text[f["start"] : f["end"]]}" {f["probability"]:.2f}'
                        for f in row[name] or ()
                    )
        return rows

    def _fill(self, batch: Batch, names: list[str], cells: list[Any]) -> None:
        values = iter(cells)
        for name in names:
            for (number, row), value in zip(batch.records, values, strict=False):
                if name in row:  # a key that the first rows did not have
                    raise FluencyError(
                        f"{self.table.where(number)} has a {name!r} already; rename it"
                    )
                row[name] = value

    def _errors(self, batch: Batch, outcome: Outcome) -> list[str | None]:
        """Each row's first reason."""
        errors: list[str | None] = [None] * len(batch.records)
        refused = [(batch.cells[text], reason) for _, text, reason in outcome.refusals]
        for cell, reason in [*batch.reasons.items(), *refused]:
            row = cell % len(errors)
            errors[row] = errors[row] or f"{self.table.where(batch.records[row][0])} {reason}"
        if count := len(errors) - errors.count(None):
            what = f"could not be scored; the column {self._error!r} says why"
            warnings.warn(CountedWarning(count, "row", what), stacklevel=2)
        return errors
