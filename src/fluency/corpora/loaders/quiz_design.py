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
                {"text": q["question"], "ratings": {"teacher": q["label"]}} for q in questions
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
            }


def _quiz_pairs(files: Files, part: str) -> Iterator[Row]:
    for group, rows in groupby(_quiz(files, part), lambda row: row["group"]):
        for a, b in permutations(rows, 2):
            if (a["reason"], b["reason"]) == ("No error", "disfluent"):
                yield {"better": a["text"], "worse": b["text"], "group": group}


PARTS = ()
VIEWS: dict[str, Loader] = {"texts": _quiz, "pairs": _quiz_pairs, "ranking": _quiz_contexts}
