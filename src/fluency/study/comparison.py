"""Wilson's study: which measure agrees with more-fluent/less-fluent pairs?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import Any

import numpy as np
from scipy.stats import rankdata

import rankstats
from fluency.core.agreement import Agreement, margins
from fluency.core.errors import FluencyError
from fluency.core.records import SIGNIFICANT, Record, listed, raw, useful
from fluency.corpora.judgements import Pairs, read_pairs
from fluency.scorers import load_all
from fluency.study.confounds import Check, pair_checks, word_counts
from fluency.study.measures import COMBINED, combination, measure, scored_rows
from fluency.text.questions import WH_WORDS, wh_word

MAX_KINDS = 200
EXAMPLES = 20


@dataclass(frozen=True, eq=False)
class Difference(Record):
    """A test between two measures, and its p-value corrected for all such tests."""

    a: str
    b: str
    test: rankstats.Result
    adjusted_pvalue: float


def lead(best: Sequence[str], differences: Sequence[Difference]) -> str:
    """A sentence on whether the best measures, which tie if there are several, beat the rest."""
    contests = [d for d in differences if (d.a in best) != (d.b in best)]
    rivals = [d.b if d.a in best else d.a for d in contests if d.adjusted_pvalue >= SIGNIFICANT]
    if rivals:
        gap = "Its lead over" if len(best) == 1 else "The gap to"
        return f" {gap} {listed(list(dict.fromkeys(rivals)))} could be chance."
    if any(d.adjusted_pvalue < SIGNIFICANT for d in contests):
        claim = "Its lead is significant" if len(best) == 1 else "Each beats the rest"
        return f" {claim} (corrected p < {SIGNIFICANT})."
    return ""


@dataclass(frozen=True, eq=False)
class Subset(Record):
    """All the pairs, or those of one kind.

    ``cochran_q`` treats pairs as independent, as the paper does. ``clustered_q``, the
    intervals and McNemar's tests keep together the pairs that share a sentence or a group.
    """

    n: int
    agreement: dict[str, Agreement]
    cochran_q: rankstats.Result | None
    clustered_q: rankstats.Result | None
    mcnemar: list[Difference]


@dataclass(frozen=True, eq=False)
class Correlation(Record):
    """``rank_gap`` is how many percentiles higher ``a`` ranks these texts than ``b`` does."""

    a: str
    b: str
    texts: str  # "all", "originals", or a wh-word
    spearman: rankstats.Result
    effect_size: float  # 2ρ/√(1−ρ²)
    rank_gap: float


@dataclass(frozen=True, eq=False)
class Comparison(Record):
    """``missing`` counts the pairs that were left out, because a measure gave no score."""

    data: str
    signatures: dict[str, str]
    overall: Subset
    kinds: dict[str, Subset]
    correlations: list[Correlation]
    checks: list[Check]
    disagreements: list[dict[str, Any]]
    clusters: int
    adjustment: str
    seed: int
    lengths: np.ndarray | None = raw()
    scores: dict[str, np.ndarray] = raw()
    missing: int = 0

    @property
    def verdict(self) -> str:
        rates = {name: found.rate for name, found in self.overall.agreement.items()}
        best = [name for name, rate in rates.items() if rate == max(rates.values())]
        share = f"on {rates[best[0]]:.1%} of {self.overall.n:,} pairs."
        if len(rates) == 1:
            return f"{best[0]} agrees {share}"
        opening = "agrees most often," if len(best) == 1 else "tie: each agrees"
        return f"{listed(best)} {opening} {share}{lead(best, self.overall.mcnemar)}"

    def __str__(self) -> str:
        return "\n".join([self.verdict, *(check.message for check in self.checks if check.fired)])


def _subset(
    outcomes: Mapping[str, np.ndarray], clusters: np.ndarray, adjustment: str, rng: int
) -> Subset:
    agreement = {name: Agreement.of(found, clusters) for name, found in outcomes.items()}
    if len(outcomes) < 2:
        return Subset(len(clusters), agreement, None, None, [])
    wins, codes = {name: found > 0 for name, found in outcomes.items()}, useful(clusters)
    tests = rankstats.compare_systems(wins, adjustment=adjustment, clusters=codes, rng=rng)
    pairwise = [
        Difference(a, b, test, tests.adjusted[a, b]) for (a, b), test in tests.pairs.items()
    ]
    if codes is None:
        return Subset(len(clusters), agreement, tests.omnibus, None, pairwise)
    return Subset(
        len(clusters), agreement, rankstats.cochran_q(wins, rng=rng), tests.omnibus, pairwise
    )


def _correlations(
    pairs: Pairs, scores: Mapping[str, np.ndarray], originals: Mapping[str, np.ndarray], rng: int
) -> list[Correlation]:
    """Over distinct texts. A text that has no pair counts too, as in the paper."""
    pooled = {name: np.concatenate([originals[name], scores[name].ravel()]) for name in originals}
    count = len(next(iter(originals.values())))
    if pairs.texts:
        texts = [*pairs.originals, *(text for pair in pairs.texts for text in pair)]
        first = {text: i for i, text in reversed(list(enumerate(texts)))}
        every = np.sort(list(first.values()))
        wh = np.array([wh_word(texts[i]) for i in every])
        subsets = {"all": every, "originals": every[every < count]}
        subsets |= {word: every[wh == word] for word in (*WH_WORDS, "other")}
    else:
        every = np.arange(count, 3 * count)
        subsets = {"all": every}
    scored = np.asarray(~np.isnan(list(pooled.values())).any(0))
    every, subsets = every[scored[every]], {label: x[scored[x]] for label, x in subsets.items()}
    percentiles = {name: np.zeros(len(values)) for name, values in pooled.items()}
    for name, values in pooled.items():
        percentiles[name][every] = 100 * rankdata(values[every]) / len(every)
    found = []
    for a, b in combinations(pooled, 2):
        for label, rows in subsets.items():
            if len(rows) >= 3:
                test = rankstats.spearman(
                    pooled[a][rows], pooled[b][rows], alternative="greater", rng=rng
                )
                rho = test.statistic
                size = (
                    math.copysign(math.inf, rho)
                    if abs(rho) >= 1
                    else 2 * rho / math.sqrt(1 - rho**2)
                )
                gap = float(np.mean(percentiles[a][rows] - percentiles[b][rows]))
                found.append(Correlation(a, b, label, test, size, gap))
    return found


def _disagreements(pairs: Pairs, outcomes: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Pairs that some measures get right and others don't, spread evenly through the table."""
    wins = np.array(list(outcomes.values())) > 0
    split = np.flatnonzero(wins.any(0) & ~wins.all(0)) if pairs.texts else np.zeros(0, int)
    return [
        {
            "better": pairs.texts[i][0],
            "worse": pairs.texts[i][1],
            "kind": pairs.kinds[i],
            "agree": [name for name, found in outcomes.items() if found[i] > 0],
        }
        for i in split[:: math.ceil(len(split) / EXAMPLES) or 1]
    ]


