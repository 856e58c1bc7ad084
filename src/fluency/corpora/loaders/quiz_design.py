"""Generated quiz questions, with teachers' verdicts."""

from collections.abc import Iterator
from itertools import groupby, permutations

from fluency.corpora.loaders.common import Files, Loader, objects
from fluency.io.table import Row


def _quiz_contexts(files: Files, part: str) -> Iterator[Row]:
    for group in objects(files("*.jsonl")[0]):
        questions = sorted(group["questions"], key=lambda question: question["question"])
        yield {
            "id": group["group_id"],
            "group": group["doc_id"],
            "passage": group["context"],
            "answer": group["answer_span"],
            "candidates": [
                {
                    "text": q["question"],
                    "system": q["model_name"],
                    "ratings": {"teacher": q["label"]},
                }
                for q in questions
            ],
        }


def _quiz(files: Files, part: str) -> Iterator[Row]:
    for group in objects(files("*.jsonl")[0]):
        for question in group["questions"]:
            yield {
                "text": question["question"],
                "rating": float(question["reason"] != "disfluent"),
                "accepted": question["label"],
                "reason": question["reason"],
                "group": group["group_id"],
                "document": group["doc_id"],
                "system": question["model_name"],  # "a|b" where two wrote the same question
            }


def _quiz_outputs(files: Files, part: str) -> Iterator[Row]:
    """Teachers who chose the same answer in the same passage judged the same item."""
    ids: dict[tuple[str, str], int] = {}
    items = {
        context["id"]: ids.setdefault((context["passage"], context["answer"]), context["id"])
        for context in _quiz_contexts(files, part)
    }
    for row in _quiz(files, part):
        shared = {name: row[name] for name in ("text", "rating", "accepted", "document")}
        for system in row["system"].split("|"):
            yield {"item": items[row["group"]], "system": system, **shared}


def _quiz_pairs(files: Files, part: str) -> Iterator[Row]:
    for group, rows in groupby(_quiz(files, part), lambda row: row["group"]):
        for a, b in permutations(rows, 2):
            if (a["reason"], b["reason"]) == ("No error", "disfluent"):
                yield {
                    "better": a["text"],
                    "worse": b["text"],
                    "group": group,
                    "document": a["document"],
                }


PARTS = ()
VIEWS: dict[str, Loader] = {
    "texts": _quiz,
    "pairs": _quiz_pairs,
    "outputs": _quiz_outputs,
    "ranking": _quiz_contexts,
}
