"""Scoring a study's texts with each of its measures."""

from collections.abc import Mapping, Sequence

import numpy as np

from fluency.core.errors import FluencyError
from fluency.core.faults import NOT_A_QUESTION, Fault
from fluency.core.scorer import Scorer
from fluency.scorers.combined import out_of_fold

COMBINED = "combined (cross-validated)"
GIVEN = "scores given in the table"  # the signature of a measure made elsewhere
MAX_MEASURES = 30
_LIKELY = 0.5


def check_measures(scorers: int, given: int, has_texts: bool) -> None:
    if not 0 < scorers + given <= MAX_MEASURES:
        raise FluencyError(
            f"name 1 to {MAX_MEASURES} measures, with --scorer SPEC or --scores NAME"
        )
    if scorers and not has_texts:
        raise FluencyError(
            "the table has scores but no texts; add the texts, or leave out --scorer"
        )


def held_against(faults: Sequence[Fault]) -> list[Fault]:
    """A text's likeliest fault, and each that is likelier than not. The rest are second guesses."""
    first = next((fault for fault in faults if fault.kind != NOT_A_QUESTION), None)
    return [fault for fault in faults if fault is first or fault.probability >= _LIKELY]


def measure(
    rows: Sequence[Sequence[str]], scorers: Mapping[str, Scorer], given: Mapping[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Each measure's scores, shaped like the rows, and its signature."""
    check_measures(len(scorers), len(given), bool(rows))
    scores = {name: scorer.score_rows(rows) for name, scorer in scorers.items()}
    signatures = {name: scorer.signature for name, scorer in scorers.items()}
    for name, values in given.items():
        if name in scores:
            name += " (given)"
        scores[name], signatures[name] = values, GIVEN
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
