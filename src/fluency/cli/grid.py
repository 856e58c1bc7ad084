import argparse

from fluency.cli import common
from fluency.study.grid import grid


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pairs", help="as for compare")
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="SPEC",
        help="a scorer that takes a corpus; give two or more",
    )
    parser.add_argument(
        "--corpus", action="append", default=[], help="a file or a corpus's name; give two or more"
    )
    parser.add_argument("--group", metavar="COLUMN", help="rows to resample together")
    parser.add_argument("--seed", type=common.seed, default=0)
    common.add_views(parser)
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    pairs = common.source(args, args.pairs)
    common.show(args, grid(pairs, args.model, args.corpus, group=args.group, rng=args.seed))
