"""Feature groups by name, and the matrix of every candidate's features."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer

from fluency.core import shipped
from fluency.core.arrays import starts_of
from fluency.core.errors import FluencyError, require, unknown
from fluency.core.scorer import Scorer
from fluency.core.shipped import Shipped
from fluency.ranking import discourse, lexical
from fluency.ranking.contexts import Context
from fluency.ranking.names import NAMES
from fluency.ranking.pretrained import FILE, Pretrained
from fluency.ranking.scoring import MODELS, Assessor

_Group = Callable[..., Iterable[tuple[str, float]]]
_LEXICAL: dict[str, _Group] = {
    "length": lexical.length,
    "wh": lexical.wh,
    "pos": lexical.pos,
    "overlap": lexical.overlap,
    "passage": lexical.passage,
    "novelty": lexical.novelty,
    "peers": lexical.peers,
    "words": lexical.words,
}
_DISCOURSE: dict[str, _Group] = {
    "da": partial(discourse.bag, 0),
    "rf": partial(discourse.bag, 1),
    "pt": partial(discourse.bag, 2),
    "match": discourse.match,
}
SCORE_RANGE = (-1e4, 1e12)  # wider than any real score: it only makes an infinite one finite
MOST_ODDS = 30  # likewise, for the pretrained ranker's log-odds
HUB = ("semantic", "answered")
PRETRAINED = ("parts", "neural_parts")  # the stronger comes last
NEURAL = (*HUB, "neural_parts")
GROUPS = tuple(NAMES)
SETS = {
    "surface": ("length", "wh", "pos"),
    "baseline": ("length", "wh", "pos", "overlap"),
    "discuss": ("da", "rf", "pt", "match", "transitions"),
    "neural": NEURAL,
    "standard": tuple(group for group in GROUPS if group not in (*HUB, *PRETRAINED)),
    "all": GROUPS,
}


def resolve(features: str | Iterable[str]) -> list[str]:
    """ "baseline,discuss,-pos" as a list of groups. A list that opens with a minus starts from standard."""
    names = re.findall(r"[^\s,+]+", features) if isinstance(features, str) else list(features)
    chosen = set(SETS["standard"] if names and names[0].startswith("-") else ())
    for name in names:
        bare = name.lower().lstrip("-")
        if bare not in (*GROUPS, *SETS):
            raise unknown("feature group", bare, [*GROUPS, *SETS])
        (chosen.difference_update if name[0] == "-" else chosen.update)(SETS.get(bare, [bare]))
    if not chosen:
        raise FluencyError("no feature group is left; name one, such as baseline")
    if chosen & {*NEURAL}:
        require("neural", "torch", "transformers")
    return [group for group in GROUPS if group in chosen]


def group_of(name: str) -> str:
    return name.partition(":")[0]


def describe(
    contexts: Sequence[Context],
    groups: Sequence[str],
    scorers: Mapping[str, Scorer],
    analyse: lexical.Analyser,
    pretrained: Shipped | None = None,
) -> list[dict[str, float]]:
    """Each candidate's features, by "group: name". Transitions are learnt, so are added later."""
    plain = _DISCOURSE | {group: partial(find, analyse) for group, find in _LEXICAL.items()}
    rows = [
        {
            f"{group}: {name}": float(value)
            for group in groups
            if group in plain
            for name, value in plain[group](context, candidate)
        }
        for context in contexts
        for candidate in context.candidates
    ]
    for group in (group for group in HUB if group in groups):
        from fluency.ranking import semantic

        with MODELS:
            found = [x for c in contexts if c.candidates for x in getattr(semantic, group)(c)]
        for row, features in zip(rows, found, strict=True):
            row.update((f"{group}: {name}", float(value)) for name, value in features.items())
    assess = Assessor(contexts)
    for name, scorer in scorers.items():
        if "fluency" in groups:
            for row, score in zip(rows, assess.scores(scorer).clip(*SCORE_RANGE), strict=True):
                row[f"fluency: {name}"] = math.asinh(score)
        if "faults" in groups and scorer.diagnoses:
            for row, faults in zip(rows, assess.faults(scorer), strict=True):
                row.update((f"faults: {f.kind}, by {name}", f.probability) for f in faults[::-1])
    for group in (group for group in PRETRAINED if group in groups):
        judged = Pretrained(pretrained or shipped.get(FILE), group in NEURAL).judge(
            contexts, assess
        )
        for row, verdict in zip(rows, chain.from_iterable(judged), strict=True):
            row[f"{group}: score"] = min(max(verdict.odds, -MOST_ODDS), MOST_ODDS)
            row.update((f"{group}: {name}", value) for name, value in verdict.parts.items())
    return rows


@dataclass(frozen=True)
class Design:
    """A sparse matrix with a row per candidate. Context i's rows start at ``starts[i]``."""

    contexts: Sequence[Context]
    names: list[str]
    matrix: Any

    @classmethod
    def of(
        cls,
        contexts: Sequence[Context],
        groups: Sequence[str],
        scorers: Mapping[str, Scorer],
        analyse: lexical.Analyser,
        pretrained: Shipped,
    ) -> "Design":
        vectoriser = DictVectorizer()
        matrix = vectoriser.fit_transform(
            [*describe(contexts, groups, scorers, analyse, pretrained), {"none": 0}]
        )
        return cls(contexts, vectoriser.feature_names_, matrix[:-1])

    @property
    def starts(self) -> np.ndarray:
        return starts_of(np.array([len(context.candidates) for context in self.contexts], np.int64))

    def subset(self, chosen: Iterable[int]) -> "Design":
        starts, chosen = self.starts, list(chosen)
        rows = np.concatenate([np.arange(starts[i], starts[i + 1]) for i in chosen])
        return Design([self.contexts[i] for i in chosen], self.names, self.matrix[rows])

    def present(self, groups: Sequence[str]) -> list[str]:
        """The groups for which the data has something to go on."""
        found = set(map(group_of, self.names))
        if any(
            (x.last("student").acts or x.progress is not None) and any(c.acts for c in x.candidates)
            for x in self.contexts
        ):
            found.add("transitions")
        if "da" not in found and "da" in groups:
            found.discard("match")
        return [group for group in groups if group in found]
