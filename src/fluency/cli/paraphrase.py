import argparse
import os

from fluency.cli import common, outputs
from fluency.core.errors import FluencyError
from fluency.corpora.texts import open_texts, read_corpus
from fluency.io.table import unused
from fluency.reward.learner import Paraphraser
from fluency.reward.learning.policy import Rewrite


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="?", help="a question in quotes, a file, a corpus's name, or -"
    )
    parser.add_argument(
        "--scorer",
        "-s",
        metavar="SPEC",
        help="the reward's scorer (default: the policy's own)",
    )
    policy = parser.add_mutually_exclusive_group()
    policy.add_argument("--train", metavar="FILE", help="first learn a policy on these questions")
    policy.add_argument(
        "--model", metavar="NAME", help="moves (the default), neural, or a saved policy's file"
    )
    task = parser.add_mutually_exclusive_group()
    task.add_argument("--mend", action="store_true", help="leave a good question as it is")
    task.add_argument(
        "--count", "-n", type=common.count, metavar="N", help="up to N paraphrases, a row for each"
    )
    parser.add_argument("--save", metavar="FILE", help="write the policy")
    parser.add_argument("--seed", type=common.seed, default=0)
    parser.add_argument("--column", metavar="NAME", help="the column of questions")
    common.add_output(parser)
    parser.set_defaults(extends="input")
    common.add_reading(parser)


def _rewrites(
    learner: Paraphraser, texts: list[str], args: argparse.Namespace
) -> list[list[Rewrite]]:
    """A question with no paraphrase keeps its row."""
    if args.count:
        found = zip(texts, learner.paraphrases(texts, args.count), strict=True)
        return [own or [Rewrite(text, text, (), 0.0)] for text, own in found]
    return [[rewrite] for rewrite in (learner.mend if args.mend else learner.paraphrase)(texts)]


def run(args: argparse.Namespace) -> None:
    if args.input is None and not (args.train and args.save):
        raise FluencyError("give a question or a file to rewrite, or --train with --save")
    learner = Paraphraser.load(args.model, args.scorer) if args.model else Paraphraser(args.scorer)
    if args.train:
        learner.fit(read_corpus(common.source(args, args.train), args.column), rng=args.seed)
    if args.save:
        learner.save(args.save)
    if args.input is None:
        return
    a_file = os.path.exists(args.input) or os.path.splitext(args.input)[1][1:].isalpha()
    if " " in args.input and not a_file:
        table, column = open_texts([args.input])
    else:
        table, column = open_texts(common.source(args, args.input), args.column)
    outputs.check_extending(args, table.whole and not args.count)
    added = [unused(name, table.columns) for name in ("rewrite", "moves", "reward")]
    batches = (
        [
            {**row, **dict(zip(added, (r.text, ", ".join(r.moves), r.reward), strict=True))}
            for (_, row), own in zip(
                batch, _rewrites(learner, table.cells(column, batch), args), strict=True
            )
            for r in own
        ]
        for batch in table.batches(1024)
    )
    common.emit(
        args.output,
        [*table.columns, *added],
        batches,
        schema=table.schema,
        escape=args.escape_formulas,
    )
