import json
import pickle

import numpy as np
import pytest
from ranking_data import STARTER, lines
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from fluency import Ranker
from fluency.ranking.learners import LEARNERS

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_learns_saves_and_explains(learner, tmp_path):
    ranker = Ranker(learner, scorers="ngram:norm=slor")
    with pytest.raises(NotFittedError):
        ranker.predict(STARTER)
    ranker = clone(ranker).fit(STARTER[:18])
    assert ranker.score(STARTER[18:]) > 0.4
    ranker.save(tmp_path / "model")
    for other in (Ranker.load(tmp_path / "model"), pickle.loads(pickle.dumps(ranker))):
        np.testing.assert_array_equal(other.predict(STARTER), ranker.predict(STARTER))
    turned = {**STARTER[20], "candidates": STARTER[20]["candidates"][::-1]}
    np.testing.assert_allclose(
        ranker.predict([turned])[0][::-1], ranker.predict(STARTER)[20], atol=1e-8
    )
    totals = [sum(part.value for part in found.parts) for found in ranker.explain([turned])[0]]
    assert np.argmax(totals) == ranker.rank([turned])[0].argmin()
    odd = [{"candidates": ["Why?", "Why?"]}, {"candidates": []}, {"candidates": [""]}]
    assert [ranks.tolist() for ranks in ranker.rank(odd)] == [[1.5, 1.5], [], [1]]


def test_irregular_contexts_are_counted_and_absent_groups_named(cli, file, tmp_path):
    def context(*ratings):
        return {"candidates": [{"text": "Why?", "ratings": r} for r in ratings]}

    odd = [context({"A": 1}), context({"A": 1}, {"A": 1}), context({"A": 1}, {"A": 2}, None)]
    path = file("d.jsonl", lines(STARTER + odd))
    page = tmp_path / "r.html"
    found = json.loads(
        cli("rank", "evaluate", path, "-s", "llr", "--folds", 3, "--json", "--html", page)
    )
    assert found["contexts"] == 25 and found["left_out"] == ["passage"]
    assert (
        found["counts"].items()
        >= {
            "contexts left out: fewer than two candidates": 1,
            "contexts left out: all ratings tied": 1,
            "unrated candidates left out": 1,
            "duplicate candidates kept": 2,
        }.items()
    )
    assert found["counts"]["contexts with a rating missing"] >= 1
    assert [s["label"] for s in found["systems"]][2:8] == [
        f"then {step}" for step in ("+ da", "+ rf", "+ pt", "+ match", "− pos", "+ transitions")
    ]
    assert found["ceiling"].pop("A") is None  # nobody else rated what A did
    assert len(found["ceiling"]) == 3 and min(found["ceiling"].values()) > 0.5
    assert page.read_text().count("<img") == 3
