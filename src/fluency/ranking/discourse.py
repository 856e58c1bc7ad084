"""Features of dialogue acts: their presence, their match with the last turns, and transitions."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import Self

import numpy as np

from fluency.ranking.contexts import Act, Context, Turn

Features = Iterator[tuple[str, float]]
LEVELS = ("DA", "RF", "PT")
STAGES = 4  # of progress through a dialogue: few, so that each has moves enough to count
TRANSITIONS = {  # Becker's equations 1 to 4, and the levels that each one keeps
    "move given the student's move": (0, 1, 2),
    "DA and RF given the student's": (0, 1),
    "PT given the student's": (2,),
    "move given progress": (0, 1, 2),
}


def bag(level: int, context: Context, candidate: Turn) -> Features:
    return ((act[level], 1.0) for act in candidate.acts if act[level])


def match(context: Context, candidate: Turn) -> Features:
    """A one-level scheme has no RF or PT, so its acts are matched instead."""
    for speaker in ("student", "tutor"):
        before = context.last(speaker).acts
        for level in (1, 2) if any(act[1] or act[2] for act in before) else (0,):
            if wanted := {act[level] for act in before} - {""}:
                yield (
                    f"{LEVELS[level]} matches the {speaker}'s",
                    any(a[level] in wanted for a in candidate.acts),
                )


def _events(
    name: str, student: Sequence[Act], progress: float | None, move: Sequence[Act]
) -> list[tuple[str, str]]:
    """Every (condition, outcome) pair: each tag of a turn is an event of its own."""

    def spelt(acts: Sequence[Act]) -> list[str]:
        kept = ([act[level] for level in TRANSITIONS[name]] for act in acts)
        return list(dict.fromkeys("/".join(levels) for levels in kept if any(levels)))

    if name.endswith("progress"):
        return list(
            product(
                [] if progress is None else [str(min(int(progress * STAGES), STAGES - 1))],
                spelt(move),
            )
        )
    return list(product(spelt(student), spelt(move)))


class Transitions:
    """Laplace-smoothed probabilities of a tutor's move."""

    def __init__(self, counts: Iterable[Sequence[str | int]]) -> None:
        """``counts`` holds (feature, condition, outcome, count)."""
        self.counts = [list(row) for row in counts]
        self._joint = {tuple(row[:3]): int(row[3]) for row in self.counts}
        self._given = Counter[tuple[str | int, ...]]()
        for (name, condition, _), count in self._joint.items():
            self._given[name, condition] += count
        self._outcomes = Counter(name for name, _ in {(row[0], row[2]) for row in self.counts})

    @classmethod
    def estimate(cls, contexts: Iterable[Context], golds: Iterable[np.ndarray]) -> Self:
        """From the histories, each exchange once, and from each context's best-rated candidates."""
        moves: list[tuple[Sequence[Act], float | None, Sequence[Act]]] = []
        seen = set()
        for context, gold in zip(contexts, golds, strict=True):
            for student, tutor in pairwise(context.history):
                exchange = context.group, student.text, student.acts, tutor.text, tutor.acts
                replies = student.speaker == "student" and tutor.speaker == "tutor"
                if replies and exchange not in seen:
                    seen.add(exchange)
                    moves.append((student.acts, None, tutor.acts))
            gold = np.nan_to_num(gold, nan=-1)
            best = (
                c for c, wins in zip(context.candidates, gold, strict=True) if wins == gold.max()
            )
            moves += [(context.last("student").acts, context.progress, c.acts) for c in best]
        counts = Counter(
            (name, *event)
            for move in moves
            for name in TRANSITIONS
            for event in _events(name, *move)
        )
        return cls((*event, count) for event, count in sorted(counts.items()))

    def features(self, context: Context, candidate: Turn) -> list[float]:
        """Log-probabilities summed over the tags. One outcome is set aside for unseen tags."""
        student = context.last("student").acts
        return [
            sum(
                math.log(
                    (self._joint.get((name, given, move), 0) + 1)
                    / (self._given[name, given] + self._outcomes[name] + 1)
                )
                for given, move in _events(
                    name, student, context.progress, candidate.acts or [("?",) * 3]
                )
            )
            for name in TRANSITIONS
        ]
