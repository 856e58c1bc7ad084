import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import replace

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from fluency.cli import common, outputs
from fluency.core.errors import FluencyError
from fluency.corpora.catalogue import is_corpus
from fluency.corpora.texts import open_columns
from fluency.io import folders
from fluency.io.source import Source, ending
from fluency.io.table import Row
from fluency.parallel.streaming import score_columns, score_names, scored_batches
from fluency.scorers import DEFAULT, load


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        default=["-"],
        metavar="INPUT",
        help="files, folders, a corpus's name, or - for standard input",
    )
    common.add_scorers(parser, f"a scorer; may be repeated (default: {DEFAULT})")
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="NAME",
        help="the column to score, or a path such as questions.text; may be repeated (default: text or question)",
    )
    common.add_output(parser)
    parser.set_defaults(extends="inputs")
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


def _into_folder(source: Source, output: str | None) -> bool:
    """Whether a folder is scored into a folder, and not into one table."""
    if source.more or not os.path.isdir(source.path) or is_corpus(source.path):
        return False
    if output is None or output == "-":
        return False
    # A folder of Parquet shards is itself often named scored.parquet, as Spark names it.
    return not folders.is_table(output) or output.endswith(os.sep) or ending(output) == ".parquet"


def run(args: argparse.Namespace) -> None:
    first, *more = args.inputs
    source = replace(
        common.source(args, first), keep_blank=args.keep_blank, report_blank=True, more=tuple(more)
    )
    if args.ray and more:
        raise FluencyError("--ray takes one file or folder; put the files in a folder")
    if args.ray or _into_folder(source, args.output):
        return _sharded(args, source)
    table, columns = open_columns(source, args.column)
    outputs.check_extending(args, table.whole)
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
        for batch in scored_batches(table, columns, scorers, args.jobs):
            rows += len(batch)
            share = table.done()
            progress.update(task, total=None if share is None else 1, completed=share, rows=rows)
            yield batch

    with progress:
        piped = table.format if table.format in ("csv", "jsonl") else "tsv"
        names = [*table.columns, *score_names(table, columns, scorers)]
        common.emit(args.output, names, batches(), piped, table.schema, escape=args.escape_formulas)
