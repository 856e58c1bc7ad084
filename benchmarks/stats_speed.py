"""rankstats beside SciPy, and its growth up to a million items."""

import numpy as np
from scipy import stats
from timing import beside, best

import rankstats as rs

rng = np.random.default_rng(0)
gold, scores = rng.integers(0, 5, (10_000, 6)), rng.random((10_000, 6))
groups = np.repeat(np.arange(10_000), 6)
beside(
    "tau-b per group of 6",
    10_000,
    "groups",
    lambda: rs.mean_tau_b(gold.ravel(), scores.ravel(), groups),
    lambda: stats.kendalltau(gold, scores, axis=1),
    2,
)


def rho(a, b, axis):
    return stats.pearsonr(
        stats.rankdata(a, axis=axis), stats.rankdata(b, axis=axis), axis=axis
    ).statistic


x, y = rng.random(3000), rng.integers(0, 10, 3000)
beside(
    "Spearman bootstrap, n = 3,000",
    1000,
    "resamples",
    lambda: rs.bootstrap(x, y, statistic="spearman", n_resamples=1000),
    lambda: stats.bootstrap(
        (x, y), rho, paired=True, vectorized=True, n_resamples=1000, method="percentile", rng=0
    ),
    2,
)
for test in (rs.spearman, rs.kendall_tau_b, rs.wilcoxon, rs.mean_tau_b, rs.mrr):
    times = [
        best(lambda test=test, data=data: test(*data), 1)
        for data in (rng.random((2, 10**5)), rng.random((2, 10**6)))
    ]
    print(f"{test.__name__}: {times[0]:.2f} s for 100,000 items, {times[1]:.2f} s for a million")
