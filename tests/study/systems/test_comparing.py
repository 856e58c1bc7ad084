import json

import numpy as np
import pytest
from scipy import stats
from toy_scorer import Toy

import fluency

GOOD = [f"Why does the {thing} fall in Rome {i}?" for i in range(8) for thing in ("ball", "leaf")]
DOUBLED = [text.replace("the", "the the") for text in GOOD]


def fired(result):
    return [check.name for check in result.checks if check.fired]


def test_the_command_gives_each_systems_mean(cli, file):
    rows = [f"{i},{s},{t}" for s, own in (("a", GOOD), ("b", DOUBLED)) for i, t in enumerate(own)]
    path = file("o.csv", "\n".join(["item,system,text", *rows]))
    found = json.loads(cli("systems", path, "-s", "length", "-s", "llr", "--line", 9, "--json"))
    by_length = found["measures"]["length"]["systems"]
    assert [(s, x["mean"], x["share"]) for s, x in by_length.items()] == [("b", 9, 1), ("a", 8, 0)]
    by_llr = found["measures"]["llr"]["systems"]["a"]
    assert by_llr["mean"] == pytest.approx(fluency.score(GOOD, "llr").mean())
    assert by_llr["share"] is None and "It beats a" in found["verdict"]


def test_faults_duplicates_and_diversity():
    texts = ["Why is is it?", "why is is it?", "What is frizztion?", "How so?"]
    table = {"item": [1, 2, 3, 3] * 2, "system": ["a"] * 4 + ["b"] * 4, "text": texts + GOOD[:4]}
    result = fluency.systems(table, ["length", Toy()])
    a = result.profiles["a"]
    assert {kind: x.count for kind, x in a.faults.items()} == {
        "repetition": 2, "mechanics": 1, "spelling": 1,
    }  # fmt: skip
    assert a.faults["spelling"].examples == ["What is [frizztion]?"]
    assert (a.duplicates, a.reused, a.distinct_1, a.distinct_2) == (0.25, 0.25, 7 / 13, 6 / 9)
    assert (a.opening, a.opening_share, a.weakest[0]) == ("why is", 0.5, ("How so?", 2))
    assert result.diagnosed_by == "toy" and not result.profiles["b"].faults
    assert "repetition 50%" in fluency.render(result)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (str.lower, ["letter case"]),
        (lambda text: text.replace("?", " ?"), ["tokenisation"]),
        (lambda text: text.replace("the", "the the").lower(), []),
    ],
)
def test_a_gap_that_is_not_in_the_wording_is_traced(spoil, cause):
    result = fluency.systems({"a": GOOD, "b": list(map(spoil, GOOD))}, Toy())
    assert result.measures["toy"].groups == [["a"], ["b"]] and fired(result) == cause
    assert ("not wording" in fluency.render(result)) == bool(cause)


def test_case_and_tokenisation_are_tried_together():
    class Either(Toy):
        def _assess(self, texts):
            scores, faults = super()._assess(texts)
            return np.floor(scores), faults

    raw = [text.lower().replace("?", " ?") for text in GOOD]
    assert fired(fluency.systems({"a": GOOD, "b": raw}, Either())) == ["case and tokenisation"]


def test_length_is_blamed_only_where_it_explains_the_gap():
    rng = np.random.default_rng(0)
    lengths = np.concatenate([rng.integers(3, 10, 60), rng.integers(7, 14, 60)])
    noise, second = rng.normal(size=120), np.arange(120) >= 60
    table = {
        "item": [*range(60)] * 2,
        "system": np.where(second, "long", "short"),
        "text": ["Why" + " so" * n for n in lengths],
        "summed": noise - lengths,
        "fair": noise - 3 * second,
        "both": noise - lengths - 9 * second,
    }
    result = fluency.systems(table, scores=["summed", "fair", "both"])
    (check,) = (check for check in result.checks if check.fired)
    assert [name for name, gaps in check.figures.items() if gaps] == ["summed"]
    assert "why summed puts short above long" in check.message


def test_cleaning_closes_a_gap():
    table = {"a": GOOD, "b": [f"question: {text}</s>" for text in GOOD]}
    assert "--clean" in str(fluency.systems(table, Toy()))
    assert fluency.systems(table, Toy(), clean=True).verdict.startswith(
        "Of 2 systems, a and b share"
    )


def test_empty_and_unscored_outputs_are_counted():
    table = {"a": GOOD[:4], "b": ["", "Why skip?", *GOOD[2:4]]}
    result = fluency.systems(table, [Toy(), "ngram"])
    b = result.measures["toy"].systems["b"]
    assert (b.n, b.mean) == (3, pytest.approx(2 / 3))
    assert "leaves them out): 1 of b." in str(result) and "toy gave no score: 1 of b" in str(result)
    assert np.isfinite(result.measures["ngram"].systems["b"].mean)
    assert fluency.systems(table, Toy(), skip_empty=True).measures["toy"].systems["b"].mean == 1


def test_agreement_with_people_at_both_levels():
    rng = np.random.default_rng(0)
    people = rng.normal(size=(4, 30)) + np.arange(4)[:, None]
    measure = people + rng.normal(size=(4, 30)) + [[1.6], [0], [0], [0]]
    people[:, 20:] = np.nan
    table = {"item": [*range(30)] * 4, "system": np.repeat(list("abcd"), 30), "m": measure.ravel()}
    result = fluency.systems({**table, "rating": people.ravel()}, scores="m")
    found, x, y = result.agreement["m"], measure[:, :20], people[:, :20]
    assert found.system_spearman.statistic == pytest.approx(
        stats.spearmanr(x.mean(1), y.mean(1))[0]
    )
    assert (found.pairs_right, found.pairs, found.items) == (5, 6, 20)
    taus = [stats.kendalltau(a, b)[0] for a, b in zip(x.T, y.T, strict=True)]
    assert found.item_tau == pytest.approx(np.mean(taus))
    assert result.ratings.systems["d"].mean == pytest.approx(y[3].mean())


@pytest.mark.parametrize(
    "table",
    [
        {"a": GOOD, "<b>$x$ ≥ 模型": DOUBLED, "c": [""] * 15 + ["Why?"]},
        {"item": [1, 1], "system": ["a", "b"], "text": ["Why?", "How?"], "rating": [1, None]},
        {"system": ["a"], "text": ["Why?"]},
    ],
)
def test_every_view_of_the_result(table):
    result = fluency.systems(table, Toy())
    views = ("text", "json", "markdown", "latex", "latex-table", "html")
    assert all("toy" in fluency.render(result, view) for view in views)
    assert "<b>" not in result._repr_html_() and len(repr(result)) < 400
    frame = result.to_frame().set_index(["measure", "system"])
    assert frame.loc[("toy", "a"), ["mean", "share"]].tolist() == [1, 1]
