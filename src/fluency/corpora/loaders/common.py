"""What the loaders share."""

import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from fluency.io.table import Row
from fluency.text.questions import wh_questions

Files = Callable[[str], list[Path]]
Loader = Callable[[Files, str], Iterator[Row]]


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").rstrip("\n").split("\n")


def objects(path: Path) -> Iterator[Any]:
    return map(json.loads, lines(path))


def tsv(path: Path) -> Iterator[Row]:
    return csv.DictReader(lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)


def better_side(pairs: Loader) -> Loader:
    """The fluent side of a corpus of pairs."""
    return lambda files, part: (
        {"text": t} for t in dict.fromkeys(r["better"] for r in pairs(files, part))
    )


def _system(row: Row) -> Row:
    return {"system": row["system"]} if "system" in row else {}


def _tutor_questions(transcript: Loader) -> Loader:
    def load(files: Files, part: str) -> Iterator[Row]:
        said = (turn for turn in transcript(files, part) if turn["speaker"] == "tutor")
        return ({"text": q, **_system(turn)} for turn in said for q in wh_questions(turn["text"]))

    return load


def replies(contexts: Loader) -> Loader:
    def load(files: Files, part: str) -> Iterator[Row]:
        candidates = (c for context in contexts(files, part) for c in context["candidates"])
        return ({"speaker": "tutor", "text": c["text"], **_system(c)} for c in candidates)

    return load


def dialogue_views(transcript: Loader) -> dict[str, Loader]:
    return {"transcript": transcript, "texts": _tutor_questions(transcript)}
