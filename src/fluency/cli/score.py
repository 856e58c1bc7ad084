import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import replace

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from fluency.cli import common
from fluency.corpora.catalogue import is_corpus
from fluency.corpora.texts import open_texts
from fluency.io.reader import Source
from fluency.io.table import Row
from fluency.parallel.streaming import score_columns, scored_batches
from fluency.scorers import DEFAULT, load


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        nargs="?",
        default="-",
        help="a file, a folder of shards, a corpus's name, or - for standard input",
    )
    common.add_scorers(parser, f"a scorer; may be repeated (default: {DEFAULT})")
    parser.add_argument(
        "--column", metavar="NAME", help="the column to score (default: text or question)"
    )
    common.add_output(parser)
    parser.add_argument(
        "--keep-blank", action="store_true", help="score blank lines too, to keep line numbers"
    )
    parser.add_argument(
        "--jobs",
        type=common.count,
        metavar="N",
        help="worker processes (default: all cores, where that helps)",
    )
    parser.add_argument(
        "--ray",
        nargs="?",
        const="local",
        metavar="ADDRESS",
        help="score shards on this Ray cluster, or on a new local one",
    )
    common.add_reading(parser)


def _sharded(args: argparse.Namespace, source: Source) -> None:
    from fluency.parallel import cluster, shards

    scorers = [load(spec) for spec in args.scorer or [DEFAULT]]

    def work(tasks: list[shards.Task]) -> None:
        if args.ray:
            return cluster.run(tasks, scorers, args.ray, args.jobs)
        for task in tasks:
            shards.score_shard(task, scorers, args.jobs)

    shards.score_shards(source, args.output, args.column, work)


def run(args: argparse.Namespace) -> None:
    source = replace(common.source(args, args.input), keep_blank=args.keep_blank, report_blank=True)
    if args.ray or (os.path.isdir(args.input) and not is_corpus(args.input)):
        return _sharded(args, source)
    table, column = open_texts(source, args.column)
    scorers = score_columns(table, [load(spec) for spec in args.scorer or [DEFAULT]])
    progress = Progress(
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[rows]:,} rows"),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    )

    def batches() -> Iterator[list[Row]]:
        task, rows = progress.add_task("", total=None, rows=0), 0
        for batch in scored_batches(table, column, scorers, args.jobs):
            rows += len(batch)
            share = table.done()
            progress.update(task, total=None if share is None else 1, completed=share, rows=rows)
            yield batch

    with progress:
        piped = table.format if table.format in ("csv", "jsonl") else "tsv"
        common.emit(args.output, [*table.columns, *scorers], batches(), piped, table.schema)
