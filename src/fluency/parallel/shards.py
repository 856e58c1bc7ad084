"""Scoring a folder of shards into a folder of the same shape."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fluency.core.errors import FluencyError
from fluency.core.files import new_folder
from fluency.core.scorer import Scorer
from fluency.corpora.texts import open_columns
from fluency.io import folders, writer
from fluency.io.reader import Source
from fluency.io.source import ending
from fluency.parallel.streaming import score_columns, score_names, scored_batches

Task = tuple[Source, str, Sequence[str]]  # a shard, where its result goes, and the columns to score


def find(folder: Path) -> list[Path]:
    """The tables in a folder and below it."""
    found = folders.files_in(folder)
    if odd := [path for path in found if not folders.is_table(path)]:
        raise FluencyError(f"{odd[0]} is not a table that can be scored; move it out of the folder")
    if not found:
        raise FluencyError(f"{folder} holds no shards; fill it with Parquet or JSON Lines files")
    return found


def score_shard(task: Task, scorers: Sequence[Scorer], jobs: int | None = 1) -> None:
    """The result appears whole or not at all, so a shard can safely be scored twice."""
    source, target, wanted = task
    table, columns = open_columns(source, wanted)
    named = score_columns(table, scorers)
    batches = scored_batches(table, columns, named, jobs)
    if ending(target) == ".json" and table.format == "jsonl":  # Ray's own ending
        writer.write(target, [], batches, format="jsonl")
    else:
        writer.write(
            target, [*table.columns, *score_names(table, columns, named)], batches, table.schema
        )


def score_shards(
    source: Source, output: str | None, columns: Sequence[str], run: Callable[[list[Task]], None]
) -> None:
    """Hand ``run`` a task per shard. The output folder appears once all have succeeded."""
    path = Path(source.path).absolute()
    if not path.exists():
        raise FluencyError(f"there is no file or folder {source.path!r}; check the path")
    if not output or output == "-":
        raise FluencyError("shards are scored into a folder; name a new one with -o")
    root, shards = (path, find(path)) if path.is_dir() else (path.parent, [path])
    with new_folder(output) as staging:
        targets = [staging / shard.relative_to(root) for shard in shards]
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
        run(
            [
                (replace(source, path=os.fspath(s)), os.fspath(t), columns)
                for s, t in zip(shards, targets, strict=True)
            ]
        )
        for leftover in staging.rglob(".*.partial"):  # from a worker that was killed
            leftover.unlink()
