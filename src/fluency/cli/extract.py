import argparse
import warnings
from collections import Counter

from fluency.cli import common
from fluency.core.errors import FluencyError, FluencyWarning
from fluency.corpora.extraction import DETAILS, OTHERS, REPEAT, TAKES, Extraction
from fluency.text.asking import OTHER, UNMARKED, YES_NO
from fluency.text.questions import WH_WORDS, WILSON_WH

_NAMED_OTHERS = 5  # speakers, in a line of counts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help='"Tutor: ..." text, a table with speaker and text, SRT, WebVTT, CHAT, a chat log, a folder or a corpus',
    )
    parser.add_argument(
        "--speaker",
        action="append",
        metavar="NAME",
        help="whose questions to keep, or all; may be repeated (default: the tutor or teacher)",
    )
    parser.add_argument(
        "--take",
        choices=TAKES,
        default="wh",
        help="wh-questions, every kind of question, or whole turns (default: wh)",
    )
    parser.add_argument(
        "--wh", default=",".join(WILSON_WH), help="the wh-words to keep (default: %(default)s)"
    )
    parser.add_argument(
        "--unique", action="store_true", help="keep one copy of a repeated question"
    )
    parser.add_argument(
        "--details", action="store_true", help="add each text's kind, speaker, file, line and time"
    )
    parser.add_argument(
        "--history",
        type=common.count,
        default=0,
        metavar="N",
        help="add the details, and up to N preceding turns, for fluency rank",
    )
    parser.add_argument(
        "--on-error",
        choices=("stop", "skip"),
        default="stop",
        help="skip leaves out a transcript that cannot be used, with a warning (default: stop)",
    )
    common.add_output(parser)
    common.add_reading(parser)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _left_out(extraction: Extraction, noun: str) -> str:
    left = extraction.left_out
    wh = [word for word in WH_WORDS if left[word]]
    others = ", ".join(name for name, _ in extraction.others.most_common(_NAMED_OTHERS))
    reasons = [
        (left[YES_NO], "yes/no question", ""),
        (sum(left[word] for word in wh), "question", f" with {' or '.join(wh)}"),
        (left[OTHER], "question", " of another form"),
        (left[UNMARKED], "wh-sentence", ' with no "?"'),
        (left[REPEAT], "repeat", ""),
        (left[OTHERS], noun, f" from other speakers ({others})"),
    ]
    return ", ".join(_counted(count, what) + why for count, what, why in reasons if count)


def run(args: argparse.Namespace) -> None:
    extraction = Extraction(args.speaker, args.wh, args.unique, args.take, args.history)
    sources = (common.source(args, path) for path in args.inputs)
    rows = [row for source in sources for row in extraction.rows(source, args.on_error == "skip")]
    if extraction.problems and not rows:
        raise FluencyError(extraction.problems[0])
    for problem in extraction.problems:
        warnings.warn(f"a transcript was left out: {problem}", FluencyWarning, stacklevel=2)
    extraction.check_speakers()
    noun = "turn" if args.take == "turns" else "question"
    left_out = _left_out(extraction, noun)
    if not rows:
        wanted = {"wh": "wh-questions", "questions": "questions"}.get(args.take)
        found = f'found no {wanted} (they must end in "?")' if wanted else "found no turns"
        left_out = f", and left out {left_out}" if left_out else ""
        raise FluencyError(f"{found}{left_out}; check --speaker, --take and --wh")
    columns = [*DETAILS] if args.details or args.history else ["text"]
    columns += ["history"] if args.history else []
    piped = "jsonl" if args.history else "text"
    kept = [{c: row[c] for c in columns} for row in rows]
    common.emit(args.output, columns, [kept], piped, escape=args.escape_formulas)
    kinds = Counter(row["kind"] for row in rows).most_common()
    counts = "" if args.take == "turns" else ": " + ", ".join(f"{k} {n:,}" for k, n in kinds)
    common.tell(_counted(len(rows), noun) + counts)
    if left_out:
        common.tell(f"left out: {left_out}")
