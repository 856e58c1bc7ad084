"""Tutoring contexts, with rated replies."""

import json
import re
from collections.abc import Iterator

from fluency.corpora.loaders.common import Files, Loader, dialogue_views, replies
from fluency.io.table import Row


def _mrbench_contexts(files: Files, part: str) -> Iterator[Row]:
    worth = {"Yes": 1.0, "To some extent": 0.5, "No": 0.0}
    problems: dict[str, int] = {}
    for entry in json.loads(files("*.json")[0].read_bytes()):
        pieces = re.split(r"(?:^|\n)\s*(Tutor|Student):", entry["conversation_history"])[1:]
        history = [
            {"speaker": who.lower(), "text": said.strip()}
            for who, said in zip(pieces[::2], pieces[1::2], strict=True)
        ]
        opening = history[0]["text"]
        problem = opening.partition("The question is:")[2] or " ".join(
            turn["text"] for turn in history[:3]
        )
        # Sorted by text, so that a reply's position does not give its tutor away.
        replies = sorted(entry["tutor_responses"].items(), key=lambda reply: reply[1]["response"])
        yield {
            "id": entry["conversation_id"],
            "group": problems.setdefault(" ".join(problem.split()), len(problems)),
            "history": history,
            "candidates": [
                {
                    "text": r["response"],
                    "system": tutor,
                    "ratings": {"sum": sum(worth[v] for v in r["annotation"].values())},
                }
                for tutor, r in replies
            ],
        }


def _mrbench_outputs(files: Files, part: str) -> Iterator[Row]:
    """With no rating: the corpus's are of teaching, not of fluency."""
    for context in _mrbench_contexts(files, part):
        for reply in context["candidates"]:
            yield {
                "item": context["id"],
                "system": reply["system"],
                "text": reply["text"],
                "group": context["group"],
            }


PARTS = ()
VIEWS: dict[str, Loader] = {
    **dialogue_views(replies(_mrbench_contexts)),
    "outputs": _mrbench_outputs,
    "ranking": _mrbench_contexts,
}
