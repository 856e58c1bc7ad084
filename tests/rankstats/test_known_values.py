"""R's results (R 4.2.2 and coin 1.4.2), cases that other tools get wrong, and the papers' figures."""

import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from support import ROOT, needs_corpora

import rankstats as rs
from fluency.corpora import catalogue

CASES = [
    json.loads(line) for line in (ROOT / "tests/data/r-results.jsonl").read_text().splitlines()
]


def outcomes(both, first, second, neither):
    return np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [both, first, second, neither], 0)


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_r(case):
    inputs, expected = list(case["inputs"].values()), case["expected"]
    options = {key.removeprefix("continuity_"): value for key, value in case["options"].items()}
    if case["test"] == "p_adjust":
        assert rs.adjust(*inputs, **options) == approx(expected["p_adjusted"], rel=1e-9)
        return
    if case["test"] == "mcnemar":
        inputs = outcomes(*np.ravel(inputs)).T
    result = getattr(rs, case["test"])(*inputs, **options)
    assert result.method == options["method"]
    assert result.statistic == approx(expected["statistic"], rel=1e-9)
    assert result.pvalue == approx(expected["p_value"], rel=1e-9, abs=0)


def test_wilcoxon():
    x, y = [0.3, 0.2, 0.5, 0.7], [0.2, 0.1, 0.4, 0.8]
    assert rs.wilcoxon(x, y).pvalue == rs.wilcoxon(np.subtract(x, y)).pvalue == 0.625
    assert rs.wilcoxon(np.float32(x), np.float32(y)).pvalue == 0.625
    assert rs.wilcoxon([0.1 + 0.2, 1, 2], [0.3, 0, 0]).pvalue == 0.5
    assert rs.wilcoxon([1] * 8 + [-1] * 2).pvalue == approx(0.109375)
    assert rs.wilcoxon([1] * 4 + [0] * 10).pvalue == approx(0.125)
    tail = rs.wilcoxon([-1, -2, -3, *range(4, 61)], method="exact", alternative="greater")
    assert tail.pvalue == approx(1.2143e-17, rel=1e-4, abs=0)


@pytest.mark.parametrize("method", ["auto", "exact", "asymptotic", "permutation"])
@pytest.mark.parametrize("n", [1, 5, 3000])
def test_identical_systems(n, method):
    x = np.arange(n) % 2
    for test in (rs.wilcoxon, rs.mcnemar, rs.permutation_test):
        assert test(x, x, method=method, n_resamples=20).pvalue == 1
    for test in (rs.cochran_q, rs.friedman):
        assert test(np.c_[x, x, x], method=method).pvalue == 1
    assert rs.wilcoxon(x, x, "pratt").pvalue == rs.mcnemar(x, x, method="mid-p").pvalue == 1


