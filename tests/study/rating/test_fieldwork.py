"""From outputs to a sample, to sheets, and back."""

import csv
import json
import shutil
import zipfile
from collections import Counter

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fluency
from fluency.study import rating
from fluency.study.rating.sampling import allocation

OUTPUTS = [
    {"item": i, "system": system, "text": f"Why {'so ' * (i % 6)}{word} {i}?", "topic": topic}
    for i, topic in enumerate(["heat"] * 30 + ["light"] * 10)
    for system, word in (("alpaca", "is it"), ("bison", "it is"))
]


def truth(text):
    return (4 if "is it" in text else 1) + len(text) % 2


def edit(path, change):
    book = openpyxl.load_workbook(path)
    change(book["Ratings"])
    book.save(path)


def fill(sheet):
    for *_, text, blank, _ in sheet.iter_rows(min_row=2):
        blank.value = truth(text.value)


def key_of(folder):
    header, *rows = openpyxl.load_workbook(folder / "key.xlsx").active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def study(tmp_path):
    rating.write_sheets(OUTPUTS, tmp_path / "study", "ann,bo,cy")
    for path in (tmp_path / "study/sheets").iterdir():
        edit(path, fill)
    return tmp_path / "study"


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.floats(0, 1), st.booleans())
def test_every_stratum_gets_some_and_none_too_many(sizes, share, equal):
    total = len(sizes) + round(share * (sum(sizes) - len(sizes)))
    counts = allocation(sizes, total, equal)
    assert sum(counts) == total and all(
        1 <= n <= size for n, size in zip(counts, sizes, strict=True)
    )


@pytest.mark.parametrize(("equal", "heat", "light"), [(False, 12, 4), (True, 8, 8)])
def test_a_sample_takes_whole_items_by_stratum(equal, heat, light):
    rows = rating.sample(OUTPUTS, 16, by="Topic", equal=equal)
    assert Counter(row["stratum"] for row in rows) == {
        "topic=heat": 2 * heat,
        "topic=light": 2 * light,
    }
    assert set(Counter(row["item"] for row in rows).values()) == {2}
    assert sum(row["weight"] for row in rows) == pytest.approx(len(OUTPUTS))
    assert rows == rating.sample(OUTPUTS, 16, by="topic", equal=equal)
    assert rows != rating.sample(OUTPUTS, 16, by="topic", equal=equal, rng=1)


def test_systems_without_items_are_not_silently_unpaired():
    rows = [{"source": x["item"], "system": x["system"], "text": x["text"]} for x in OUTPUTS]
    with pytest.warns(fluency.FluencyWarning, match="no items"):
        assert len(rating.sample(rows, 5)) == 5
    assert len(rating.sample(rows, 5, item="source")) == 10


def test_a_sample_by_bands_of_score():
    rows = rating.sample(OUTPUTS, 3, scorer="length")
    lengths = {row["stratum"]: len(row["text"].split()) for row in rows}
    assert lengths["band=1"] < lengths["band=2"] < lengths["band=3"]


@pytest.mark.parametrize(
    ("n", "by", "message"),
    [(41, (), "has 40 items"), (1, "topic", "2 strata"), (9, "system", "differs within the item")],
)
def test_a_sample_that_cannot_be_drawn(n, by, message):
    with pytest.raises(fluency.FluencyError, match=message):
        rating.sample(OUTPUTS, n, by=by)


