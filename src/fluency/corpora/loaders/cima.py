"""Language tutoring contexts, with acts."""

import json
from collections.abc import Iterator
from typing import Any

from fluency.corpora.loaders.common import Files, Loader, dialogue_views, replies
from fluency.io.table import Row


def _cima_contexts(files: Files, part: str) -> Iterator[Row]:
    tutor_acts = ("Question", "Hint", "Correction", "Confirmation", "Other")
    student_acts = ("Guess", "Question", "Affirmation", "Other")

    def acts(names: tuple[str, ...], flags: list[Any]) -> list[str]:
        return [name for name, flag in zip(names, flags, strict=True) if str(flag) == "True"]

    for number, entry in json.loads(files("dataset.json")[0].read_bytes())["prepDataset"].items():
        history = [
            {"speaker": ("tutor", "student")[i % 2], "text": t}
            for i, t in enumerate(entry["past_convo"])
        ]
        history[-1]["acts"] = acts(student_acts, entry["studentActions"])
        replies = zip(entry["tutorResponses"], entry["tutorActions"], strict=True)
        yield {
            "id": number,
            "group": entry["img"].strip('"'),  # the exercise: its histories extend one another
            "history": history,
            "candidates": [
                {"text": text, "acts": acts(tutor_acts, flags)} for text, flags in replies
            ],
        }


PARTS = ()
VIEWS: dict[str, Loader] = {**dialogue_views(replies(_cima_contexts)), "ranking": _cima_contexts}
