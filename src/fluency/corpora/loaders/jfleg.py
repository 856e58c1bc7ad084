"""Learners' sentences and their corrections."""

from collections.abc import Iterator

from fluency.core.normalising import tidy
from fluency.corpora.loaders.common import Files, Loader, better_side, lines
from fluency.io.table import Row


def _jfleg(files: Files, part: str) -> Iterator[Row]:
    columns = [lines(path) for path in files("*.src") + files("*.ref?")]
    for source, *corrections in zip(*columns, strict=True):
        for correction in dict.fromkeys(map(tidy, corrections)):
            if correction != tidy(source):
                yield {"better": correction, "worse": tidy(source)}


PARTS = ("dev",)
VIEWS: dict[str, Loader] = {"pairs": _jfleg, "texts": better_side(_jfleg)}
