import argparse

from fluency.cli import common
from fluency.errors import FluencyError
from fluency.io.texts import read_corpus
from fluency.scorers import load


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", help="the scorer to train, such as llr or ngram:order=4")
    parser.add_argument(
        "corpus", nargs="?", help="a file or a corpus's name; the same as corpus= in the spec"
    )
    parser.add_argument(
        "--output",
        "-o",
        required=True,
        metavar="MODEL",
        help="where to save it; ngram writes ARPA to a .arpa file",
    )
    parser.add_argument("--column", metavar="NAME", help="the corpus's column of texts")
    common.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    if args.corpus:
        scorer = load(args.spec, corpus=read_corpus(common.source(args, args.corpus), args.column))
        scorer._settings["corpus"] = args.corpus
    else:
        scorer = load(args.spec)
    if not args.output.lower().endswith(".arpa"):
        scorer.save(args.output)
    elif hasattr(scorer, "write_arpa"):
        scorer.write_arpa(args.output)
    else:
        raise FluencyError(f"only ngram writes ARPA; save {scorer.name} as a .fluency file")
    common.tell(f"saved {args.output}: {scorer.signature}")
