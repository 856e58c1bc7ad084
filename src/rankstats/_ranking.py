"""Ranking metrics over ragged groups. Higher is better, in ``gold`` as in ``scores``.

Give flat sequences with ``groups``, or one sequence per group, or one group alone.
``clusters`` says which groups share a source, such as a document; the interval then keeps
those together. It has a label for each entry of ``gold``.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from rankstats import _inputs as check
from rankstats import _ranks as ranks
from rankstats._intervals import bounded
from rankstats._pairing import align, per_item
from rankstats._result import GroupResult


def _flattened(gold: Any, scores: Any) -> tuple[dict[str, Any], Any]:
    """From a sequence per group: all the values, and each group's size."""
    check.same_length({"gold": gold, "scores": scores})
    if getattr(gold, "ndim", 0) == getattr(scores, "ndim", 0) == 2:
        gold, scores = np.asarray(gold), np.asarray(scores)
        check.same_length({"gold[0]": gold[0], "scores[0]": scores[0]})
        return {"gold": gold.ravel(), "scores": scores.ravel()}, gold.shape[1]
    flat: dict[str, list[Any]] = {"gold": [], "scores": []}
    for i, (a, b) in enumerate(zip(gold, scores, strict=True)):
        if not all(map(np.iterable, (a, b))):
            raise check.InputError(f"gold[{i}] and scores[{i}] must each be a group's sequence")
        if len(a) != len(b) or hasattr(a, "iloc"):
            group = {f"gold[{i}]": a, f"scores[{i}]": b}
            check.same_length(group)
            a, b = align(group).values()
        flat["gold"].extend(a)
        flat["scores"].extend(b)
    return flat, [len(row) for row in gold]


