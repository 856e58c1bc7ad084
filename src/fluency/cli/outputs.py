"""No command writes over what it reads, nor twice to one file."""

import argparse
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fluency.core.errors import FluencyError
from fluency.core.spec import parse_options

# The arguments that name something to write. Any other that names a file is an input.
OUTPUTS = ("output", "rejected", "save", "html", "markdown", "latex", "latex_table")
# Where a bare word is a file's name; elsewhere it is a column's, a scorer's or the like.
_FILES = (
    "input",
    "inputs",
    "data",
    "pairs",
    "ratings",
    "corpus",
    "train",
    "terms",
    "model",
    "outputs",
    "pilot",
    "labels",
)


def _named(args: argparse.Namespace) -> Iterator[tuple[str, str]]:
    """Each argument's values that could be paths, those inside a spec too."""
    for argument, given in vars(args).items():
        for value in given if isinstance(given, list) else [given]:
            if argument in OUTPUTS or not isinstance(value, str) or not value:
                continue
            if argument in _FILES or "." in value or os.sep in value:
                yield argument, value
            with suppress(FluencyError):
                for option in parse_options(value.partition(":")[2]).values():
                    yield "spec", option


def _holds(source: str, output: str) -> bool:
    """Whether the file ``output`` is the input ``source``, under any name, or is in that folder."""
    try:
        written = os.stat(output)
        read = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
    except (OSError, ValueError):
        return False
    if not stat.S_ISREG(written.st_mode):
        return False
    if stat.S_ISDIR(read.st_mode):
        return Path(output).resolve().is_relative_to(Path(source).resolve())
    return os.path.samestat(read, written)


def _refusal(output: str) -> FluencyError:
    return FluencyError(
        f"{output} is read by this command, and writing it would lose what it holds; "
        "name another file to write"
    )


def check(args: argparse.Namespace) -> None:
    """A command that only adds columns to a table names that argument in ``args.extends``.

    It then calls ``check_extending``, once it knows what the table is.
    """
    written: set[str] = set()
    for flag in OUTPUTS:
        output = getattr(args, flag, None)
        if not isinstance(output, str) or output == "-":
            continue
        if os.path.realpath(output) in written and output != os.devnull:
            raise FluencyError(f"{output} is named for two outputs; give each its own file")
        written.add(os.path.realpath(output))
        for argument, source in _named(args):
            extended = flag == "output" and argument == getattr(args, "extends", None)
            if _holds(source, output) and not extended:
                raise _refusal(output)


def check_extending(args: argparse.Namespace, whole: bool) -> None:
    """A table may be written back, with more columns, if it is the ``whole`` of its file."""
    if whole or args.output in (None, "-"):
        return
    for argument, source in _named(args):
        if argument == args.extends and _holds(source, args.output):
            raise _refusal(args.output)
