import csv
import json
from contextlib import closing
from itertools import count

import numpy as np
import pytest
from toy_scorer import Toy

import fluency
from fluency.study.filtering.duplicates import Seen

TEXTS = [
    "Why is is it?",
    "Ice floats.",
    "What is frizztion?",
    "",
    "Why skip?",
    "How so?",
    "How so?",
]


def outcomes(result):
    return [(row["text"], row["reason"], row["detail"]) for row in result.rejected]


def test_the_command_splits_a_file(cli, file, tmp_path):
    path = file("q.csv", "id,text,reason\n007,Why not?,x\n8,Why?,y\n9,Why not now?,z\n")
    kept, rest = tmp_path / "kept.csv", tmp_path / "rest.jsonl"
    out = cli("filter", path, "-s", "length", "--min", 2, "-o", kept, "--rejected", rest)
    assert "Kept 2 of 3 rows" in out
    assert list(csv.reader(kept.open()))[1:] == [
        ["007", "Why not?", "x", "2.0"],
        ["9", "Why not now?", "z", "3.0"],
    ]
    assert json.loads(rest.read_text()) == {
        "id": "8", "text": "Why?", "reason": "y", "length": 1,
        "reason_2": "low score", "detail": "below 2.0",
    }  # fmt: skip


def test_lines_stay_lines(cli, file, tmp_path):
    command = ["filter", file("q.txt", 'Why?\nWhy "not"?\n'), "-s", "length", "--min", 2]
    assert cli(*command) == 'Why "not"?\n' and "Kept 1 of 2" in cli.err
    cli(*command, "-o", tmp_path / "kept.txt")
    assert (tmp_path / "kept.txt").read_text() == 'Why "not"?\n'


@pytest.mark.filterwarnings("ignore:1 empty text")
def test_nothing_is_dropped_unless_asked():
    result = fluency.filter(TEXTS, Toy(), min=0.75)
    assert outcomes(result) == [
        ("Why is is it?", "low score", "below 0.75; repetition"),
        ("", "empty", ""),
        ("Why skip?", "no score", ""),
    ]
    assert result.kept[1] == {"text": "What is frizztion?", "toy": 0.75}
    assert result.to_frame().set_index("outcome")["rows"].to_dict() == {
        "kept": 4, "empty": 1, "no score": 1, "low score": 1,
    }  # fmt: skip

    rules = {"questions_only": True, "drop_faults": "Spelling", "drop_duplicates": True}
    result = fluency.filter(TEXTS, Toy(), **rules)
    assert result.kept == [{"text": "How so?", "toy": 1}]
    assert set(outcomes(result)) > {
        ("Ice floats.", "not a question", ""),
        ("What is frizztion?", "fault", "spelling"),
        ("How so?", "duplicate", "of row 6"),
    }
    for view in ("text", "json", "markdown", "latex", "latex-table", "html"):
        assert "Kept 1 of 7 rows" in fluency.render(result, view)


def test_a_text_is_judged_and_written_as_it_was_cleaned():
    result = fluency.filter(
        ["question: Why so?</s>"], Toy(), min=1, clean=True, questions_only=True
    )
    assert result.kept == [{"text": "Why so?", "toy": 1}]


def test_a_scorer_that_names_no_faults_goes_by_a_questions_form():
    texts = ["Ice floats.", "It floats?", "why does it float", "Isaac left."]
    assert [r["text"] for r in fluency.filter(texts, "length", questions_only=True).kept] == texts[
        1:3
    ]


def test_the_best_of_scattered_groups_keep_their_order():
    rows = [
        ("a", "Why?"),
        ("b", "How so?"),
        ("a", "Why not now?"),
        ("b", "Who so?"),
        ("a", "Why not?"),
    ]
    rows = [{"item": item, "text": text} for item, text in rows]
    result = fluency.filter(rows, "length", best_of="Item")
    assert [row["text"] for row in result.kept] == ["How so?", "Why not now?"]
    assert outcomes(result)[0] == ("Why?", "not the best", "below row 3")

    rows.append({"item": "a", "text": "Why is the not now?"})
    result = fluency.filter(rows, "length", best_of="item", top=2, drop_duplicates=True)
    assert [r["text"] for r in result.kept if r["item"] == "a"] == ["Why not?", rows[-1]["text"]]
    assert ("Why not now?", "duplicate", "of row 6") in outcomes(result)


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("What is the capital of France?", "what's the capital of france ?", True),
        ("Why does the ball fall?", "Why do balls fall?", True),
        ("Why does the ball fall to the ground?", "Why does a ball fall down to the ground?", True),
        ("Why can't ice sink?", "Why cannot ice sink?", True),
        ("What is the capital of France?", "What is the capital of Spain?", False),
        (
            "Why does the ball fall to the ground?",
            "Why doesn't the ball fall to the ground?",
            False,
        ),
        ("How many miles are in 5 km?", "How many km are in 5 miles?", False),
        ("What is 3 + 4?", "What is 3 - 4?", False),
        ("What is energy?", "What is kinetic energy?", False),
        ("???", "!!!", False),
    ],
)
def test_near_duplicates(a, b, same):
    for first, second in ((a, b), (b, a)):
        with closing(Seen()) as seen:
            assert seen.earlier(first, 1) is None
            assert seen.earlier(second, 2) == (1 if same else None)


