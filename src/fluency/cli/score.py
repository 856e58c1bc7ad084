import argparse
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from fluency.cli import common, outputs
from fluency.core.errors import FluencyError, FluencyWarning
from fluency.corpora.catalogue import is_corpus
from fluency.corpora.texts import open_columns
from fluency.io import folders
from fluency.io.source import Source, ending
from fluency.io.table import Row, Table
from fluency.parallel.columns import NewColumns
from fluency.parallel.job import Job, Options
from fluency.parallel.resuming import Journal, journalled
from fluency.parallel.stores import Bucket, is_url
from fluency.parallel.streaming import scored
from fluency.scorers import DEFAULT, load


def _gpus(text: str) -> float:
    share = float(text)
    if not (0 <= share < 1 or (share > 0 and share.is_integer())):
        raise argparse.ArgumentTypeError("give a whole number, or a share of one such as 0.5")
    return share


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        default=["-"],
        metavar="INPUT",
        help="files, folders, an object store's URL, a corpus's name, or - for standard input",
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
        "--faults", action="store_true", help="add each text's faults: kind, span and probability"
    )
    parser.add_argument(
        "--clean", action="store_true", help="score texts without what decoding left, such as </s>"
    )
    parser.add_argument(
        "--keep-blank", action="store_true", help="score blank lines too, to keep line numbers"
    )
    group = parser.add_argument_group("long jobs")
    group.add_argument(
        "--on-error",
        choices=("stop", "skip"),
        default="stop",
        help="skip keeps a bad row, with no score and the reason (default: stop)",
    )
    group.add_argument(
        "--resume", action="store_true", help="reuse the scores of a run that did not finish"
    )
    group.add_argument(
        "--jobs",
        type=common.count,
        metavar="N",
        help="worker processes (default: all cores, where that helps)",
    )
    group.add_argument(
        "--ray",
        nargs="?",
        const="local",
        metavar="ADDRESS",
        help="score shards on this Ray cluster, or on a new local one",
    )
    group.add_argument(
        "--gpus",
        type=_gpus,
        metavar="N",
        help="GPUs for each Ray worker (default: 1, if a scorer can use one and the cluster has any)",
    )
    common.add_reading(parser)


def _job(args: argparse.Namespace) -> Job:
    scorers = [load(spec) for spec in args.scorer or [DEFAULT]]
    silent = [scorer.spec for scorer in scorers if not scorer.diagnoses]
    if args.faults and silent:
        cannot = f"{' and '.join(silent)} cannot name faults"
        if len(silent) == len(scorers):
            raise FluencyError(f"{cannot}; use the newest fast or neural, or leave out --faults")
        warnings.warn(cannot, FluencyWarning, stacklevel=2)
    return Job(scorers, Options(args.faults, args.clean, args.on_error == "skip"))


def _into_folder(source: Source, output: str | None) -> bool:
    """Whether a folder is scored into a folder, and not into one table."""
    if is_url(source.path):
        return not Bucket.at(source.path).is_file()
    if source.more or not os.path.isdir(source.path) or is_corpus(source.path):
        return False
    if output is None or output == "-":
        return False
    if not folders.is_table(output) or output.endswith(os.sep):
        return True
    # A folder of Parquet shards is itself often named scored.parquet, as Spark names it.
    paths = [Path(output), *folders.files_in(Path(source.path))]
    return all(ending(path) == ".parquet" for path in paths)


def _sharded(args: argparse.Namespace, source: Source) -> None:
    from fluency.parallel import cluster, shards

    job = _job(args)

    def work(plan: shards.Plan, names: list[str], journal: Journal | None) -> list[shards.Result]:
        if args.ray:
            return cluster.run(plan, names, job, args.ray, args.jobs, args.gpus)
        return [shards.score_shard(plan, name, job, args.jobs, journal) for name in names]

    reused = shards.score_shards(
        source, args.output, args.column, work, escape=args.escape_formulas, resume=args.resume
    )
    if args.resume:
        common.tell(f"resumed: {reused:,} finished shard{'s' * (reused != 1)} kept")


def _with_progress(
    stack: ExitStack, table: Table, batches: Iterable[list[Row]]
) -> Iterator[list[Row]]:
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
    task, rows = stack.enter_context(progress).add_task("", total=None, rows=0), 0
    for batch in batches:
        rows += len(batch)
        share = table.done()
        progress.update(task, total=None if share is None else 1, completed=share, rows=rows)
        yield batch


def _streamed(args: argparse.Namespace, source: Source) -> None:
    output = "" if args.output in (None, "-") else args.output
    on_disk = (
        output and not is_url(output) and (os.path.isfile(output) or not os.path.exists(output))
    )
    if args.resume and not on_disk:
        raise FluencyError("--resume needs a local file or a folder to write; name one with -o")
    with ExitStack() as stack:
        if is_url(source.path):
            store, file = Bucket.at(source.path).split()
            copy = stack.enter_context(store.fetched(file))
            source = replace(source, path=os.fspath(copy), label=store.shown(file))
        table, columns = open_columns(source, args.column)
        outputs.check_extending(args, table.whole)
        new = NewColumns(table, columns, _job(args))
        journal = stack.enter_context(journalled(output, args.resume)) if on_disk else None
        if is_url(output):
            store, file = Bucket.at(output).split()
            output = os.fspath(stack.enter_context(store.storing(file)))
        rows = stack.enter_context(closing(scored(new, args.jobs, journal)))
        batches = _with_progress(stack, table, rows)
        if not output and sys.stdout.isatty():
            batches = map(new.readable, batches)
        piped = table.format if table.format in ("csv", "jsonl") else "tsv"
        schema = new.schema() if ending(output) == ".parquet" else None
        common.emit(output, new.names, batches, piped, schema, escape=args.escape_formulas)
    if journal and args.resume:
        common.tell(f"resumed: the scores of {journal.reused:,} texts were reused")


def run(args: argparse.Namespace) -> None:
    first, *more = args.inputs
    source = replace(
        common.source(args, first),
        keep_blank=args.keep_blank,
        report_blank=True,
        keep_bad=args.on_error == "skip",
        more=tuple(more),
    )
    if more and (args.ray or any(map(is_url, args.inputs))):
        raise FluencyError("--ray and URLs take one file or folder; put the files in a folder")
    if args.gpus is not None and not args.ray:
        raise FluencyError("--gpus is for --ray; without it, choose a GPU as in neural:device=cuda")
    if is_url(first) and first == args.output:
        raise FluencyError("the output is the input; name another URL to write")
    if args.ray or _into_folder(source, args.output):
        _sharded(args, source)
    else:
        _streamed(args, source)
