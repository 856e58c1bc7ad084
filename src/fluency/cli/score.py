import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from fluency.cli import common
from fluency.io.table import Row
from fluency.io.texts import open_texts
from fluency.scorers import DEFAULT, load
from fluency.streaming import score_columns, scored_batches


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="?", default="-", help="a file, a corpus's name, or - for standard input"
    )
    common.add_scorers(parser, f"a scorer; may be repeated (default: {DEFAULT})")
    parser.add_argument(
        "--column", metavar="NAME", help="the column to score (default: text or question)"
    )
    common.add_output(parser)
    parser.add_argument(
        "--keep-blank", action="store_true", help="score blank lines too, to keep line numbers"
    )
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    source = replace(common.source(args, args.input), keep_blank=args.keep_blank, report_blank=True)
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
        for batch in scored_batches(table, column, scorers):
            rows += len(batch)
            share = table.done()
            progress.update(task, total=None if share is None else 1, completed=share, rows=rows)
            yield batch

    with progress:
        piped = table.format if table.format in ("csv", "jsonl") else "tsv"
        common.emit(args.output, [*table.columns, *scorers], batches(), piped, table.schema)
