"""Minimal pairs, a part per paradigm."""

from collections.abc import Iterator

from fluency.core.errors import FluencyError
from fluency.corpora.loaders.common import Files, Loader, better_side, objects
from fluency.io.table import Row


def _blimp(files: Files, part: str) -> Iterator[Row]:
    paths = [path for path in files("data/*.jsonl") if part in ("", path.stem.lower())]
    if not paths:
        raise FluencyError(f"blimp has no paradigm {part!r}; name one such as blimp/wh_island")
    for entry in (entry for path in paths for entry in objects(path)):
        yield {
            "better": entry["sentence_good"],
            "worse": entry["sentence_bad"],
            "kind": entry["linguistics_term"],
        }


PARTS = None
VIEWS: dict[str, Loader] = {"pairs": _blimp, "texts": better_side(_blimp)}
