import argparse

from fluency.cli import common
from fluency.scorers import DEFAULT
from fluency.study.evaluation import evaluate


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ratings", help="a table with text and rating, or a corpus's name")
    common.add_scorers(parser, f"a scorer; may be repeated (default: {DEFAULT})")
    parser.add_argument(
        "--scores", action="append", default=[], metavar="COLUMN", help="a measure made elsewhere"
    )
    parser.add_argument("--column", metavar="NAME", help="the column of texts")
    parser.add_argument(
        "--rating",
        action="append",
        default=[],
        metavar="COLUMN",
        help="higher is more fluent; repeat it for a column per rater",
    )
    parser.add_argument(
        "--combine", action="store_true", help="add the measures' cross-validated combination"
    )
    common.add_study(parser)
    common.add_views(parser)
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    result = evaluate(
        common.source(args, args.ratings),
        args.scorer or ([] if args.scores else [DEFAULT]),
        scores=args.scores,
        column=args.column,
        rating=args.rating,
        group=args.group,
        combine=args.combine,
        adjustment=args.adjustment,
        rng=args.seed,
    )
    common.show(args, result)
