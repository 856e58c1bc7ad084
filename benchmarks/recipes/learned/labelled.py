"""The model-labelled set in corpora/fluency, as texts and as the sentences that a network learns."""

import json
import zlib
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import public

from fluency.core.faults import KINDS, NOT_A_QUESTION
from fluency.text.turns import split

HOME = Path(__file__).parents[3] / "corpora" / "fluency"
HELD_OUT = json.loads((HOME / "splits.json").read_text("utf-8"))
ROUNDS = json.loads((HOME / "rounds.json").read_text("utf-8"))  # how later batches' names start
# The score that each rating should get. 0.5 lies between "send it" (4) and "mend it" (3).
WORTH = {5: 0.985, 4: 0.82, 3: 0.15, 2: 0.02, 1: 0.002}
SOUND = KINDS.index(NOT_A_QUESTION)  # no word has that fault, so its column means "no fault here"


@dataclass
class Example:
    """One sentence. What is not known of it is None."""

    text: str
    score: float
    kinds: np.ndarray | None = None  # the probability of each of KINDS
    words: np.ndarray | None = None  # words x KINDS; each row sums to 1


def part_of(row: dict[str, Any]) -> str:
    """A written batch is placed by name, and any other source by a hash of its name."""
    if "family" in row:
        return next((part for part, names in HELD_OUT.items() if row["source"] in names), "train")
    return {0: "test", 1: "dev"}.get(zlib.crc32(row["source"].encode()) % 10, "train")


def read(path: Path) -> Iterator[dict[str, Any]]:
    for line in filter(None, path.read_text("utf-8").split("\n")):
        row = {**json.loads(line), "batch": path.stem}
        yield {**row, "text": public.resolve(row["ref"])} if "ref" in row else row


def rows(part: str | None = None) -> list[dict[str, Any]]:
    paths = [*sorted(HOME.glob("written/*.jsonl")), *sorted(HOME.glob("judged/*.jsonl"))]
    return [row for path in paths for row in read(path) if part in (None, part_of(row))]


def example(text: str, score: float, faults: dict[int, str], asks: bool) -> Example:
    """``faults`` gives the kind at each faulty word's position."""
    kinds = np.zeros(len(KINDS), np.float16)
    words = np.zeros((text.count(" ") + 1, len(KINDS)), np.float16)
    for position in range(len(words)):
        column = KINDS.index(faults.get(position, NOT_A_QUESTION))
        words[position, column] = kinds[column] = 1
    kinds[SOUND] = not asks
    return Example(text, score, kinds, words)


def sentences(row: dict[str, Any]) -> Iterator[Example]:
    """A text's rating belongs to its worst sentence. A sentence with no fault is sound."""
    parts = split(row["text"])
    for sentence in parts:
        faults, position = {}, 0
        for word, (first, last) in zip(sentence.words, sentence.spans, strict=True):
            for kind, start, end in reversed(row["faults"]):
                if start < last and first < end:
                    faults[position] = kind
            position += word.count(" ") + 1
        if len(parts) == 1 or set(faults.values()) - {"mechanics"}:
            rating = row["rating"]
        elif row["rating"] == 4 and not row["faults"]:
            continue  # one of them is stiff, and the label does not say which
        else:
            rating = 4 if faults else 5
        asks = row["question"] and (len(parts) == 1 or "?" in sentence.text)
        yield example(sentence.text, WORTH[rating], faults, asks)


def held_out_sentences() -> set[str]:
    return {s.text for part in HELD_OUT for row in rows(part) for s in split(row["text"])}


def round_of(row: dict[str, Any]) -> int:
    """Later rounds' batches answer the errors that the round before made on the dev split."""
    later = enumerate(ROUNDS, 2)
    return next((n for n, names in later if row["batch"].startswith(tuple(names))), 1)


def examples(rounds: Container[int] | None = None) -> list[Example]:
    """The training split's distinct sentences, less any that the other splits have too."""
    barred = held_out_sentences()
    chosen = [row for row in rows("train") if rounds is None or round_of(row) in rounds]
    found = {x.text: x for row in chosen for x in sentences(row) if x.text not in barred}
    return list(found.values())
