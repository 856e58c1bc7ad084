"""Scoring a folder of shards into a folder of the same shape."""

import hashlib
import json
import os
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.corpora.texts import open_columns
from fluency.io import folders, writer
from fluency.io.source import Source, ending
from fluency.io.table import Record
from fluency.parallel import notes, stores
from fluency.parallel.columns import NewColumns
from fluency.parallel.job import Job
from fluency.parallel.notes import Note
from fluency.parallel.resuming import Journal, journalled
from fluency.parallel.stores import Bucket, Disk, Store
from fluency.parallel.streaming import scored
from fluency.parallel.workers import WorkerDied

ATTEMPTS = 3  # a node may be lost twice by chance; a third death is the shard's doing
RECORDS = "_resume"  # in an unfinished folder: a file per shard, which says how far it got
SUCCESS = "_SUCCESS"  # Hadoop's and Spark's mark of a finished prefix


@dataclass(frozen=True)
class Plan:
    """What all the shards of one run share. ``source`` says how to read them."""

    source: Source
    columns: Sequence[str]
    escape: bool
    resume: bool
    inputs: Store
    outputs: Store
    run: str


class Result(NamedTuple):
    notes: list[Note]
    problem: str = ""  # why the shard was left out
    reused: bool = False


Runner = Callable[[Plan, list[str], Journal | None], Iterable[Result]]


class _Unreadable(FluencyError):
    """The shard is at fault, and not the scorer or the disk."""


def _record(shard: str) -> str:
    return f"{RECORDS}/{hashlib.sha256(os.fsencode(shard)).hexdigest()}.json"


def score_shard(
    plan: Plan, shard: str, job: Job, jobs: int | None = 1, journal: Journal | None = None
) -> Result:
    """The result appears whole or not at all, so a shard can safely be scored twice."""
    name = _record(shard)
    given = [job.signature, repr(plan.source), plan.columns, plan.escape, plan.inputs.stamp(shard)]
    key = hashlib.sha256(json.dumps(given).encode()).hexdigest()
    last = json.loads(stores.read_text(plan.outputs, name) or "{}")
    this_run = last.get("run") == plan.run
    if last.get("key") == key and (plan.resume or this_run) and plan.outputs.stamp(shard):
        return Result(last["notes"], reused=not this_run)
    attempt = last["attempt"] + 1 if this_run else 1
    record = {"shard": shard, "run": plan.run, "attempt": attempt}
    plan.outputs.remove(shard)
    try:
        if attempt > ATTEMPTS:
            raise WorkerDied(
                f"{plan.inputs.shown(shard)} crashed its worker {ATTEMPTS} times, perhaps for "
                "lack of memory; score it alone, without --ray"
            )
        stores.write_text(plan.outputs, name, json.dumps(record))
        with notes.caught() as found:
            _score(plan, shard, job, jobs, journal)
    except (_Unreadable, WorkerDied) as error:
        passing = isinstance(error, WorkerDied) and attempt <= ATTEMPTS
        if passing or not job.options.skip:
            raise
        return Result([], str(error))
    result = Result([notes.note(warning) for warning in found])
    stores.write_text(plan.outputs, name, json.dumps({**record, "key": key, "notes": result.notes}))
    return result


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FluencyError as error:
        raise _Unreadable(str(error)) from None
    except OSError as error:
        raise _Unreadable(f"{name} cannot be read ({error.strerror or error})") from None


def _score(plan: Plan, shard: str, job: Job, jobs: int | None, journal: Journal | None) -> None:
    name = plan.inputs.shown(shard)

    def guarded(records: Iterable[Record]) -> Iterator[Record]:
        with _reading(name):
            yield from records

    if not folders.is_table(shard):
        raise _Unreadable(_not_a_table(name))
    with plan.inputs.fetched(shard) as path, plan.outputs.storing(shard) as target:
        with _reading(name):
            source = replace(plan.source, path=os.fspath(path), label=name)
            table, columns = open_columns(source, plan.columns)
        table.records = guarded(table.records)
        new = NewColumns(table, columns, job)
        lines = ending(shard) == ".json" and table.format == "jsonl"  # Ray's own ending
        format = "jsonl" if lines else writer.format_of(shard)
        schema = new.schema() if format == "parquet" else None
        with closing(scored(new, jobs, journal)) as batches:
            writer.write(target, new.names, batches, schema, format, escape=plan.escape)


