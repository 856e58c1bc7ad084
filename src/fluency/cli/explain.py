import argparse

from fluency.cli import common
from fluency.core.errors import FluencyError, TextError
from fluency.io.writer import to_json
from fluency.report import terminal
from fluency.scorers import DEFAULT, load


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("questions", nargs="+", metavar="QUESTION", help="in quotes")
    common.add_scorers(parser, f"a scorer; may be repeated (default: {DEFAULT})")
    parser.add_argument("--json", action="store_true", help="print one JSON object per explanation")


def run(args: argparse.Namespace) -> None:
    for scorer in [load(spec) for spec in args.scorer or [DEFAULT]]:
        for number, question in enumerate(args.questions, 1):
            try:
                found = scorer.explain(question)
            except TextError as error:
                raise FluencyError(f"question {number} {error.reason}") from None
            if args.json:
                print(to_json({**found.to_dict(), "signature": scorer.signature}))
            else:
                shown = terminal.explanation(scorer.spec, found, by_fault=scorer.diagnoses)
                common.console().print(shown)
