"""Every model trained on every corpus, so that the two effects come apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import rankstats
from fluency.core.agreement import Agreement, margins
from fluency.core.errors import FluencyError
from fluency.core.records import SIGNIFICANT, Record, useful
from fluency.corpora.judgements import read_pairs
from fluency.scorers import load
from fluency.study.confounds import Check, pair_checks, word_counts


@dataclass(frozen=True, eq=False)
class Grid(Record):
    """``cells[model][corpus]`` leaves each pair's texts out of training, where the model allows.

    ``shares`` splits the variance between cells. Each test is Friedman's, on every pair's
    wins summed over the other factor.
    """

    data: str
    signatures: dict[str, str]
    cells: dict[str, dict[str, Agreement]]
    shares: dict[str, float]
    tests: dict[str, rankstats.Result]
    checks: list[Check]

    @property
    def verdict(self) -> str:
        return " ".join(
            f"The {factor} accounts for {self.shares[factor]:.0%} of the differences in agreement, "
            f"which {'is significant' if (test.pvalue or 0) < SIGNIFICANT else 'could be chance'}."
            for factor, test in self.tests.items()
        )

    def __str__(self) -> str:
        return "\n".join([self.verdict, *(check.message for check in self.checks if check.fired)])


def grid(
    pairs: Any,
    models: Sequence[str],
    corpora: Sequence[Any] | Mapping[str, Any],
    *,
    group: str | None = None,
    rng: int = 0,
) -> Grid:
    """``models`` are specs that take a corpus, such as llr, ngram:norm=slor and pcfg."""
    named = dict(corpora) if isinstance(corpora, Mapping) else {str(c): c for c in corpora}
    models = list(dict.fromkeys(models))
    if min(len(models), len(named)) < 2:
        raise FluencyError(
            "a grid needs at least two models and two corpora; repeat --model and --corpus"
        )
    data = read_pairs(pairs, (), group, tested=True)
    if not data.texts:
        raise FluencyError(f"{data.name} has no texts; add the columns better and worse")
    scorers = {
        f"{model} on {name}": load(model, corpus=corpus)
        for model in models
        for name, corpus in named.items()
    }
    scores = {name: scorer.score_rows(data.texts) for name, scorer in scorers.items()}
    unseen = {name: scorers[name].left_out(data.texts, x) for name, x in scores.items()}
    outcomes = np.array([margins(scores[name] if x is None else x) for name, x in unseen.items()])
    outcomes = outcomes.reshape(len(models), len(named), -1)
    wins = outcomes > 0
    rates = wins.mean(2) - wins.mean()
    by_model, by_corpus = rates.mean(1, keepdims=True), rates.mean(0, keepdims=True)
    effects = {"model": by_model, "corpus": by_corpus, "interaction": rates - by_model - by_corpus}
    lengths = word_counts([text for pair in data.texts for text in pair]).reshape(-1, 2)
    return Grid(
        data.name,
        {name: scorer.signature for name, scorer in scorers.items()},
        {
            model: {
                name: Agreement.of(cell, data.clusters)
                for name, cell in zip(named, row, strict=True)
            }
            for model, row in zip(models, outcomes, strict=True)
        },
        {name: float(np.mean(x**2) / (np.mean(rates**2) or 1)) for name, x in effects.items()},
        {
            factor: rankstats.friedman(wins.sum(other).T, clusters=useful(data.clusters), rng=rng)
            for factor, other in (("model", 1), ("corpus", 0))
        },
        pair_checks(data.texts, lengths, scorers, scores, data.clusters),
    )
