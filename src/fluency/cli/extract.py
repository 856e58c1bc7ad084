import argparse
from collections import Counter

from fluency.cli import common
from fluency.core.errors import FluencyError
from fluency.corpora.extraction import extract
from fluency.text.questions import WILSON_WH, wh_word


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help='"Tutor: ..." text, a table with speaker and text, or a corpus',
    )
    parser.add_argument(
        "--speaker", help="whose questions to keep, or all (default: the tutor or teacher)"
    )
    parser.add_argument(
        "--wh", default=",".join(WILSON_WH), help="the wh-words to keep (default: %(default)s)"
    )
    parser.add_argument(
        "--unique", action="store_true", help="keep one copy of a repeated question"
    )
    common.add_output(parser)
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    questions = [
        q
        for path in args.inputs
        for q in extract(common.source(args, path), args.speaker, wh=args.wh)
    ]
    if args.unique:
        questions = list(dict.fromkeys(questions))
    if not questions:
        raise FluencyError('found no wh-questions (they must end in "?"); check --speaker and --wh')
    common.emit(args.output, ["text"], [[{"text": question} for question in questions]], "text")
    counts = ", ".join(
        f"{word} {n:,}" for word, n in Counter(map(wh_word, questions)).most_common()
    )
    common.tell(f"{len(questions):,} question{'s' * (len(questions) > 1)}: {counts}")
