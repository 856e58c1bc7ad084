"""The ``fluency`` command. Each subcommand is a module with ``configure`` and ``run``."""

import argparse
import io
import os
import signal
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

from fluency.core.errors import (
    CountedWarning,
    EmptyTextWarning,
    FluencyError,
    FluencyWarning,
    out_of_memory,
)

COMMANDS = {
    "demo": "try the library on its starter questions",
    "score": "add a fluency score to each question in a file",
    "explain": "show a question with its weak spots marked",
    "extract": "collect a speaker's questions or turns from transcripts",
    "systems": "find which generator is more fluent",
    "filter": "keep the questions that pass, and say why the rest do not",
    "train": "train a scorer and save it",
    "pairs": "make better/worse pairs by corrupting good questions",
    "compare": "find which measure agrees with better/worse pairs",
    "evaluate": "correlate measures with people's ratings",
    "study": "run a study in which people rate texts",
    "grid": "separate the effect of the model from that of its corpus",
    "rank": "train, apply and evaluate a ranker of candidate questions",
    "paraphrase": "mend a question, or say it in other ways",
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


class _Terminated(BaseException):
    """SIGTERM, which unwinds as Ctrl-C does: workers are stopped and partial files removed."""


@contextmanager
def _terminable() -> Iterator[None]:
    def terminate(*_: Any) -> NoReturn:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _explanation(error: Exception) -> str | None:
    """What to tell the user. None for a defect, which deserves its traceback."""
    if out_of_memory(error):
        return "out of memory; try fewer --jobs, a smaller scorer, or a part of the input"
    if isinstance(error, OSError):
        return f"{error.filename or 'input/output'}: {error.strerror or error}"
    return str(error) if isinstance(error, FluencyError) else None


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
    counted = Counter[tuple[str, str]]()
    notes: list[str] = []  # told at the end, so that an error stands alone

    def show(message: Any, *_: Any, **__: Any) -> None:
        if isinstance(message, EmptyTextWarning):  # one count for the file, not one per batch
            empty[message.value] += message.count
        elif isinstance(message, CountedWarning):
            counted[message.noun, message.what] += message.count
        else:
            notes.append(str(message))

    try:
        with warnings.catch_warnings(), _terminable():
            warnings.simplefilter("always", FluencyWarning)
            warnings.showwarning = show
            outputs.check(args)
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if (explanation := _explanation(error)) is None:
            raise
        tell("; ".join([f"fluency: error: {explanation}", *getattr(error, "__notes__", ())]))
        return 1
    except (KeyboardInterrupt, _Terminated) as stop:
        for note in getattr(stop, "__notes__", ()):
            tell(f"fluency: stopped; {note}")
        return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
    notes += [str(EmptyTextWarning(count, value)) for value, count in empty.items()]
    notes += [str(CountedWarning(count, *words)) for words, count in counted.items()]
    for note in dict.fromkeys(notes):
        tell(f"fluency: warning: {note}")
    return 0
