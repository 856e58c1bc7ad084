"""Scoring a table batch by batch, in constant memory, on as many cores as help."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from fluency.core.errors import FluencyError, TextError
from fluency.core.scorer import Scorer
from fluency.io.table import Record, Row, Table, unused
from fluency.parallel import workers

MAX_BATCH = 16_384
_WORTH_SECONDS = 15  # of scoring still to do: starting workers takes a few


def score_columns(table: Table, scorers: Sequence[Scorer]) -> dict[str, Scorer]:
    """Name a new column after each scorer's spec, never in place of one of the input's."""
    named: dict[str, Scorer] = {}
    for scorer in scorers:
        named[unused(scorer.spec, [*table.columns, *named])] = scorer
    return named


def score_names(table: Table, columns: Sequence[str], scorers: Mapping[str, Scorer]) -> list[str]:
    """The new columns, scorer by scorer. For several columns of text: better_llr, worse_llr."""
    if len(columns) == 1:
        return list(scorers)
    names: list[str] = []
    for scorer in scorers.values():
        for column in columns:
            names.append(unused(f"{column}_{scorer.spec}", [*table.columns, *names]))
    return names


def scored_batches(
    table: Table, column: str | Sequence[str], scorers: Mapping[str, Scorer], jobs: int | None = 1
) -> Iterator[list[Row]]:
    """The table's rows, in order, with a score under each of ``score_names``.

    With ``jobs=None``, it starts alone, and calls in workers once the job proves long enough.
    """
    measures = list(scorers.values())
    columns = [column] if isinstance(column, str) else column
    names = score_names(table, columns, scorers)
    size = min(MAX_BATCH, *(scorer.batch_size for scorer in measures))
    pool, spent = None, 0.0
    waiting: deque[tuple[list[Record], Any]] = deque()

    def finished(batch: list[Record], result: Any) -> list[Row]:
        try:
            results = result()
        except TextError as error:
            where = table.where(batch[error.index % len(batch)][0])
            raise FluencyError(f"{where} {error.reason}") from None
        parts = (part for scores in results for part in scores.reshape(len(columns), -1))
        for name, scores in zip(names, parts, strict=True):
            for (number, row), value in zip(batch, scores.tolist(), strict=True):
                if name in row:  # a key that the first rows did not have
                    raise FluencyError(f"{table.where(number)} has a {name!r} already; rename it")
                row[name] = value
        return [row for _, row in batch]

    with ExitStack() as stack:
        for done, batch in enumerate(table.batches(size)):
            texts = [text for column in columns for text in table.cells(column, batch)]
            if (
                jobs is None
                and done > 1
                and _worth_workers(measures, spent, (done - 1) * size, table.done())
            ):
                jobs = workers.cores()
            if pool is None and (jobs or 1) > 1:
                pool = stack.enter_context(
                    workers.Pool(measures, min(jobs or 1, 4 * workers.cores()))
                )
            if pool:
                waiting.append((batch, pool.submit(texts)))
                if len(waiting) > 2 * pool.size:
                    yield finished(*waiting.popleft())
                continue
            started = time.perf_counter()
            rows = finished(batch, lambda texts=texts: [s.score(texts) for s in measures])
            spent += (time.perf_counter() - started) * bool(done)  # the first also loads the models
            yield rows
        while waiting:
            yield finished(*waiting.popleft())


def _worth_workers(scorers: Sequence[Scorer], spent: float, rows: int, share: float | None) -> bool:
    """Not for PyTorch, which spreads its own work, nor where reading is slower than scoring."""
    left = spent * (1 - share) / share if share else spent
    threaded = any(scorer.uses_all_cores for scorer in scorers)
    return not threaded and spent / rows > 5e-5 and left > _WORTH_SECONDS
