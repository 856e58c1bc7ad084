"""Keeping a job's scores as it goes, so that a later run need not compute them again.

A resumed job reads and writes every row anew, and looks each batch up by a hash of its texts and
scorers. So it works for every format, and a changed input or scorer cannot give a stale score.
"""

import json
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError
from fluency.core.files import beside, remove_partials
from fluency.parallel.job import Job, Outcome
from fluency.parallel.workers import WorkerDied

_WORTH_KEEPING = 60  # seconds of work; a mistake found sooner leaves nothing behind


class Journal:
    """Outcomes in an SQLite file, which survives a kill and locks out a second job.

    Attributes:
        folder: Hidden beside the output. It is made when first needed.
        reused: The number of texts whose outcome was found.
    """

    def __init__(self, output: str, resume: bool) -> None:
        self.folder = beside(output, "resume")
        self.resume = resume
        self.reused = 0
        self._output = output
        self._database: sqlite3.Connection | None = None

    def open(self) -> None:
        if self._database:
            return
        if not self.folder.parent.is_dir():
            raise FluencyError(
                f"cannot write {self._output}: its folder does not exist; create it first"
            )
        self.folder.mkdir(exist_ok=True)
        with self._explained():
            database = sqlite3.connect(self.folder / "journal", timeout=0, isolation_level=None)
            # With an exclusive lock, the log needs no shared memory, so network disks work too.
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                "PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS batches (key BLOB PRIMARY KEY, scores BLOB, rest TEXT);"
                "COMMIT"
            )
        self._database = database

    def get(self, job: Job, texts: list[str]) -> Outcome | None:
        if not self.resume:
            return None
        found = self._execute("SELECT scores, rest FROM batches WHERE key = ?", job.key(texts))
        if not found:
            return None
        scores = np.frombuffer(found[0], "<f8").reshape(len(job.scorers), len(texts))
        outcome = Outcome(scores, **json.loads(found[1]))
        if outcome.refusals and not job.options.skip:
            return None
        self.reused += len(texts)
        return outcome

    def put(self, job: Job, texts: list[str], outcome: Outcome, last: bool) -> None:
        if last and not self._database:
            return  # a job of one batch needs no journal
        rest = {name: value for name, value in vars(outcome).items() if name != "scores"}
        row = job.key(texts), outcome.scores.astype("<f8").tobytes(), json.dumps(rest)
        self._execute("INSERT OR REPLACE INTO batches VALUES (?, ?, ?)", *row)

    def close(self, keep: bool) -> bool:
        """Whether anything was kept."""
        if not self._database:
            return False
        self._database.close()
        if not keep:
            shutil.rmtree(self.folder, ignore_errors=True)
        return keep

    def _execute(self, statement: str, *values: Any) -> Any:
        self.open()
        assert self._database
        with self._explained():
            return self._database.execute(statement, values).fetchone()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise FluencyError(
                    f"another job is writing {self._output}; wait for it, or name another output"
                ) from None
            raise FluencyError(
                f"cannot keep the job's progress in {self.folder} ({error}); "
                "make room, or delete that folder to start afresh"
            ) from None


@contextmanager
def journalled(output: str, resume: bool) -> Iterator[Journal]:
    """The journal of the job that writes a file or folder. Success removes it."""
    journal = Journal(output, resume)
    started = time.monotonic()
    earlier = journal.folder.exists()  # a slip in this run must not cost the work of that one
    if resume or earlier:
        journal.open()
        remove_partials(Path(output))  # the lock says that whoever wrote them is gone
    try:
        yield journal
    except BaseException as error:
        mistake = isinstance(error, FluencyError) and not isinstance(error, WorkerDied)
        short = time.monotonic() - started < _WORTH_KEEPING
        if journal.close(keep=earlier or not (mistake and short)):
            error.add_note("--resume goes on from here")
        raise
    journal.close(keep=False)
