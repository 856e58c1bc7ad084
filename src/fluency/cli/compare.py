import argparse

from fluency.cli import common
from fluency.study.comparison import compare


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pairs", help="a table with better and worse, or S, MF and LF; or a corpus's name"
    )
    common.add_scorers(parser)
    parser.add_argument(
        "--scores",
        action="append",
        default=[],
        metavar="NAME",
        help="a measure in the columns NAME_better and NAME_worse (default, without --scorer: all such)",
    )
    parser.add_argument(
        "--combine", action="store_true", help="add the measures' cross-validated combination"
    )
    common.add_study(parser)
    common.add_views(parser)
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    result = compare(
        common.source(args, args.pairs),
        args.scorer,
        scores=args.scores,
        group=args.group,
        combine=args.combine,
        adjustment=args.adjustment,
        rng=args.seed,
    )
    common.show(args, result)
