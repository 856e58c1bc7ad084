import json

import pytest

from fluency import FluencyError
from fluency.corpora.sources import read
from fluency.corpora.texts import read_corpus
from fluency.io import writer
from fluency.io.reader import Source

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")
QUESTIONS = ["What, if anything, moves?", '"Inertia" means what?']


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", 'What, if anything, moves?\r\n\r\n"Inertia" means what?'),
        ("a.csv", '\ufeffid,text\r1,"What, if anything, moves?"\r2,"""Inertia"" means what?"\r'),
        (
            "a.csv",
            'Questions;\n\nID; Question \n1;What, if anything, moves?\n;\n2;"Inertia" means what?\n',
        ),
        ("a.csv", 'Questions\nid,text\n1, "What, if anything, moves?"\n2,"Inertia" means what?\n'),
        ("a.csv", 'question\nWhat, if anything, moves?\n"Inertia" means what?\n'),
        ("a.csv", 'What, if anything, moves?\n"Inertia" means what?\n'),
        ("a.TSV", 'text\tid\nWhat, if anything, moves?\t1\n"Inertia" means what?\n'),
        ("a.txt", 'id\ttext\n1\tWhat, if anything, moves?\n2\t"Inertia" means what?\n'),
        (
            "a.jsonl",
            '{"text": "What, if anything, moves?"}\n\n{"Text": "\\"Inertia\\" means what?"}\n',
        ),
        ("a.json", json.dumps([{"question": q} for q in QUESTIONS], indent=1)),
    ],
)
def test_files_as_people_save_them(file, name, content):
    assert read_corpus(file(name, content)) == QUESTIONS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,What, then?\n", "line 2 has 3 cells"),
        ("a.csv", "id,body\n1,Why?\n", "its columns are 'id', 'body'"),
        ("a.csv", "text,question\na,b\n", "choose one with --column"),
        ("a.csv", "text,text\na,b\n", "two columns"),
        ("a.txt", "Qué?".encode("cp1252"), "--encoding"),
        ("a.txt", "\n \n", "is empty"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"id": 2}\n', "line 2 has no 'text'"),
        ("a.parquet", "text", "not Parquet"),
        ("a.xlsx", "text", "not an xlsx"),
    ],
)
def test_messages_name_the_cause(file, name, content, message):
    with pytest.raises(FluencyError, match=message):
        read_corpus(file(name, content))


def test_other_encodings_by_name(file):
    assert read_corpus(Source(str(file("a.txt", "Qué?".encode("utf-16"))), encoding="utf-16")) == [
        "Qué?"
    ]


def test_numbers(file):
    table = read(file("a.csv", "text;x;y\na;1,5;1,234\nb;2;2\n"))
    assert table.numbers("x").tolist() == [1.5, 2]
    with pytest.raises(FluencyError, match="line 2.*thousands or a decimal"):
        table.numbers("y")


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_a_failed_write_leaves_the_old_file(file, ending):
    path = file(f"a.{ending}", "old")
    with pytest.raises(FluencyError, match="first appears"):
        writer.write(path, ["text"], [[{"text": "a"}], [{"late": 1}]])
    assert path.read_text() == "old" and list(path.parent.iterdir()) == [path]


def test_a_total_row_is_pointed_out(cli, file):
    cli("stats", "spearman", file("r.csv", "id,a,b\n1,1,2\n2,2,1\n3,3,3\nTotal,6,6\n"), "a", "b")
    assert "line 5 looks like a summary" in cli.err
