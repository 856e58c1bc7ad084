"""Ratings in each layout that they arrive in."""

import csv
import json

import numpy as np
import openpyxl
import pytest

import fluency
import rankstats
from fluency import ranking
from fluency.corpora.judgements import read_judgements, read_ratings

RATED = {
    "Why does ice float?": [5, 5, 4],
    "Why ice does floats?": [1, 2, 1],
    "Where bees sleep?": [3, 2, 3],
    "Where do bees sleep?": [5, 4, 5],
}
RATERS = ["ann", "bo", "cy"]
ROWS = [
    {"item": i, "text": text, "rater": rater, "rating": rating}
    for i, (text, given) in enumerate(RATED.items())
    for rater, rating in zip(RATERS, given, strict=True)
]
ANSWERS = np.transpose(list(RATED.values())).tolist()


def is_rated(found):
    assert found.texts == list(RATED)
    assert found.ratings == pytest.approx(np.mean(ANSWERS, 0))
    assert np.array(list(found.raters.values())).tolist() == ANSWERS


@pytest.fixture
def saved(tmp_path):
    def save(rows, name="export.csv"):
        if name.endswith(".xlsx"):
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(tmp_path / name)
        else:
            with open(tmp_path / name, "w", newline="") as out:
                csv.writer(out).writerows(rows)
        return tmp_path / name

    return save


def qualtrics(import_ids=True):
    header = ["Status", "Progress", "ResponseId", *(f"Q1_{i}" for i in range(1, 5))]
    wordings = ["Response Type", "Progress", "Response ID", *(f"Rate. - {x}" for x in RATED)]
    ids = [[json.dumps({"ImportId": name}) for name in header]] if import_ids else []
    answers = [["IP Address", 100, f"R_{i}", *row] for i, row in enumerate(ANSWERS)]
    return [header, wordings, *ids, *answers]


def test_a_row_per_judgement_is_counted_by_text(cli, saved):
    path = saved([list(ROWS[0]), *(row.values() for row in ROWS)])
    found = json.loads(cli("evaluate", path, "-s", "length", "--json"))
    assert (found["n"], list(found["raters"])) == (4, RATERS)
    alpha = rankstats.krippendorff_alpha(list(RATED.values()))
    assert found["alpha"]["statistic"] == pytest.approx(alpha.statistic)


@pytest.mark.parametrize(
    "reshape",
    [
        lambda i, row: {k: v for k, v in row.items() if k != "item"},
        lambda i, row: row | {"item": i},
        lambda i, row: row | {"item": (i + i // 3) % 4},
        lambda i, row: row | {"rater": row["rater"].upper() if i > 5 else row["rater"]},
        lambda i, row: row | {"text": row["text"] + " " * (i % 3)},
        lambda i, r: {
            "WorkerId": r["rater"],
            "Input.text": r["text"],
            "Answer.rating": r["rating"],
        },
    ],
    ids=["no ids", "row numbers", "places in a sheet", "case", "spaces", "Mechanical Turk"],
)
def test_other_spellings_of_those_rows(reshape):
    is_rated(read_ratings([reshape(i, row) for i, row in enumerate(ROWS)]))


def test_judgements_with_no_rater_are_recognised_but_duplicates_are_not():
    with pytest.warns(fluency.FluencyWarning, match="12 rows are read as judgements of 4 texts"):
        is_rated(read_ratings([{"text": x["text"], "rating": x["rating"]} for x in ROWS]))
    assert len(read_ratings({"text": list(RATED) * 2, "rating": [5, 1, 3, 5] * 2}).texts) == 8


def test_an_item_with_two_wordings_is_named():
    with pytest.warns(fluency.FluencyWarning, match="text of item '0' differs"):
        assert len(read_ratings([ROWS[0] | {"text": "Why does ice flot?"}, *ROWS[1:]]).texts) == 5


def test_a_slip_in_a_name_or_a_blank_item_makes_no_new_text():
    rows = [row | {"system": "Café"} for row in ROWS]
    rows[1] |= {"system": "cafe\u0301."}
    rows[2] |= {"item": None}
    found = read_judgements(rows)
    assert found.systems == ["Café"] * 4 and found.items == list("0123")


def test_two_systems_outputs_stay_apart_though_the_text_is_the_same():
    found = read_judgements([row | {"system": name} for name in "AB" for row in ROWS])
    assert found.systems == list("AAAABBBB") and len(found.values) == 24


def test_a_repeat_gives_its_rater_no_more_weight():
    found = read_ratings([*ROWS, ROWS[0] | {"rating": 3}])
    assert found.raters["ann"][0] == 4 and found.ratings[0] == pytest.approx((4 + 5 + 4) / 3)


def test_gaps_and_other_criteria_are_counted():
    with pytest.warns(fluency.FluencyWarning, match=r"no rating are left out \(1\).*row 13"):
        is_rated(read_ratings([*ROWS, {"item": 9, "text": "Why?", "rater": "bo", "rating": ""}]))
    others = [row | {"aspect": "relevance", "rating": 1} for row in ROWS]
    with pytest.warns(fluency.FluencyWarning, match="12 rows on fluency"):
        is_rated(read_ratings(others + [row | {"aspect": "Fluency"} for row in ROWS]))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda i: {"aspect": "ab"[i % 2]}, {}, "mixes ratings of a, b"),
        (lambda i: {"bleu": i}, {"scores": ["bleu"]}, "differs between the rows"),
        (lambda i: {"other": 1}, {"ratings": ["rating", "other"]}, "several columns of ratings"),
        (lambda i: {"rater": ""} if i == 4 else {}, {}, "row 5: 'rater' is empty"),
    ],
)
def test_what_is_ambiguous_is_refused(change, options, message):
    with pytest.raises(fluency.FluencyError, match=message):
        read_ratings([row | change(i) for i, row in enumerate(ROWS)], **options)


