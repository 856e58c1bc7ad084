"""Contexts and their candidates: what they hold, and their gold order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import rankstats
from fluency.core.normalising import tidy
from fluency.corpora.judgements import linked

Act = tuple[str, str, str]  # dialogue act, rhetorical form, predicate type; "" where there is none
STOCK_TEXT = 80  # characters; a text this short, such as a greeting, recurs in unrelated contexts


@dataclass(frozen=True)
class Turn:
    """A turn of the history, or a candidate for the next one."""

    speaker: str
    text: str
    acts: tuple[Act, ...] = ()
    annotators: dict[str, tuple[Act, ...]] = field(default_factory=dict)
    ratings: dict[str, float] = field(default_factory=dict)
    repeat_ratings: dict[str, float] = field(default_factory=dict)
    row: Any = None  # as the user gave it
    line: int = 0


@dataclass(frozen=True)
class Context:
    candidates: tuple[Turn, ...]
    history: tuple[Turn, ...] = ()
    group: str = ""
    passage: str = ""
    answer: str = ""
    goal: str = ""
    other_goals: tuple[str, ...] = ()
    progress: float | None = None
    row: Any = None  # as the user gave it; None if it came from a flat table

    def last(self, speaker: str) -> Turn:
        return next((t for t in reversed(self.history) if t.speaker == speaker), Turn(speaker, ""))

    def gold(self, rater: str | None = None) -> np.ndarray:
        """Each candidate's pairwise wins over the raters; NaN if nobody rated it."""
        names = [rater] if rater else sorted({name for c in self.candidates for name in c.ratings})
        table = [[c.ratings.get(name, np.nan) for name in names] for c in self.candidates]
        if np.isnan(table).all():
            return np.full(len(table), np.nan)
        return rankstats.pairwise_wins(np.array(table))


def orders(gold: np.ndarray) -> bool:
    """Whether the ratings put any candidate above another."""
    return len(set(gold[~np.isnan(gold)].tolist())) > 1


def raters_of(contexts: Sequence[Context]) -> list[str]:
    return sorted({name for x in contexts for c in x.candidates for name in c.ratings})


def clusters(contexts: Sequence[Context]) -> np.ndarray:
    """What folds keep together: contexts with the same group, passage or history."""
    shared = [
        [
            text
            for text in (x.passage, "\n".join(turn.text for turn in x.history))
            if len(text) > STOCK_TEXT
        ]
        for x in contexts
    ]
    return linked(shared, [x.group for x in contexts])


def census(contexts: Sequence[Context], rater: str | None = None) -> dict[str, int]:
    """The irregularities that were handled, and how many of each."""
    counts = Counter[str]()
    everyone = set([rater] if rater else raters_of(contexts))
    for context in contexts:
        gold, candidates = context.gold(rater), context.candidates
        if len(candidates) < 2:
            counts["contexts left out: fewer than two candidates"] += 1
        elif not orders(gold):
            counts[
                f"contexts left out: {'unrated' if np.isnan(gold).all() else 'all ratings tied'}"
            ] += 1
        else:
            counts["unrated candidates left out"] += int(np.isnan(gold).sum())
            counts["duplicate candidates kept"] += len(candidates) - len(
                {tidy(c.text) for c in candidates}
            )
            counts["contexts with a rating missing"] += any(
                everyone - c.ratings.keys() for c in candidates
            )
    return dict(+counts)
