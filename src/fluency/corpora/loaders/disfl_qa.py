"""Questions, each with a disfluent spoken version."""

import json
from collections.abc import Iterator

from fluency.corpora.loaders.common import Files, Loader, better_side
from fluency.io.table import Row


def _disfl(files: Files, part: str) -> Iterator[Row]:
    for entry in json.loads(files(f"{part}.json")[0].read_bytes()).values():
        yield {"better": entry["original"], "worse": entry["disfluent"]}


PARTS = ("dev", "train")
VIEWS: dict[str, Loader] = {"pairs": _disfl, "texts": better_side(_disfl)}
