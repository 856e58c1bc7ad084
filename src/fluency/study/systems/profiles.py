"""What each system's outputs are like: their faults, their variety, and the weakest of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import pairwise

import numpy as np

from fluency.core.faults import Fault
from fluency.core.records import Record
from fluency.corpora.outputs import Outputs
from fluency.study.measures import held_against
from fluency.text.tokens import words

EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class FaultKind(Record):
    """``count`` outputs have it. ``examples`` are the likeliest, with the fault in [brackets]."""

    count: int
    share: float
    examples: list[str]


@dataclass(frozen=True, eq=False)
class Profile(Record):
    """``duplicates`` is the share of outputs with the same words as an earlier one, and ``reused``
    the share whose words were first given for another item. ``distinct_1`` and ``distinct_2``
    are the shares of words and of word pairs that are new.
    """

    outputs: int
    empty: int
    words: float
    duplicates: float
    reused: float
    distinct_1: float | None
    distinct_2: float | None
    opening: str
    opening_share: float
    faults: dict[str, FaultKind]
    weakest: list[tuple[str, float]]


def _fault_kinds(texts: Sequence[str], faults: Mapping[str, list[Fault]]) -> dict[str, FaultKind]:
    cases: dict[str, dict[str, Fault]] = {}
    copies = Counter(texts)
    for text in copies:
        for fault in held_against(faults.get(text, [])):
            cases.setdefault(fault.kind, {}).setdefault(text, fault)
    found = {}
    for kind, own in cases.items():
        count = sum(copies[text] for text in own)
        likeliest = nsmallest(EXAMPLES, own.items(), key=lambda x: (-x[1].probability, x[0]))
        shown = [f"{t[: f.start]}[{t[f.start : f.end]}]{t[f.end :]}" for t, f in likeliest]
        found[kind] = FaultKind(count, count / len(texts), shown)
    return dict(sorted(found.items(), key=lambda item: (-item[1].count, item[0])))


def _distinct(grams: Counter) -> float | None:
    return len(grams) / grams.total() if grams else None


def _profile(
    texts: list[str], items: list[int], scores: list[float], faults: Mapping[str, list[Fault]]
) -> Profile:
    worded = [(own, item) for text, item in zip(texts, items, strict=True) if (own := words(text))]
    wordings = [" ".join(own) for own, _ in worded]
    distinct = len(set(wordings))
    placed = len(set(zip(wordings, (item for _, item in worded), strict=True)))
    singles = Counter(word for own, _ in worded for word in own)
    openings = Counter(" ".join(own[:2]) for own, _ in worded)
    opening, count = min(openings.items(), key=lambda x: (-x[1], x[0]), default=("", 0))
    scored = {t: x for t, x in zip(texts, scores, strict=True) if t and x == x}
    return Profile(
        len(texts),
        texts.count(""),
        singles.total() / max(len(worded), 1),
        (len(worded) - distinct) / len(texts),
        (placed - distinct) / len(texts),
        _distinct(singles),
        _distinct(Counter(pair for own, _ in worded for pair in pairwise(own))),
        opening,
        count / len(texts),
        _fault_kinds(texts, faults),
        nsmallest(EXAMPLES, scored.items(), key=lambda x: (x[1], x[0])),
    )


def profiles(
    data: Outputs, scores: np.ndarray, faults: Mapping[str, list[Fault]]
) -> dict[str, Profile]:
    """Each system's. ``faults`` holds those of each text, and an empty output is ""."""
    found = {}
    for system, name in enumerate(data.names):
        own = np.flatnonzero(data.systems == system)
        texts = [data.texts[i] for i in own]
        found[name] = _profile(texts, data.items[own].tolist(), scores[own].tolist(), faults)
    return found
