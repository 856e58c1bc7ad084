"""Search queries, rated for being well-formed questions."""

from collections.abc import Iterator

from fluency.corpora.loaders.common import Files, Loader, lines
from fluency.io.table import Row


def _wellformedness(files: Files, part: str) -> Iterator[Row]:
    for line in lines(files(f"{part}.tsv")[0]):
        text, rating = line.split("\t")
        yield {"text": text, "rating": float(rating)}


PARTS = ("dev", "train")
VIEWS: dict[str, Loader] = {"texts": _wellformedness}
