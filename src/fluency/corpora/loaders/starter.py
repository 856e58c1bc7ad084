"""The model-written starter set."""

from collections.abc import Iterator

from fluency.corpora.loaders.common import Files, Loader, lines, objects, tsv
from fluency.corpora.registry import HOME
from fluency.io.table import Row


def _starter(files: Files, part: str) -> Iterator[Row]:
    return ({"text": line} for line in lines(HOME / "starter" / "questions.txt"))


def _starter_pairs(files: Files, part: str) -> Iterator[Row]:
    return tsv(HOME / "starter" / "pairs.tsv")


def _starter_contexts(files: Files, part: str) -> Iterator[Row]:
    return objects(HOME / "starter" / "tutoring.jsonl")


PARTS = ()
VIEWS: dict[str, Loader] = {
    "texts": _starter,
    "pairs": _starter_pairs,
    "ranking": _starter_contexts,
}
