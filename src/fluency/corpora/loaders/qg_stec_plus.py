"""Generated questions, with three judges' ratings."""

from collections.abc import Iterator
from itertools import groupby, permutations
from statistics import fmean
from xml.etree import ElementTree

from fluency.corpora.loaders.common import Files, Loader
from fluency.io.table import Row


def _stec(files: Files, part: str) -> Iterator[Row]:
    for instance in ElementTree.parse(files("*.xml")[0]).iter("instance"):
        for submission in instance.iter("submission"):
            for question in submission.iter("question"):
                # The judges gave 1 to the best and 4 to the worst.
                ratings = {
                    f"rating_{r.attrib['rater']}": 5 - int(r.attrib["correctness"])
                    for r in question
                }
                yield {
                    "text": (question.text or "").strip(),
                    "rating": fmean(ratings.values()),
                    **dict(sorted(ratings.items())),
                    "group": instance.attrib["id"],
                    "type": question.attrib["type"],
                    "system": submission.attrib["id"],
                    "passage": instance.findtext("text", "").strip(),
                }


def _stec_outputs(files: Files, part: str) -> Iterator[Row]:
    return ({"item": f"{row['group']} {row['type']}", **row} for row in _stec(files, part))


def _stec_pairs(files: Files, part: str) -> Iterator[Row]:
    for group, rows in groupby(_stec(files, part), lambda row: row["group"]):
        for a, b in permutations(rows, 2):
            comparable = a["type"] == b["type"] != "yes/no" and a["text"] != b["text"]
            if comparable and a["rating"] - b["rating"] > 1 - 1e-9:
                yield {"better": a["text"], "worse": b["text"], "group": group}


def _stec_contexts(files: Files, part: str) -> Iterator[Row]:
    contexts: dict[str, Row] = {}
    for row in _stec(files, part):
        name = f"{row['group']} {row['type']}"
        new = {"id": name, "group": row["group"], "passage": row["passage"], "candidates": []}
        ratings = {key[7:]: value for key, value in row.items() if key.startswith("rating_")}
        contexts.setdefault(name, new)["candidates"].append(
            {"text": row["text"], "system": row["system"], "ratings": ratings}
        )
    return iter(contexts.values())


PARTS = ()
VIEWS: dict[str, Loader] = {
    "texts": _stec,
    "pairs": _stec_pairs,
    "outputs": _stec_outputs,
    "ranking": _stec_contexts,
}