def only(pairs: Pairs, kept: np.ndarray) -> Pairs:
    """Those of the pairs that are ``kept``."""
    return replace(
        pairs,
        texts=list(compress(pairs.texts, kept)),
        kinds=list(compress(pairs.kinds, kept)),
        groups=list(compress(pairs.groups, kept)),
    )


def compare(
    pairs: Any,
    scorers: Any = (),
    *,
    scores: Sequence[str] = (),
    group: str | None = None,
    combine: bool = False,
    adjustment: str = "holm",
    rng: int = 0,
) -> Comparison:
    """Compare measures on a file, a corpus's name, a data frame, or (better, worse) tuples.

    ``scores`` names measures that the table holds as NAME_better and NAME_worse; with no
    ``scorers``, all of them are used. ``combine`` adds their cross-validated combination.
    """
    loaded = load_all(scorers)
    data = read_pairs(pairs, scores or (() if loaded else None), group, tested=True)
    kinds = np.array(data.kinds, object)
    labels = sorted(set(data.kinds)) if any(data.kinds) else []
    if len(labels) > MAX_KINDS:
        raise FluencyError(f"the pairs have {len(labels):,} kinds; use at most {MAX_KINDS}")
    paired = {text for pair in data.texts for text in pair}
    rows = [*data.texts, *((text, text) for text in data.originals if text not in paired)]
    found, signatures = measure(rows, loaded, data.scores)
    place = {text: i for i, text in enumerate(text for row in rows for text in row)}
    originals = {name: found[name].ravel()[[place[t] for t in data.originals]] for name in loaded}
    originals |= zip(list(found)[len(loaded) :], data.original_scores.values(), strict=True)
    found = {name: values[: len(kinds)] for name, values in found.items()}
    correlations = _correlations(data, found, originals, rng) if len(found) > 1 else []
    scored = scored_rows(found)
    data, kinds = only(data, scored), kinds[scored]
    found = {name: values[scored] for name, values in found.items()}
    if combine:
        found[COMBINED] = combination(data.texts, loaded, found, None, data.clusters)
        signatures[COMBINED] = "logistic regression on the other measures, in up to 10 folds"

    outcomes = {name: margins(values) for name, values in found.items()}

    def subset(chosen: Any) -> Subset:
        own = {name: values[chosen] for name, values in outcomes.items()}
        return _subset(own, data.clusters[chosen], adjustment, rng)

    lengths, checks = None, []
    if data.texts:
        lengths = word_counts([text for pair in data.texts for text in pair]).reshape(-1, 2)
        checks = pair_checks(data.texts, lengths, loaded, found, data.clusters)
    return Comparison(
        data.name,
        signatures,
        subset(slice(None)),
        {label or "(no kind)": subset(kinds == label) for label in labels if label in data.kinds},
        correlations,
        checks,
        _disagreements(data, outcomes),
        len(np.unique(data.clusters)),
        adjustment,
        rng,
        lengths,
        found,
        int((~scored).sum()),
    )
