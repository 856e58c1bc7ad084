import argparse
import sys

import numpy as np

from fluency import ranking
from fluency.cli import common, outputs
from fluency.core.errors import FluencyError
from fluency.io.writer import format_of
from fluency.ranking.applying import added_names, annotated, applied
from fluency.ranking.features import GROUPS, SETS
from fluency.ranking.learners import LEARNERS
from fluency.ranking.reading import open_contexts, read_contexts
from fluency.scorers import DEFAULT, load

ACTIONS = {
    "train": "learn a ranker from rated candidates",
    "apply": "add a score and a rank to each candidate",
    "evaluate": "cross-validate, adding the feature groups one at a time",
    "agreement": "how far the raters, and the taggers, agree",
    "raters": "a model per rater, with what each one weighs",
    "tagger": "learn to tag dialogue acts",
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, summary in ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        action.add_argument(
            "data", help="JSON Lines of contexts, a table of candidates, or a corpus's name"
        )
        if name in ("train", "tagger"):
            action.add_argument("--output", "-o", required=True, metavar="MODEL")
        if name in ("train", "evaluate", "raters"):
            action.add_argument("--learner", choices=LEARNERS, default="maxent", type=str.lower)
            action.add_argument(
                "--features",
                default="standard",
                metavar="LIST",
                help=f"as in baseline,discuss,-pos (default: standard). Sets: {', '.join(SETS)}. Groups: {', '.join(GROUPS)}",
            )
            common.add_scorers(action, f"a fluency feature; may be repeated (default: {DEFAULT})")
            action.add_argument(
                "--tagger", metavar="MODEL", help="tags the turns that have no acts"
            )
        if name in ("train", "evaluate"):
            action.add_argument("--rater", metavar="NAME", help="use this rater's ratings alone")
        if name in ("evaluate", "raters"):
            action.add_argument("--folds", type=int, default=10, help="default: 10")
        if name == "evaluate":
            action.add_argument(
                "--no-ablation", action="store_true", help="only the ranker and the baseline"
            )
        if name == "apply":
            action.add_argument(
                "--model",
                metavar="MODEL",
                help="a trained ranker's file, pretrained, or pretrained:neural=true; without one, candidates are ordered by fluency",
            )
            action.add_argument(
                "--min",
                type=float,
                metavar="SCORE",
                help="mark the one candidate to ask, or none if the pretrained ranker scores all below this, such as 0.5",
            )
            action.add_argument(
                "--scorer", "-s", metavar="SPEC", help=f"used without a model (default: {DEFAULT})"
            )
            action.add_argument(
                "--explain", action="store_true", help="add each candidate's main reasons"
            )
            common.add_output(action)
            action.set_defaults(extends="data")
        if name in ("evaluate", "agreement", "raters"):
            common.add_views(action)
        common.add_reading(action)


def _apply(args: argparse.Namespace) -> None:
    if args.model and args.scorer:
        raise FluencyError("a model has its own scorers; leave out --scorer or --model")
    if args.min is not None and not args.model:
        raise FluencyError("--min needs a model; add --model pretrained")
    table = open_contexts(common.source(args, args.data))
    contexts = read_contexts(table)
    outputs.check_extending(args, table.whole and (table.format == "jsonl" or not contexts[0].row))
    chosen = None
    if args.model:
        ranker = ranking.Ranker.load(args.model)
        scores, reasons, chosen = applied(ranker, contexts, args.explain, args.min)
        common.tell(f"ranked by {ranker.signature}")
        if chosen and None in chosen:
            common.tell(f"contexts with nothing worth asking: {chosen.count(None):,}")
    else:
        scorer = load(args.scorer or DEFAULT)
        flat = iter(scorer.score_rows([(c.text,) for x in contexts for c in x.candidates]).ravel())
        scores = [np.fromiter(flat, float, len(x.candidates)) for x in contexts]
        reasons = (
            [[scorer.explain(c.text) for c in x.candidates] for x in contexts]
            if args.explain
            else None
        )
        common.tell(
            f"no model was given, so candidates are ordered by fluency alone ({scorer.spec}); try --model pretrained"
        )
    nested, to_file = contexts[0].row is not None, args.output not in (None, "-")
    piped = (
        "jsonl" if nested or table.format == "jsonl" else "csv" if table.format == "csv" else "tsv"
    )
    shown = not to_file and sys.stdout.isatty()
    flatten = shown or (to_file and "json" not in format_of(args.output))
    rows = annotated(contexts, scores, reasons, flatten, chosen)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    if shown and nested:
        wanted = ("context_id", "id", "text", *added_names(contexts).values())
        columns = [c for c in wanted if c in columns]
    schema = None if nested else table.schema
    common.emit(args.output, columns, [rows], piped, schema, escape=args.escape_formulas)


def run(args: argparse.Namespace) -> None:
    data = common.source(args, args.data)
    if args.action == "apply":
        return _apply(args)
    if args.action == "agreement":
        return common.show(args, ranking.agreement(data))
    if args.action == "tagger":
        ranking.ActTagger().fit(data).save(args.output)
        return common.tell(f"saved {args.output}")
    ranker = ranking.Ranker(
        args.learner,
        features=args.features,
        scorers=args.scorer or DEFAULT,
        rater=getattr(args, "rater", None),
        tagger=args.tagger,
    )
    if args.action == "evaluate":
        return common.show(
            args, ranking.evaluate(data, ranker, folds=args.folds, ablation=not args.no_ablation)
        )
    if args.action == "raters":
        return common.show(args, ranking.rater_models(data, ranker, folds=args.folds))
    ranker.fit(data).save(args.output)
    for case, count in ranker.counts_.items():
        common.tell(f"{case}: {count:,}")
    if ranker.left_out_:
        common.tell(
            f"left out, because the data has nothing for them: {', '.join(ranker.left_out_)}"
        )
    common.tell(f"saved {args.output}, with the features: {', '.join(ranker.features_)}")