def test_correlations():
    assert rs.spearman([1, 2, 3], [2, 5, 9]).pvalue == approx(1 / 3)
    assert rs.spearman(
        [1, 2, 3, 4, 5], [-math.inf, 3, 1, 2, math.nan], nan_policy="omit"
    ).statistic == approx(0.4)
    assert rs.kendall_tau_b([1, 1, 2, 3], [1, 2, 3, 4], method="exact").pvalue == approx(1 / 6)
    constant = rs.spearman([1, 2, 3], [4, 4, 4])
    assert math.isnan(constant.statistic) and "y is constant" in str(constant)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.spearman([1, 2], [1, "2"]), r"y\[1\] is '2'"),
        (lambda: rs.spearman([1, 2], [1, 2, 3]), "y has length 3"),
        (lambda: rs.wilcoxon([1, None]), r"x\[1\] is NaN"),
        (lambda: rs.cochran_q([[0, 1], [2, 1]]), r"outcomes\[1, 0\] is 2"),
        (lambda: rs.friedman([[0, 1], [2]]), r"scores\[1\] has 1"),
        (lambda: rs.mrr([[1, 2], [1]], [[1], [1, 2]]), r"scores\[0\] has length 1"),
        (lambda: rs.mcnemar([1, 0], [0, 1], clusters=["a", None]), r"clusters\[1\] is missing"),
        (lambda: rs.adjust([0.1, 2]), r"pvalues\[1\]"),
        (lambda: rs.spearman(range(40), range(40), method="exact"), "too large"),
        (
            lambda: rs.wilcoxon(np.arange(1, 1e5) * (-1) ** np.arange(1, 1e5), method="exact"),
            "too large",
        ),
        (lambda: rs.friedman(np.tile(range(12), (9, 1)), method="exact"), "too large"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_other_edge_cases():
    assert rs.cohen_kappa(
        [1, 2, 5, 5, 1], [2, 1, 5, 2, 1], weights="quadratic"
    ).statistic == approx(0.62585, abs=1e-5)
    assert rs.bootstrap([1.0] * 8).interval == (1, 1)
    assert rs.mrr([0, 1, 0], [5, 5, 5]).statistic == 1 / 2
    assert rs.mrr([0, 1, 0], [5, 5, 5], ties="expected").statistic == approx(11 / 18)
    assert rs.mrr([0, 1], [1e-60, 1e-50]).statistic == 1
    assert rs.adjust([0.04, 0.01, 0.03], "bh") == approx([0.04, 0.03, 0.04])


@pytest.mark.parametrize(
    ("counts", "q"), [((3, 34, 1, 0), 31.11), ((19, 11, 12, 67), 0.04), ((22, 45, 13, 67), 17.66)]
)
def test_wilsons_q(counts, q):
    assert round(rs.cochran_q(outcomes(*counts)).statistic, 2) == q


def test_beckers_figures():
    assert round(rs.mrr(range(6), range(6)).chance, 3) == 0.408
    assert rs.mean_tau_b(range(6), range(6)).chance == 0
    pairs = rs.pairwise_accuracy([[0, 1]] * 2534, [[0, 1]] * 1560 + [[1, 0]] * 974)
    assert (pairs.concordant, pairs.discordant, round(pairs.statistic, 3)) == (1560, 974, 0.616)
    assert rs.gold_ranks({"A": [9, 5, 4, 1], "B": [8, 2, 3, None]}).tolist() == [1, 2.5, 2.5, 4]


@needs_corpora
def test_godwin_and_piweks_alpha():
    rows = [row for row in catalogue.rows("qg-stec-plus") if row["system"] != "e"]
    result = rs.krippendorff_alpha(
        [[row[f"rating_{j}"] for j in ("CP", "KD", "KG")] for row in rows]
    )
    assert (result.n, round(result.statistic, 3)) == (896, 0.838)


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, lambda d: pd.DataFrame(d).convert_dtypes(), pl.DataFrame]
)
def test_frames(frame):
    data = {"a": [1, 0, 1, None, 1], "b": [True, False, False, True, False], "g": list("xxyyy")}
    table = frame(data)
    assert rs.mcnemar(table["a"], table["b"], clusters=table["g"], nan_policy="omit") == rs.mcnemar(
        *list(data.values())[:2], clusters=data["g"], nan_policy="omit"
    )
    result = rs.compare_systems(table[["a", "b"]], nan_policy="omit")
    assert json.loads(json.dumps(result.to_dict()))["adjusted"] == {"a vs b": 0.5}


def test_a_result_reads_as_a_sentence():
    assert str(rs.mcnemar(*outcomes(9, 8, 3, 10).T)) == (
        "McNemar's test: b = 8, n = 30, p = 0.227 (exact, two-sided); difference in rates = 0.167, 95% CI [-0.058, 0.37]."
    )


def test_the_command(cli, file):
    path = file("a.csv", "Results\nX;Y;G\n1;2,5;a\n2;5;a\n3;9;b\n")
    assert "ρ = 1, n = 3, p = 0.333 (exact" in cli("stats", "spearman", path, "x", "y")
    assert json.loads(cli("stats", "tau", path, "x", "y", "--groups", "g", "--json"))["values"] == [
        1,
        None,
    ]
    assert "line 3: 'G' is 'a', not a number" in cli("stats", "wilcoxon", path, "g", fails=True)
    assert "does not take --ties" in cli(
        "stats", "spearman", path, "x", "y", "--ties", "half", fails=True
    )
    assert "pairs give" in cli("stats", "power", "--difference", "0.1")


def test_the_command_runs_every_test(cli, file):
    from fluency.cli.stats import TESTS

    path = file("a.csv", "a,b,c\n" + "1,0,1\n0,0,1\n1,1,0\n1,0,0\n0,1,1\n" * 2)
    for name, (_, counts) in TESTS.items():
        if counts:
            assert cli("stats", name, path, *"abc"[: counts[0] or 3]).strip()
