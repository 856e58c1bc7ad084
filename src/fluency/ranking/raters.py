"""How far raters and taggers agree (Becker's Tables 3 and 1), and what each rater weighs."""

from copy import copy
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

import numpy as np

import rankstats
from fluency.core.errors import FluencyError
from fluency.core.records import Record
from fluency.ranking import model
from fluency.ranking.ablation import held_out, rating_table, splits
from fluency.ranking.contexts import census, clusters, orders, raters_of
from fluency.ranking.discourse import LEVELS
from fluency.ranking.ranker import Ranker, mean_tau
from fluency.ranking.reading import pooled, read_contexts

MAX_RATERS = 200


@dataclass(frozen=True, eq=False)
class Reliability(Record):
    """``raters`` is None without two raters; ``tags`` is empty without doubly tagged turns."""

    raters: Any
    tags: dict[str, Any]
    counts: dict[str, int]

    @property
    def verdict(self) -> str:
        return str(self.raters or next(iter(self.tags.values())))

    def __str__(self) -> str:
        return self.verdict


def agreement(X: Any) -> Reliability:
    """How far the raters agree on the order of candidates, and the taggers on their acts."""
    contexts = list(map(pooled, read_contexts(X)))
    if len(raters_of(contexts)) > MAX_RATERS:
        raise FluencyError(
            f"there are over {MAX_RATERS} raters, the limit for a table of every pair"
        )
    (table, owners), (again, _) = rating_table(contexts), rating_table(contexts, "repeat_ratings")
    repeated = again if np.isfinite(list(again.values())).any() else None
    raters = rankstats.rater_agreement(table, owners, repeated=repeated) if len(table) > 1 else None
    turns = {
        (x.group, t.speaker, t.text): t
        for x in contexts
        for t in (*x.history, *x.candidates)
        if t.annotators
    }
    pairs = [
        pair
        for t in turns.values()
        for pair in combinations([v for _, v in sorted(t.annotators.items())], 2)
    ]
    tags = {}
    for level, name in enumerate(LEVELS):
        a, b = ([{act[level] for act in pair[side]} - {""} for pair in pairs] for side in (0, 1))
        if any(a + b):
            tags[name] = rankstats.tag_agreement(a, b)
    if not (raters or tags):
        raise FluencyError(
            'agreement needs two raters, as in "ratings": {"A": 7, "B": 9}, or two taggers, as in "acts": {"A": [...], "B": [...]}'
        )
    return Reliability(raters, tags, census(contexts))


@dataclass(frozen=True, eq=False)
class RaterModel(Record):
    """Cross-validated τ-b with this rater: of their own model, and of the one for all raters."""

    contexts: int
    own_tau: float | None
    pooled_tau: float | None
    weights: dict[str, float]  # the heaviest, per typical difference between candidates


@dataclass(frozen=True, eq=False)
class RaterModels(Record):
    raters: dict[str, RaterModel]

    @property
    def verdict(self) -> str:
        return " ".join(
            f"{name} weighs {next(iter(x.weights))!r} most." for name, x in self.raters.items()
        )

    def __str__(self) -> str:
        return self.verdict


def rater_models(X: Any, ranker: Ranker | None = None, *, folds: int = 10) -> RaterModels:
    """A model per rater, on the contexts that the raters together put in some order."""
    ranker = copy(ranker) if ranker else Ranker()
    if ranker.learner == "boosted":
        raise FluencyError("a boosted ranker has no weights to compare; choose another learner")
    design, joint = ranker._prepare(X)
    groups, learner = ranker.features_, ranker.learner
    common = held_out(design, joint, splits(design.contexts, folds)[0], groups, learner)
    found = {}
    for name in raters_of(design.contexts):
        kept = [i for i, context in enumerate(design.contexts) if orders(context.gold(name))]
        if not kept:
            continue
        own = design.subset(kept)
        golds, taus = [context.gold(name) for context in own.contexts], [None, None]
        if clusters(own.contexts).max():
            scores = held_out(own, golds, splits(own.contexts, folds)[0], groups, learner)
            taus = [mean_tau(golds, x).mean().item() for x in (scores, [common[i] for i in kept])]
        weights = model.influences(model.train(own, golds, groups, learner))
        found[name] = RaterModel(len(kept), taus[0], taus[1], dict(islice(weights.items(), 10)))
    return RaterModels(found)
