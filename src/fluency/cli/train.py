import argparse
from typing import Any

from fluency.cli import common
from fluency.core.errors import FluencyError
from fluency.corpora.judgements import rating_columns
from fluency.corpora.texts import open_texts, read_corpus
from fluency.report import terminal
from fluency.scorers import load


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "spec", help="the scorer to train, such as llr, ngram:order=4, fast or combined"
    )
    parser.add_argument(
        "corpus",
        nargs="?",
        help="good questions: a file or a corpus's name; the same as corpus= in the spec",
    )
    parser.add_argument(
        "--output",
        "-o",
        required=True,
        metavar="MODEL",
        help="where to save it; ngram writes ARPA to a .arpa file",
    )
    parser.add_argument("--column", metavar="NAME", help="the corpus's column of texts")
    parser.add_argument(
        "--ratings", metavar="FILE", help="text and rating, for fast, neural or combined"
    )
    parser.add_argument("--pairs", metavar="FILE", help="better and worse, for combined")
    common.add_scorers(parser, "a measure for combined; may be repeated")
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    paths = {key: path for key in ("corpus", "ratings", "pairs") if (path := getattr(args, key))}
    options: dict[str, Any] = {key: common.source(args, path) for key, path in paths.items()}
    if args.corpus:
        table, column = open_texts(options["corpus"], args.column)
        if args.spec.partition(":")[0].lower() in ("fast", "neural") and rating_columns(table):
            raise FluencyError(f"{args.corpus} holds ratings; pass it as --ratings {args.corpus}")
        options["corpus"] = read_corpus(table, column)
    if args.scorer:
        options["scorers"] = args.scorer
    scorer = load(args.spec, **options)
    scorer.name_sources(**paths)
    if not args.output.lower().endswith(".arpa"):
        scorer.save(args.output)
    elif hasattr(scorer, "write_arpa"):
        scorer.write_arpa(args.output)
    else:
        raise FluencyError(f"only ngram writes ARPA; save {scorer.name} as a .fluency file")
    if figures := getattr(scorer, "cross_validation", None):
        figure = "agreement" if scorer.settings.get("pairs") else "ρ"
        common.console().print(
            terminal.grid(["measure", f"{figure}, cross-validated"], figures.items())
        )
    common.tell(f"saved {args.output}: {scorer.signature}")
