from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fluency
from fluency.corpora.outputs import Outputs
from fluency.study.systems.standings import _groups, standings


def outputs(systems, items, clusters):
    names = [f"s{i}" for i in range(max(systems) + 1)]
    return Outputs("", names, systems, items, clusters, "document", [], systems * np.nan, {})


def crossed(count, documents):
    """Every system has every item; ``documents`` gives each item's."""
    systems, items = np.divmod(np.arange(count * len(documents)), len(documents))
    return outputs(systems, items, np.asarray(documents)[items])


def test_the_exact_test_and_the_intervals_are_scipys():
    x, y = np.random.default_rng(0).normal([[1], [0]], 1, (2, 9))
    found = standings(crossed(2, range(9)), np.concatenate([x, y]))
    (difference,) = found.differences
    exact = stats.permutation_test((x - y,), np.mean, permutation_type="samples")
    assert (difference.test.pvalue, difference.test.method) == (
        pytest.approx(exact.pvalue),
        "exact",
    )
    assert difference.test.interval == pytest.approx(stats.ttest_rel(x, y).confidence_interval())
    assert found.systems["s0"].interval == pytest.approx(
        stats.ttest_1samp(x, 0).confidence_interval()
    )


@pytest.mark.parametrize(("items", "method"), [(60, "permutation"), (300, "asymptotic")])
def test_many_items_give_about_the_t_tests_p_value(items, method):
    x, y = np.random.default_rng(1).normal([[2 / items**0.5], [0]], 1, (2, items))
    (d,) = standings(crossed(2, range(items)), np.concatenate([x, y])).differences
    assert d.test.method == method
    assert d.test.pvalue == pytest.approx(stats.ttest_rel(x, y).pvalue, abs=0.015)


def test_a_clustered_interval_is_statsmodels():
    rng, documents = np.random.default_rng(0), np.arange(12).repeat(5)
    scores = rng.normal(size=12)[documents] + rng.normal(size=60)
    fit = sm.OLS(scores, np.ones(60)).fit(
        cov_type="cluster", cov_kwds={"groups": documents}, use_t=True
    )
    found = standings(crossed(1, documents), scores).systems["s0"]
    assert found.interval == pytest.approx(fit.conf_int()[0])


def test_few_documents_bound_the_p_value_and_bring_in_max_t():
    data = crossed(4, np.arange(7).repeat(50))
    scores = (data.systems == 2) + np.random.default_rng(0).normal(size=len(data.items))
    found = standings(data, scores)
    assert (found.adjustment, found.least_pvalue) == ("max-t", 2 / 2**7)
    assert [d.adjusted_pvalue for d in found.differences[:3]] == [2 / 2**7] * 3
    assert found.groups[0] == ["s2"] and len(found.groups[1]) == 3
    assert all(d.adjusted_pvalue >= d.test.pvalue for d in found.differences)
    assert len(standings(data, scores, adjustment="holm").groups) == 1


@pytest.mark.parametrize("items", [1, 5, 200])
def test_identical_systems_have_p_1(items):
    scores = np.tile(np.random.default_rng(0).random(items), 3)
    found = standings(crossed(3, range(items)), scores)
    assert {d.adjusted_pvalue for d in found.differences} == {1} and len(found.groups) == 1


@pytest.mark.parametrize(("documents", "paired"), [(7, True), (14, True), (14, False)])
def test_with_clusters_and_no_difference_few_runs_find_one(documents, paired):
    rng, runs, found, covered = np.random.default_rng(0), 300, 0, 0
    data = crossed(3, np.arange(documents).repeat(rng.integers(3, 12, documents)))
    if not paired:
        data = outputs(data.systems, np.arange(len(data.items)), data.clusters)
    for _ in range(runs):
        scores = rng.normal(size=(3, documents))[data.systems, data.clusters]
        result = standings(data, scores + rng.normal(size=len(scores)))
        found += len(result.groups) > 1
        low, high = result.systems["s0"].interval
        covered += low < 0 < high
    assert found / runs <= 0.06 and covered / runs > 0.92


def test_a_test_is_on_the_items_that_both_have():
    table = {
        "item": [*range(20), *range(10, 20)],
        "system": ["a"] * 20 + ["b"] * 10,
        "m": [9] * 10 + [1] * 10 + [2] * 10,
    }
    result = fluency.systems(table, scores="m")
    assert result.measures["m"].differences[0].test.statistic == -1
    assert "loses to b on the items that they share" in result.verdict
    assert "Not every system has every item" in str(result)


@given(st.lists(st.booleans(), min_size=15, max_size=15))
def test_two_systems_share_a_group_just_when_they_are_not_apart(flags):
    apart = np.zeros((6, 6), bool)
    apart[np.triu_indices(6, 1)] = flags
    groups = _groups(apart | apart.T)
    assert {system for group in groups for system in group} == set(range(6))
    for a, b in combinations(range(6), 2):
        assert any(a in group and b in group for group in groups) != apart[a, b]
