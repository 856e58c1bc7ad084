"""Exact results against enumeration, and the rest against other libraries."""

import math
from itertools import permutations, product

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

import rankstats as rs


def rows(width, most, high=4, low=0):
    return st.lists(st.tuples(*[st.integers(low, high)] * width), min_size=2, max_size=most).map(
        np.array
    )


def check_tails(test, observed, null):
    less, greater = np.mean(null <= observed + 1e-9), np.mean(null >= observed - 1e-9)
    for alternative, p in (
        ("less", less),
        ("greater", greater),
        ("two-sided", min(1, 2 * min(less, greater))),
    ):
        assert test(alternative=alternative, method="exact").pvalue == approx(p)
    assert test(alternative="less", method="permutation", n_resamples=3000).pvalue == approx(
        less, abs=0.04
    )


@given(rows(2, 7, 6))
def test_correlations(data):
    x, y = data.T
    assume(np.ptp(x) and np.ptp(y))
    shuffles = np.array(list(permutations(stats.rankdata(y))))
    products = shuffles @ stats.rankdata(x)
    check_tails(lambda **k: rs.spearman(x, y, **k), products[0], products)
    leads = (np.sign(x[:, None] - x) * np.sign(shuffles[:, :, None] - shuffles[:, None])).sum(
        (1, 2)
    )
    check_tails(lambda **k: rs.kendall_tau_b(x, y, **k), leads[0], leads)


@given(rows(2, 9, 3, -3), st.sampled_from(["wilcox", "pratt"]), st.booleans())
def test_sign_flips(data, zeros, clustered):
    d, clusters = data[:, 0], data[:, 1] + 3 if clustered else np.arange(len(data))
    flips = np.array(list(product([1, -1], repeat=9)))[:, clusters]
    ranks = np.sign(d) * (stats.rankdata(abs(d)) - (zeros == "wilcox") * (d == 0).sum())
    given = clusters if clustered else None
    check_tails(
        lambda **k: rs.wilcoxon(d, None, zeros, clusters=given, **k), ranks.sum(), flips @ ranks
    )
    check_tails(
        lambda **k: rs.mcnemar(d > 0, d < 0, clusters=given, **k),
        np.sign(d).sum(),
        flips @ np.sign(d),
    )
    check_tails(
        lambda **k: rs.permutation_test(d / 7, 0 * d, clusters=given, **k), d.sum(), flips @ d
    )


@given(rows(3, 5, 2))
def test_omnibus(data):
    for test, values in ((rs.friedman, data), (rs.cochran_q, data % 2)):
        sums = np.array(list(product(*map(permutations, stats.rankdata(values, axis=1))))).sum(1)
        null = (sums**2).sum(1)
        assert test(values, method="exact").pvalue == approx(np.mean(null >= null[0]))
        assert test(values, method="permutation").pvalue == approx(
            np.mean(null >= null[0]), abs=0.03
        )


@given(rows(2, 5, 2))
def test_ranking_metrics_average_over_orders(data):
    gold, scores = data.T
    assume(gold.any())
    orders = [list(order) for order in permutations(range(len(gold)))]
    firsts = [
        np.argmax(gold[o] == gold.max()) + 1 for o in orders if (np.diff(scores[o]) <= 0).all()
    ]
    assert rs.mrr(gold, scores, ties="expected").statistic == approx(np.mean(1 / np.array(firsts)))
    assert rs.top1_accuracy(gold, scores).statistic == approx(np.mean(np.equal(firsts, 1)))
    assert rs.ndcg(gold, scores, k=3).statistic == approx(metrics.ndcg_score([gold], [scores], k=3))
    for metric in (rs.mrr, rs.top1_accuracy, rs.ndcg, lambda g, s: rs.mrr(g, s, ties="expected")):
        assert metric(gold, scores).chance == approx(metric([gold] * len(orders), orders).statistic)


