"""Scoring a folder of shards into a folder of the same shape."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fluency.core.errors import FluencyError
from fluency.core.files import new_folder
from fluency.core.scorer import Scorer
from fluency.corpora.texts import open_texts
from fluency.io import writer
from fluency.io.reader import FORMATS, Source
from fluency.parallel.streaming import score_columns, scored_batches

Task = tuple[Source, str, str | None]  # a shard, where its result goes, and the column to score


def find(folder: Path) -> list[Path]:
    """The tables in a folder and below it. Names that start with "." or "_" are bookkeeping."""
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(p[0] in "._" for p in path.relative_to(folder).parts)
    ]
    if odd := [path for path in found if path.suffix.lower() not in FORMATS]:
        raise FluencyError(f"{odd[0]} is not a table that can be scored; move it out of the folder")
    if not found:
        raise FluencyError(f"{folder} holds no shards; fill it with Parquet or JSON Lines files")
    return found


def score_shard(task: Task, scorers: Sequence[Scorer], jobs: int | None = 1) -> None:
    """The result appears whole or not at all, so a shard can safely be scored twice."""
    source, target, wanted = task
    table, column = open_texts(source, wanted)
    named = score_columns(table, scorers)
    batches = scored_batches(table, column, named, jobs)
    if Path(target).suffix.lower() == ".json" and table.format == "jsonl":  # Ray's own ending
        writer.write(target, [], batches, format="jsonl")
    else:
        writer.write(target, [*table.columns, *named], batches, table.schema)


def score_shards(
    source: Source, output: str | None, column: str | None, run: Callable[[list[Task]], None]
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
                (replace(source, path=os.fspath(s)), os.fspath(t), column)
                for s, t in zip(shards, targets, strict=True)
            ]
        )
        for leftover in staging.rglob(".*.partial"):  # from a worker that was killed
            leftover.unlink()
