"""The mixed model and the power analysis, against R and against closed forms."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.power import TTestPower
from support import ROOT

import fluency
from fluency.study import rating
from fluency.study.rating import effects

SIMULATED = ROOT / "tests/data/simulated-ratings.csv"  # unbalanced: a tenth are missing


def crossed(items=12, systems=2, raters=3, seed=0):
    """Every rater rates every output."""
    rng, shape = np.random.default_rng(seed), (items, systems, raters)
    parts = [(items, 1, 1), (items, systems, 1), (1, 1, raters), shape]
    values = sum(rng.normal(size=part) for part in parts)
    rows = [
        {"item": i, "system": f"s{s}", "rater": f"r{r}", "rating": value}
        for (i, s, r), value in np.ndenumerate(values)
    ]
    return values, rows


def test_against_lmertest():
    # lmerTest 3.2.1: lmer(rating ~ 0 + system + (1|item) + (1|item:system) + (1|rater)
    #                      + (1|group) + (1|group:system)), then summary() and contest()
    found = rating.report(SIMULATED).effects
    variances = {"output": 0.20076, "item": 0.282833, "group": 0, "group × system": 0.190527}
    variances |= {"rater": 0.115789, "residual": 0.429215}
    assert found.variances == approx(variances, rel=2e-3)
    assert {name: (x.value, x.error, x.df) for name, x in found.means.items()} == {
        "A": approx((2.84184, 0.244165, 17.1007), rel=2e-3),
        "B": approx((3.26678, 0.242936, 16.7687), rel=2e-3),
        "C": approx((3.44159, 0.243591, 16.9464), rel=2e-3),
    }
    assert {x.a + x.b: (*x.difference.interval, x.pvalue) for x in found.contrasts} == {
        "CA": approx((0.0736677, 1.125833, 0.0276312), rel=2e-3),
        "CB": approx((-0.349639, 0.699248, 0.4930842), rel=2e-3),
        "BA": approx((-0.1002808, 0.950173, 0.1065384), rel=2e-3),
    }
    assert min(x.adjusted_pvalue for x in found.contrasts) == approx(3 * 0.0276312, rel=2e-3)


@pytest.mark.parametrize("raters", [1, 3])
def test_a_balanced_design_is_a_paired_t_test_of_items(raters):
    values, rows = crossed(raters=raters)
    (found,) = rating.report(rows).effects.contrasts
    expected = stats.ttest_rel(*values.mean(2).T)
    assert (found.pvalue, found.difference.df) == approx((expected.pvalue, 11), rel=2e-3)


def test_unrelated_ratings_are_a_plain_t_test():
    values, rows = crossed(raters=1)
    (found,) = rating.report([row | {"item": i} for i, row in enumerate(rows)]).effects.contrasts
    assert found.pvalue == approx(stats.ttest_ind(*values[..., 0].T).pvalue)


def test_a_large_study_takes_its_variances_from_part_and_its_means_from_all(monkeypatch):
    values, rows = crossed(items=150)
    whole = rating.report(rows).effects
    monkeypatch.setattr(effects, "MAX_LEVELS", 200)
    result = rating.report(rows)
    found = result.effects
    assert found.fitted_on < 450 and "drawn at random" in fluency.render(result, full=True)
    assert found.means["s0"].value == approx(values[:, 0].mean())
    gap, exact = found.contrasts[0].difference, whole.contrasts[0].difference
    assert gap.error == approx(exact.error, rel=0.2) and gap.df < exact.df


def test_degenerate_ratings():
    _, rows = crossed()
    assert rating.report([x | {"rating": int(x["system"][1])} for x in rows]).effects is None
    alike = [x | {"rating": x["item"] % 3 + (x["system"] == "s1") * (x["item"] % 2)} for x in rows]
    (found,) = rating.report(alike).effects.contrasts  # the raters agree perfectly
    assert found.pvalue == approx(stats.ttest_1samp([0, 1] * 6, 0).pvalue, rel=2e-3)
    apart = rating.report([x | {"rater": x["rater"] + x["system"]} for x in rows])
    assert any("No rater saw two systems" in caution for caution in apart.cautions)
    assert rating.report([x | {"rating": x["item"] % 3} for x in rows]).verdict.startswith(
        ("s0 and s1 tie", "s1 and s0 tie")
    )


def test_power_is_that_of_the_paired_t_test():
    # Two ratings with variance 1/2 differ with SD 1. R: power.t.test(delta=.5, power=.8, type="paired")
    plan = rating.items_needed(0.5, sd=0.5**0.5, per_item=1)
    assert (plan.items, plan.size.ratings) == (34, 68)
    assert plan.size.power == approx(TTestPower().power(0.5, 34, 0.05), abs=1e-5)
    plan = rating.items_needed(0.3, systems=4, per_item=4, agreement=0.6, power=0.9)
    effect = 0.3 / np.sqrt(2 * (0.6 + 0.4 / 4))
    assert plan.items == np.ceil(TTestPower().solve_power(effect, alpha=0.05 / 6, power=0.9))
    assert rating.items_needed(100).items == 2


def test_a_pilot_gives_the_variances_that_do_not_cancel():
    plan = rating.items_needed(0.3, pilot=pd.read_csv(SIMULATED))
    expected = (0.20076 + 0.190527, 0.429215)
    assert (plan.output_variance, plan.noise_variance) == approx(expected, rel=2e-3)
    lone = rating.items_needed(0.3, pilot=crossed(raters=1)[1])
    assert len({size.items for size in lone.sizes}) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--difference 0", "above 0"),
        ("--difference nan", "above 0"),
        ("--difference 1e-6", "larger difference"),
        ("--difference 1 --power 80", "between 0 and 1"),
        ("--difference 1 --systems 1", "at least 2"),
        ("--difference 1 --sd 1 --pilot p.csv", "leave out"),
    ],
)
def test_a_plan_that_makes_no_sense(cli, flags, message):
    assert message in cli("study", "power", *flags.split(), fails=True)