def test_the_design_is_balanced_and_the_sheets_are_blind(tmp_path):
    found = rating.write_sheets(OUTPUTS, tmp_path / "s", 4, overlap=0.2, repeats=0.1, show="topic")
    key = key_of(tmp_path / "s")
    first = [row for row in key if row["repeat"] == 0]
    assert Counter(Counter(row["text"] for row in first).values()) == {4: 16, 2: 64}
    assert set(Counter((row["rater"], row["item"]) for row in first).values()) == {2}
    assert {(x.rows, x.repeats) for x in found.sheets.values()} == {(53, 5)}
    assert len({row["code"] for row in key}) == len(key)
    for rater, sheet in found.sheets.items():
        with zipfile.ZipFile(sheet.file) as book:
            assert not any(b"alpaca" in book.read(name) for name in book.namelist())
        page = openpyxl.load_workbook(sheet.file)["Ratings"]
        header, *rows = page.values
        assert header == ("code", "topic", "text", "rating", "comment")
        (check,) = page.data_validations.dataValidation
        assert (str(check.sqref), check.formula1, check.formula2) == ("D2:D54", "1", "5")
        own, texts = [row for row in key if row["rater"] == rater], [row[2] for row in rows]
        assert [(x["code"], x["text"]) for x in own] == [(row[0], row[2]) for row in rows]
        assert all(i - texts.index(x["text"]) > 20 for i, x in enumerate(own) if x["repeat"] == 1)
        assert sum(a["item"] == b["item"] for a, b in zip(own, own[1:], strict=False)) < 10


def test_an_items_outputs_may_stay_together_in_either_order(tmp_path):
    rating.write_sheets(OUTPUTS, tmp_path / "s", 1, together=True)
    key = key_of(tmp_path / "s")
    assert [row["item"] for row in key[::2]] == [row["item"] for row in key[1::2]]
    assert {row["system"] for row in key[::2]} == {"alpaca", "bison"}


def test_awkward_texts_and_columns_come_back_whole(tmp_path):
    texts = ["=1+1", '"Work" is what, then?', "Why\x1b\nnot?", "为什么?", "007"]
    rows = [{"question": text, "rating": 9, "rater_1": 9, "code": "x"} for text in texts]
    rating.write_sheets(rows, tmp_path / "s", 1, repeats=0, scale=(0, 9), instructions="=A1")
    path = tmp_path / "s/sheets/rater1.xlsx"
    book = openpyxl.load_workbook(path)
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    edit(path, fill)
    merged = rating.merge(tmp_path / "s")
    assert merged.problems == [] and sorted(row["text"] for row in merged.rows) == sorted(texts)
    assert rating.report(merged).raters["rater1"].mean < 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"raters": "ann,../bo"}, "cannot name a rater's file"),
        ({"raters": "ann,Ann"}, "same name"),
        ({"raters": 0}, "from 1 to"),
        ({"raters": 2, "per_item": 3}, "1 to that many"),
        ({"raters": 99, "overlap": 0}, "too few items"),
        ({"raters": 2, "overlap": 20}, "shares from 0 to 1"),
        ({"raters": 2, "scale": (1, 7)}, "own instructions"),
        ({"raters": 2, "show": "System"}, "whose text it is"),
    ],
)
def test_a_design_that_makes_no_sense_writes_nothing(tmp_path, options, message):
    with pytest.raises(fluency.FluencyError, match=message):
        rating.write_sheets(OUTPUTS, tmp_path / "s", **options)
    assert not list(tmp_path.iterdir())


def test_a_study_is_never_written_over(study):
    with pytest.raises(fluency.FluencyError, match="exists already"):
        rating.write_sheets(OUTPUTS, study, 2)


def test_the_commands_from_end_to_end(cli, file, tmp_path):
    outputs = file("outputs.jsonl", "".join(json.dumps(row) + "\n" for row in OUTPUTS))
    sample, study, ratings = (tmp_path / name for name in ("sample.csv", "study", "ratings.csv"))
    cli("study", "sample", outputs, "-n", 20, "--by", "topic", "-o", sample)
    cli("study", "sheets", sample, "--raters", 3, "-o", study)
    assert "no ratings were written" in cli("study", "merge", study, "-o", ratings, fails=True)
    for path in (study / "sheets").iterdir():
        edit(path, fill)
    assert "90 of 90 ratings" in cli("study", "merge", study, "--strict", "-o", ratings)
    printed = cli("study", "merge", study, "-o", "-", "--html", tmp_path / "merged.html")
    assert "90 of 90" in (tmp_path / "merged.html").read_text("utf-8") and "<" not in printed
    assert "is the key" in cli("study", "merge", study, "-o", study / "key.xlsx", fails=True)
    found = json.loads(cli("study", "report", ratings, "--json"))
    assert (found["texts"], found["n"], found["alpha"]["statistic"]) == (40, 84, 1)
    assert found["verdict"].startswith("alpaca is rated highest")
    assert json.loads(cli("evaluate", ratings, "-s", "length", "--json"))["n"] == 40


