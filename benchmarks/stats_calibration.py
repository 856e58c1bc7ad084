"""On simulated 1-5 ratings: false positives of the exact tests, and coverage of the 95% intervals."""

import numpy as np

import rankstats as rs

RUNS = 1000
rng = np.random.default_rng(0)


def ratings(n, shift=0.0, link=0.0, size=1):
    """Three tied columns. ``link`` correlates them; items in a cluster of ``size`` share half their variance."""
    latent = rng.normal(size=(4, n))
    if size > 1:
        latent = (latent + rng.normal(size=(4, n // size)).repeat(size, 1)) / 2**0.5
    values = link * latent[3] + (1 - link**2) ** 0.5 * latent[:3] + [[shift], [0], [0]]
    return np.clip(np.round(3 + 1.2 * values), 1, 5)


def fives(data):
    return np.arange(data.shape[1]) // 5


EXACT = {
    "spearman": (8, 1, lambda d: rs.spearman(*d[:2], method="exact")),
    "kendall": (8, 1, lambda d: rs.kendall_tau_b(*d[:2], method="exact")),
    "wilcoxon": (20, 1, lambda d: rs.wilcoxon(*d[:2], method="exact")),
    "wilcoxon, Pratt": (20, 1, lambda d: rs.wilcoxon(*d[:2], "pratt", method="exact")),
    "mcnemar": (30, 1, lambda d: rs.mcnemar(*(d[:2] > 3), method="exact")),
    "mcnemar, clustered": (
        100,
        5,
        lambda d: rs.mcnemar(*(d[:2] > 3), clusters=fives(d), method="exact"),
    ),
    "cochran": (15, 1, lambda d: rs.cochran_q(d.T > 3, method="exact")),
    "friedman": (8, 1, lambda d: rs.friedman(d.T, method="exact")),
}
for name, (n, size, test) in EXACT.items():
    rate = np.mean([test(ratings(n, size=size)).pvalue <= 0.05 for _ in range(RUNS)])
    print(f"false positives at 0.05, {name}, n = {n}: {rate:.3f}", flush=True)

FAST = {"method": "asymptotic"}
INTERVALS = {
    "spearman": lambda d, **_: rs.spearman(*d[:2], **FAST),
    "kendall": lambda d, **_: rs.kendall_tau_b(*d[:2], **FAST),
    "kappa": lambda d, **_: rs.cohen_kappa(*d[:2], weights="quadratic"),
    "alpha": lambda d, **_: rs.krippendorff_alpha(d.T),
    **{
        metric.__name__: lambda d, metric=metric, **_: metric(*d[:2], fives(d))
        for metric in (rs.mean_tau_b, rs.mrr, rs.ndcg, rs.top1_accuracy, rs.pairwise_accuracy)
    },
}
CLUSTERED = {
    "wilcoxon": lambda d, c, **_: rs.wilcoxon(*d[:2], clusters=c, **FAST),
    "wilcoxon, Pratt": lambda d, c, **_: rs.wilcoxon(*d[:2], "pratt", clusters=c, **FAST),
    "mcnemar": lambda d, c, **_: rs.mcnemar(*(d[:2] > 3), clusters=c, **FAST),
    "proportion": lambda d, c, **_: rs.proportion(d[0] > 3, clusters=c),
    "bootstrap mean": lambda d, c, draws: rs.bootstrap(
        d[0], clusters=c, n_resamples=draws, rng=rng
    ),
    "bootstrap spearman": lambda d, c, draws: rs.bootstrap(
        *d[:2], statistic="spearman", clusters=c, n_resamples=draws, rng=rng
    ),
    "compare_correlations": lambda d, c, draws: rs.compare_correlations(
        *d, clusters=c, n_resamples=draws, rng=rng
    ),
}
for size, n, estimates in ((1, 60, INTERVALS | CLUSTERED), (5, 150, CLUSTERED)):
    population = ratings(300_000, 0.3, 0.7)
    for name, estimate in estimates.items():
        found = estimate(population, c=None, draws=1)
        truth = getattr(found, "effect_size", found.statistic)
        samples = (ratings(n, 0.3, 0.7, size) for _ in range(RUNS))
        bounds = (
            estimate(d, c=fives(d) if size > 1 else None, draws=500).interval for d in samples
        )
        covered = np.mean([low <= truth <= high for low, high in bounds])
        print(
            f"coverage, {name}, n = {n}{' in clusters of 5' * (size > 1)}: {covered:.3f}",
            flush=True,
        )
