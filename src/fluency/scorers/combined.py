"""Several measures as one, weighted to fit a user's pairs or ratings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from fluency.backends.trained import Trained, training_record
from fluency.core import modelfile
from fluency.core.errors import FluencyError
from fluency.core.explanation import Part
from fluency.core.scorer import Scorer
from fluency.corpora.judgements import read_pairs, read_ratings
from fluency.scorers import load_all, restore
from fluency.text.tokens import fingerprints

FOLDS = 10  # so that each fold's weights are fitted on nearly all the rows
FEWEST_CLUSTERS = 5  # with fewer, cross-validation says nothing
FINITE = 1e15  # stands for an infinite score, between which quantiles cannot be interpolated
FARTHEST = 1e4  # interquartile ranges from the median; after arcsinh, about 10
STRENGTH = 10  # C: there are few weights, so they need only be kept finite on separable pairs


def fit(scores: np.ndarray, ratings: np.ndarray | None) -> dict[str, Any]:
    """``scores`` is rows × texts × measures: a better and a worse text per row, or one rated one."""
    from sklearn.linear_model import LogisticRegression, Ridge

    low, centre, high = np.quantile(scores.clip(-FINITE, FINITE), [0.25, 0.5, 0.75], axis=(0, 1))
    model = {"centre": centre, "scale": np.where(high > low, high - low, 1.0), "intercept": 0.0}
    x = _squashed(model, scores)
    if ratings is not None:
        ridge = Ridge().fit(x[:, 0], ratings)
        return {**model, "weights": ridge.coef_, "intercept": float(ridge.intercept_)}
    gaps = x[:, 0] - x[:, 1]
    logistic = LogisticRegression(C=STRENGTH, fit_intercept=False)
    logistic.fit(np.concatenate([gaps, -gaps]), np.repeat([1, 0], len(gaps)))
    return {**model, "weights": logistic.coef_[0]}


def _squashed(model: Mapping[str, Any], scores: np.ndarray) -> np.ndarray:
    """A common scale that keeps the order, and on which no outlier or infinity can dominate."""
    return np.arcsinh(((scores - model["centre"]) / model["scale"]).clip(-FARTHEST, FARTHEST))


def predict(model: Mapping[str, Any], scores: np.ndarray) -> np.ndarray:
    return (_squashed(model, scores) * model["weights"]).sum(-1) + model["intercept"]


def out_of_fold(scores: np.ndarray, ratings: np.ndarray | None, clusters: np.ndarray) -> np.ndarray:
    """Each row's combined scores, from weights fitted without its cluster."""
    from sklearn.model_selection import GroupKFold

    count = len(set(clusters.tolist()))
    if count < FEWEST_CLUSTERS:
        raise FluencyError(
            f"combining needs at least {FEWEST_CLUSTERS} unrelated rows; these form {count}"
        )
    found = np.empty(scores.shape[:2])
    for train, test in GroupKFold(min(FOLDS, count)).split(scores, groups=clusters):
        model = fit(scores[train], None if ratings is None else ratings[train])
        found[test] = predict(model, scores[test])
    return found


def fair_scores(scorer: Scorer, rows: Sequence[Sequence[str]]) -> np.ndarray:
    """Scores with each row left out of the scorer's training, where that is possible."""
    scores = scorer.score_rows(rows)
    unseen = scorer.left_out(rows, scores)
    return scores if unseen is None else unseen


class Combined(Trained):
    """``scorers`` is a list, or specs joined by "+". Give either ``pairs`` or ``ratings``."""

    name = "combined"
    defaults = {"scorers": None, "pairs": None, "ratings": None}
    _training_options = ("scorers", "pairs", "ratings")
    batch_size = 2048

    def _build(self) -> dict[str, Any]:
        import rankstats

        specs, pairs, ratings = (self._settings[key] for key in self._training_options)
        if not isinstance(specs, Iterable) or not specs or (pairs is None) == (ratings is None):
            raise FluencyError("write combined:scorers=A+B with either pairs=FILE or ratings=FILE")
        self._members = load_all(re.split(r"\+(?!\d)", specs) if isinstance(specs, str) else specs)
        self._settings["scorers"] = "+".join(member.spec for member in self._members.values())
        rows: Sequence[Sequence[str]]
        if pairs is not None:
            judged = read_pairs(pairs)
            rows, targets, clusters = judged.texts, None, judged.clusters
        else:
            rated = read_ratings(ratings)
            rows, targets, clusters = [(t,) for t in rated.texts], rated.ratings, rated.clusters
        if not rows or (targets is not None and not np.ptp(targets)):
            raise FluencyError("combining needs texts, and judgements that differ")
        scores = np.stack([fair_scores(member, rows) for member in self._members.values()], 2)
        whole = ~np.isnan(scores).any((1, 2))  # a judge leaves some texts without a score
        scores, clusters = scores[whole], clusters[whole]
        targets = None if targets is None else targets[whole]
        held_out = out_of_fold(scores, targets, clusters)
        columns = {
            **dict(zip(self._members, scores.transpose(2, 0, 1), strict=True)),
            "combined": held_out,
        }
        figures = {
            name: float(np.mean(x[:, 0] > x[:, 1]))
            if targets is None
            else rankstats.spearman(x[:, 0], targets).statistic
            for name, x in columns.items()
        }
        return {
            **fit(scores, targets),
            "cross_validation": figures,
            **training_record(fingerprints([text for row in rows for text in row])),
        }

    @cached_property
    def _members(self) -> dict[str, Scorer]:
        return {name: restore(state) for name, state in self._model["members"].items()}

    @property
    def uses_gpu(self) -> bool:
        return any(member.uses_gpu for member in self._members.values())

    @property
    def uses_all_cores(self) -> bool:  # type: ignore[override]
        return any(member.uses_all_cores for member in self._members.values())

    @property
    def cross_validation(self) -> dict[str, float]:
        """Agreement with the pairs, or ρ with the ratings, of each measure and of "combined"."""
        return dict(self._model["cross_validation"])

    def _scores(self, texts: list[str]) -> np.ndarray:
        return np.column_stack([member.score(texts) for member in self._members.values()])

    def _score(self, texts: list[str]) -> np.ndarray:
        return predict(self._model, self._scores(texts))

    def _explain(self, text: str) -> list[Part]:
        values = _squashed(self._model, self._scores([text])[0]) * self._model["weights"]
        parts = [
            Part(name, value, None, value < 0)
            for name, value in zip(self._members, values.tolist(), strict=True)
        ]
        return [*parts, Part("intercept", self._model["intercept"])]

    def _digest(self) -> str:
        members = [member.digest for member in self._members.values()]
        return modelfile.digest([self._model["weights"], self._model["centre"], members])

    def _state(self) -> dict[str, Any]:
        members = {name: member.stored() for name, member in self._members.items()}
        return {**super()._state(), "model": {**self._model, "members": members}}

    @classmethod
    def _unpickle(cls, state: Mapping[str, Any], members: dict[str, Scorer]) -> Self:
        self = cls.restore(state)
        self._members = members
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A member may be a function, which pickles but cannot be stored."""
        return self._unpickle, ({**super()._state(), "label": self.label}, self._members)
