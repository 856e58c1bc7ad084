"""Scoring shards on Ray Data."""

import logging
import os
import pickle
import signal
import site
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from fluency.core.errors import FluencyError, first_line, require
from fluency.parallel import workers
from fluency.parallel.job import Job
from fluency.parallel.shards import Plan, Result, score_shard

# Ray Data's default is no limit. A shard that crashes is stopped sooner, and named, by
# score_shard; this is for a worker that dies before it gets that far.
_RETRIES = 20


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
    settings["RAY_BACKEND_LOG_LEVEL"] = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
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

            on_sigterm = signal.getsignal(signal.SIGTERM)
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
            except (ConnectionError, ValueError) as error:
                raise FluencyError(
                    f"cannot reach Ray at {address} ({first_line(error)}); check the address"
                ) from None
            try:
                if threading.current_thread() is threading.main_thread():
                    signal.signal(signal.SIGTERM, on_sigterm)  # Ray's own waits for its nodes
                yield ray
            except ray.exceptions.RayError as error:
                raise workers.WorkerDied(
                    f"Ray stopped the job ({first_line(error)}); see the cluster's logs"
                ) from None
            finally:
                ray.shutdown()


class _Worker:
    """An actor: it loads the scorers once, and takes a shard at a time."""

    def __init__(self, work: bytes, home: str | None) -> None:
        if home:  # where downloaded models and credentials are kept
            os.environ["HOME"] = home
        workers.single_threaded()
        self._pickled = work

    @cached_property
    def _work(self) -> tuple[Plan, Job]:
        return pickle.loads(self._pickled)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        result: Result | Exception
        try:
            plan, job = self._work
            result = score_shard(plan, os.fsdecode(row["shard"]), job)
        except Exception as error:  # for the driver to tell plainly
            result = workers.portable(error)
        return {"result": pickle.dumps(result)}


def share_out(
    resources: Mapping[str, float], job: Job, jobs: int | None, gpus: float | None
) -> tuple[int, float]:
    """How many workers, and how many GPUs each. Ray hides the GPUs from one that asks for none."""
    available = resources.get("GPU", 0)
    if gpus is None:
        gpus = float(bool(available) and any(scorer.uses_gpu for scorer in job.scorers))
    room = int(resources.get("CPU", 1))
    if gpus:
        room = min(room, int(available / gpus) if gpus > 1 else int(available) * int(1 / gpus))
    return jobs or max(room, 1), gpus


def run(
    plan: Plan, shards: list[str], job: Job, address: str, jobs: int | None, gpus: float | None
) -> list[Result]:
    """Ray restarts a worker that dies, and gives its shard out again."""
    require("ray", "ray")
    home = os.path.expanduser("~") if address == "local" else None
    results = []
    with _connected(address) as ray:
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        size, gpus = share_out(ray.cluster_resources(), job, jobs, gpus)
        if address == "local" and gpus > ray.cluster_resources().get("GPU", 0):
            raise FluencyError(f"this machine has too few GPUs for --gpus {gpus:g}; leave it out")
        size = min(size, len(shards))
        items = [{"shard": os.fsencode(shard)} for shard in shards]
        done = ray.data.from_items(items, override_num_blocks=len(items)).map(
            _Worker,
            fn_constructor_args=(pickle.dumps((plan, job)), home),
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=size, initial_size=size, max_tasks_in_flight_per_actor=1
            ),
            num_cpus=1,
            num_gpus=gpus,
            max_task_retries=_RETRIES,
        )
        for batch in done.iter_batches(batch_size=None, batch_format="pyarrow"):
            for result in map(pickle.loads, batch["result"].to_pylist()):
                if isinstance(result, Exception):
                    raise result
                results.append(result)
    return results
