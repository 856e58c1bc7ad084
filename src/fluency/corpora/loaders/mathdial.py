"""Maths tutoring dialogues, with the teacher's moves."""

import re
from collections.abc import Iterator

from fluency.corpora.loaders.common import Files, Loader, dialogue_views, objects
from fluency.io.table import Row


def _mathdial(files: Files, part: str) -> Iterator[Row]:
    for number, dialogue in enumerate(objects(files("data/test.jsonl")[0])):
        for turn in dialogue["conversation"].split("|EOM|"):
            speaker, _, said = turn.partition(":")
            move = re.match(r"\s*\((\w+)\)", said) if speaker == "Teacher" else None
            yield {
                "dialogue": number,
                "group": dialogue["qid"],
                "speaker": "tutor" if speaker == "Teacher" else "student",
                "text": said[move.end() if move else 0 :].strip(),
                "acts": [move[1]] if move else [],
            }


PARTS = ()
VIEWS: dict[str, Loader] = dialogue_views(_mathdial)
