import numpy as np
import pytest
from ranking_data import CONTEXT, STARTER, lines

from fluency import Ranker

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")


def test_flat_and_nested_data_agree():
    flat = [
        {
            "id": x["id"],
            "goal": x["goal"],
            "student": x["history"][1]["text"],
            "tutor": x["history"][0]["text"],
            "text": c["text"],
            "other_goals": "|".join(x["other_goals"]),
            "group": x["group"],
        }
        | {f"rating_{name}": value for name, value in c["ratings"].items()}
        for x in STARTER
        for c in x["candidates"]
    ]
    a, b = (
        Ranker("ranksvm", features="baseline").fit(data).predict(data) for data in (flat, STARTER)
    )
    np.testing.assert_allclose(a, b)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"candidates": [', "not valid JSON"),
        ('{"id": 1}', 'no "candidates"'),
        ('{"candidates": "Why?"}', "should be a list"),
        ('{"candidates": [{"txt": "Why?"}]}', 'candidate 1 has no "text"'),
        ('{"candidates": [{"text": "Why?", "ratings": {"A": "good"}}]}', "write a number"),
        ('{"candidates": [], "progress": 50}', "from 0 to 1"),
        ('{"candidates": [], "history": [{"speaker": "Bob", "text": "Hi"}]}', "'Bob'"),
    ],
)
def test_a_malformed_line_is_named(cli, file, line, message):
    error = cli("rank", "apply", file("d.jsonl", lines([CONTEXT]) + line), fails=True)
    assert "line 2" in error and message in error