def test_every_bad_cell_is_named(study):
    def spoil(sheet):
        for row, value in enumerate([None, 7, "good", 2.5, " 4,0 ", "=1+1"], 2):
            sheet.cell(row, 3).value = value
        sheet["A8"] = "???"
        sheet["B9"], sheet["B10"] = sheet["B10"].value, sheet["B9"].value
        sheet["B11"] = "Why is it mended?"
        sheet["D12"] = "odd one"

    edit(study / "sheets/ann.xlsx", spoil)
    (study / "sheets/cy.xlsx").rename(study / "sheets/~$cy.xlsx")
    merged = rating.merge(study)
    assert {(x.rater, x.cell, x.problem) for x in merged.problems} == {
        ("ann", "C2", "missing"),
        ("ann", "C3", "out of range"),
        ("ann", "C4", "not a number"),
        ("ann", "C5", "not a whole number"),
        ("ann", "C7", "missing"),
        ("", "A8", "unknown code"),
        ("ann", "", "row deleted"),
        ("ann", "C9", "beside another row's text"),
        ("ann", "C10", "beside another row's text"),
        ("ann", "B11", "text edited, rating kept"),
        ("cy", "", "sheet not returned"),
    }
    assert merged.given == {"ann": merged.asked["ann"] - 8, "bo": merged.asked["bo"], "cy": 0}
    frame = merged.to_frame()
    assert frame["rating"][0] == 4 and set(frame["comment"]) == {"", "odd one"}


@pytest.mark.filterwarnings("ignore:.*as a title")
def test_a_sheet_may_be_sorted_renamed_and_saved_as_csv(study, tmp_path):
    header, *rows = openpyxl.load_workbook(study / "sheets/bo.xlsx")["Ratings"].values
    with open(tmp_path / "final (2).csv", "w", newline="", encoding="cp1252") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Für Bo"], map(str.upper, header), *sorted(rows)]
        )
    sheets = [tmp_path / "final (2).csv", study / "sheets/ann.xlsx", study / "sheets/cy.xlsx"]
    assert (
        rating.merge(study / "key.xlsx", sheets, encoding="cp1252").rows == rating.merge(study).rows
    )


def test_a_second_copy_fills_gaps_but_settles_no_dispute(study):
    def spoil(sheet):
        sheet["C2"], sheet["C3"] = None, 3

    edit(shutil.copy(study / "sheets/ann.xlsx", study / "sheets/draft.xlsx"), spoil)
    found = rating.merge(study).problems
    assert [(x.cell, x.problem) for x in found] == [("C3", "copies differ")] * 2


def test_earlier_merged_ratings_among_the_sheets_are_passed_over(study, cli):
    cli("study", "merge", study, "-o", study / "sheets/ratings.csv")
    edit(study / "sheets/ann.xlsx", lambda sheet: sheet.cell(2, 3, 3))
    merged = rating.merge(study)
    assert merged.problems == [] and merged.rows[0]["rating"] == 3


def test_the_sheet_of_another_study_is_refused(study, tmp_path):
    rating.write_sheets(OUTPUTS[2:], tmp_path / "other", "ann,bo,cy")
    with pytest.raises(fluency.FluencyError, match="another study"):
        rating.merge(study, tmp_path / "other/sheets")
