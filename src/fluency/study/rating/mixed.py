"""A linear mixed model with a mean for each system, and crossed random intercepts.

statsmodels supplies the REML likelihood. Its own ``fit`` works on dense matrices, in time cubic
in the number of effects, so the likelihood is maximised here on sparse ones. Degrees of freedom
are Satterthwaite's, as in R's lmerTest.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.linalg import splu

from fluency.core.errors import FluencyWarning

RESIDUAL = "residual"
# The search is over ln(1 + variance / residual variance), which is well scaled at any size.
_BOUNDS = (1e-8, 14.0)
_STEP = 1e-3  # of finite differences; a variance within two steps of a bound is held there


@dataclass(frozen=True)
class Design:
    """Each rating, its system, and its level of each random effect."""

    values: np.ndarray
    systems: np.ndarray
    effects: Mapping[str, np.ndarray]

    def subset(self, rows: np.ndarray) -> "Design":
        effects = {name: codes[rows] for name, codes in self.effects.items()}
        return Design(self.values[rows], self.systems[rows], effects)


@dataclass(frozen=True)
class Fitted:
    """``slopes`` and ``uncertainty`` say how far ``covariance`` could be from the truth."""

    means: np.ndarray
    covariance: np.ndarray
    variances: dict[str, float]
    slopes: np.ndarray  # of the covariance, along each variance that is free to move
    uncertainty: np.ndarray  # the covariance of those variances
    residual_df: int

    def contrast(self, weights: np.ndarray) -> tuple[float, float, float]:
        """A weighted sum of the means, its standard error, and its degrees of freedom."""
        variance = weights @ self.covariance @ weights
        gradient = self.slopes @ weights @ weights
        spread = gradient @ self.uncertainty @ gradient + 2 * variance**2 / self.residual_df
        df = max(2 * variance**2 / spread, 1)
        return float(weights @ self.means), float(np.sqrt(variance)), float(df)


def _indicators(codes: np.ndarray) -> sparse.csr_array:
    levels = np.unique(codes, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), levels)))


def _model(design: Design) -> Any:
    from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

    blocks = [_indicators(codes) for codes in design.effects.values()]
    columns = [[[""] * block.shape[1]] for block in blocks]
    # Crossed effects are variance components of one group that holds every rating.
    model = MixedLM(
        design.values,
        _indicators(design.systems).toarray(),
        np.zeros(len(design.values)),
        exog_vc=VCSpec(list(design.effects), columns, [[block] for block in blocks]),
    )
    model.reml, model.cov_pen, model.fe_pen = True, None, None  # as ``fit`` would set them
    return model


def _least_squares(design: Design, ratios: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The generalised least-squares means, and their covariance per unit of residual variance."""
    x = _indicators(design.systems)
    xy = sparse.hstack([x, design.values[:, None]])
    products = (x.T @ xy).toarray()
    if design.effects:
        blocks = zip(design.effects.values(), np.sqrt(ratios), strict=True)
        z = sparse.hstack([_indicators(codes) * weight for codes, weight in blocks])
        inner = (z.T @ z + sparse.eye_array(z.shape[1])).tocsc()
        cross = (z.T @ xy).toarray()
        factors = splu(inner, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        products -= cross[:, :-1].T @ factors.solve(cross)
    covariance = np.linalg.inv(products[:, :-1])
    return covariance @ products[:, -1], covariance


def _without_effects(design: Design) -> Fitted:
    means, unscaled = _least_squares(design, np.zeros(0))
    df = len(design.values) - len(means)
    scale = float(np.square(design.values - means[design.systems]).sum() / df)
    slopes = np.zeros((0, *unscaled.shape))
    return Fitted(means, scale * unscaled, {RESIDUAL: scale}, slopes, np.zeros((0, 0)), df)


def fit(design: Design, part: Design | None = None) -> Fitted:
    """The variances are estimated on ``part``, if given, and the means always on the whole."""
    from statsmodels.tools.numdiff import approx_hess3

    if not design.effects:
        return _without_effects(design)
    part = part or design
    model, none, size = _model(part), np.zeros((0, 0)), len(part.values)

    def loss(point: np.ndarray) -> float:
        return -model.loglike(np.sqrt(np.expm1(point)))

    def estimates(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        ratios = np.expm1(point)
        scale = model.get_scale(_least_squares(part, ratios)[0], none, ratios)
        means, unscaled = _least_squares(design, ratios)
        return means, scale * unscaled, float(scale)

    found = optimize.minimize(
        lambda point: loss(point) / size,
        np.full(len(design.effects), 0.5),
        method="L-BFGS-B",
        bounds=[_BOUNDS] * len(design.effects),
        options={"eps": 1e-6, "ftol": 1e-11, "gtol": 2e-6},
    )
    if found.status == 1:
        message = "the mixed model did not converge; treat its figures as rough"
        warnings.warn(message, FluencyWarning, stacklevel=2)
    best = found.x
    free = np.eye(len(best))[(best > _BOUNDS[0] + 2 * _STEP) & (best < _BOUNDS[1] - 2 * _STEP)]
    curvature = approx_hess3(np.zeros(len(free)), lambda move: loss(best + move @ free), _STEP)
    means, covariance, scale = estimates(best)
    slopes = [(estimates(best + x)[1] - estimates(best - x)[1]) / (2 * _STEP) for x in _STEP * free]
    variances = np.where(best > 2 * _BOUNDS[0], scale * np.expm1(best), 0).tolist()
    return Fitted(
        means=means,
        covariance=covariance,
        variances={**dict(zip(design.effects, variances, strict=True)), RESIDUAL: scale},
        slopes=np.reshape(slopes, (len(free), *covariance.shape)),
        uncertainty=np.linalg.pinv(curvature) if len(free) else none,
        residual_df=size - len(np.unique(part.systems)),
    )