def test_scores_alone_are_joined_by_item():
    rows = [{k: v for k, v in row.items() if k != "text"} | {"m": row["item"]} for row in ROWS]
    assert read_ratings(rows, scores=["m"]).scores["m"].tolist() == [0, 1, 2, 3]


def test_a_crowd_takes_a_column_per_judgement_not_per_worker():
    rows = [{"text": f"Why {i // 3}?", "worker": f"w{i}", "rating": i % 5} for i in range(300)]
    assert list(read_ratings(rows).raters) == ["judgement 1", "judgement 2", "judgement 3"]


def test_candidates_to_rank_may_have_a_row_per_judgement():
    rows = [row | {"context_id": row["item"] // 2} for row in ROWS]
    found = ranking.agreement(rows).raters
    assert (found.raters, found.statistic, found.n) == (tuple(RATERS), 1, 6)


@pytest.mark.parametrize("name", ["export.csv", "export.xlsx"])
def test_the_extra_headers_of_qualtrics_are_not_data(cli, saved, name):
    path = saved(qualtrics(import_ids=name.endswith(".csv")), name)
    found = json.loads(cli("stats", "friedman", path, "Q1_1", "Q1_2", "Q1_3", "--json"))
    assert found["n"] == 3
    is_rated(read_ratings(path))


def test_previews_and_other_questions_are_left_out_and_named(saved):
    rows = [*qualtrics(), ["Survey Preview", 100, "R_9", 1, 1, 1, 1]]
    ages = ["Q2", "Your age", '{"ImportId":"QID2"}', 30, 41, 25, 99]
    with pytest.warns(fluency.FluencyWarning) as caught:
        is_rated(read_ratings(saved([[*row, age] for row, age in zip(rows, ages, strict=True)])))
    assert "previews" in str(caught[0].message) and "not from Q2" in str(caught[1].message)


def test_a_form_with_worded_choices_and_two_grids(saved):
    def form(*stems):
        header = ["Timestamp", *(f"{stem} [{text}]" for stem in stems for text in RATED)]
        worded = [[f"{x} - label" for x in row] + [1] * 4 for row in ANSWERS]
        return saved([header, *(["2024/01/02 10:00", *row] for row in worded)])

    with pytest.warns(fluency.FluencyWarning, match="taken from 'How fluent is it?"):
        is_rated(read_ratings(form("How fluent is it?", "How useful is it?")))
    path = form("How natural is it?", "How useful is it?")
    with pytest.raises(fluency.FluencyError, match="asks several things"):
        read_ratings(path)
    is_rated(read_ratings(path, ratings=["natural"]))
