import argparse

from fluency.cli import common
from fluency.corpora.texts import read_corpus
from fluency.study.pairs import KINDS, make_pairs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", help="good questions: a file, a corpus's name, or -")
    parser.add_argument(
        "--kind",
        action="append",
        default=[],
        help=f"may be repeated (default: all; with --terms, LF alone): {', '.join(KINDS)}",
    )
    parser.add_argument(
        "--terms",
        metavar="FILE",
        help="important bigrams for LF, one per line (default: found by LLR)",
    )
    parser.add_argument("--per-question", type=int, default=1, metavar="N", help="default: 1")
    parser.add_argument(
        "--equal-length", action="store_true", help="only pairs with equal word counts"
    )
    parser.add_argument("--seed", type=common.seed, default=0)
    parser.add_argument("--column", metavar="NAME", help="the column of questions")
    common.add_output(parser)
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    rows = make_pairs(
        read_corpus(common.source(args, args.input), args.column),
        args.kind,
        terms=args.terms,
        per_question=args.per_question,
        equal_length=args.equal_length,
        rng=args.seed,
    )
    common.emit(args.output, ["better", "worse", "kind"], [rows], escape=args.escape_formulas)
