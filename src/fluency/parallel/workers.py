"""Worker processes on this machine, each with one copy of the scorers."""

import multiprocessing
import os
import signal
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, Self

import numpy as np

from fluency.core.errors import FluencyError
from fluency.core.scorer import Scorer

_scorers: list[Scorer] = []


def cores() -> int:
    """Those that this process may use, within a container's limit too."""
    from joblib import cpu_count

    return cpu_count()


def single_threaded() -> None:
    from threadpoolctl import threadpool_limits

    os.environ["OMP_NUM_THREADS"] = "1"  # for PyTorch and the parser
    threadpool_limits(1)


def noting(job: Callable[[], Any]) -> tuple[Any, list[Any]]:
    """A job's result and its warnings, for another process to repeat."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        warnings.simplefilter("always", UserWarning)
        return job(), [
            warning.message for warning in caught if isinstance(warning.message, UserWarning)
        ]


def _start(scorers: Sequence[Scorer]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    single_threaded()
    _scorers[:] = scorers


def _score(texts: list[str]) -> tuple[list[np.ndarray], list[Any]]:
    return noting(lambda: [scorer.score(texts) for scorer in _scorers])


class Pool:
    def __init__(self, scorers: Sequence[Scorer], size: int) -> None:
        self.size = size
        self._executor = ProcessPoolExecutor(
            size, multiprocessing.get_context("spawn"), _start, (scorers,)
        )

    def submit(self, texts: list[str]) -> Callable[[], list[np.ndarray]]:
        """Start on a batch. The function returned waits for each scorer's scores."""
        future = self._executor.submit(_score, texts)

        def result() -> list[np.ndarray]:
            scores, notes = future.result()
            for note in notes:
                warnings.warn(note, stacklevel=2)
            return scores

        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: Any, error: BaseException | None, __: Any) -> None:
        self._executor.shutdown(cancel_futures=True)
        if isinstance(error, BrokenExecutor):
            raise FluencyError(
                "a worker died, perhaps for lack of memory; try fewer with --jobs"
            ) from None
