"""Series, masked arrays and iterators give what plain lists give."""

import numpy as np
import pandas as pd
import pytest

import rankstats as rs

X, Y, Z = [1, 4, 2, 5, 3, 2, 5, 1], [2, 4, 1, 3, 3, 1, 4, 3], [1, 5, 3, 4, 2, 2, 5, 2]
A, B = [1, 1, 0, 1, 1, 0, 1, 1], [0, 1, 0, 0, 1, 1, 0, 0]
GROUPS = list("aaabbccc")
CALLS = {
    "spearman": (rs.spearman, X, Y),
    "kendall": (rs.kendall_tau_b, X, Y),
    "wilcoxon": (lambda x, y, c: rs.wilcoxon(x, y, clusters=c), X, Y, GROUPS),
    "mcnemar": (rs.mcnemar, A, B),
    "proportion": (lambda a, c: rs.proportion(a, clusters=c), A, GROUPS),
    "permutation": (rs.permutation_test, X, Y),
    "bootstrap": (lambda x, y: rs.bootstrap(x, y, statistic="spearman"), X, Y),
    "correlations": (rs.compare_correlations, X, Y, Z),
    "friedman": (lambda x, y, z: rs.friedman({"x": x, "y": y, "z": z}), X, Y, Z),
    "cochran": (lambda a, b: rs.cochran_q({"a": a, "b": b}), A, B),
    "systems": (lambda x, y, c: rs.compare_systems({"x": x, "y": y}, clusters=c), X, Y, GROUPS),
    "kappa": (rs.cohen_kappa, X, Y),
    "alpha": (lambda x, y: rs.krippendorff_alpha({"x": x, "y": y}, level="nominal"), X, Y),
    "tags": (rs.tag_agreement, X, Y),
    "raters": (lambda x, y, g: rs.rater_agreement({"x": x, "y": y}, g), X, Y, GROUPS),
    "gold": (lambda x, y, g: rs.gold_ranks({"x": x, "y": y}, g), X, Y, GROUPS),
    **{
        metric.__name__: (metric, X, Y, GROUPS)
        for metric in (rs.mrr, rs.top1_accuracy, rs.ndcg, rs.mean_tau_b, rs.pairwise_accuracy)
    },
}


@pytest.mark.parametrize("name", CALLS)
def test_series_pair_by_label_and_iterators_are_read(name):
    function, first, *others = CALLS[name]
    plain = str(function(first, *others))
    shuffled = [pd.Series(x).sample(frac=1, random_state=i) for i, x in enumerate(others)]
    assert str(function(pd.Series(first), *shuffled)) == plain
    assert str(function(iter(first), *(dict(enumerate(x)).values() for x in others))) == plain


def test_a_series_agrees_with_its_own_reversal():
    x = pd.Series(X, index=list("stuvwxyz"))
    assert rs.spearman(x, x[::-1]).statistic == 1
    assert rs.mean_tau_b([x, x[:3]], [x[::-1], x[:3][::-1]]).statistic == 1
    frame = pd.DataFrame({"x": X, "y": Y, "z": Z})
    by_label = rs.friedman(frame, clusters=pd.Series(GROUPS)[::-1])
    assert by_label == rs.friedman(frame, clusters=GROUPS)


def test_an_ambiguous_pairing_is_refused():
    x = pd.Series(X)
    with pytest.raises(rs.InputError, match="clusters has no index"):
        rs.wilcoxon(x, x[::-1], clusters=GROUPS)
    repeating = pd.Series(X, index=GROUPS)
    with pytest.raises(rs.InputError, match="some repeat"):
        rs.spearman(repeating, repeating[::-1])
    with pytest.raises(rs.InputError, match="no order"):
        rs.spearman({1, 2, 3}, [1, 2, 3])


def test_other_indexes_pair_by_position():
    both = pd.Series(X + Y)
    assert rs.wilcoxon(both[:8], both[8:]) == rs.wilcoxon(X, Y)
    with pytest.warns(UserWarning, match="share only some labels"):
        assert rs.spearman(both[:8], both[1:9]) == rs.spearman(X, (X + Y)[1:9])


def test_masked_cells_are_missing():
    masked, gapped = np.ma.masked_equal(X, 5), [None if x == 5 else x for x in X]
    for test in (rs.spearman, rs.wilcoxon, rs.cohen_kappa, rs.mrr):
        assert str(test(masked, Y, nan_policy="omit")) == str(test(gapped, Y, nan_policy="omit"))
        with pytest.raises(rs.InputError, match=r"\[3\] is NaN"):
            test(list(masked), Y)
    rows = np.ma.column_stack([masked, Y])
    for level in ("nominal", "interval"):
        expected = rs.krippendorff_alpha({"x": gapped, "y": Y}, level=level).statistic
        for table in (rows, list(rows)):
            assert rs.krippendorff_alpha(table, level=level).statistic == pytest.approx(expected)
    with pytest.raises(rs.InputError, match=r"clusters\[3\] is missing"):
        rs.wilcoxon(X, Y, clusters=np.ma.masked_equal(GROUPS, "b"))


def test_groups_with_nothing_relevant_are_left_out_and_counted():
    gold, scores = [[1, 1, 0], [0, 1, 0], [0, 0, 0]], [[3, 2, 1]] * 3
    found = rs.mrr(gold, scores, ties="expected")
    assert (found.statistic, found.n, found.undefined, found.ties) == (0.75, 2, 1, "expected")
    assert "ties: expected" in str(found) and "1 left out, with nothing relevant" in str(found)
    assert rs.top1_accuracy(gold, scores).statistic == 0.5
    assert rs.top1_accuracy([1, 1], [2, 1]).statistic == 1
    assert rs.mrr([-1, -2], [2, 1]).statistic == 1  # ranks, negated so that higher is better
    assert np.isnan(rs.mrr([0, 0], [2, 1]).statistic)


@pytest.mark.parametrize(
    "metric", [rs.mrr, rs.top1_accuracy, rs.ndcg, rs.mean_tau_b, rs.pairwise_accuracy]
)
def test_copies_of_a_group_in_one_cluster_add_no_certainty(metric):
    gold = [[2, 1, 0]] * 5
    scores = [[3, 2, 1], [1, 2, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]]
    once, clusters = metric(gold, scores), list(range(5)) * 20
    nested = metric(gold * 20, scores * 20, clusters=clusters)
    groups = np.arange(100).repeat(3)
    flat = metric(np.ravel(gold * 20), np.ravel(scores * 20), groups, clusters=groups % 5)
    assert nested.interval == pytest.approx(once.interval) == flat.interval
    assert np.ptp(metric(gold * 20, scores * 20).interval) < np.ptp(once.interval) / 3
    with pytest.raises(rs.InputError, match="within one cluster"):
        metric([1, 0], [1, 0], ["q", "q"], clusters=["a", "b"])
