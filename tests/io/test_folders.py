import gzip
import json

import pytest

from fluency import FluencyError
from fluency.corpora.texts import read_corpus
from fluency.io.reader import Source, read


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "in"
    (folder / "more").mkdir(parents=True)
    (folder / ".DS_Store").write_bytes(b"\xff")
    (folder / "a.csv").write_text("ID;Question\n007;Who won?\n")
    (folder / "b.txt").write_text("Why?\n")
    (folder / "more/c.jsonl.gz").write_bytes(gzip.compress(b'{"id": 3, "text": "How so?", "n": 1}'))
    return folder


def test_a_folder_is_one_table(cli, folder):
    cli("score", "in", "-s", "length", "-o", "all.csv")
    assert (folder.parent / "all.csv").read_text().splitlines() == [
        "file,ID,Question,n,length",
        "in/a.csv,007,Who won?,,2.0",
        "in/b.txt,,Why?,,1.0",
        "in/more/c.jsonl.gz,3,How so?,1,2.0",
    ]
    assert read_corpus(folder) == ["Who won?", "Why?", "How so?"]


def test_only_parquet_shards_give_a_folder_named_as_parquet(cli, folder):
    (folder / "more/c.jsonl.gz").unlink()
    (folder.parent / "shards").mkdir()
    cli("score", "in", "-s", "length", "-o", "shards/a.parquet")
    cli("score", "shards", "-s", "length", "-o", "scored.parquet")
    assert read_corpus("scored.parquet/a.parquet") == ["Who won?", "Why?"]


def test_several_files_keep_their_order_and_their_own_file_column(cli, folder, file):
    own = file("own.jsonl", '{"text": "When?", "file": "mine"}')
    rows = map(json.loads, cli("score", own.name, "in/b.txt", "-s", "length").splitlines())
    assert [(row["file_2"], row.get("file")) for row in rows] == [
        ("own.jsonl", "mine"),
        ("in/b.txt", None),
    ]


def test_several_columns_are_named_as_compare_reads_them(cli, file):
    path = file("a.csv", "better,worse\nWho won the race?,Who won?\nWhy is it so?,Why is?\n")
    cli("score", path, "-s", "length", "--column", "better", "--column", "worse", "-o", path)
    assert path.read_text().splitlines()[:2] == [
        "better,worse,better_length,worse_length",
        "Who won the race?,Who won?,4.0,2.0",
    ]


def test_a_fault_names_its_own_file_and_line(folder):
    (folder / "b.jsonl").write_text('{"text": "Why?"}\n\n{"id": 2}\n')
    with pytest.raises(FluencyError, match="b.jsonl, line 3 has no"):
        read_corpus(folder)


def test_an_unreadable_file_can_be_handed_on(folder):
    (folder / "a.xlsx").write_text("no workbook")
    (folder / "notes.md").write_text("# Notes")
    with pytest.raises(FluencyError, match="a.xlsx is damaged"):
        read(folder)
    table = read(Source("in", keep_bad=True, more=("gone.csv",)))
    texts, reasons = table.sift("Question", table.load())
    assert texts == ["Who won?", "", "Why?", "How so?", "", ""]
    assert [table.where(table.load()[i][0]) for i in reasons] == [
        "in/a.xlsx",
        "in/notes.md",
        "gone.csv",
    ]
    assert "damaged" in reasons[1] and "not a table" in reasons[4] and "no file" in reasons[5]
