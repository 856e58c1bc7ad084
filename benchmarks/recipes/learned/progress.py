"""How a network in training does on the dev split."""

from typing import Any

import labelled
import numpy as np
import sources
from network import Network
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from fluency.core.faults import KINDS
from fluency.text.turns import split


def predictions(network: Network, rows: list[dict[str, Any]]) -> tuple[np.ndarray, list[list[str]]]:
    """Each text's score, and its two likeliest kinds of fault."""
    turns = [[sentence.text for sentence in split(row["text"])] for row in rows]
    distinct = list(dict.fromkeys(text for turn in turns for text in turn))
    read = dict(zip(distinct, network.read(distinct), strict=True))
    scores = np.array([min(read[text].score for text in turn) for turn in turns])
    kinds = [np.max([read[text].kinds[: labelled.SOUND] for text in turn], 0) for turn in turns]
    return scores, [[KINDS[i] for i in np.argsort(-own)[:2]] for own in kinds]


def summary(rows: list[dict[str, Any]], scores: np.ndarray, kinds: list[list[str]]) -> str:
    ratings, lines = np.array([row["rating"] for row in rows]), []
    named = np.array(
        [bool({f[0] for f in r["faults"]} & {*k}) for r, k in zip(rows, kinds, strict=True)]
    )
    for name, mark in (("written", "family"), ("generated", "generator"), ("public", "ref")):
        own = np.array([mark in row for row in rows])
        good, bad = own & (ratings > 3), own & (ratings <= 3)
        lines.append(
            f"{name:>9}: AUC {roc_auc_score(good[own], scores[own]):.3f}"
            f"  rho {spearmanr(ratings[own], scores[own]).statistic:.3f}"
            f"  good rejected {np.mean(scores[good] < 0.5):.1%}"
            f"  bad caught {np.mean(scores[bad] < 0.5):.1%}  kind {named[bad].mean():.1%}"
        )
    return "\n".join(lines)


def report(network: Network, every: int = 1) -> str:
    rows = labelled.rows("dev")[::every]
    rated = sources.queries("dev")[:: 3 * every]
    scores = [[x.score for x in side] for side in (rated, network.read([x.text for x in rated]))]
    people = f"  queries: rho {spearmanr(*scores).statistic:.3f} with people's ratings"
    return f"{summary(rows, *predictions(network, rows))}\n{people}"
