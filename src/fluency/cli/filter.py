import argparse
from dataclasses import replace
from functools import partial

from fluency.cli import common
from fluency.core.errors import FluencyError
from fluency.io import writer
from fluency.io.reader import Source
from fluency.io.table import Table
from fluency.scorers import DEFAULT
from fluency.study.filtering import filtering


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        default=["-"],
        metavar="INPUT",
        help="files, folders, a corpus's name, or - for standard input",
    )
    common.add_scorers(parser, f"the scorer (default: {DEFAULT})")
    parser.add_argument(
        "--column", metavar="NAME", help="the column of texts (default: text or question)"
    )
    common.add_output(parser)
    parser.add_argument("--rejected", metavar="OUT", help="a file for the rest, with the reasons")
    parser.add_argument("--clean", action="store_true", help="first remove what decoding left")
    parser.add_argument(
        "--jobs",
        type=common.count,
        metavar="N",
        help="worker processes (default: all cores, where that helps)",
    )
    rules = parser.add_argument_group("what to keep")
    rules.add_argument(
        "--min",
        type=float,
        metavar="SCORE",
        help="this score or more (default: 0.5, if the scorer runs from 0 to 1)",
    )
    rules.add_argument("--questions-only", action="store_true", help="drop what asks nothing")
    rules.add_argument(
        "--drop-fault",
        action="append",
        default=[],
        metavar="KIND",
        help="drop texts with this fault, whatever they score; may be repeated",
    )
    rules.add_argument("--drop-duplicates", action="store_true", help="drop near-duplicates")
    rules.add_argument("--best-of", metavar="COLUMN", help="the best row for each of its values")
    rules.add_argument(
        "--top", type=common.count, default=1, metavar="N", help="the best N (default: 1)"
    )
    labels = parser.add_argument_group("choosing the threshold")
    labels.add_argument("--labels", metavar="FILE", help="texts marked good or bad")
    labels.add_argument("--label", metavar="COLUMN", help="their marks (default: label or rating)")
    labels.add_argument(
        "--precision", type=float, metavar="SHARE", help="of the kept rows, that should be good"
    )
    labels.add_argument(
        "--recall", type=float, metavar="SHARE", help="of the good rows, that should be kept"
    )
    labels.add_argument("--seed", type=common.seed, default=0)
    common.add_views(parser)
    common.add_reading(parser)


def _print(table: Table, columns: list[str], batches: writer.Batches, escape: bool) -> None:
    piped = table.format if table.format in ("csv", "jsonl", "text") else "tsv"
    if piped == "text":
        columns, batches = filtering.only_given(table, batches)
    common.emit(None, columns, batches, piped, escape=escape)


def run(args: argparse.Namespace) -> None:
    printing, escape = args.output in (None, "-"), args.escape_formulas
    if len(args.scorer) > 1:
        raise FluencyError("filter takes one scorer; to use several, pipe one filter into the next")
    if args.rejected == "-" or (printing and common.prints_report(args)):
        raise FluencyError(
            "only the kept rows or the report can be printed; name files for the rest"
        )
    first, *more = args.inputs
    source = replace(common.source(args, first), report_blank=True, more=tuple(more))
    labels = args.labels and Source(args.labels, encoding=args.encoding)
    result = filtering.filter(
        source,
        args.scorer[0] if args.scorer else DEFAULT,
        min=args.min,
        output=partial(_print, escape=escape)
        if printing
        else filtering.to_file(args.output, escape),
        rejected=args.rejected and filtering.to_file(args.rejected, escape),
        column=args.column,
        questions_only=args.questions_only,
        drop_faults=args.drop_fault,
        drop_duplicates=args.drop_duplicates,
        best_of=args.best_of,
        top=args.top,
        clean=args.clean,
        labels=replace(source, more=()) if args.labels == first != "-" else labels,
        label=args.label,
        precision=args.precision,
        recall=args.recall,
        jobs=args.jobs,
        rng=args.seed,
    )
    if printing:
        common.save_views(args, result)
        common.tell(result.verdict)
    else:
        common.show(args, result)
