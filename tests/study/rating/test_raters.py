import json

import krippendorff
import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import fluency
from fluency.study import rating

TRAP = "<script>x</script> $a_b$ \\input{x} \x1b[31m"
TEXTS = 60


def honest(seed=0):
    """Raters × texts."""
    rng = np.random.default_rng(seed)
    return (rng.uniform(1, 5, TEXTS) + rng.normal(0, 0.5, (5, TEXTS))).round().clip(1, 5)


def rows(table):
    return [
        {"text": f"Why {i}?", "rater": f"r{rater}", "rating": value}
        for (rater, i), value in np.ndenumerate(table)
        if not np.isnan(value)
    ]


@pytest.mark.parametrize("level", ["ordinal", "interval", "nominal"])
def test_agreement_is_that_of_other_libraries(level):
    table = honest()
    table[0, :20] = table[1, 50:] = np.nan
    found = rating.report(rows(table), level=level)
    assert found.alpha.statistic == approx(krippendorff.alpha(table, level_of_measurement=level))
    without = krippendorff.alpha(table[1:], level_of_measurement=level)
    assert found.raters["r0"].alpha_without == approx(without)
    assert rating.report(rows(table), level=level, without="R0").alpha.statistic == approx(without)
    weights = None if level == "nominal" else "quadratic"
    kappa = cohen_kappa_score(*table[:2, 20:50], weights=weights, labels=range(1, 6))
    assert (found.kappas[0].kappa.statistic, found.kappas[0].kappa.n) == (approx(kappa), 30)
    assert not any(rater.flags for rater in found.raters.values())


@pytest.mark.parametrize(
    ("habit", "flag"),
    [
        (lambda x: (x - 1).clip(1), "is harsh"),
        (lambda x: (x + 2).clip(1, 5), "is lenient"),
        (lambda x: 6 - x, "may have reversed the scale"),
        (lambda x: np.roll(x, 7), "disagrees with the others"),
        (lambda x: 0 * x + 4, "gave one rating throughout"),
    ],
)
def test_the_one_rater_who_stands_out_is_named(habit, flag):
    table = honest()
    table[2] = habit(table[2])
    found = rating.report(rows(table))
    assert {name: x.flags for name, x in found.raters.items() if x.flags} == {"r2": [flag]}
    assert f"r2 {flag}." in found.cautions


def test_repeats_test_a_rater_and_add_no_evidence():
    table = honest()
    again = np.vstack([table[0], (table[1] + 1) % 5 + 1])[:, :10]
    found, once = rating.report(rows(table) + rows(again)), rating.report(rows(table))
    assert (found.n, found.alpha) == (once.n, once.alpha)
    first, second = found.raters["r0"], found.raters["r1"]
    assert (first.repeats, first.repeat_gap, first.flags) == (10, 0, [])
    assert second.flags == ["is inconsistent on repeats"]


def test_a_column_per_rater_and_a_lone_rater():
    table = honest()
    wide = {f"rater{i}": own for i, own in enumerate(table)}
    assert rating.report(wide).alpha == rating.report(rows(table)).alpha
    assert "agreement is unknown" in fluency.render(rating.report(rows(table[:1])))


def test_every_view():
    given = [
        row
        | {
            "system": TRAP if i % 2 else "plain",
            "item": i % TEXTS // 2,
            "rater": TRAP + row["rater"],
        }
        for i, row in enumerate(rows(honest()))
    ]
    found = rating.report(given)
    views = {
        x: fluency.render(found, x) for x in ("text", "markdown", "latex", "latex-table", "html")
    }
    assert not any("\x1b" in view for view in views.values())
    assert "<script" not in views["html"] + found._repr_html_() and "\\input" not in views["latex"]
    assert "\\textbf" in views["latex-table"] and len(repr(found)) < 400
    means = json.loads(fluency.render(found, "json"))["effects"]["means"]
    assert found.to_frame().set_index("system")["mean"][TRAP] == means[TRAP]["value"]
