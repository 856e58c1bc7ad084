import argparse

from fluency.cli import common
from fluency.core.errors import unknown
from fluency.corpora.catalogue import GROUPS
from fluency.corpora.registry import data_folder, registry


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "fetch"], default="list")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="corpora to fetch, or to describe in full"
    )


def run(args: argparse.Namespace) -> None:
    known = registry()
    names = [member for name in args.names for member in GROUPS.get(name.lower(), [name.lower()])]
    for name in names or [""] * (args.action == "fetch" and not args.names):
        if name not in known:
            raise unknown("corpus", name, known)
    if args.action == "list" and not names:
        starter = ("starter", "yes", "Model-written physics tutoring questions", "MIT")
        rows = [
            starter,
            *((c.name, "yes" if c.present else "no", c.about, c.licence) for c in known.values()),
        ]
        columns = ("name", "fetched", "holds", "licence")
        common.emit(None, columns, [[dict(zip(columns, row, strict=True)) for row in rows]])
    for corpus in (known[name] for name in names):
        if args.action == "fetch":
            corpus.fetch(repair=True)
        print(f"{corpus.name}: {corpus.about}")
        print(f"  folder:   {data_folder() / corpus.name}")
        print(f"  source:   https://github.com/{corpus.github} at {corpus.commit}")
        print(f"  licence:  {corpus.licence}")
        print(f"  labels:   {corpus.labelled_by or 'none'}")
        print(f"  cite:     {corpus.citation}")
