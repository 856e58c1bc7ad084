import argparse
import re
from pathlib import Path
from typing import Any

from fluency.cli import common
from fluency.core.errors import FluencyError
from fluency.core.records import SIGNIFICANT, counted
from fluency.core.rubric import SCALE, read_rubric
from fluency.study import rating
from fluency.study.rating import analysis, handout, planning, sampling


def _scale(text: str) -> tuple[int, int]:
    if not (ends := re.fullmatch(r"\s*(-?\d{1,6})\s*(?:-|–|to|\.\.|:|,)\s*(-?\d{1,6})\s*", text)):
        raise argparse.ArgumentTypeError("write a scale as in 1-7")
    return int(ends[1]), int(ends[2])


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("outputs", help="a table with text, and perhaps item and system")
    parser.add_argument("--column", metavar="NAME", help="the column of texts")
    parser.add_argument("--item", metavar="COLUMN", help="what outputs share (default: item)")
    parser.add_argument("--seed", type=common.seed, default=0)
    common.add_reading(parser)


def _add_per_item(parser: argparse.ArgumentParser, default: int | None) -> None:
    parser.add_argument(
        "--per-item",
        type=common.count,
        default=default,
        metavar="N",
        help=f"raters of each item (default: {planning.PER_ITEM})",
    )


def _options(args: argparse.Namespace, names: str) -> dict[str, Any]:
    """Each of these flags is the keyword of the same name."""
    return {name: getattr(args, "seed" if name == "rng" else name) for name in names.split()}


def _configure_power(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--difference", type=float, required=True, help="the gap in mean rating to find")
    add("--systems", type=common.count, default=2, metavar="N", help="default: 2")
    _add_per_item(parser, planning.PER_ITEM)
    add("--sd", type=float, help=f"the spread of one system's ratings (default: {planning.SD:g})")
    add("--agreement", type=float, help=f"two raters' correlation (default: {planning.AGREEMENT})")
    add("--pilot", metavar="RATINGS", help="earlier ratings, in place of --sd and --agreement")
    add("--power", type=float, default=0.8, help="default: 0.8")
    add("--alpha", type=float, default=SIGNIFICANT, help=f"default: {SIGNIFICANT}")
    common.add_views(parser)
    common.add_reading(parser)


def _power(args: argparse.Namespace) -> None:
    options = _options(args, "systems per_item sd agreement power alpha")
    pilot = args.pilot and common.source(args, args.pilot)
    common.show(args, rating.items_needed(args.difference, pilot=pilot, **options))


def _configure_sample(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--items", "-n", type=int, required=True, metavar="N", help="how many items to draw")
    add("--by", action="append", default=[], metavar="COLUMN", help="strata; may be repeated")
    add("--scorer", "-s", metavar="SPEC", help="also stratify by bands of this scorer's scores")
    add("--bands", type=common.count, default=sampling.BANDS, help=f"default: {sampling.BANDS}")
    add("--equal", action="store_true", help="as many from each stratum, whatever its size")
    common.add_output(parser)
    _add_outputs(parser)


def _sample(args: argparse.Namespace) -> None:
    options = _options(args, "by scorer bands equal column item rng")
    rows = rating.sample(common.source(args, args.outputs), args.items, **options)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    common.emit(args.output, columns, [rows], escape=args.escape_formulas)
    common.tell(f"drew {counted(args.items, 'item')}, with {counted(len(rows), 'text')}")


def _configure_sheets(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", "-o", required=True, metavar="FOLDER", help="a new folder")
    add("--raters", required=True, metavar="NAMES", help="a number, or names with commas between")
    _add_per_item(parser, None)
    for name, default, meaning in (
        ("overlap", handout.OVERLAP, "of the items that every rater gets"),
        ("repeats", handout.REPEATS, "of each sheet that comes twice"),
    ):
        add(
            f"--{name}",
            type=float,
            default=default,
            help=f"the share {meaning} (default: {default})",
        )
    add("--scale", type=_scale, default=SCALE, metavar="LOW-HIGH", help="default: 1-5")
    add("--instructions", metavar="FILE", help="text for the raters (default: the fluency rubric)")
    add("--show", action="append", default=[], metavar="COLUMN", help="context that raters see")
    add("--together", action="store_true", help="keep an item's outputs side by side")
    common.add_views(parser)
    _add_outputs(parser)


def _sheets(args: argparse.Namespace) -> None:
    options = _options(args, "per_item overlap repeats scale show together column item rng")
    options["instructions"] = args.instructions and read_rubric(args.instructions)
    source = common.source(args, args.outputs)
    common.show(args, rating.write_sheets(source, args.output, args.raters, **options))


def _configure_merge(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", help="the folder that `study sheets` made, or its key")
    add("sheets", nargs="*", help="filled-in sheets, or folders of them (default: the study's own)")
    common.add_output(parser)
    parser.set_defaults(extends="study")  # the ratings may be kept in the study's folder
    add("--strict", action="store_true", help="fail, and write nothing, if there is any problem")
    add("--encoding", default="utf-8", help="of sheets that came back as CSV (default: utf-8)")
    common.add_views(parser)


def _merge(args: argparse.Namespace) -> None:
    merged = rating.merge(args.study, args.sheets, encoding=args.encoding)
    if args.output and Path(args.output).resolve() in [Path(x).resolve() for x in merged.files]:
        raise FluencyError(f"{args.output} is the key or a sheet; write the ratings to a new file")
    refused = not merged.rows or (args.strict and merged.problems)
    if args.output and not refused:
        common.emit(args.output, list(merged.rows[0]), [merged.rows], escape=args.escape_formulas)
    if args.output == "-":
        common.save_views(args, merged, printing=False)
        common.tell(merged.verdict)
    else:
        common.show(args, merged)
    if refused:
        raise FluencyError("no ratings were written; mend the sheets, and merge them again")
    if not args.output:
        common.tell("to keep the ratings, add: -o ratings.csv")


def _configure_report(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ratings", help="a table of ratings, such as `study merge` writes, or a corpus's name")
    add("--column", metavar="NAME", help="the column of texts")
    add("--rating", action="append", default=[], metavar="COLUMN", help="as for evaluate")
    add("--level", choices=analysis.LEVELS, default="ordinal", help="of α (default: ordinal)")
    add("--without", action="append", default=[], metavar="RATER", help="leave this rater out")
    common.add_study(parser)
    common.add_views(parser)
    common.add_reading(parser)


def _report(args: argparse.Namespace) -> None:
    options = _options(args, "column rating group level without adjustment rng")
    common.show(args, rating.report(common.source(args, args.ratings), **options))


ACTIONS = {
    "power": ("say how many items a study needs", _configure_power, _power),
    "sample": ("draw a stratified sample of items", _configure_sample, _sample),
    "sheets": ("write a blind workbook for each rater, and a key", _configure_sheets, _sheets),
    "merge": ("join the filled-in sheets, and name the bad cells", _configure_merge, _merge),
    "report": ("agreement, raters who stand out, and system effects", _configure_report, _report),
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, (summary, add_flags, _) in ACTIONS.items():
        add_flags(actions.add_parser(name, help=summary, description=summary, allow_abbrev=False))


def run(args: argparse.Namespace) -> None:
    ACTIONS[args.action][2](args)
