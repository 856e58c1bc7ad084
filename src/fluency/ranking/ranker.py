"""The ranker, in scikit-learn's manner."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata
from typing import Any, Self

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

import rankstats
from fluency.core import modelfile, shipped
from fluency.core.errors import CountedWarning, FluencyError, FluencyWarning, unknown
from fluency.core.explanation import Explanation, Part
from fluency.ranking import learners, lexical, model, names, pretrained
from fluency.ranking.contexts import Context, census, orders, raters_of
from fluency.ranking.features import HUB, PRETRAINED, Design, resolve
from fluency.ranking.pretrained import Pretrained, Verdict
from fluency.ranking.reading import pooled, read_contexts
from fluency.ranking.tagger import ActTagger
from fluency.scorers import DEFAULT, load_all, restore

_TAGGING = ("pcfg", "tags")  # the shipped models behind the features of wording
_SHIPPED = (*_TAGGING, pretrained.FILE)
LINE = 0.5  # between a poor candidate and one worth asking, and between a weak part and a sound one


def mean_tau(golds: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> np.ndarray:
    """Each context's τ-b. Tying every candidate earns 0, not a pass."""
    return np.nan_to_num(rankstats.mean_tau_b(golds, scores, nan_policy="omit").values)


def ranks_of(scores: np.ndarray) -> np.ndarray:
    """1 is best, and two candidates tied for second both rank 2.5. Those with no score come last."""
    return rankdata(np.where(np.isnan(scores), np.inf, -scores))


def check_minimum(minimum: float) -> None:
    if not 0 <= minimum <= 1:
        raise FluencyError(f"the minimum is {minimum:g}; give a score from 0 to 1")


def _rated(context: Context, ratings: Sequence[float]) -> Context:
    if len(ratings) != len(context.candidates):
        raise FluencyError("y needs one rating for each candidate of each context")
    pairs = zip(context.candidates, ratings, strict=True)
    return replace(context, candidates=tuple(replace(c, ratings={"y": float(r)}) for c, r in pairs))


def _explained(text: str, verdict: Verdict) -> Explanation:
    parts = (Part(name, value, None, value < LINE) for name, value in verdict.parts.items())
    return Explanation(
        text, float(expit(verdict.odds)), tuple(sorted(parts, key=lambda p: p.value))
    )


