"""Files that earlier releases wrote still open, and still give their results.

They do so too after newer models are shipped: here, a scrambled grammar and tagger.
"""

import json
import shutil

import numpy as np
import pytest
from ranking_data import STARTER
from support import ROOT, needs_neural

import fluency
from fluency.core import modelfile, shipped
from fluency.ranking import ActTagger

FOLDER = ROOT / "tests" / "data" / "format-1"
LEARNED = ["fast", "pcfg", pytest.param("neural", marks=needs_neural)]
pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")


def recorded(name):
    return json.loads((FOLDER / name).read_text())


@pytest.fixture(scope="module")
def newer_models(tmp_path_factory):
    folder = shutil.copytree(shipped.DATA, tmp_path_factory.mktemp("newer") / "data")
    for name, part in (("pcfg", "pair_counts"), ("tags", "counts")):
        newest = shipped.get(name)
        model = {**newest.model, part: np.random.default_rng(0).permutation(newest.model[part])}
        path = folder / f"{name}-{newest.version + 1}.fluency"
        modelfile.write(path, "scorer", {"model": model})
    return folder


@pytest.fixture(params=["as shipped", "with newer models"])
def release(request, newer_models, monkeypatch):
    if request.param != "as shipped":
        monkeypatch.setattr(shipped, "DATA", newer_models)


def test_count_based_scorers(release):
    expected = recorded("scores.json")
    for name, scores in expected["scores"].items():
        assert fluency.load(FOLDER / name).score(expected["texts"]) == pytest.approx(scores)


@pytest.mark.parametrize("name", LEARNED)
def test_adapted_scorers(release, name):
    expected, scorer = recorded("models.json"), fluency.load(FOLDER / f"{name}.fluency")
    scores = expected["stored"][f"{name}.fluency"]
    assert scorer.score(expected["texts"]) == pytest.approx(scores, abs=1e-4)
    assert "|model_version=1|" in scorer.signature


@pytest.mark.parametrize("name", LEARNED)
def test_version_1_gives_its_first_scores(release, name):
    expected, scorer = recorded("models.json"), fluency.load(f"{name}:version=1")
    assert scorer.score(expected["texts"]) == pytest.approx(expected["shipped"][name], abs=1e-4)


@pytest.mark.parametrize("name", ["fast", pytest.param("neural", marks=needs_neural)])
def test_version_2_and_what_was_adapted_from_it(release, name):
    folder = FOLDER.with_name("format-2")
    expected = json.loads((folder / "scores.json").read_text("utf-8"))
    texts, own = expected["texts"], expected[name]
    shipped_one, adapted = map(fluency.load, (f"{name}:version=2", folder / f"{name}.fluency"))
    # Round-off that differs between processors can tip a rounding to 8 bits.
    assert shipped_one.score(texts) == pytest.approx(own["shipped"], abs=0.02)
    assert adapted.score(texts) == pytest.approx(own["adapted"], abs=0.02)
    assert own["adapted"] != pytest.approx(own["shipped"], abs=0.1)


def test_rankers_and_taggers(release):
    expected = recorded("ranks.json")
    contexts = [expected["context"]]
    for name, scores in expected["scores"].items():
        assert fluency.Ranker.load(FOLDER / name).predict(contexts)[0] == pytest.approx(scores)
    assert ActTagger.load(FOLDER / "tagger.fluency").predict(contexts) == expected["tags"]


def test_a_ranker_with_every_standard_feature(release, tmp_path):
    expected = recorded("standard.json")
    fluency.Ranker.load(FOLDER / "standard.fluency").save(tmp_path / "again")
    for path in (FOLDER / "standard.fluency", tmp_path / "again"):
        scores = fluency.Ranker.load(path).predict(expected["contexts"])
        assert np.concatenate(scores) == pytest.approx(np.concatenate(expected["scores"]), abs=1e-5)


def test_policies(release):
    policies = recorded("rewrites.json")
    assert len({str(rewrites) for rewrites in policies.values()}) == 2
    for name, expected in policies.items():
        found = fluency.Paraphraser.load(FOLDER / name).paraphrase(x["source"] for x in expected)
        assert [x.text for x in found] == [x["text"] for x in expected]
        assert [x.reward for x in found] == pytest.approx([x["reward"] for x in expected], abs=1e-5)


def test_what_is_stored_today_outlives_its_models(newer_models, monkeypatch, tmp_path):
    questions = ["Why the sky is blue?", "What is force on ball?"]

    def results(scorer, ranker, policy):
        return (
            scorer.score(questions).tolist(),
            np.concatenate(ranker.predict(STARTER[:3])).tolist(),
            policy.paraphrase(questions),
        )

    def fresh():
        ranker = fluency.Ranker("ranksvm", features="baseline").fit(STARTER)
        return fluency.load("pcfg"), ranker, fluency.Paraphraser()

    made, paths = fresh(), [tmp_path / name for name in "abc"]
    before = results(*made)
    for model, path in zip(made, paths, strict=True):
        model.save(path)
    monkeypatch.setattr(shipped, "DATA", newer_models)
    loaders = (fluency.load, fluency.Ranker.load, fluency.Paraphraser.load)
    assert results(*(load(path) for load, path in zip(loaders, paths, strict=True))) == before
    swapped = results(*fresh())
    assert swapped[0] != before[0] and swapped[1] != before[1]
    assert f"|model_version={made[0].version + 1}|" in fluency.load("pcfg").signature
    assert fluency.load(made[0].spec).signature == made[0].signature


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s["model"]["names"].__setitem__(0, "length: syllables"), "length: syllables"),
        (lambda s: s["model"]["names"].__setitem__(0, "fluency: gone"), "fluency: gone"),
        (lambda s: s.update(feature_set=99), "feature set 99"),
        (lambda s: s.update(shipped={"tags": {"version": 99, "hash": ""}}), "no version 99"),
        (lambda s: s.update(shipped={"tags": {"version": 1, "hash": "0"}}), "not the one"),
        (lambda s: s["scorers"]["fast"].update(architecture="other"), "architecture 'other'"),
    ],
)
def test_a_ranker_that_rests_on_something_unknown_is_refused(change, message, tmp_path):
    state = modelfile.read(FOLDER / "standard.fluency", "ranker")
    change(state)
    modelfile.write(tmp_path / "ranker", "ranker", state)
    with pytest.raises(fluency.FluencyError, match=message):
        fluency.Ranker.load(tmp_path / "ranker")


def test_a_policy_with_an_unknown_move_is_refused(tmp_path):
    modelfile.write(tmp_path / "policy", "policy", {"weights": {"rhyme: size 1": 1.0}})
    with pytest.raises(fluency.FluencyError, match="rhyme"):
        fluency.Paraphraser.load(tmp_path / "policy")
