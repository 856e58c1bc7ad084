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
# Starting from the pretrained ranker: it is believed as if it had ordered so many pairs, this
# share of them rightly, and the ratings earn freedom from it as their contexts grow in number.
PRIOR_PAIRS, PRIOR_ACCURACY = 100, 0.75
PRIOR_SCALE = 20  # its column is made this large, so that regularisation leaves its weight alone
STRENGTH_PER_CONTEXT, TREES_PER_CONTEXT = 0.00025, 1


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


def _linear(
    learner: str, gaps: Any, weights: np.ndarray, strength: float, prior: int | None
) -> np.ndarray:
    if prior is not None:
        believed = sparse.csr_matrix(
            ([PRIOR_SCALE, -PRIOR_SCALE], ([0, 1], [prior, prior])), (2, gaps.shape[1])
        )
        gaps = sparse.vstack([gaps, believed], "csr")
        weights = np.append(weights, PRIOR_PAIRS * np.array([PRIOR_ACCURACY, 1 - PRIOR_ACCURACY]))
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


def _boosted(matrix: Any, golds: Sequence[np.ndarray], prior: int | None) -> str:
    lightgbm = _lightgbm()
    rated = [gold[~np.isnan(gold)] for gold in golds]
    labels = np.concatenate([rankdata(gold, "dense") - 1 for gold in rated])
    leaf_size = min(LEAF_SIZE, len(labels) // LEAST_LEAVES + 1)
    settings = {
        "objective": "lambdarank", "label_gain": list(range(labels.max() + 1)), "learning_rate": 0.04,
        "num_leaves": 7, "min_data_in_leaf": leaf_size, "feature_fraction": 0.5,
        "lambda_l2": 1.0, "num_threads": 1, "seed": 0, "verbose": -1,
    }  # fmt: skip
    matrix, trees = matrix[~np.isnan(np.concatenate(golds))], TREES
    data = lightgbm.Dataset(matrix, labels, group=[len(g) for g in rated if len(g)])
    if prior is not None:
        data.set_init_score(_start(matrix, prior))
        trees = min(TREES, TREES_PER_CONTEXT * len(golds))
    return lightgbm.train(settings, data, trees).model_to_string()


def _start(matrix: Any, prior: int) -> np.ndarray:
    """The scores that trees are added to."""
    return matrix[:, prior].toarray().ravel()


def fit(
    learner: str,
    matrix: Any,
    golds: Sequence[np.ndarray],
    clusters: np.ndarray,
    unscaled: np.ndarray,
    prior: int | None = None,
) -> dict[str, Any]:
    """A linear learner's C is chosen by three folds of the training clusters.

    The ranking SVM weighs every context equally, which makes its loss a bound on mean τ.
    ``unscaled`` marks indicator columns, where standardising would blow up the rare ones.
    ``prior`` is a column that orders candidates well already: learning starts from it.
    """
    if learner == "boosted":
        return {"learner": learner, "trees": _boosted(matrix, golds, prior), "prior": prior}
    better, worse, owner = _pairs(golds)
    gaps = matrix[better] - matrix[worse]
    spread = np.sqrt(np.asarray(gaps.multiply(gaps).mean(0)).ravel())
    scale = np.where(unscaled | (spread < LEAST_SPREAD), 1.0, spread)
    strengths = list(STRENGTHS)
    if prior is not None:
        scale[prior] /= PRIOR_SCALE
        strengths = [x for x in STRENGTHS if x <= STRENGTH_PER_CONTEXT * len(golds)] or strengths[
            :1
        ]
    gaps = gaps @ sparse.diags(1 / scale)
    weights = 1 / np.bincount(owner)[owner] if learner == "ranksvm" else np.ones(len(owner))
    weights /= weights.mean()
    folds = np.unique(clusters[owner], return_inverse=True)[1] % FOLDS

    def held_out(strength: float) -> float:
        margins = np.empty(len(owner))
        for test in (folds == fold for fold in range(folds.max() + 1)):
            fitted = _linear(learner, gaps[~test], weights[~test], strength, prior)
            margins[test] = gaps[test] @ fitted
        spread = margins.std() + 1e-12  # every margin may be 0
        return float(weights @ np.tanh(SHARPNESS * margins / spread))  # a smooth accuracy

    strength = max(strengths, key=held_out) if folds.max() and strengths[1:] else strengths[-1]
    return {
        "learner": learner,
        "weights": _linear(learner, gaps, weights, strength, prior) / scale,
        "spread": spread,
    }


@lru_cache(8)
def _booster(trees: str) -> Any:
    return _lightgbm().Booster(model_str=trees)


def contributions(model: Mapping[str, Any], matrix: Any) -> np.ndarray:
    """Candidates × features: what each feature adds to the raw score."""
    if "trees" in model:
        found = _booster(model["trees"]).predict(matrix.toarray(), pred_contrib=True, num_threads=1)
        if model.get("prior") is not None:
            found[:, model["prior"]] += _start(matrix, model["prior"])
        return found[:, :-1]
    return matrix.toarray() * model["weights"]


def predict(model: Mapping[str, Any], matrix: Any, starts: np.ndarray) -> list[np.ndarray]:
    """The pairwise learners' score is a count of wins, where an even pair is a win for neither."""
    if "trees" in model and matrix.shape[0]:
        raw = _booster(model["trees"]).predict(matrix, num_threads=1)
        if model.get("prior") is not None:
            raw += _start(matrix, model["prior"])
    else:
        raw = matrix @ model.get("weights", np.zeros(matrix.shape[1]))
    scores = np.split(raw.round(DECIMALS), starts[1:-1])
    if model["learner"] in ("maxent", "svm"):
        return [(own[:, None] > own).sum(1).astype(np.float64) for own in scores]
    return scores
