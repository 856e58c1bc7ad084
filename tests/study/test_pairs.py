import pytest

import fluency
from fluency.study.pairs import KINDS
from fluency.text.tokens import words

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")


@pytest.mark.parametrize(
    ("kind", "worse"),
    [
        ("missing_auxiliary", "Why the cart [A] move at 3 m/s?"),
        ("uninverted-auxiliary", "Why the cart [A] does move at 3 m/s?"),
        ("agreement", "Why do the cart [A] move at 3 m/s?"),
    ],
)
def test_an_edit_leaves_the_rest_as_written(kind, worse):
    assert fluency.make_pairs(["Why does the cart [A] move at 3 m/s?"], [kind])[0]["worse"] == worse


def test_wilsons_deletion():
    questions = ["What is the net force on the red ball?", "Net force is what?", "Why?"]
    with pytest.warns(fluency.FluencyWarning, match="1 of 3 questions gave no pair"):
        by_terms = fluency.make_pairs(questions, terms=["Net Force", "red ball"])
    assert [row["worse"] for row in by_terms] == [
        "What is the force on the red ball?",
        "Force is what?",
    ]
    assert fluency.make_pairs(questions, ["LF"]) == by_terms


def test_every_kind_occurs_and_seeds_repeat(cli):
    rows = fluency.make_pairs("starter", per_question=2)
    assert {row["kind"] for row in rows} == set(KINDS)
    assert all(row["better"] != row["worse"] and row["worse"].endswith("?") for row in rows)
    first, again, other = (
        cli("pairs", "starter", "--equal-length", "--seed", s) for s in (1, 1, 2)
    )
    assert first == again != other
    for better, worse, _ in (line.split("\t") for line in first.splitlines()[1:]):
        assert len(words(better)) == len(words(worse))
