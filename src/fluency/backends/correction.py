"""A correction to a shipped scorer, learnt from a user's ratings and kept only if it helps."""

import warnings
from typing import Any

import numpy as np
from scipy.special import logit
from scipy.stats import rankdata
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from fluency.backends.by_sentence import corrected
from fluency.core.errors import FluencyWarning

FOLDS = 5
SURE = 0.05  # ratings and scores nearer than this to 0 or 1 count as equally sure
LEAST_GAIN = 0.01  # in ρ
LUCK = 1.28  # standard errors: a gain past this comes by chance one time in ten
_RESAMPLES = 200


def _ridge(states: np.ndarray, gaps: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Weights for [state, 1]. The anchors, which together weigh as much as the ratings, want no change."""
    x = np.concatenate([states, anchors])
    scale = x.std(0) + 0.1 * x.std()
    weights = np.repeat([1, len(states) / len(anchors)], [len(states), len(anchors)])
    ridge = RidgeCV(np.logspace(1.5, 5, 8))
    ridge.fit(x / scale, np.append(gaps, np.zeros(len(anchors))), weights)
    return np.append(ridge.coef_ / scale, ridge.intercept_)


def _rho(scores: np.ndarray, targets: np.ndarray) -> float:
    a, b = (ranks - ranks.mean() for ranks in (rankdata(scores), rankdata(targets)))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))


def fit(
    logits: np.ndarray,
    states: np.ndarray,
    room: np.ndarray,
    targets: np.ndarray,
    anchors: np.ndarray,
) -> dict[str, Any]:
    """``anchors`` are the states of faulty sentences that the scorer must go on rejecting."""
    limit = logit(1 - SURE)
    gaps = logit(targets.clip(SURE, 1 - SURE)) - logits.clip(-limit, limit)
    unseen = logits.copy()
    for train, test in KFold(FOLDS, shuffle=True, random_state=0).split(states):
        weights = _ridge(states[train], gaps[train], anchors)
        unseen[test] = corrected(logits[test], states[test], room[test], weights)
    before, after = _rho(logits, targets), _rho(unseen, targets)
    rng = np.random.default_rng(0)
    samples = (rng.integers(len(targets), size=len(targets)) for _ in range(_RESAMPLES))
    error = np.std([_rho(unseen[i], targets[i]) - _rho(logits[i], targets[i]) for i in samples])
    report = {"cross_validation": {"before": before, "after": after}}
    if after - before > max(LEAST_GAIN, LUCK * error):
        return {**report, "correction": _ridge(states, gaps, anchors)}
    warnings.warn(
        f"adapting did not help: on held-out texts ρ was {before:.3f} before and {after:.3f} "
        "after, no clear gain, so the scores are left as they were; more ratings may help",
        FluencyWarning,
        stacklevel=2,
    )
    return report
