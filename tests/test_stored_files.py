"""Files that earlier releases wrote still open, and still give their results."""

import json

import pytest
from support import ROOT

import fluency
from fluency.ranking import ActTagger

FOLDER = ROOT / "tests" / "data" / "format-1"


def test_scorers():
    expected = json.loads((FOLDER / "scores.json").read_text())
    for name, scores in expected["scores"].items():
        assert fluency.load(FOLDER / name).score(expected["texts"]) == pytest.approx(scores)


@pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")
def test_rankers_and_taggers():
    expected = json.loads((FOLDER / "ranks.json").read_text())
    contexts = [expected["context"]]
    for name, scores in expected["scores"].items():
        assert fluency.Ranker.load(FOLDER / name).predict(contexts)[0] == pytest.approx(scores)
    assert ActTagger.load(FOLDER / "tagger.fluency").predict(contexts) == expected["tags"]


def test_policies():
    learner = fluency.Paraphraser.load(FOLDER / "policy.fluency")
    assert learner.paraphrase(["Why the sky is blue?"])[0].text == "Why is the sky blue?"