class _Groups:
    def __init__(self, gold: Any, scores: Any, groups: Any, clusters: Any, nan_policy: str) -> None:
        given = {"gold": gold, "scores": scores}
        first = next(iter(gold), None) if np.iterable(gold) else None
        if groups is None and np.iterable(first) and not isinstance(first, str):
            given, sizes = _flattened(gold, scores)
            self.labels = np.arange(len(gold))
            codes, entries = np.repeat(self.labels, sizes), self.labels
        elif groups is None:
            self.labels, codes = np.zeros(1, np.int64), np.zeros(np.size(gold), np.int64)
            entries = codes
        else:
            self.labels, codes = check.labels(groups, "groups")
            entries = codes
        arrays = {name: check.numbers(values, name) for name, values in given.items()}
        (self.gold, self.scores, self.codes), _ = check.complete(
            {**arrays, "groups": codes}, nan_policy
        )
        self.sizes = self.sum(None).astype(np.int64)
        self.clusters = None if clusters is None else self._cluster_of_each(entries, clusters)

    def _cluster_of_each(self, entries: np.ndarray, clusters: Any) -> np.ndarray:
        """``entries`` holds the group of each entry of ``gold``."""
        given = check.labels(clusters, "clusters")[1]
        check.same_length({"gold": entries, "clusters": given})
        own = np.zeros(len(self.labels), np.int64)
        own[entries] = given
        if (split := own[entries] != given).any():
            raise check.InputError(
                f"{check.cell('clusters', split.argmax())} differs from the rest of its group; "
                "a group must lie within one cluster"
            )
        return own

    def units(self, influence: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """What each independent unit adds to the error, from what each counted group does."""
        if self.clusters is None or not counted.any():
            return np.sort(influence[counted])
        codes = np.unique(self.clusters[counted], return_inverse=True)[1]
        return np.sort(check.by_cluster(influence[counted], codes))

    def sum(self, values: np.ndarray | None) -> np.ndarray:
        return np.bincount(self.codes, values, len(self.labels))

    def pairs(self) -> np.ndarray:
        return ranks.pair_counts(self.gold, self.scores, self.codes, len(self.labels))

    def best(self) -> np.ndarray:
        """Which items have their group's highest gold."""
        return ranks.runs(-self.gold, self.codes)[0] == 0

    def if_relevant(self, values: np.ndarray) -> np.ndarray:
        """NaN for each group with nothing to find: its gold is the same throughout, and 0 or less."""
        nothing = self.sum(self.best() & (self.gold <= 0)) == self.sizes
        return np.where(nothing, np.nan, values)

    def mean(
        self,
        name: str,
        method: str,
        values: np.ndarray,
        chance: Any,
        level: float,
        low: float = 0.0,
        why: str = "with nothing relevant",
    ) -> GroupResult:
        defined = ~np.isnan(values)
        n = int(defined.sum())
        kept = np.sort(values[defined])  # so that not even round-off depends on the groups' order
        mean = float(kept.mean()) if n else math.nan
        chance = (
            float(np.sort(np.broadcast_to(chance, values.shape)[defined]).mean()) if n else math.nan
        )
        interval = bounded(mean, self.units((values - mean) / max(n, 1), defined), level, low)
        return GroupResult(
            name=name,
            statistic=mean,
            values=values,
            groups=self.labels,
            n=n,
            undefined=len(values) - n,
            chance=chance,
            method=method,
            ties=method,
            why_undefined=why,
            interval=interval,
            confidence_level=level,
        )


def _divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.divide(a, b, out=np.full(len(a), np.nan), where=b != 0)


@per_item("gold", "scores", "groups", "clusters")
def mean_tau_b(
    gold: Any,
    scores: Any,
    groups: Any = None,
    *,
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
) -> GroupResult:
    """Kendall's τ-b within each group. It is undefined where either side is constant."""
    data = _Groups(gold, scores, groups, clusters, nan_policy)
    taus = ranks.tau_b(data.pairs())
    return data.mean("Mean τ-b", "tau-b", taus, 0.0, confidence_level, -1, "with a constant side")


@lru_cache(4096)
def _expected_first(above: int, tied: int, best: int) -> float:
    """E[1 / place of the first best item], when ``best`` of ``tied`` items follow ``above`` others."""
    k = np.arange(tied - best + 1)
    none_yet = np.append(1, np.cumprod(1 - best / (tied - k[:-1])))
    return float((none_yet * best / (tied - k) / (above + k + 1)).sum())


@lru_cache(4096)
def _expected_mean(size: int, best: int) -> float:
    """E[1 / mean place] of ``best`` random places: the integral of their sum's Laplace transform."""
    t = np.exp(np.arange(-32, 4.5 + math.log(size), 0.25)) / (best * (size + 1) / 2)
    i = np.arange(1, best + 1)
    j = size - best + i
    transform = [
        math.exp(np.log(np.expm1(-s * j) / np.expm1(-s * i) * i / j).sum() - s * i.sum()) for s in t
    ]
    return float(best * 0.25 * (t @ transform))


def _each(function: Any, *columns: np.ndarray) -> np.ndarray:
    """A function of small whole numbers, per group; NaN for an empty group."""
    rows = np.column_stack(columns).astype(np.int64).tolist()
    return np.array([function(*row) if row[-1] else math.nan for row in rows])


@per_item("gold", "scores", "groups", "clusters")
def mrr(
    gold: Any,
    scores: Any,
    groups: Any = None,
    ties: str = "midrank",
    *,
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
) -> GroupResult:
    """Mean reciprocal rank of the best item.

    "midrank" is Becker's rule: 1 over the mean midrank of the items tied for best.
    "expected" is 1 over the first best item's place, averaged over the orders of tied scores.
    With 0/1 gold and no tied scores, that is trec_eval's recip_rank.

    A group with nothing relevant (all its gold is 0) is left out, and counted in ``undefined``.
    """
    check.choose("ties", ties, ("midrank", "expected"))
    data = _Groups(gold, scores, groups, clusters, nan_policy)
    best, (above, tied) = data.best(), ranks.runs(-data.scores, data.codes)
    count = data.sum(best)
    if ties == "midrank":
        values = _divide(count, data.sum(np.where(best, above + (tied + 1) / 2, 0)))
        chance = _each(_expected_mean, data.sizes, count)
    else:
        first = data.sizes.copy()
        np.minimum.at(first, data.codes[best], above[best])
        block = above == first[data.codes]
        values = _each(_expected_first, first, data.sum(block), data.sum(block & best))
        chance = _each(_expected_first, np.zeros_like(count), data.sizes, count)
    return data.mean("MRR", ties, data.if_relevant(values), chance, confidence_level)


@per_item("gold", "scores", "groups", "clusters")
def top1_accuracy(
    gold: Any,
    scores: Any,
    groups: Any = None,
    *,
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
) -> GroupResult:
    """How often the top-scored item is a best one. Items tied at the top share the credit.

    A group with nothing relevant (all its gold is 0) is left out, and counted in ``undefined``.
    """
    data = _Groups(gold, scores, groups, clusters, nan_policy)
    best, top = data.best(), ranks.runs(-data.scores, data.codes)[0] == 0
    values, chance = (
        _divide(data.sum(best & top), data.sum(top)),
        _divide(data.sum(best), data.sizes),
    )
    return data.mean(
        "Top-1 accuracy", "expected", data.if_relevant(values), chance, confidence_level
    )


@per_item("gold", "scores", "groups", "clusters")
def ndcg(
    gold: Any,
    scores: Any,
    groups: Any = None,
    *,
    k: int | None = None,
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
) -> GroupResult:
    """nDCG with ``gold`` as the gain, averaged over the orders of tied scores."""
    data = _Groups(gold, scores, groups, clusters, nan_policy)
    if (check.finite(data.gold, "gold") < 0).any():
        raise check.InputError(
            f"{check.cell('gold', (data.gold < 0).argmax())} is negative; nDCG needs gains of 0 or more"
        )
    if k is not None and k < 1:
        raise check.InputError(f"k must be at least 1; got {k}")
    places = np.arange(1, data.sizes.max() + 1)
    worth = np.append(0, np.cumsum(np.where(places <= (k or math.inf), 1 / np.log2(places + 1), 0)))

    def dcg(values: np.ndarray) -> np.ndarray:
        above, tied = ranks.runs(-values, data.codes)
        terms = data.gold * (worth[above + tied] - worth[above]) / tied
        order = np.argsort(terms)
        return np.bincount(data.codes[order], terms[order], len(data.labels))

    ideal = dcg(data.gold)
    values, chance = (
        np.minimum(_divide(dcg(v), ideal), 1) for v in (data.scores, np.zeros(len(data.gold)))
    )
    return data.mean(f"nDCG@{k}" if k else "nDCG", "expected", values, chance, confidence_level)


@dataclass(frozen=True, kw_only=True, eq=False)
class PairResult(GroupResult):
    """The statistic is pooled over all the pairs that ``gold`` orders; ``values`` is per group."""

    concordant: int
    discordant: int
    tied: int

    def __str__(self) -> str:
        counts = f"{self.concordant:,} concordant, {self.discordant:,} discordant and {self.tied:,} tied pairs"
        return f"{super().__str__()[:-1]}: {counts}."


@per_item("gold", "scores", "groups", "clusters")
def pairwise_accuracy(
    gold: Any,
    scores: Any,
    groups: Any = None,
    *,
    ties: str = "omit",
    clusters: Any = None,
    nan_policy: str = "raise",
    confidence_level: float = 0.95,
) -> PairResult:
    """The share of pairs in the right order. Tied scores are left out, as Becker does, or count "half"."""
    check.choose("ties", ties, ("omit", "half"))
    data = _Groups(gold, scores, groups, clusters, nan_policy)
    right, wrong, ordered, _ = data.pairs()
    tied = ordered - right - wrong
    won, total = (right + tied / 2, ordered) if ties == "half" else (right, right + wrong)
    accuracy, n = won.sum() / total.sum() if total.any() else math.nan, np.count_nonzero(total)
    interval = bounded(
        float(accuracy),
        data.units(won - accuracy * total, total > 0) / total.sum(),
        confidence_level,
    )
    return PairResult(
        name="Pairwise accuracy",
        statistic=accuracy,
        values=_divide(won, total),
        groups=data.labels,
        n=int(n),
        undefined=int(len(total) - n),
        chance=0.5,
        method=f"ties: {ties}",
        ties=ties,
        why_undefined="with no pair to count",
        interval=interval,
        confidence_level=confidence_level,
        concordant=right.sum(),
        discordant=wrong.sum(),
        tied=tied.sum(),
    )
