"""Scoring a study's texts with each of its measures."""

from collections.abc import Mapping, Sequence

import numpy as np

from fluency.core.errors import FluencyError
from fluency.core.scorer import Scorer
from fluency.scorers.combined import out_of_fold

COMBINED = "combined (cross-validated)"
MAX_MEASURES = 30


def measure(
    rows: Sequence[Sequence[str]], scorers: Mapping[str, Scorer], given: Mapping[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Each measure's scores, shaped like the rows, and its signature."""
    if not 0 < len(scorers) + len(given) <= MAX_MEASURES:
        raise FluencyError(
            f"name 1 to {MAX_MEASURES} measures, with --scorer SPEC or --scores NAME"
        )
    if scorers and not rows:
        raise FluencyError(
            "the table has scores but no texts; add the texts, or leave out --scorer"
        )
    scores = {name: scorer.score_rows(rows) for name, scorer in scorers.items()}
    signatures = {name: scorer.signature for name, scorer in scorers.items()}
    for name, values in given.items():
        if name in scores:
            name += " (given)"
        scores[name], signatures[name] = values, "scores given in the table"
    return scores, signatures


def scored_rows(scores: Mapping[str, np.ndarray]) -> np.ndarray:
    """Which rows have a score from every measure. A scorer gives NaN where it has none."""
    gaps = {name: np.isnan(x).any(1) for name, x in scores.items()}
    whole = ~np.any(list(gaps.values()), 0)
    if not whole.any():
        worst = max(gaps, key=lambda name: gaps[name].sum())
        raise FluencyError(f"no row has a score from every measure; check {worst}, or leave it out")
    return whole


def combination(
    rows: Sequence[Sequence[str]],
    scorers: Mapping[str, Scorer],
    scores: Mapping[str, np.ndarray],
    ratings: np.ndarray | None,
    clusters: np.ndarray,
) -> np.ndarray:
    """Out-of-fold scores of all the measures combined, with training texts left out where possible."""
    columns = []
    for name, values in scores.items():
        unseen = scorers[name].left_out(rows, values) if name in scorers else None
        columns.append(values if unseen is None else unseen)
    return out_of_fold(np.stack(columns, 2), ratings, clusters)
