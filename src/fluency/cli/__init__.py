"""The ``fluency`` command. Each subcommand is a module with ``configure`` and ``run``."""

import argparse
import io
import os
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from fluency.core.errors import EmptyTextWarning, FluencyError, FluencyWarning

COMMANDS = {
    "demo": "try the library on its starter questions",
    "score": "add a fluency score to each question in a file",
    "explain": "show a question with its weak spots marked",
    "extract": "collect a speaker's questions or turns from transcripts",
    "train": "train a scorer and save it",
    "pairs": "make better/worse pairs by corrupting good questions",
    "compare": "find which measure agrees with better/worse pairs",
    "evaluate": "correlate measures with people's ratings",
    "grid": "separate the effect of the model from that of its corpus",
    "rank": "train, apply and evaluate a ranker of candidate questions",
    "paraphrase": "rewrite a question, and show the moves",
    "audit": "see how often cheats beat people's rewrites under a reward",
    "stats": "run a statistical test on columns of a table",
    "corpora": "list or fetch the public corpora",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}; see: {self.prog} --help\n")


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="fluency", description="Score, compare and rank generated questions.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        # No abbreviated flags: a flag added later must not break a script that used one.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            module = import_module(f"fluency.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = _parser(argv)
    args = parser.parse_args(argv)
    if "run" not in args:
        print(import_module("fluency").__version__ if args.version else parser.format_help())
        return 0
    from fluency.cli import outputs
    from fluency.cli.common import tell

    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    empty = Counter[float]()
    notes: list[str] = []  # told at the end, so that an error stands alone

    def show(message: Any, *_: Any, **__: Any) -> None:
        if isinstance(message, EmptyTextWarning):  # one count for the file, not one per batch
            empty[message.value] += message.count
        else:
            notes.append(str(message))

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", FluencyWarning)
            warnings.showwarning = show
            outputs.check(args)
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except FluencyError as error:
        tell(f"fluency: error: {error}")
        return 1
    except OSError as error:
        tell(f"fluency: error: {error.filename or 'input/output'}: {error.strerror or error}")
        return 1
    except KeyboardInterrupt:
        return 130
    notes += [str(EmptyTextWarning(count, value)) for value, count in empty.items()]
    for note in dict.fromkeys(notes):
        tell(f"fluency: warning: {note}")
    return 0
