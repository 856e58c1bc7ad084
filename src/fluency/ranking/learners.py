"""From features and gold orders to a stored model, and from that to scores."""

import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from fluency.core.errors import FluencyError, FluencyWarning, first_line

LEARNERS = ("maxent", "svm", "ranksvm", "boosted")
STRENGTHS = (0.001, 0.004, 0.016, 0.064, 0.25)  # C, for MaxEnt
HINGE_SHARE = 0.25  # hinge loss is steeper at the margin, so it wants less of C
MAX_PAIRS = 1000  # per context; past this, a seeded sample
FOLDS = 3  # to choose C among so few values; each more costs five fits
SHARPNESS = 4  # of the smooth accuracy: a pair counts nearly in full at half a standard deviation
LEAST_SPREAD = 1e-9  # a feature with less differs between candidates only by round-off
DECIMALS = 10  # kept of a score, so that round-off breaks no tie
MAXENT_TOLERANCE, HINGE_TOLERANCE = 1e-3, 0.05  # loose: only the order of the scores matters
# Many small, slow trees, since rated sets are small and their ratings noisy.
TREES, LEAF_SIZE = 250, 20
LEAST_LEAVES = 10  # a tiny set gets smaller leaves, so that it has room for this many


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:  # its wheels link to an OpenMP library that pip does not bring
        raise FluencyError(
            f"the boosted learner needs LightGBM, which cannot start ({first_line(error)}); "
            "install OpenMP, with `brew install libomp` on macOS or `apt install libgomp1` on Debian"
        ) from None
    return lightgbm


def available() -> list[str]:
    """The learners that can run on this machine. A warning names any that cannot."""
    try:
        _lightgbm()
    except FluencyError as error:
        warnings.warn(f"left out one learner: {error}", FluencyWarning, stacklevel=2)
        return [learner for learner in LEARNERS if learner != "boosted"]
    return list(LEARNERS)


def _pairs(golds: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of each better and worse candidate, and their context."""
    found, start, rng = [], 0, np.random.default_rng(0)
    for i, gold in enumerate(golds):
        pairs = np.argwhere(gold[:, None] > gold) + start
        pairs = rng.permutation(pairs)[:MAX_PAIRS] if len(pairs) > MAX_PAIRS else pairs
        found.append(np.column_stack([pairs, np.full(len(pairs), i)]))
        start += len(gold)
    better, worse, owner = np.concatenate(found).T
    return better, worse, owner


def _linear(learner: str, gaps: Any, weights: np.ndarray, strength: float) -> np.ndarray:
    if learner == "maxent":
        model = LogisticRegression(
            C=strength, fit_intercept=False, solver="liblinear", tol=MAXENT_TOLERANCE
        )
    else:
        model = LinearSVC(
            C=strength * HINGE_SHARE,
            loss="hinge",
            fit_intercept=False,
            tol=HINGE_TOLERANCE,
            random_state=0,
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(
            sparse.vstack([gaps, -gaps], "csr"),
            np.repeat([1, 0], len(weights)),
            np.tile(weights, 2),
        )
    return model.coef_[0]


def _boosted(matrix: Any, golds: Sequence[np.ndarray]) -> str:
    lightgbm = _lightgbm()
    rated = [gold[~np.isnan(gold)] for gold in golds]
    labels = np.concatenate([rankdata(gold, "dense") - 1 for gold in rated])
    leaf_size = min(LEAF_SIZE, len(labels) // LEAST_LEAVES + 1)
    settings = {
        "objective": "lambdarank", "label_gain": list(range(labels.max() + 1)), "learning_rate": 0.04,
        "num_leaves": 7, "min_data_in_leaf": leaf_size, "feature_fraction": 0.5,
        "lambda_l2": 1.0, "num_threads": 1, "seed": 0, "verbose": -1,
    }  # fmt: skip
    data = lightgbm.Dataset(
        matrix[~np.isnan(np.concatenate(golds))], labels, group=[len(g) for g in rated if len(g)]
    )
    return lightgbm.train(settings, data, TREES).model_to_string()


def fit(
    learner: str,
    matrix: Any,
    golds: Sequence[np.ndarray],
    clusters: np.ndarray,
    unscaled: np.ndarray,
) -> dict[str, Any]:
    """A linear learner's C is chosen by three folds of the training clusters.

    The ranking SVM weighs every context equally, which makes its loss a bound on mean τ.
    ``unscaled`` marks indicator columns, where standardising would blow up the rare ones.
    """
    if learner == "boosted":
        return {"learner": learner, "trees": _boosted(matrix, golds)}
    better, worse, owner = _pairs(golds)
    gaps = matrix[better] - matrix[worse]
    spread = np.sqrt(np.asarray(gaps.multiply(gaps).mean(0)).ravel())
    scale = np.where(unscaled | (spread < LEAST_SPREAD), 1.0, spread)
    gaps = gaps @ sparse.diags(1 / scale)
    weights = 1 / np.bincount(owner)[owner] if learner == "ranksvm" else np.ones(len(owner))
    weights /= weights.mean()
    folds = np.unique(clusters[owner], return_inverse=True)[1] % FOLDS

    def held_out(strength: float) -> float:
        margins = np.empty(len(owner))
        for test in (folds == fold for fold in range(folds.max() + 1)):
            margins[test] = gaps[test] @ _linear(learner, gaps[~test], weights[~test], strength)
        spread = margins.std() + 1e-12  # every margin may be 0
        return float(weights @ np.tanh(SHARPNESS * margins / spread))  # a smooth accuracy

    strength = max(STRENGTHS, key=held_out) if folds.max() else STRENGTHS[-1]
    return {
        "learner": learner,
        "weights": _linear(learner, gaps, weights, strength) / scale,
        "spread": spread,
    }


@lru_cache(8)
def _booster(trees: str) -> Any:
    return _lightgbm().Booster(model_str=trees)


def contributions(model: Mapping[str, Any], matrix: Any) -> np.ndarray:
    """Candidates × features: what each feature adds to the raw score."""
    if "trees" in model:
        return _booster(model["trees"]).predict(matrix.toarray(), pred_contrib=True, num_threads=1)[
            :, :-1
        ]
    return matrix.toarray() * model["weights"]


def predict(model: Mapping[str, Any], matrix: Any, starts: np.ndarray) -> list[np.ndarray]:
    """The pairwise learners' score is a count of wins, where an even pair is a win for neither."""
    if "trees" in model and matrix.shape[0]:
        raw = _booster(model["trees"]).predict(matrix, num_threads=1)
    else:
        raw = matrix @ model.get("weights", np.zeros(matrix.shape[1]))
    scores = np.split(raw.round(DECIMALS), starts[1:-1])
    if model["learner"] in ("maxent", "svm"):
        return [(own[:, None] > own).sum(1).astype(np.float64) for own in scores]
    return scores