@pytest.mark.filterwarnings("ignore:One or more sample")
def test_ragged_groups_in_any_order():
    rng = np.random.default_rng(0)
    groups = np.repeat(range(8), [1, 2, 3, 6, 6, 200, 201, 900])
    gold, scores = rng.integers(0, 4, (2, len(groups)))
    result = rs.mean_tau_b(gold, scores, groups)
    expected = [stats.kendalltau(gold[groups == g], scores[groups == g])[0] for g in range(8)]
    assert result.values == approx(expected, nan_ok=True)
    assert result.undefined == np.isnan(expected).sum() > 0
    order = rng.permutation(len(groups))
    for metric in (rs.mean_tau_b, rs.mrr, rs.ndcg, rs.top1_accuracy, rs.pairwise_accuracy):
        assert (
            metric(gold, scores, groups).statistic
            == metric(gold[order], scores[order], groups[order]).statistic
        )


def test_agreement():
    rng = np.random.default_rng(0)
    data = (rng.integers(1, 4, (60, 1)) + rng.integers(0, 3, (60, 3))).astype(float)
    for weights in (None, "linear", "quadratic"):
        assert rs.cohen_kappa(*data.T[:2], weights=weights).statistic == approx(
            metrics.cohen_kappa_score(*data.T[:2], weights=weights)
        )
    data[rng.random(data.shape) < 0.25] = np.nan
    for level in ("nominal", "ordinal", "interval", "ratio"):
        assert rs.krippendorff_alpha(data, level=level).statistic == approx(
            krippendorff.alpha(data.T, level_of_measurement=level)
        )
    tags = rs.tag_agreement([["a", "b"], "a", [], ["b"]], [["a"], "a", [], ["c"]])
    assert (tags.exact, tags.partial, tags.kappas) == (0.5, 0.625, {"a": 1, "b": 0, "c": 0})


def test_raters():
    ratings = {"A": [3, 2, 1, 1, 2], "B": [3, 1, 2, 2, 1], "C": [None, None, None, 4, 4]}
    found = rs.rater_agreement(ratings, list("xxxyy"), repeated={"A": [3, 2, 1, 1, 2]})
    assert (found.statistic, found.n, found.undefined) == (approx(-1 / 3), 2, 2)
    assert found.top_choice == 0.5 and found.self_agreement == {"A": 1}
    assert found.against_others["A"] == approx(-1 / 3) and math.isnan(found.tau[0, 2])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_bh(p):
    assert rs.adjust(p, "bh") == approx(multipletests(p, method="fdr_bh")[1])


@pytest.mark.parametrize(
    ("name", "plain"), [("spearman", stats.spearmanr), ("kendall", stats.kendalltau)]
)
def test_weighted_resamples_equal_real_ones(name, plain):
    rng = np.random.default_rng(1)
    x, y, clusters = rng.integers(0, 9, 40), rng.random(40), rng.integers(0, 12, 40)
    fast, slow = (
        rs.bootstrap(x, y, statistic=s, clusters=clusters, n_resamples=60)
        for s in (name, lambda a, b: plain(a, b)[0])
    )
    assert (fast.statistic, *fast.interval) == approx((slow.statistic, *slow.interval))


def test_copies_in_a_cluster_are_no_new_evidence():
    rng = np.random.default_rng(0)
    gold = rng.normal(size=40)
    data = np.array([gold + rng.normal(size=40), gold + 3 * rng.normal(size=40), gold])
    once, copied = (
        rs.compare_correlations(*data),
        rs.compare_correlations(*data.repeat(5, 1), clusters=np.arange(200) // 5),
    )
    assert (copied.pvalue, *copied.interval) == approx((once.pvalue, *once.interval))
    assert (once.pvalue < 0.05) == (once.interval[0] > 0)
    assert rs.compare_correlations(data[0], data[0], gold).pvalue == 1


def test_pairs_needed_gives_its_power():
    plan = rs.pairs_needed(0.2, discordance=0.4)
    wins, losses, _ = np.random.default_rng(0).multinomial(plan.n, [0.3, 0.1, 0.6], 20_000).T
    assert np.mean(2 * stats.binom.cdf(losses, wins + losses, 0.5) <= 0.05) == approx(
        plan.power, abs=0.01
    )
    assert 0.8 <= plan.power < 0.82
