"""Nonparametric statistics that are right on small, tied data and fast on large data."""

from rankstats._agreement import cohen_kappa, krippendorff_alpha, tag_agreement
from rankstats._comparison import adjust, compare_systems, pairs_needed
from rankstats._correlation import kendall_tau_b, spearman
from rankstats._inputs import InputError
from rankstats._omnibus import cochran_q, friedman
from rankstats._paired import mcnemar, proportion, wilcoxon
from rankstats._ranking import mean_tau_b, mrr, ndcg, pairwise_accuracy, top1_accuracy
from rankstats._raters import gold_ranks, pairwise_wins, rater_agreement
from rankstats._resampling import bootstrap, compare_correlations, permutation_test
from rankstats._result import GroupResult, Result

__all__ = [
    "GroupResult",
    "InputError",
    "Result",
    "adjust",
    "bootstrap",
    "cochran_q",
    "cohen_kappa",
    "compare_correlations",
    "compare_systems",
    "friedman",
    "gold_ranks",
    "kendall_tau_b",
    "krippendorff_alpha",
    "mcnemar",
    "mean_tau_b",
    "mrr",
    "ndcg",
    "pairs_needed",
    "pairwise_accuracy",
    "pairwise_wins",
    "permutation_test",
    "proportion",
    "rater_agreement",
    "spearman",
    "tag_agreement",
    "top1_accuracy",
    "wilcoxon",
]