class Ranker(BaseEstimator):
    """Learns from rated candidates which question to ask next.

    ``X`` is a file, a corpus's name, a data frame, or a list of contexts as dicts. ``learner``
    is "maxent", "svm", "ranksvm" or "boosted". ``scorers`` give the fluency features,
    ``rater`` learns from one rater alone, and ``tagger`` supplies the acts that turns lack.

    ``Ranker.load("pretrained")`` needs no ratings. Once fitted or loaded, one ranker may be shared between threads.
    """

    model_: Any  # None in the pretrained ranker

    def __init__(
        self,
        learner: str = "maxent",
        *,
        features: str | Sequence[str] = "standard",
        scorers: Any = DEFAULT,
        rater: str | None = None,
        tagger: ActTagger | str | os.PathLike[str] | None = None,
    ) -> None:
        self.learner = learner
        self.features = features
        self.scorers = scorers
        self.rater = rater
        self.tagger = tagger

    def _read(self, X: Any, y: Any = None) -> list[Context]:
        contexts = read_contexts(X)
        if y is not None:
            if len(y) != len(contexts):
                raise FluencyError("y needs one list of ratings for each context")
            contexts = list(map(_rated, contexts, y))
        return self.tagger_._fill(contexts) if self.tagger_ else contexts

    def _shipped(self, name: str) -> shipped.Shipped:
        records = getattr(self, "shipped_", None)  # a pickle of format 1 has none
        return shipped.recorded(name, records)

    def _described(self, contexts: Sequence[Context], groups: Sequence[str]) -> Design:
        analyse = lexical.analyser(*map(self._shipped, _TAGGING))
        return Design.of(contexts, groups, self.scorers_, analyse, self._shipped(pretrained.FILE))

    def _pretrained(self) -> Pretrained:
        return Pretrained(self._shipped(pretrained.FILE), PRETRAINED[-1] in self.features_)

    def _verdicts(self, contexts: Sequence[Context]) -> list[list[Verdict]]:
        if bare := sum(bool(x.candidates) and not pretrained.kind_of(x) for x in contexts):
            warnings.warn(
                CountedWarning(
                    bare, "context", "had no passage, history or goal, so only fluency was weighed"
                ),
                stacklevel=3,
            )
        return self._pretrained().judge(contexts)

    def _hub_models(self) -> dict[str, str]:
        if not set(HUB) & set(self.features_):
            return {}
        from fluency.ranking import semantic

        return semantic.fingerprints(self.features_)

    def _prepare(self, X: Any, y: Any = None) -> tuple[Design, list[np.ndarray]]:
        """Everything up to the learning. Only the contexts whose ratings give an order are kept."""
        if self.learner not in learners.LEARNERS:
            raise unknown("learner", str(self.learner), learners.LEARNERS)
        wanted = resolve(self.features)
        self.scorers_ = load_all(self.scorers) if {"fluency", "faults"} & {*wanted} else {}
        if "fluency" in wanted and not any(s.diagnoses for s in self.scorers_.values()):
            wanted = [group for group in wanted if group != "faults"]
        self.tagger_ = (
            ActTagger.load(self.tagger)
            if isinstance(self.tagger, str | os.PathLike)
            else self.tagger
        )
        self.shipped_ = {name: shipped.get(name).record for name in _SHIPPED}
        contexts = self._read(X, y)
        if y is None:
            contexts = list(map(pooled, contexts))
        if self.rater is not None and self.rater not in raters_of(contexts):
            raise unknown("rater", str(self.rater), raters_of(contexts))
        self.counts_ = census(contexts, self.rater)
        golds = [context.gold(self.rater) for context in contexts]
        kept = [i for i, gold in enumerate(golds) if orders(gold)]
        if not kept:
            raise FluencyError(
                'no context has candidates with different ratings; add "ratings", or do without: fluency rank apply --model pretrained'
            )
        design = self._described([contexts[i] for i in kept], wanted)
        self.features_ = design.present(wanted)
        self.left_out_ = [group for group in wanted if group not in self.features_]
        return design, [golds[i] for i in kept]

    def fit(self, X: Any, y: Any = None) -> Self:
        """The ratings are the candidates' own, unless ``y`` gives a list for each context."""
        design, golds = self._prepare(X, y)
        self.model_ = model.train(design, golds, self.features_, self.learner)
        return self

    def _design(self, X: Any) -> Design:
        design = self._described(self._read(X), self.features_)
        known = set(self.model_["names"])
        unseen = [n for n in design.names if n.startswith(("da:", "rf:", "pt:")) and n not in known]
        if unseen:
            warnings.warn(
                f"{len(unseen)} tags were not seen in training and count for nothing, such as {unseen[0][4:]!r}",
                FluencyWarning,
                stacklevel=3,
            )
        return design

    def _check_fitted(self) -> None:
        if not hasattr(self, "model_"):
            raise NotFittedError("this ranker is not trained; call fit, or Ranker.load")

    def predict(self, X: Any) -> list[np.ndarray]:
        """Each context's scores, in its candidates' order. Higher is better.

        The pretrained ranker's run from 0 to 1. A trained one's compare only within a context.
        """
        self._check_fitted()
        if self.model_ is None:
            return [expit([v.odds for v in own]) for own in self._verdicts(self._read(X))]
        design = self._design(X)
        return model.predict(self.model_, design) if design.contexts else []

    def rank(self, X: Any) -> list[np.ndarray]:
        """Each context's ranks: 1 is best, and tied candidates share their mean rank."""
        return [ranks_of(scores) for scores in self.predict(X)]

    def choose(self, X: Any, minimum: float = LINE) -> list[int | None]:
        """The position of each context's best candidate, or None for "ask none of these".

        A candidate is passed over if the pretrained ranker scores it below ``minimum``.
        """
        check_minimum(minimum)
        self._check_fitted()
        contexts = self._read(X)
        return self._chosen(contexts, self.predict(contexts), minimum)

    def _chosen(
        self, contexts: Sequence[Context], scores: Sequence[np.ndarray], minimum: float
    ) -> list[int | None]:
        worths = scores
        if self.model_ is not None:
            worths = [expit([v.odds for v in own]) for own in self._verdicts(contexts)]
        return [
            max(np.flatnonzero(worth >= minimum).tolist(), key=own.__getitem__, default=None)
            for own, worth in zip(scores, worths, strict=True)
        ]

    def score(self, X: Any, y: Any = None) -> float:
        """Mean τ-b with the gold order, over the contexts that have one. With none, it is an error."""
        self._check_fitted()
        contexts = self._read(X, y)
        found = zip((x.gold(self.rater) for x in contexts), self.predict(contexts), strict=True)
        kept = [(gold, scores) for gold, scores in found if orders(gold)]
        if not kept:
            raise FluencyError(
                'no context has candidates with different ratings, so there is nothing to score against; add "ratings", or call predict'
            )
        return float(mean_tau(*zip(*kept, strict=True)).mean())

    def explain(self, X: Any) -> list[list[Explanation]]:
        """For each candidate, how far each feature moves it from its context's mean, largest first.

        The pretrained ranker gives its named parts instead, each from 0 to 1, weakest first.
        """
        self._check_fitted()
        if self.model_ is None:
            contexts = self._read(X)
            return [
                [_explained(c.text, v) for c, v in zip(context.candidates, own, strict=True)]
                for context, own in zip(contexts, self._verdicts(contexts), strict=True)
            ]
        design = self._design(X)
        matrix, starts = model.matrix_for(self.model_, design), design.starts
        explained: list[list[Explanation]] = []
        for context, scores, start in zip(
            design.contexts, learners.predict(self.model_, matrix, starts), starts, strict=False
        ):
            explained.append([])
            if not len(scores):
                continue
            values = learners.contributions(self.model_, matrix[start : start + len(scores)])
            for candidate, score, row in zip(
                context.candidates, scores, values - values.mean(0), strict=True
            ):
                order = sorted(
                    np.flatnonzero(np.abs(row) > 1e-9), key=np.abs(row).__getitem__, reverse=True
                )
                parts = (
                    Part(self.model_["names"][i], float(row[i]), None, bool(row[i] < 0))
                    for i in order
                )
                explained[-1].append(Explanation(candidate.text, float(score), tuple(parts)))
        return explained

    @property
    def signature(self) -> str:
        """The learner, its features and the models behind them, a hash of all that, and the library's version."""
        self._check_fitted()
        behind = [scorer.digest for scorer in self.scorers_.values()], getattr(self, "shipped_", {})
        digest = modelfile.digest([self.model_, *behind, self.tagger_ and self.tagger_.model_])
        named = [pretrained.NAME]
        if self.model_ is not None:
            named = [self.model_["learner"], f"features={','.join(self.features_)}"]
            named += [f"scorer={name}" for name in self.scorers_]
        if {*PRETRAINED} & {*self.features_}:
            named += self._pretrained().settings
        return "|".join(
            [*named, f"hash={digest}", f"version={metadata.version('fluency-rankstats')}"]
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, its scorers and tagger, and a record of all else that it rests on."""
        self._check_fitted()
        state = {
            "model": self.model_,
            "features": self.features_,
            "feature_set": names.FEATURE_SET,
            "shipped": {name: self._shipped(name).record for name in _SHIPPED},
            "hub": self._hub_models(),
            "left_out": self.left_out_,
            "counts": self.counts_,
            "rater": self.rater,
            "scorers": {name: scorer.stored() for name, scorer in self.scorers_.items()},
            "tagger": self.tagger_.model_ if self.tagger_ else None,
        }
        modelfile.write(path, "ranker", state)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A ranker that ``save`` wrote, in this release or an earlier one, or else "pretrained".

        That takes options: "pretrained:neural=true" uses stronger models from the hub, and
        "pretrained:version=1" stays the same when a newer one ships.
        """
        name, _, options = os.fspath(path).strip().partition(":")
        if name.lower() == pretrained.NAME and not os.path.isfile(path):
            return cls._untrained(Pretrained.named(options))
        state = modelfile.read(path, "ranker")
        if state["model"] is None:
            source = shipped.recorded(pretrained.FILE, state["shipped"])
            return cls._untrained(Pretrained(source, PRETRAINED[-1] in resolve(state["features"])))
        scorers = {name: restore(item) for name, item in state["scorers"].items()}
        names.check(state["model"]["names"], state.get("feature_set", 1), scorers)
        tagger = ActTagger._restore(state["tagger"]) if state["tagger"] else None
        self = cls(
            state["model"]["learner"],
            features=resolve(state["features"]),
            scorers=scorers,
            rater=state["rater"],
            tagger=tagger,
        )
        self.model_, self.features_, self.left_out_ = (
            state["model"],
            state["features"],
            state["left_out"],
        )
        self.counts_, self.scorers_, self.tagger_ = state["counts"], scorers, tagger
        records = state.get("shipped") or {}
        self.shipped_ = {name: shipped.recorded(name, records).record for name in records}
        for name, expected in state.get("hub", {}).items():
            if self._hub_models().get(name) != expected:
                raise FluencyError(
                    f"{name} has changed since this ranker was trained; restore it, or train the ranker again"
                )
        return self

    @classmethod
    def _untrained(cls, chosen: Pretrained) -> Self:
        """Fitting it gives a trained ranker that starts from this one's parts."""
        self = cls(features=f"standard,{PRETRAINED[chosen.neural]}")
        self.model_, self.features_, self.left_out_ = None, [PRETRAINED[chosen.neural]], []
        self.counts_, self.scorers_, self.tagger_ = {}, {}, None
        self.shipped_ = {pretrained.FILE: chosen.source.record}
        return self
