"""Scoring shards on Ray Data."""

import logging
import os
import pickle
import site
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fluency.core.errors import FluencyError, first_line, require
from fluency.core.scorer import Scorer
from fluency.parallel import workers
from fluency.parallel.shards import Task, score_shard


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """The cluster at an address, or for "local", a private one on the loopback interface."""
    settings, options = {"RAY_USAGE_STATS_ENABLED": "0"}, {}
    with tempfile.TemporaryDirectory() as home:
        if address == "local":
            # Even with reporting off, Ray asks the cloud providers' metadata servers where it
            # is, unless it finds this file in the home folder.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            settings |= {"HOME": home, "PYTHONUSERBASE": site.getuserbase()}
            settings["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system: loopback only
            options = {"include_dashboard": False}
        with _environment(**settings):
            import ray

            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
            except (ConnectionError, ValueError) as error:
                raise FluencyError(
                    f"cannot reach Ray at {address} ({first_line(error)}); check the address"
                ) from None
            try:
                yield ray
            finally:
                ray.shutdown()


class _Worker:
    """An actor: it loads the scorers once, and takes a shard at a time."""

    def __init__(self, scorers: bytes, home: str | None) -> None:
        if home:  # where downloaded models are kept
            os.environ["HOME"] = home
        workers.single_threaded()
        self._scorers = pickle.loads(scorers)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        task = pickle.loads(row["task"])
        try:
            outcome = workers.noting(lambda: score_shard(task, self._scorers))[1]
        except (FluencyError, OSError) as error:  # for the driver to tell plainly
            outcome = [error]
        return {"outcome": pickle.dumps(outcome)}


def run(tasks: list[Task], scorers: Sequence[Scorer], address: str, jobs: int | None) -> None:
    """Ray restarts a worker that dies, and gives its shard out again."""
    require("ray", "ray")
    home = os.path.expanduser("~") if address == "local" else None
    with _connected(address) as ray:
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        size = min(len(tasks), jobs or max(int(ray.cluster_resources().get("CPU", 1)), 1))
        shards = ray.data.from_items(
            [{"task": pickle.dumps(t)} for t in tasks], override_num_blocks=len(tasks)
        )
        done = shards.map(
            _Worker,
            fn_constructor_args=(pickle.dumps(scorers), home),
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=size, initial_size=size, max_tasks_in_flight_per_actor=1
            ),
            num_cpus=1,
        )
        for batch in done.iter_batches(batch_size=None, batch_format="pyarrow"):
            for outcome in batch["outcome"].to_pylist():
                for note in pickle.loads(outcome):
                    if not isinstance(note, Warning):
                        raise note
                    warnings.warn(note, stacklevel=2)
