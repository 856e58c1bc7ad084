"""Passages with questions whose answers are known, and the contexts that follow from them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

import batches
import fitting  # noqa: F401  # which puts ../learned on the path
import numpy as np
import public
from batches import Row

from fluency.ranking.pretrained.wording import wording

NONE = "-"  # in place of the answer, if the passage gives none
OWN, OTHERS, UNANSWERED = (
    {"rating": rating, "parts": [np.nan, np.nan, np.nan, *parts]}
    for rating, parts in ((4.5, (2, 2)), (2, (2, 0)), (1.5, (0, 0)))
)
RIVALS = 3


class Asked(NamedTuple):
    batch: str
    passage: str
    questions: dict[str, str]  # and their answers


def written() -> Iterator[Asked]:
    for path in sorted((batches.HOME / "asked").glob("*.txt")):
        for block in path.read_text("utf-8").strip().split("\n\n"):
            passage, *lines = (line[2:].strip() for line in block.strip().splitlines())
            yield Asked("asked", passage, dict(line.rsplit(" | ", 1) for line in lines))


def fairytaleqa() -> Iterator[Asked]:
    """Teachers' questions on sections of stories."""
    home = public.folder("fairytaleqa") / "data-by-train-split"
    for path in sorted(home.glob("questions/train/*.csv")):
        story = home / "section-stories/train" / path.name.replace("-questions", "-story")
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for x in public.table(path):
            found[x["cor_section"]][x["question"]] = x["answer1"].rstrip(". ")
        for section in public.table(story):
            if len(own := found[section["section"]]) > 1:
                yield Asked("fairytaleqa", " ".join(section["text"].split()), own)


def _rows(asked: Asked, rng: Random) -> Iterator[Row]:
    for text, answer in asked.questions.items():
        others = [
            {"text": rival, **(UNANSWERED if its == NONE else OTHERS)}
            for rival, its in asked.questions.items()
            if its != answer and wording(its).content.isdisjoint(wording(answer).content)
        ]
        if answer != NONE and others:
            yield {
                "kind": "passage",
                "batch": asked.batch,
                "history": [],
                "passage": asked.passage,
                "answer": answer,
                "candidates": [
                    {"text": text, **OWN},
                    *rng.sample(others, min(RIVALS, len(others))),
                ],
            }


def rows(passages: Iterable[Asked], rng: Random) -> list[Row]:
    """Each question for its own answer, beside some that ask for something else."""
    return [row for asked in passages for row in _rows(asked, rng)]
