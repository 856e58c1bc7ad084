"""Worker processes on this machine, each with one copy of the scorers.

ProcessPoolExecutor is not used: it cannot stop a busy worker, and its workers outlive a parent
that is killed.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any, Self

from fluency.core.errors import FluencyError, out_of_memory
from fluency.parallel.job import Job, Outcome


class WorkerDied(FluencyError):
    """A failure that the next run may get past."""


def cores() -> int:
    """Those that this process may use, within a container's limit too."""
    from joblib import cpu_count

    return cpu_count()


def single_threaded() -> None:
    from threadpoolctl import threadpool_limits

    os.environ["OMP_NUM_THREADS"] = "1"  # for PyTorch and the parser
    threadpool_limits(1)


def portable(error: Exception) -> Exception:
    """An error for the parent to raise. Another library's own class may not survive pickling."""
    if out_of_memory(error):
        return MemoryError()
    if isinstance(error, FluencyError | OSError):
        return error
    return RuntimeError("a worker failed:\n" + "".join(traceback.format_exception(error)))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _serve(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    single_threaded()
    job: Any = None
    with suppress(EOFError, ConnectionError):
        while True:
            try:
                new, texts = parent.recv()
                job = new or job
                reply = job.run(texts)
            except Exception as error:
                reply = portable(error)
            parent.send(reply)  # fails once the parent has closed its end


class Pool:
    """A thread talks to each worker, so that none waits while the parent reads or writes."""

    def __init__(self, job: Job, size: int) -> None:
        self.size = size
        self._job = job
        self._threads = ThreadPoolExecutor(size)
        self._workers: dict[Connection, BaseProcess] = {}
        self._idle = SimpleQueue[tuple[Connection, Job | None]]()  # with the job, if it lacks it

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        with theirs:  # closed here, so that the worker's death ends the pipe
            process = context.Process(target=_serve, args=[theirs])
            process.start()
        self._workers[ours] = process
        self._idle.put((ours, self._job))

    def _run(self, texts: list[str]) -> Outcome:
        worker, job = self._idle.get()
        try:
            worker.send((job, texts))
            reply = worker.recv()
        except (EOFError, OSError):
            raise WorkerDied(
                "a worker died, perhaps for lack of memory; try fewer with --jobs"
            ) from None
        finally:
            self._idle.put((worker, None))
        if isinstance(reply, Exception):
            raise reply
        return reply

    def submit(self, texts: list[str]) -> Callable[[], Outcome]:
        """Start on a batch. The function returned waits for its outcome."""
        if len(self._workers) < self.size:
            self._start()
        return self._threads.submit(self._run, texts).result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        for process in self._workers.values():
            process.kill()  # a worker writes nothing, so it has nothing to finish
        self._threads.shutdown(cancel_futures=True)
        for connection, process in self._workers.items():
            connection.close()
            process.join()
