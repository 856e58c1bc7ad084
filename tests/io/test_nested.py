import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

QAS = [
    {"id": "q1", "question": "Who won?", "alt": "Who?"},
    {"id": "q2", "question": "Why?", "alt": ""},
]
SQUAD = {"data": [{"id": "a", "paragraphs": [{"context": "A race.", "qas": QAS}]}], "version": 2}


@pytest.fixture
def scored(cli, file):
    def run(content, *columns, fails=False):
        flags = [part for column in columns for part in ("--column", column)]
        out = cli("score", file("a.json", content), "-s", "length", *flags, fails=fails)
        return out if fails else [json.loads(line) for line in out.splitlines()]

    return run


@pytest.mark.parametrize("indent", [None, 1])
def test_each_item_gets_a_row_with_all_that_stood_around_it(scored, indent):
    around = {"version": 2, "id": "a", "context": "A race."}
    assert scored(json.dumps(SQUAD, indent=indent), "data.paragraphs.qas.Question") == [
        {
            **around,
            "data.paragraphs.qas.id": "q1",
            "question": "Who won?",
            "alt": "Who?",
            "length": 2,
        },
        {**around, "data.paragraphs.qas.id": "q2", "question": "Why?", "alt": "", "length": 1},
    ]


def test_two_columns_of_one_list(scored):
    rows = scored(json.dumps({"qas": QAS}), "qas.question", "qas.alt")
    assert [(row["question_length"], row["alt_length"]) for row in rows] == [(2, 1), (1, 0)]


def test_an_inner_key_does_not_replace_an_outer_one(scored):
    (row,) = scored('{"text": "A passage.", "qs": [{"text": "Why?"}]}', "qs.text")
    assert row == {"text": "A passage.", "qs.text": "Why?", "length": 1}


def test_objects_and_picked_items_stay_as_they_are(scored):
    given = {"choices": [{"message": {"content": "Who won?"}}, {}]}
    path = "choices.0.message.content"
    assert scored(json.dumps(given), path) == [{**given, path: "Who won?", "length": 2}]


def test_a_name_with_a_dot_comes_first(scored):
    assert scored('{"a.b": "Who won?", "a": {"b": "Why?"}}', "a.b")[0]["length"] == 2


def test_a_list_of_texts_and_an_empty_one(scored, cli):
    rows = scored('{"id": 1, "questions": ["Who won?", "Why?"]}\n{"id": 2, "questions": []}')
    assert [(row["id"], row["length"]) for row in rows] == [(1, 2), (1, 1), (2, 0)]
    assert "1 empty text" in cli.err


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["qas.prompt"], "its keys are 'id', 'question', 'alt'"),
        (["qas"], "--column qas."),
        (["meta"], "--column meta.by"),
        (["meta.to"], "has no column 'meta.to'"),
        (["qas.question", "more.question"], "separate lists"),
    ],
)
def test_a_wrong_path_is_explained(scored, columns, message):
    content = json.dumps({"qas": QAS, "more": QAS, "meta": {"by": "x"}})
    assert message in scored(content, *columns, fails=True)


def test_nested_parquet_keeps_its_types(cli, tmp_path):
    kind = pa.list_(pa.struct({"n": pa.int8(), "q": pa.string()}))
    pq.write_table(
        pa.table({"qs": pa.array([[{"n": 1, "q": "Why?"}]], kind)}), tmp_path / "a.parquet"
    )
    cli(
        "score",
        tmp_path / "a.parquet",
        "--column",
        "qs.q",
        "-s",
        "length",
        "-o",
        tmp_path / "b.parquet",
    )
    assert pq.read_schema(tmp_path / "b.parquet").field("n").type == pa.int8()
