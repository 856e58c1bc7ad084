import json

import pytest
from ranking_data import CONTEXT, PAPERS, lines

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")


def test_apply_keeps_the_input(cli, file, tmp_path):
    cli("rank", "train", "starter", "--features", PAPERS, "-o", tmp_path / "m")
    data = [{**CONTEXT, "note": [1]}, {"candidates": [{"text": "Why?", "acts": ["Sing"]}]}]
    found = [
        json.loads(line)
        for line in cli(
            "rank", "apply", file("d.jsonl", lines(data)), "--model", tmp_path / "m"
        ).splitlines()
    ]
    assert "not seen in training" in cli.err
    added = [sorted((c.pop("rank"), c.pop("score")) for c in row["candidates"]) for row in found]
    assert added == [[(1, 1), (2, 0)], [(1, 0)]]
    assert found == data


def test_a_flat_table_is_ordered_by_fluency_without_a_model(cli, file):
    table = "ID;Text\na;Why the ball does fall the?\nb;How far is it?\na;Why does the ball fall?\n"
    rows = [line.split(",") for line in cli("rank", "apply", file("d.csv", table)).splitlines()]
    assert [(row[0], row[3]) for row in rows] == [
        ("ID", "rank"),
        ("a", "2"),
        ("b", "1"),
        ("a", "1"),
    ]
    assert "ordered by fluency" in cli.err
