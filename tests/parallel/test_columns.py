import json

import pyarrow.parquet as pq
import pytest

FAULT = {"kind": "repetition", "start": 7, "end": 14, "probability": 0.75}


def objects(out):
    return [json.loads(line) for line in out.splitlines()]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("jobs", [1, 2])
def test_faults_and_cleaning(cli, file, probe, jobs):
    texts = ["1. Why is the the sky blue?</s>", *["Why?"] * 40, ""]
    path = file("q.jsonl", lines(*({"text": text, "faults": "mine"} for text in texts)))
    rows = objects(cli("score", path, "-s", "probe", "--faults", "--clean", "--jobs", jobs))
    assert rows[0] == {
        "text": texts[0],
        "faults": "mine",
        "cleaned": "Why is the the sky blue?",
        "probe": 24 / 7,
        "faults_2": [FAULT],
    }
    assert [row["faults_2"] for row in rows[1:]] == [[]] * 41
    assert "leftovers" not in cli.err


def test_leftovers_are_scored_and_counted_once(cli, file, probe):
    path = file("q.txt", "Why?</s>\nWhy?\n" * 30)
    out = cli("score", path, "-s", "probe", "-s", "length")
    assert out.splitlines()[1].startswith(f"Why?</s>\t{8 / 7}")
    (warning,) = cli.err.splitlines()
    assert "30 texts had leftovers" in warning and "--clean" in warning


def test_a_scorer_that_cannot_name_faults(cli, file, probe):
    path = file("q.txt", "Why?\n")
    assert "length cannot name faults" in cli("score", path, "-s", "length", "--faults", fails=True)
    out = cli("score", path, "-s", "length", "-s", "probe", "--faults")
    assert out.startswith("text\tlength\tprobe\tfaults\n")
    assert "length cannot name faults" in cli.err


def test_faults_in_each_kind_of_output(cli, file, probe, tmp_path, monkeypatch):
    path = file("q.csv", "a,b\nWhy?,Why is the the sky blue?\n")
    command = ("score", path, "-s", "probe", "--faults", "--column", "a", "--column", "b")
    cli(*command, "-o", tmp_path / "o.parquet")
    table = pq.read_table(tmp_path / "o.parquet")
    assert table["b_faults"].to_pylist() == [[FAULT]]
    assert table["a_faults"].type == table["b_faults"].type
    assert json.dumps([FAULT]).replace('"', '""') in cli(*command)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    assert 'repetition "the the" 0.75' in cli(*command)


@pytest.mark.parametrize("jobs", [1, 2])
def test_bad_rows_are_kept_with_their_reasons(cli, file, probe, jobs):
    texts = ["Why?", "REFUSE", "a" * 200_000, {"x": 1}, "REFUSE", "How?"]
    path = file(
        "q.jsonl",
        lines(*({"text": t} for t in texts), {"id": 7}) + '{"text": "cut\n{"text": "So?"}',
    )
    command = ("score", path, "-s", "probe", "-s", "length", "--jobs", jobs)
    assert "line" in cli(*command, fails=True)
    rows = objects(cli(*command, "--on-error", "skip"))
    assert [row["probe"] for row in rows] == [4 / 7, *[None] * 4, 4 / 7, None, None, 3 / 7]
    assert rows[1]["length"] is not None  # only the probe refused it
    assert rows[6]["id"] == 7
    reasons = ["is refused", "is over", "has an object", "is refused", "", "has no", "cut"]
    for number, reason in enumerate(reasons, 2):
        error = rows[number - 1]["error"]
        assert f"line {number} " in error and reason in error if reason else error is None
    assert "6 rows could not be scored; the column 'error' says why" in cli.err


def test_an_unreadable_file_does_not_end_a_batch(cli, file):
    paths = file("a.txt", "Why?\n"), file("b.parquet", "damaged"), file("c.jsonl", '"How?"\n')
    rows = objects(cli("score", *paths, "-s", "length", "--on-error", "skip"))
    assert [row["length"] is None for row in rows] == [False, True, False]
    assert "b.parquet" in rows[1]["error"]
