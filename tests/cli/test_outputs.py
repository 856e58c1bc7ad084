import json
import os

import openpyxl
import pytest

PAIRS = "better,worse,text\nWho won the race?,Who won?,Why is it so?\n"


@pytest.fixture
def here(tmp_path, monkeypatch, file):
    monkeypatch.chdir(tmp_path)
    file("a.csv", PAIRS)
    file("q.txt", "Who won?\n")
    file("titled.csv", "Week 3\nid,text\n1,Who won?\n")
    file("nested.jsonl", '{"qs": [{"q": "Who won?"}]}')
    os.symlink("a.csv", "link.csv")
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["Who won?"])
    book.create_sheet("Notes").append(["keep me"])
    book.save("book.xlsx")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "score book.xlsx -o book.xlsx",
        "score q.txt -o ./q.txt",
        "score titled.csv -o titled.csv",
        "score nested.jsonl --column qs.q -o nested.jsonl",
        "score a.csv q.txt -o a.csv",
        "score a.csv -s llr:corpus=q.txt -o q.txt",
        "pairs a.csv -o link.csv",
        "pairs . -o a.csv",
        "extract q.txt -o q.txt",
        "compare a.csv -s length --html a.csv",
        "compare a.csv -s length --latex-table a.csv",
        "train llr q.txt -o q.txt",
        "paraphrase --train q.txt --save q.txt",
        "rank apply book.xlsx -o book.xlsx",
    ],
)
def test_no_output_replaces_an_input(cli, here, command):
    before = {path: path.read_bytes() for path in here.iterdir()}
    assert "is read by this command" in cli(*command.split(), fails=True)
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_nor_another_output(cli, here):
    assert "two outputs" in cli("compare", "a.csv", "--html", "r", "--latex", "./r", fails=True)


def test_a_plain_table_may_gain_a_column_in_place(cli, here):
    cli("score", "a.csv", "-s", "length", "-o", "a.csv")
    assert (here / "a.csv").read_text() == PAIRS.replace("text", "text,length")[:-1] + ",4.0\n"


def test_an_output_may_be_named_like_a_scorer(cli, here):
    for _ in range(2):
        cli("score", "q.txt", "-s", "length", "-o", "length")
    assert (here / "length").read_text() == "text\tlength\nWho won?\t2.0\n"


def test_ranking_keeps_the_users_own_columns(cli, file):
    candidate = {"id": "q", "text": "Who won?", "score": "mine", "rank": "top"}
    path = file("a.jsonl", json.dumps({"id": "c", "candidates": [candidate]}))
    ranked = json.loads(cli("rank", "apply", path, "-s", "length"))
    assert ranked["candidates"] == [{**candidate, "score_2": 2, "rank_2": 1}]
    cli("rank", "apply", path, "-s", "length", "-o", path.with_name("b.csv"))
    assert path.with_name("b.csv").read_text().splitlines() == [
        "context_id,id,text,score,rank,score_2,rank_2",
        "c,q,Who won?,mine,top,2.0,1",
    ]
