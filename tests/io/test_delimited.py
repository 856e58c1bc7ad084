import csv
import io

import pytest

CELLS = ["=1+1", "@SUM(A1)", "- Why?", "+ and x", "-3.5", "+1e-3", "-", "a=b"]


@pytest.fixture
def path(file):
    return file("a.csv", "text\n" + "\n".join(CELLS))


def texts(output):
    return [row["text"] for row in csv.DictReader(io.StringIO(output))]


def test_formulas_are_counted_and_left_alone(cli, path):
    assert texts(cli("score", path, "-s", "length")) == CELLS
    assert "4 cells (the first is row 1, column 'text') would run" in cli.err


def test_formulas_are_escaped_on_request(cli, path):
    escaped = texts(cli("score", path, "-s", "length", "--escape-formulas"))
    assert escaped == ["'" + cell for cell in CELLS[:4]] + CELLS[4:]
    assert "formula" not in cli.err


def test_a_negative_score_is_no_formula_but_a_name_can_be(cli, file):
    out = cli("score", file("a.csv", "text,=x\nWho won?,-1\n"), "-s", "ngram", "--escape-formulas")
    assert out.startswith("text,'=x,ngram\nWho won?,-1,") and out.count("'") == 1


@pytest.mark.parametrize("above", ["```\n", "Here they are:\n\n```csv\n"])
def test_a_fence_round_the_table_is_no_row_but_one_in_a_cell_stays(cli, file, above):
    fenced = file("a.csv", above + 'id,text\n1,Who won?\n2,"Why is\n```\nx\n```\nwrong?"\n```\n')
    assert texts(cli("score", fenced, "-s", "length")) == [
        "Who won?",
        "Why is\n```\nx\n```\nwrong?",
    ]
