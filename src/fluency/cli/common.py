"""Flags and output that several commands share."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from rich.console import Console

from fluency.core.files import write_text
from fluency.io import writer
from fluency.io.reader import FORMATS, Source
from fluency.report import terminal

_VIEWS = ("html", "markdown", "latex", "latex-table")


def tell(message: str) -> None:
    """A line for the person, kept out of the data."""
    print(terminal.safe(message), file=sys.stderr)


def console() -> Console:
    return Console(
        highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 120
    )


def seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("a seed is a whole number, 0 or more")
    return int(text)


def count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 10_000:
        raise argparse.ArgumentTypeError("give a whole number from 1 to 10000")
    return int(text)


def add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    group.add_argument(
        "--format", choices=sorted(set(FORMATS.values())), help="default: from the file's ending"
    )
    group.add_argument("--encoding", default="utf-8", help="default: utf-8")
    group.add_argument("--sheet", help="the sheet of an xlsx workbook")
    header = group.add_mutually_exclusive_group()
    header.add_argument(
        "--header", type=count, metavar="N", help="the header's line or row (default: it is found)"
    )
    header.add_argument(
        "--no-header",
        action="store_true",
        help="the first row is data; columns are named 1, 2, ...",
    )


def source(args: argparse.Namespace, path: str) -> Source:
    return Source(
        path, args.format, args.encoding, args.sheet, not args.no_header, header_row=args.header
    )


def add_scorers(parser: argparse.ArgumentParser, help: str = "a scorer; may be repeated") -> None:
    parser.add_argument("--scorer", "-s", action="append", default=[], metavar="SPEC", help=help)


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", "-o", metavar="OUT", help="a file, in the format that its ending names"
    )
    parser.add_argument(
        "--escape-formulas",
        action="store_true",
        help="put ' before each CSV or TSV cell that a spreadsheet would run",
    )


def add_views(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the report")
    group.add_argument("--json", action="store_true", help="print JSON in place of tables")
    group.add_argument("--full", action="store_true", help="print the long breakdowns too")
    for view in _VIEWS:
        what = "the main table, to paste into a paper" if view == "latex-table" else "this file"
        group.add_argument(f"--{view}", metavar="OUT", help=f"also write {what}; - prints it")


def _view_paths(args: argparse.Namespace) -> dict[str, str]:
    return {view: path for view in _VIEWS if (path := getattr(args, view.replace("-", "_")))}


def prints_report(args: argparse.Namespace) -> bool:
    """Whether a flag asks for the report on standard output."""
    return args.json or "-" in _view_paths(args).values()


def save_views(args: argparse.Namespace, result: Any, printing: bool = True) -> None:
    for view, path in _view_paths(args).items():
        from fluency.report.views import render

        if path != "-":
            write_text(path, render(result, view))
        elif printing:
            sys.stdout.write(render(result, view))


def show(args: argparse.Namespace, result: Any) -> None:
    from fluency.report.views import document, render

    save_views(args, result)
    if args.json:
        sys.stdout.write(render(result, "json"))
    elif not prints_report(args):
        console().print(terminal.report(document(result), args.full))


def add_study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--group", metavar="COLUMN", help="rows to resample together (default: group)"
    )
    parser.add_argument("--adjustment", choices=("holm", "bh"), default="holm")
    parser.add_argument("--seed", type=seed, default=0)


def emit(
    output: str | None,
    columns: Sequence[str],
    batches: writer.Batches,
    piped: str = "tsv",
    schema: Any = None,
    *,
    escape: bool = False,
) -> None:
    """Rows go to a file, to a terminal as a table, or to a pipe as plain data."""
    if output and output != "-":
        writer.write(output, columns, batches, schema, escape=escape)
    elif not sys.stdout.isatty():
        writer.write_stream(sys.stdout, piped, columns, batches, escape=escape)
    else:
        for batch in batches:
            console().print(
                terminal.grid(columns, ([row.get(c) for c in columns] for row in batch))
            )