def _not_a_table(name: str) -> str:
    return f"{name} is not a table that can be scored; move it out of the folder"


def _find(location: str) -> tuple[Store, list[str]]:
    """The shards in a folder and below it. A file is a folder of one."""
    store: Store
    if stores.is_url(location):
        store = Bucket.at(location)
        if store.is_file():
            store, file = store.split()
            return store, [file]
    elif not os.path.exists(location):
        raise FluencyError(f"there is no file or folder {location!r}; check the path")
    elif not os.path.isdir(location):
        path = Path(location).absolute()
        return Disk(path.parent, os.path.dirname(location)), [path.name]
    else:
        store = Disk(Path(location).absolute(), location)
    found = [file for file in store.files() if not folders.is_bookkeeping(PurePosixPath(file))]
    if not found:
        raise FluencyError(
            f"{store.name} holds no shards; fill it with Parquet or JSON Lines files"
        )
    return store, found


@contextmanager
def _on_disk(output: str, resume: bool, shards: list[str]) -> Iterator[tuple[Store, Journal]]:
    """A hidden folder, which takes the place of ``output`` if the block succeeds."""
    target = Path(output).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FluencyError(f"{output} exists already; name a new folder")
    with journalled(output, resume) as journal:
        journal.open()
        staging = Disk(journal.folder / "shards", output)
        yield staging, journal
        staging.remove_folder(RECORDS)
        for file in set(staging.files()) - set(shards):  # left by a killed worker or earlier run
            staging.remove(file)
        if target.exists():
            target.rmdir()
        staging.root.rename(target)


@contextmanager
def _in_bucket(output: str, resume: bool, shards: list[str]) -> Iterator[tuple[Store, None]]:
    """A prefix cannot be renamed, so it is marked once it is whole."""
    store = Bucket.at(output)
    files = store.files()
    records = [file for file in files if file.startswith(f"{RECORDS}/")]
    if records and not resume:
        raise FluencyError(
            f"{store.name} holds an unfinished job; pass --resume, or name a new one"
        )
    if files and not records:
        raise FluencyError(f"{store.name} exists already; name a new folder")
    for file in set(files) - set(shards):
        if _record(file) in records:  # the result of a shard that is no longer in the input
            store.remove(file)
    yield store, None
    stores.write_text(store, SUCCESS, "")
    store.remove_folder(RECORDS)


def score_shards(
    source: Source,
    output: str | None,
    columns: Sequence[str],
    run: Runner,
    *,
    escape: bool = False,
    resume: bool = False,
) -> int:
    """Have ``run`` score each shard. Gives the number that an earlier run had finished."""
    if not output or output == "-":
        raise FluencyError("shards are scored into a folder; name a new one with -o")
    inputs, shards = _find(source.path)
    odd = [shard for shard in shards if not folders.is_table(shard)]
    if odd and not source.keep_bad:
        raise FluencyError(_not_a_table(inputs.shown(odd[0])))
    staged = _in_bucket if stores.is_url(output) else _on_disk
    with staged(output, resume, shards) as (outputs, journal):
        how = replace(source, path="")
        plan = Plan(how, columns, escape, resume, inputs, outputs, uuid.uuid4().hex)
        results = list(run(plan, shards, journal))
        problems = sorted(result.problem for result in results if result.problem)
        if len(problems) == len(shards):
            raise FluencyError(f"no shard could be scored; {problems[0]}")
    for problem in problems:
        warnings.warn(f"a shard was left out: {problem}", FluencyWarning, stacklevel=2)
    notes.repeat(note for result in results for note in result.notes)
    return sum(result.reused for result in results)
