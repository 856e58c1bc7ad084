import argparse

from fluency.cli import common
from fluency.reward.audit import audit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pairs", help="a file or a corpus's name: better is a person's rewrite of worse"
    )
    parser.add_argument(
        "--reward",
        action="append",
        default=[],
        metavar="SPEC",
        help="audit the paraphrase reward built on this scorer; may be repeated (default: fast)",
    )
    common.add_scorers(parser, "audit this scorer's bare score; may be repeated")
    parser.add_argument(
        "--search",
        type=int,
        default=5,
        metavar="N",
        help="pairs for which an adversary looks for the best-paid cheat (default: 5)",
    )
    parser.add_argument("--seed", type=common.seed, default=0)
    common.add_views(parser)
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    pairs = common.source(args, args.pairs)
    common.show(
        args, audit(pairs, args.reward, scorers=args.scorer, search=args.search, rng=args.seed)
    )
