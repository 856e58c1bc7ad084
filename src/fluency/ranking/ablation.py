"""Cross-validation by group, with the feature groups added one at a time: Becker's Table 5."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

import rankstats
from fluency.core.errors import FluencyError
from fluency.core.records import Record, raw, useful
from fluency.ranking import model
from fluency.ranking.contexts import Context, clusters, raters_of
from fluency.ranking.features import NEURAL, SETS, Design
from fluency.ranking.learners import available
from fluency.ranking.ranker import Ranker, mean_tau

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class System(Record):
    """``accuracy`` leaves tied pairs out, as the paper does.

    The tests are against the baseline. They and the interval keep each fold's groups whole,
    so ``tau_test_by_group`` is ``tau_test`` wherever a group holds several contexts.
    """

    label: str
    learner: str
    features: list[str]
    tau: float
    interval: tuple[float, float] | None
    concordant: int
    discordant: int
    tied: int
    accuracy: float
    mrr: float
    top1: float
    tau_test: rankstats.Result | None
    mrr_test: rankstats.Result | None
    tau_test_by_group: rankstats.Result | None
    taus: np.ndarray = raw()
    reciprocals: np.ndarray = raw()


@dataclass(frozen=True, eq=False)
class Ablation(Record):
    """``ranker`` has every available feature. It is fixed beforehand, not the best of ``systems``."""

    contexts: int
    folds: int
    groups: int
    ranker: System
    baseline: System
    systems: list[System]
    random: dict[str, float]
    ceiling: dict[str, float]  # each rater's mean τ-b against the others
    left_out: list[str]
    counts: dict[str, int]
    signatures: dict[str, str]

    @property
    def verdict(self) -> str:
        found = self.ranker
        text = f"On {self.contexts:,} held-out contexts, the ranker reaches mean τ-b {found.tau:.3f} and orders {found.accuracy:.1%} of pairs rightly."
        if found.tau_test:
            text += f" The baseline features reach {self.baseline.tau:.3f} (Wilcoxon p = {found.tau_test.pvalue:.2g}, over {self.groups:,} independent groups)."
        return text

    @property
    def least_pvalue(self) -> float:
        """The smallest two-sided p-value that so many groups allow: that of a gain in every one."""
        return 2.0 ** (1 - self.groups)

    def __str__(self) -> str:
        return self.verdict


def splits(contexts: Sequence[Context], folds: int) -> tuple[list[Split], np.ndarray]:
    codes = clusters(contexts)
    if folds < 2 or codes.max() < 1:
        raise FluencyError(
            "cross-validation needs at least 2 folds, and rated contexts in at least 2 groups that share no passage; "
            'add contexts, or make "group" finer'
        )
    return list(GroupKFold(min(folds, codes.max() + 1)).split(codes, groups=codes)), codes


def held_out(
    design: Design,
    golds: Sequence[np.ndarray],
    folds: Sequence[Split],
    groups: Sequence[str],
    learner: str,
) -> list[np.ndarray]:
    scores: dict[int, np.ndarray] = {}
    for train, test in folds:
        fitted = model.train(design.subset(train), [golds[i] for i in train], groups, learner)
        scores.update(zip(test, model.predict(fitted, design.subset(test)), strict=True))
    return [scores[i] for i in range(len(golds))]


def _steps(present: Sequence[str], learner: str) -> Iterator[tuple[str, str, set[str]]]:
    """The paper's rows, each adding to the last; then our groups, each added to the baseline alone."""
    groups = set(SETS["baseline"])
    yield "baseline", learner, set(groups)
    yield "baseline", "ranksvm", set(groups)
    if {*SETS["discuss"]} & {*present}:
        for step in ("da", "rf", "pt", "match", "pos", "transitions"):
            groups ^= {step}
            yield f"then {'−' if step == 'pos' else '+'} {step}", learner, set(groups)
        yield "then + transitions", "ranksvm", groups
    for step in ("fluency", "faults", "passage", "novelty", "peers", "words", "parts", *NEURAL):
        yield f"baseline + {step}", learner, {*SETS["baseline"], step}
    for other in available():
        yield "all", other, set(present)


def rating_table(
    contexts: Sequence[Context], field: str = "ratings"
) -> tuple[dict[str, list[float]], list[int]]:
    """Every candidate's rating by each rater, and its context."""
    given = [getattr(c, field) for x in contexts for c in x.candidates]
    table = {name: [own.get(name, np.nan) for own in given] for name in raters_of(contexts)}
    return table, [i for i, x in enumerate(contexts) for _ in x.candidates]


def evaluate(
    X: Any, ranker: Ranker | None = None, *, folds: int = 10, ablation: bool = True
) -> Ablation:
    """No group, passage or history is on both sides of a fold.

    Without ``ablation``, only the ranker and the baseline are trained.
    """
    ranker = copy(ranker) if ranker else Ranker()
    design, golds = ranker._prepare(X)
    parts, codes = splits(design.contexts, folds)
    present, shared = ranker.features_, useful(codes)
    systems: dict[Any, System] = {}

    def system(label: str, learner: str, groups: list[str]) -> System:
        scores = held_out(design, golds, parts, groups, learner)
        taus, base = mean_tau(golds, scores), next(iter(systems.values()), None)
        pairs = rankstats.pairwise_accuracy(golds, scores, nan_policy="omit")
        mrr = rankstats.mrr(golds, scores, nan_policy="omit")
        top = rankstats.top1_accuracy(golds, scores, nan_policy="omit")
        tau_test = mrr_test = None
        if base:
            tau_test = rankstats.wilcoxon(taus, base.taus, clusters=shared)
            mrr_test = rankstats.wilcoxon(mrr.values, base.reciprocals, clusters=shared)
        return System(
            label=label,
            learner=learner,
            features=groups,
            tau=float(taus.mean()),
            interval=rankstats.bootstrap(taus, clusters=shared).interval,
            concordant=pairs.concordant,
            discordant=pairs.discordant,
            tied=pairs.tied,
            accuracy=pairs.statistic,
            mrr=mrr.statistic,
            top1=top.statistic,
            tau_test=tau_test,
            mrr_test=mrr_test,
            tau_test_by_group=None if shared is None else tau_test,
            taus=taus,
            reciprocals=mrr.values,
        )

    steps = _steps(present, ranker.learner)
    for label, learner, wanted in (
        steps if ablation else [next(steps), ("all", ranker.learner, set(present))]
    ):
        groups = [group for group in present if group in wanted]
        if groups and (learner, *groups) not in systems:
            systems[learner, *groups] = system(label, learner, groups)
    own = systems[ranker.learner, *present]
    chance = {
        name: f(golds, golds, nan_policy="omit").chance
        for name, f in (("mrr", rankstats.mrr), ("top1", rankstats.top1_accuracy))
    }
    table, owners = rating_table(design.contexts)
    tags = [{act for c in x.candidates for act in c.acts} for x in design.contexts]
    unseen = sum(
        len(set().union(*(tags[i] for i in test)).difference(*(tags[i] for i in train)))
        for train, test in parts
    )
    return Ablation(
        len(golds),
        len(parts),
        int(codes.max()) + 1,
        own,
        next(iter(systems.values())),
        list(systems.values()),
        {"tau": 0.0, "accuracy": 0.5, **chance},
        rankstats.rater_agreement(table, owners).against_others if len(table) > 1 else {},
        ranker.left_out_,
        ranker.counts_ | ({"tags unseen in their fold's training": unseen} if unseen else {}),
        {name: scorer.signature for name, scorer in ranker.scorers_.items()},
    )
