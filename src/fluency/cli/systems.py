import argparse

from fluency.cli import common
from fluency.scorers import DEFAULT
from fluency.study.systems.comparing import systems


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="OUTPUTS",
        help="a table with item, system and text, or with a column per system; "
        "a file per system, or their folder; or a corpus's name",
    )
    common.add_scorers(parser, f"a scorer; may be repeated (default: {DEFAULT})")
    parser.add_argument(
        "--scores", action="append", default=[], metavar="COLUMN", help="a measure made elsewhere"
    )
    parser.add_argument(
        "--system",
        action="append",
        default=[],
        metavar="NAME",
        help="compare this system, or this column; may be repeated (default: all)",
    )
    parser.add_argument("--clean", action="store_true", help="remove what decoding left behind")
    parser.add_argument(
        "--skip-empty", action="store_true", help="leave empty outputs out (default: they fail)"
    )
    parser.add_argument(
        "--unpaired", action="store_true", help="the systems were not given the same items"
    )
    parser.add_argument(
        "--line",
        type=float,
        metavar="SCORE",
        help="the first measure's pass mark (0.5, if it runs from 0 to 1)",
    )
    parser.add_argument(
        "--adjustment",
        choices=("holm", "bh"),
        help="default: holm, or max-T if there are very few documents",
    )
    parser.add_argument("--seed", type=common.seed, default=0)
    columns = parser.add_argument_group("columns with other names")
    columns.add_argument("--column", metavar="COLUMN", help="the outputs (default: text)")
    columns.add_argument("--item", metavar="COLUMN", help="what a system was given (default: item)")
    columns.add_argument("--system-column", metavar="COLUMN", help="default: system")
    columns.add_argument(
        "--group", metavar="COLUMN", help="items to resample together (default: document)"
    )
    columns.add_argument(
        "--rating",
        action="append",
        default=[],
        metavar="COLUMN",
        help="people's ratings; repeat it for a column per rater (default: rating)",
    )
    common.add_views(parser)
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    sources = [common.source(args, path) for path in args.inputs]
    result = systems(
        sources if len(sources) > 1 else sources[0],
        args.scorer,
        scores=args.scores,
        column=args.column,
        item=args.item,
        system_column=args.system_column,
        only=args.system,
        group=args.group,
        rating=args.rating,
        paired=not args.unpaired,
        clean=args.clean,
        skip_empty=args.skip_empty,
        line=args.line,
        adjustment=args.adjustment,
        rng=args.seed,
    )
    common.show(args, result)
