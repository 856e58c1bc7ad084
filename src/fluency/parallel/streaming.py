"""Scoring a table batch by batch, in constant memory, on as many cores as help."""

import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from functools import partial

from fluency.core.errors import FluencyError, TextError
from fluency.core.scorer import Scorer
from fluency.io.table import Row
from fluency.parallel import notes, workers
from fluency.parallel.columns import Batch, NewColumns
from fluency.parallel.job import Job, Outcome
from fluency.parallel.resuming import Journal

MAX_BATCH = 16_384
_WORTH_SECONDS = 15  # of scoring still to do: starting workers takes a few
_SLOWER_THAN_READING = 5e-5  # seconds a row


def scored(
    new: NewColumns, jobs: int | None = 1, journal: Journal | None = None
) -> Generator[list[Row], None, None]:
    """The table's rows, in order, with their new columns. Close it to stop its workers.

    With ``jobs=None``, it starts alone, and calls in workers once the job proves long enough.
    """
    table, job = new.table, new.job
    size = min(MAX_BATCH, *(scorer.batch_size for scorer in job.scorers))
    pool, timings = None, _Timings()
    waiting: deque[tuple[Batch, Outcome | Callable[[], Outcome]]] = deque()

    def finished(batch: Batch, result: Outcome | Callable[[], Outcome]) -> list[Row]:
        try:
            outcome = result() if callable(result) else result
        except TextError as error:
            raise FluencyError(f"{table.where(batch.number(error.index))} {error.reason}") from None
        if journal and callable(result):
            journal.put(job, batch.texts, outcome, last=len(batch.records) < size)
        notes.repeat(outcome.notes)
        return new.filled(batch, outcome)

    with ExitStack() as stack:
        for read, records in enumerate(table.batches(size)):
            batch = new.batch(records)
            known = journal.get(job, batch.texts) if journal else None
            if jobs is None and timings.worth_workers(job.scorers, size, read, table.done()):
                jobs = workers.cores()
            if pool is None and (jobs or 1) > 1:
                pool = stack.enter_context(workers.Pool(job, min(jobs or 1, 4 * workers.cores())))
            if known:
                waiting.append((batch, known))
            elif pool:
                waiting.append((batch, pool.submit(batch.texts)))
            else:
                waiting.append((batch, partial(timings.run, job, batch.texts)))
            if len(waiting) > (2 * pool.size if pool else 0):
                yield finished(*waiting.popleft())
        while waiting:
            yield finished(*waiting.popleft())


class _Timings:
    """How long this process takes over a batch. The first also loads the models, and is ignored."""

    def __init__(self) -> None:
        self._batches, self._seconds = -1, 0.0

    def run(self, job: Job, texts: list[str]) -> Outcome:
        started = time.perf_counter()
        outcome = job.run(texts)
        self._batches += 1
        self._seconds += (time.perf_counter() - started) * bool(self._batches)
        return outcome

    def worth_workers(
        self, scorers: Sequence[Scorer], size: int, read: int, share: float | None
    ) -> bool:
        """Not for PyTorch, which spreads its own work, nor where reading is slower than scoring.

        ``read`` batches of ``size`` rows are that ``share`` of the input.
        """
        if self._batches < 1 or any(scorer.uses_all_cores for scorer in scorers):
            return False
        each = self._seconds / self._batches
        left = each * read * (1 - share) / share if share else self._seconds
        return each / size > _SLOWER_THAN_READING and left > _WORTH_SECONDS
