import argparse
import inspect
from typing import Any

import rankstats
from fluency.cli import common
from fluency.core.errors import FluencyError
from fluency.corpora.sources import read
from fluency.corpora.surveys import as_survey
from fluency.io.table import Table
from fluency.io.writer import to_json
from fluency.report import terminal

# name -> the function, and its columns: so many, or 0 for one table of two or more
TESTS = {
    "spearman": ("spearman", (2,)),
    "kendall": ("kendall_tau_b", (2,)),
    "wilcoxon": ("wilcoxon", (1, 2)),
    "mcnemar": ("mcnemar", (2,)),
    "cochran": ("cochran_q", (0,)),
    "friedman": ("friedman", (0,)),
    "systems": ("compare_systems", (0,)),
    "correlations": ("compare_correlations", (3,)),
    "permutation": ("permutation_test", (2,)),
    "bootstrap": ("bootstrap", (1, 2)),
    "proportion": ("proportion", (1,)),
    "adjust": ("adjust", (1,)),
    "tau": ("mean_tau_b", (2,)),
    "mrr": ("mrr", (2,)),
    "top1": ("top1_accuracy", (2,)),
    "ndcg": ("ndcg", (2,)),
    "pairwise": ("pairwise_accuracy", (2,)),
    "raters": ("rater_agreement", (0,)),
    "kappa": ("cohen_kappa", (2,)),
    "alpha": ("krippendorff_alpha", (0,)),
    "tags": ("tag_agreement", (2,)),
    "power": ("pairs_needed", ()),
}
# Each flag is the keyword of the same name.
OPTIONS: dict[str, Any] = {
    "alternative": str, "method": str, "nan_policy": str, "zero_method": str, "ties": str,
    "weights": str, "level": str, "statistic": str, "adjustment": str, "k": int, "n_resamples": int,
    "confidence_level": float, "difference": float, "discordance": float, "power": float, "alpha": float,
}  # fmt: skip


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("test", choices=TESTS, metavar="TEST", help=", ".join(TESTS))
    parser.add_argument("input", nargs="?", help="a table, or - for standard input")
    parser.add_argument(
        "columns", nargs="*", metavar="COLUMN", help="for ranking metrics: gold, then scores"
    )
    parser.add_argument(
        "--groups", metavar="COLUMN", help="what ranking metrics and raters rank within"
    )
    parser.add_argument(
        "--clusters", metavar="COLUMN", help="items that share a source or a dialogue"
    )
    parser.add_argument("--seed", type=common.seed, dest="rng")
    parser.add_argument("--json", action="store_true")
    group = parser.add_argument_group("options of the test, as in Python")
    group.add_argument(
        "--correction", action="store_true", default=None, help="continuity correction"
    )
    for name, kind in OPTIONS.items():
        group.add_argument("--" + name.replace("_", "-"), type=kind)
    common.add_reading(parser)


def _data(args: argparse.Namespace, table: Table, options: dict[str, Any], gaps: bool) -> list[Any]:
    columns = [table.column([name], "check the name") for name in args.columns]
    for key in options.keys() & {"groups", "clusters"}:
        options[key] = table.names(table.column([options[key]], "check the name"))
    if args.test == "tags":
        return [
            [
                {tag.strip() for tag in cell.replace(";", ",").split(",")} - {""}
                for cell in table.labels(c)
            ]
            for c in columns
        ]
    if (args.test == "kappa" and not args.weights) or args.level == "nominal":
        data: list[Any] = [
            [cell.lower() or None for cell in table.labels(c)]
            if gaps
            else [cell.lower() for cell in table.names(c)]
            for c in columns
        ]
    else:
        data = [table.numbers(column, missing=gaps) for column in columns]
    return [dict(zip(columns, data, strict=True))] if TESTS[args.test][1] == (0,) else data


def run(args: argparse.Namespace) -> None:
    name, counts = TESTS[args.test]
    function = getattr(rankstats, name)
    accepted = inspect.signature(function).parameters
    options = {
        key: getattr(args, key)
        for key in (*OPTIONS, "groups", "clusters", "rng", "correction")
        if getattr(args, key) is not None
    }
    for key in options.keys() - accepted.keys():
        raise FluencyError(
            f"{args.test} does not take --{'seed' if key == 'rng' else key.replace('_', '-')}; leave it out"
        )
    data = []
    if counts:
        if not (len(args.columns) > 1 if counts == (0,) else len(args.columns) in counts):
            wanted = "2 or more" if counts == (0,) else " or ".join(map(str, counts))
            raise FluencyError(
                f"{args.test} takes a table and {wanted} of its columns, as in: fluency stats spearman data.csv x y"
            )
        table = read(common.source(args, args.input), [[[column] for column in args.columns]])
        if survey := as_survey(table):
            table = survey.table
        data = _data(
            args, table, options, args.nan_policy == "omit" or "nan_policy" not in accepted
        )
    elif args.difference is None:
        raise FluencyError("power needs the difference to detect, as in --difference 0.1")
    try:
        result = function(*data, **options)
    except rankstats.InputError as error:
        raise FluencyError(
            f"{error} (rows and columns count from 0)" if "[" in str(error) else str(error)
        ) from None
    if args.test == "adjust":
        print(to_json(result.tolist()) if args.json else "\n".join(f"{p:.6g}" for p in result))
    else:
        print(
            to_json(result.to_dict())
            if args.json
            else "\n".join(map(terminal.safe, str(result).split("\n")))
        )
