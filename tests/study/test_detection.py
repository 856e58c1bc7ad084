import json

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

import fluency
from fluency.study.detection import detection


def test_yes_no_labels_give_scikit_learns_figures(cli, file):
    rng = np.random.default_rng(0)
    good = rng.random(150) < 0.7
    scores = (good + rng.normal(size=150)).round(1)
    rows = [f"{'Yes' if y else 'no'},{x}" for y, x in zip(good, scores, strict=True)]
    path = file("l.csv", "\n".join(["Label,m", *rows]))
    found = json.loads(cli("evaluate", path, "--scores", "m", "--json"))["detection"]["m"]
    assert found["auc"] == pytest.approx(roc_auc_score(good, scores))
    assert found["average_precision"] == pytest.approx(average_precision_score(good, scores))
    precision, recall, _ = precision_recall_curve(good, scores)
    assert found["curve"]["precision"] == pytest.approx(precision[-2::-1])
    assert found["curve"]["recall"] == pytest.approx(recall[-2::-1])
    assert "Precision and recall" in cli("evaluate", path, "--scores", "m", "--html", "-")


def test_the_interval_covers_with_clusters():
    rng, clusters, covered = np.random.default_rng(0), np.arange(40).repeat(5), 0
    for _ in range(300):
        good = (rng.random(40) < 0.5)[clusters]
        scores = good + 0.8 * rng.normal(size=40)[clusters] + 0.6 * rng.normal(size=200)
        low, high = detection(scores, good, clusters).interval
        covered += low < 0.7602 < high  # Φ(1/√2)
    assert 0.92 < covered / 300 < 0.99


def test_raters_vote_and_graded_ratings_get_no_auc():
    table = {"rater1": [1, 1, 0, 0, 1], "rater2": [1, 0, 0, 0, 1], "m": [5, 0, 1, 4, 3]}
    result = fluency.evaluate(table, scores=["m"])
    assert result.to_frame()["AUC"].tolist() == [0.75]
    assert not fluency.evaluate({"rating": [1, 2, 3], "m": [1, 3, 2]}, scores=["m"]).detection
