import openpyxl
import pytest

from fluency import FluencyError
from fluency.corpora.texts import read_corpus
from fluency.io.reader import Source, read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "Is it a phrase, sentence, or clause?\t4\nWhy is snow white?\t5\n"),
        ("a.tsv", "Name a phrase, sentence, or clause\t4\nName this, that, and more\t5\n"),
        ("a.csv", "Name a phrase, sentence, or clause;4\nName a verb;5\n"),
        ("a.csv", "id,prompt,tags\n1,Why is snow white?,physics\n2,Who won?,who;question\n"),
        ("a.csv", "id,prompt,tags\n1,Name a gas,a;question\n2,Name a salt,b;task\n"),
        ("a.csv", "id,stem,type\n1,Name a gas,task\n2,Name a salt,question\n3,Name one,task\n"),
        ("a.csv", "id,stem,type\n\n1,Name a gas,question\n\n2,Name a salt,task\n"),
        ("a.csv", "id,stem,\n1,Name a gas,question\n2,Name a salt,task\n"),
        ("a.csv", "q1,Why is snow white?,question\nq2,Who won?,quiz\n"),
        ("a.csv", "1,why is snow white,question\n2,who won,quiz\n"),
        ("a.csv", "q1,Why is snow white?,question\n"),
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(file, name, content):
    with pytest.raises(FluencyError, match="--no-header"):
        read_corpus(file(name, content))


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv"])
@pytest.mark.parametrize("more", [[], ["Is it this, that, or the other?"], ["Who won?"]])
def test_a_list_within_a_question_is_not_a_header(file, name, more):
    questions = ["Is it a phrase, sentence, or clause?", *more]
    try:
        assert read_corpus(file(name, "\n".join(questions))) == questions
    except FluencyError as error:
        assert name == "a.csv" and "looks like data" in str(error)


def test_nor_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "stem", "type"], [1, "Name a gas", "question"], [2, "Name one", "task"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(FluencyError, match="its columns are 'id', 'stem', 'type'"):
        read_corpus(tmp_path / "a.xlsx")
    assert read_corpus(tmp_path / "a.xlsx", "stem") == ["Name a gas", "Name one"]


@pytest.mark.parametrize(
    "title", ["Week 3\n", "Questions, week 3\n", "Exported,2024,by hand\n\n", "sep=,\n", "Text,,\n"]
)
def test_a_title_is_left_out_with_a_note(file, title):
    path = file("a.csv", title + "id,text,topic\n1,Who won?,sport\n2,Why?,other\n")
    with pytest.warns(match="left out as a title"):
        assert read_corpus(path) == ["Who won?", "Why?"]


@pytest.mark.parametrize(
    "content", [",text\n0,question\n1,Why?\n", "id,text,,n\na,question,b,c\nd,Why?,,\n"]
)
def test_a_header_with_gaps_does_not_give_way_to_a_fuller_row(file, content):
    assert read_corpus(file("a.csv", content)) == ["question", "Why?"]


def test_a_form_has_questions_in_its_header(file):
    assert read_corpus(file("a.csv", "text,How fluent is it?\nWho won?,5\n")) == ["Who won?"]


def test_the_header_can_be_named(cli, file):
    path = file("a.csv", "Are they good?\ntext;Mended\nWho win?;Who won?\n")
    assert "--header 2" in cli("score", path, "-s", "length", "--column", "text", fails=True)
    assert read_corpus(Source(str(path), header_row=2)) == ["Who win?"]
    assert "line 9 is empty" in cli("score", path, "--header", 9, fails=True)


def test_columns_of_one_name_are_all_kept(file):
    with pytest.warns(match="several columns named 'a'"):
        table = read(file("a.csv", "text,a,a,a.1\nWhy?,1,2,3\n"))
    assert table.load() == [(2, {"text": "Why?", "a": "1", "a.2": "2", "a.1": "3"})]


def test_a_bad_row_can_be_handed_on(file):
    path = file("a.csv", b"id,text\n1,Well, why?\n2,Qu\xe9?\n3,Who won?\n")
    table = read(Source(str(path), keep_bad=True))
    texts, reasons = table.sift("text", table.load())
    assert texts == ["", "", "Who won?"]
    assert "has 3 cells" in reasons[0] and "not utf-8" in reasons[1]
    assert [row["text"] for _, row in table.load()] == ["Well, why?", "Qu\\xe9?", "Who won?"]
