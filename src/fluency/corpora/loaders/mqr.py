"""Ill-formed question titles and their rewrites."""

from collections.abc import Iterator

from fluency.corpora.loaders.common import Files, Loader, better_side, tsv
from fluency.io.table import Row


def _mqr(files: Files, part: str) -> Iterator[Row]:
    for row in tsv(files("data/dev.tsv")[0]):
        yield {"better": row["well formed"], "worse": row["ill formed"]}


PARTS = ("dev",)
VIEWS: dict[str, Loader] = {"pairs": _mqr, "texts": better_side(_mqr)}
