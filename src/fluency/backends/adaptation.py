"""Examples from a user's ratings or sublanguage, and version 1's way of learning from them."""

import os
from random import Random
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from fluency.core import shipped
from fluency.core.errors import FluencyError
from fluency.corpora.judgements import rating_columns, read_ratings
from fluency.corpora.texts import open_texts, read_corpus
from fluency.grammar.corruptions import corrupt
from fluency.grammar.parsing import sentences_of

MAX_RATINGS = 200_000
SAMPLE = 3000  # questions of a corpus; a linear layer gains nothing from more


def unit_scale(ratings: np.ndarray) -> np.ndarray:
    """Ratings from 0 to 1 as they are; any others stretched from the lowest to the highest."""
    if 0 <= ratings.min() <= ratings.max() <= 1:
        return ratings
    return (ratings - ratings.min()) / (np.ptp(ratings) or 1)


def examples(ratings: Any, corpus: Any) -> tuple[list[str], np.ndarray]:
    """Texts and their targets. A corpus's questions count as good, and their corruptions as bad."""
    texts: list[str] = []
    targets: list[float] = []
    if ratings is not None:
        rated = read_ratings(ratings)
        if len(rated.texts) > MAX_RATINGS:
            raise FluencyError(f"adapting takes at most {MAX_RATINGS:,} ratings; use a sample")
        texts, targets = list(rated.texts), unit_scale(rated.ratings).tolist()
    if corpus is not None:
        if isinstance(corpus, str | os.PathLike) and rating_columns(open_texts(corpus)[0]):
            raise FluencyError(
                f"{corpus} holds ratings, but a corpus is all good questions; write ratings={corpus}"
            )
        rng, good = Random(0), list(dict.fromkeys(read_corpus(corpus)))
        good = rng.sample(good, min(len(good), SAMPLE))
        parsed = sentences_of(good, shipped.get("pcfg", shipped.FIRST))  # so that a spec repeats
        bad = [made[0] for sentence in parsed if (made := corrupt(sentence, rng, parsed))]
        texts += good + bad
        targets += [0.95] * len(good) + [0.15] * len(bad)
    return texts, np.array(targets)


def calibrate(scores: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """Platt's slope and intercept, for targets from 0 to 1."""
    model = LogisticRegression(C=10).fit(
        np.tile(scores, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        sample_weight=np.concatenate([targets, 1 - targets]),
    )
    return float(model.coef_[0, 0]), float(model.intercept_[0])


def fit_last_layer(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Weights for [logit, states, 1]. The ridge shrinks towards the shipped scorer, not to zero."""
    logits, states = features[:, 0], features[:, 1:]
    slope, _ = calibrate(logits, targets)
    slope = max(slope, 0.0)
    clipped = targets.clip(0.05, 0.95)
    residuals = np.log(clipped / (1 - clipped)) - slope * logits
    scale = states.std(0) + 0.1 * states.std() + 1e-9
    ridge = RidgeCV(np.logspace(1, 6, 11)).fit(states / scale, residuals)
    folds = KFold(5, shuffle=True, random_state=0)
    unseen = cross_val_predict(Ridge(ridge.alpha_), states / scale, residuals, cv=folds)
    sharpness, _ = calibrate(slope * logits + unseen, targets)
    weights = max(sharpness, 0.1) * np.append(slope, ridge.coef_ / scale)
    fitted = features @ weights
    shifts = np.linspace(-8, 8, 321) - fitted.mean()
    errors = [abs(np.mean(1 / (1 + np.exp(-fitted - shift))) - targets.mean()) for shift in shifts]
    return np.append(weights, shifts[np.argmin(errors)])
