"""Rated contexts, as the encoder learns from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
import twins
from batches import Row
from joint import Lesson

from fluency.ranking.contexts import Context, Turn
from fluency.ranking.pretrained.reader import encode_candidate, encode_scene
from fluency.ranking.pretrained.views import Dialogue, Passage, View

import public  # isort: skip  # joint has put ../learned on the path

UNKNOWN = [np.nan] * 5
NO_ANSWER = 0.08  # the share of passages that are shown without theirs
TYPICAL_KEPT = 0.4


def context(row: Row) -> Context:
    return Context(
        tuple(Turn("tutor", c["text"], ratings={"": c["rating"]}) for c in row["candidates"]),
        tuple(Turn(**turn) for turn in row["history"]),
        row["batch"],
        *(row.get(name, "") for name in ("passage", "answer", "goal")),
    )


def targets(row: Row) -> np.ndarray:
    table = np.array([[c["rating"] - 1, *c["parts"]] for c in row["candidates"]], np.float32)
    return table / np.float32([4, 2, 2, 2, 2, 2])


def evened(row: Row, rng: Random) -> Row:
    """With fewer short poor questions and long good ones, where a model imitated generators.

    There the longer question is the better in 80% of pairs, which is not so of real generators.
    """
    if not row["batch"].startswith("quiz"):
        return row
    middle = np.median([len(c["text"]) for c in row["candidates"]])
    kept = [
        c
        for c in row["candidates"]
        if (len(c["text"]) > middle) != (c["rating"] > 3) or rng.random() < TYPICAL_KEPT
    ]
    return row | {"candidates": kept or row["candidates"]}


def as_given(row: Row, rng: Random) -> Row:
    """Users often have no goal or answer to give, so these are often withheld."""
    if row["kind"] == "dialogue":
        withheld = rng.choice([("goal", "answer")] * 5 + [("goal",), ("answer",), (), ()])
        spoken = row["batch"] == "ncte-uptake"
        return (row if spoken else twins.restyled(row, rng)) | dict.fromkeys(withheld, "")
    row = evened(row, rng)
    if rng.random() > NO_ANSWER:
        return row
    # A rating that turned on the answer is unknown without it.
    candidates = [
        c | {"rating": c["rating"] if c["parts"][4] == 2 or 0 in c["parts"][:4] else np.nan}
        for c in row["candidates"]
    ]
    return row | {
        "answer": "",
        "candidates": [c | {"parts": [*c["parts"][:4], np.nan]} for c in candidates],
    }


def views(row: Row) -> list[View]:
    own = context(row)
    setting = Dialogue(own) if own.history else Passage(own.passage, own.answer)
    return [setting.view(candidate.text) for candidate in own.candidates]


def _lessons(tokenizer: Any, row: Row) -> list[Lesson]:
    """A lesson for each scene that the candidates call for."""
    seen, members, found = views(row), defaultdict(list), []
    for i, view in enumerate(seen):
        members[view.scene].append(i)
    for scene, own in members.items():
        texts = [
            encode_scene(tokenizer, scene),
            *(encode_candidate(tokenizer, seen[i]) for i in own),
        ]
        ids, marks, places = map(np.concatenate, zip(*texts, strict=True))
        owners = np.repeat(np.arange(len(texts)), [len(text.ids) for text in texts])
        given = ids, marks.astype(np.float16), places, owners
        evidence = np.array([seen[i].evidence for i in own])
        found.append(Lesson(row["kind"], *given, evidence, targets(row)[own]))
    return found


def made(tokenizer: Any, rows: Sequence[Row]) -> list[Lesson]:
    return [lesson for row in rows for lesson in _lessons(tokenizer, row)]


def ncte_uptake() -> Iterator[Row]:
    """Teachers' spoken replies, with people's ratings of their uptake."""
    for x in public.table(public.folder("ncte-uptake") / "data/uptake_data.csv"):
        if x["uptake"]:
            parts = [np.nan, float(x["uptake"]), np.nan, np.nan, np.nan]
            yield {
                "kind": "dialogue",
                "batch": "ncte-uptake",
                "history": [{"speaker": "student", "text": x["student_text"]}],
                "candidates": [{"text": x["teacher_text"], "rating": np.nan, "parts": parts}],
            }