def test_rows_come_out_before_the_input_ends():
    def first_only(table, columns, batches):
        assert next(iter(batches))[0]["text"] == "Why 0?"

    endless = (f"Why {i}?" for i in count())
    assert fluency.filter(endless, Toy(), output=first_only, drop_duplicates=True).rows == 3


def test_a_failure_leaves_both_old_files(cli, file):
    path = file("q.jsonl", json.dumps({"text": "Why?"}) + "\n" + json.dumps({"text": "x" * 40_000}))
    kept, rest = file("kept.csv", "old"), file("rest.xlsx", "old")
    cli("filter", path, "-s", "length", "--min", 2, "-o", kept, "--rejected", rest, fails=True)
    assert kept.read_text() == rest.read_text() == "old"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "no pass mark"),
        (["--min", "nan"], "not a number"),
        (["--precision", 90], "a share"),
        (["--precision", 0.9], "--labels"),
        (["--min", 1, "--recall", 0.9], "only one"),
        (["--drop-fault", "speling"], "did you mean spelling"),
        (["--drop-fault", "spelling"], "does not name faults"),
        (["--best-of", "item"], "line 2: 'item' is empty"),
        (["--min", 1, "--top", 2], "--best-of"),
        (["--min", 1, "--json"], "name files"),
    ],
)
def test_a_mistake_is_named(cli, file, flags, message):
    path = file("q.csv", "item,text\n,Why?\n")
    assert message in cli("filter", path, "-s", "length", *flags, fails=True)


def test_the_input_is_not_written_over(file):
    path = file("q.txt", "Why?\n")
    with pytest.raises(fluency.FluencyError, match="a file of their own"):
        fluency.filter(path, "length", min=5, output=path)


def as_number(texts):
    return [float(text) for text in texts]


def labelled(size, seed=0, signal=2):
    rng = np.random.default_rng(seed)
    good = rng.random(size) < 0.6
    return {"text": [str(x) for x in signal * good + rng.normal(size=size)], "label": good}


@pytest.mark.parametrize("target", ["precision", "recall"])
def test_a_chosen_threshold_holds_on_new_rows(target):
    labels, new = labelled(2000), labelled(8000, seed=1)
    result = fluency.filter(new, as_number, labels=labels, **{target: 0.9})
    right = sum(row["label"] for row in result.kept)
    reached = {"precision": right / result.passed, "recall": right / new["label"].sum()}
    found = result.threshold
    assert 0.9 <= getattr(found.fitted, target) < 0.902
    for name, figure in reached.items():
        assert getattr(found.held_out, name) == pytest.approx(figure, abs=0.025)
    assert fluency.filter(new, as_number, min=found.value).passed == result.passed
    assert "held out" in fluency.render(result, "html")


def test_held_out_figures_show_a_threshold_that_fits_noise():
    found = []
    for seed in range(30):
        labels = labelled(60, seed, signal=0)
        labels["label"][np.argmax(as_number(labels["text"]))] = True
        found.append(fluency.filter(["1"], as_number, labels=labels, precision=0.75).threshold)
    assert min(x.fitted.precision for x in found) >= 0.75
    assert np.mean([x.held_out.precision or 0 for x in found]) < 0.7


def test_some_rows_of_the_input_may_carry_the_labels(cli, file, tmp_path):
    marks = ["bad"] * 5 + [""] * 2 + ["Good"] * 5
    rows = [f"Why{' so' * n}?,{mark}" for n, mark in enumerate(marks)]
    path = file("q.csv", "\n".join(["text,label", *rows]))
    command = ["filter", path, "-s", "length", "--labels", path, "-o", tmp_path / "kept.csv"]
    found = json.loads(cli(*command, "--precision", 1, "--json"))
    assert (found["minimum"], found["threshold"]["n"]) == (6, 10)
    assert json.loads(cli(*command, "--min", 9, "--json"))["threshold"]["fitted"]["recall"] == 0.8
    command[3] = "length:prefer=shorter"
    assert "the best is 0.500" in cli(*command, "--precision", 0.9, fails=True)


def test_labels_that_cancel_out_are_too_few():
    labels = {"text": ["Why?", "Why?"], "label": ["yes", "no"]}
    with (
        pytest.warns(match="split evenly"),
        pytest.raises(fluency.FluencyError, match="at least 5"),
    ):
        fluency.filter(["Why?"], "length", labels=labels, recall=0.9)


def test_several_files_are_filtered_as_one(cli, file):
    a, b = file("a.csv", "text\nWhy so?\nNo\n"), file("b.txt", "why so\nHow so?\n")
    kept = cli("filter", a, b, "-s", "length", "--min", 2, "--drop-duplicates").splitlines()
    assert [line.replace("\t", ",") for line in kept[1:]] == [
        f"{a},Why so?,2.0",
        f"{b},How so?,2.0",
    ]
    assert "is read by" in cli("filter", a, b, "-s", "length", "--min", 2, "-o", b, fails=True)
