import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fluency import FluencyError
from fluency.corpora.texts import read_corpus
from fluency.io.document import Document
from fluency.io.reader import Source, read

ROWS = [{"text": "Who won?", "n": [1]}, {"text": "Why?", "n": [2]}]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=4), st.integers(1, 9), st.sampled_from([None, 1]))
def test_a_document_does_not_depend_on_where_chunks_end(values, size, indent):
    text = json.dumps(values, indent=indent)
    chunks = [text[i : i + size] for i in range(0, len(text), size)]
    assert list(Document("a", chunks).rows(())) == values


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\n".join(map(json.dumps, ROWS)),
        "\r".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
)
def test_the_content_says_how_rows_are_laid_out(file, name, content):
    assert [row for _, row in read(file(name, content)).load()] == ROWS


def test_one_line_may_be_longer_than_any_line_of_text(file):
    rows = [{"text": f"Why {i}?", "passage": "x" * 100_000} for i in range(110)]
    assert len(read_corpus(file("a.json", json.dumps(rows)))) == 110
    assert len(read_corpus(file("b.json", json.dumps({"data": rows})), "data.text")) == 110


@pytest.mark.parametrize("depth", [150, 900, 100_000])
@pytest.mark.parametrize("shape", ["%s\n", "[%s]"])
def test_deep_nesting_is_refused(file, depth, shape):
    row = '{"text": "Why?", "a": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(FluencyError, match="line 1 is nested more than 100 deep"):
        read_corpus(file("a.json", shape % row))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"text": "a"},\n{"text": }\n]', "line 3 is not valid JSON"),
        ('[\n{"text": "a"},\n{"text": "b"}', "line 3 is not valid JSON"),
        ('[{"text": "a"}, 3]', "item 2 is not an object"),
        ('{"text": "a", "n": ' + "9" * 5000 + "}", "too many digits"),
    ],
)
def test_a_fault_is_placed(file, content, message):
    with pytest.raises(FluencyError, match=message):
        read_corpus(file("a.json", content))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_a_lone_surrogate_is_kept_by_json_and_refused_by_the_rest(cli, file, ending):
    path = file("a.jsonl", '{"text": "Why?"}\n{"text": "Who won? \\ud83d"}\n')
    cli("score", path, "-s", "llr", "-o", path.with_name("b.jsonl"))
    assert read_corpus(path.with_name("b.jsonl")) == ["Why?", "Who won? \ud83d"]
    error = cli("score", path, "-s", "llr", "-o", path.with_name(f"b.{ending}"), fails=True)
    assert "row 2, column 'text' holds half of a character" in error


def test_what_json_lacks_is_counted(cli, file):
    out = cli("score", file("a.jsonl", '{"text": "Why?", "x": [NaN]}\n'), "-s", "length")
    assert json.loads(out)["x"] == [None] and "1 cell (row 1, column 'x') held NaN" in cli.err


def test_a_late_key_is_not_replaced_by_a_score(cli, file, monkeypatch):
    monkeypatch.setattr("fluency.io.table.PEEK", 1)
    path = file("a.jsonl", '{"text": "Why?"}\n{"text": "How?", "length": "mine"}\n')
    assert "line 2 has a 'length' already" in cli("score", path, "-s", "length", fails=True)


def test_bad_lines_can_be_handed_on(file):
    path = file("a.jsonl", '{"text": oops\n{"text": "Why?"}\n7\n{"id": 4}\n')
    table = read(Source(str(path), keep_bad=True))
    texts, reasons = table.sift("text", table.load())
    assert texts == ["", "Why?", "", ""]
    assert "oops" in reasons[0] and "not an object" in reasons[2] and "has no" in reasons[3]
