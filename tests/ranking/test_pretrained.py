"""The ranker that ships. The contexts here are model-written, and were not trained on."""

import json
import pickle
import shutil

import numpy as np
import pytest
from ranking_data import BUS, MAGNETS, STARTER, lines
from support import ROOT, needs_neural

from fluency import FluencyError, FluencyWarning, Ranker
from fluency.core import modelfile, shipped
from fluency.ranking.learners import LEARNERS

RECORDED = json.loads((ROOT / "tests/data/pretrained-1.json").read_text())


@pytest.fixture(scope="module")
def ranker():
    return Ranker.load("pretrained")


def parts(ranker, context):
    return [{p.label: p.value for p in found.parts} for found in ranker.explain([context])[0]]


@pytest.mark.parametrize(
    ("context", "faulty"),
    [
        (MAGNETS, ["fluency", "clarity", "relevance", "answerable", "intended"]),
        (BUS, ["fluency", "uptake", "progress", "novelty", "restraint"]),
    ],
)
def test_each_part_sees_its_fault(ranker, context, faulty):
    good, *others = parts(ranker, context)
    assert sorted(good) == sorted(faulty)
    for name, found in zip(faulty, others, strict=True):
        assert found[name] < good[name] - 0.15, name
    assert ranker.rank([context])[0][0] == 1


def test_nothing_is_asked_when_all_are_poor(ranker):
    poor = {**MAGNETS, "candidates": ["Who won the cup final?", "What the the is of?", " "]}
    trained = Ranker(features="surface").fit(STARTER)
    for own in (ranker, trained):
        assert own.choose([poor, {**BUS, "candidates": []}]) == [None, None]
        assert own.choose([poor], minimum=0) == [own.predict([poor])[0].argmax()]
    with pytest.raises(FluencyError, match="from 0 to 1"):
        ranker.choose([poor], minimum=50)


def test_a_short_passage_does_not_sink_a_good_question(ranker):
    brief = {
        "passage": "The ferry leaves at noon. Bicycles travel free on weekdays.",
        "answer": "at noon",
        "candidates": ["When do bicycles travel free?", "When does the ferry leave?"],
    }
    assert ranker.choose([brief]) == [1]


def test_broken_english_is_not_asked_however_well_it_aims(ranker):
    brief = {
        "passage": "The ferry leaves at noon. Bicycles travel free on weekdays.",
        "answer": "at noon",
        "candidates": ["When the ferry do leaves?"],
    }
    (found,) = parts(ranker, brief)
    assert ranker.predict([brief])[0][0] <= found["fluency"] + 1e-9 < 0.5 < found["intended"]


def test_what_the_student_has_just_said_is_not_asked(ranker):
    history = [
        {"role": "assistant", "content": "Close the switch. What happens?"},
        {"role": "user", "content": "The bulb is on now."},
    ]
    assert ranker.choose([{"history": history, "candidates": ["Is the bulb on?"]}]) == [None]


def test_a_score_is_the_same_on_one_thread(ranker, monkeypatch):
    found = []
    for threads in ("1", "4"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(np.concatenate(ranker.predict([MAGNETS, BUS])).tolist())
    assert found[0] == found[1]


def test_stock_politeness_does_not_hide_substance(ranker):
    opening = "It looks like you are on the right track, but "
    endings = (
        "let's take another look at the problem together and check each of the steps.",
        "remember that each box holds 12 pencils, so how many pencils are in 3 boxes?",
    )
    history = [
        {"role": "assistant", "content": "Mia has 3 boxes of 12 pencils. How many pencils?"},
        {"role": "user", "content": "3 + 12 = 15"},
    ]
    assert ranker.choose([{"history": history, "candidates": [opening + x for x in endings]}]) == [
        1
    ]


def test_a_score_does_not_depend_on_rivals(ranker):
    for context in (MAGNETS, BUS):
        alone = [{**context, "candidates": [text]} for text in context["candidates"]]
        assert (
            np.concatenate(ranker.predict(alone)).tolist() == ranker.predict([context])[0].tolist()
        )


def test_a_part_with_nothing_to_go_on_is_left_out(ranker):
    assert "intended" not in parts(ranker, {**MAGNETS, "answer": ""})[0]
    assert "uptake" not in parts(ranker, {**BUS, "history": BUS["history"][:1]})[0]
    with pytest.warns(FluencyWarning, match="1 context had no passage"):
        assert parts(ranker, {"candidates": ["Why?", ""]}) == [
            {"fluency": pytest.approx(1, abs=0.5)},
            {},
        ]


def test_the_answer_is_found_deep_in_a_long_passage(ranker):
    filler = "The harbour was rebuilt after the flood, and trade slowly returned. " * 600
    long = {**MAGNETS, "passage": f"{filler}{MAGNETS['passage']} {filler}"}
    assert ranker.rank([long])[0][0] == 1


@pytest.mark.parametrize("text", ["?", "[SEP] [CLS]", "為什麼?", "\ud800", "\u200b", "why " * 3000])
def test_odd_texts_get_a_score(ranker, text):
    contexts = [
        {"passage": text, "answer": text, "candidates": [text, "Why?"]},
        {**MAGNETS, "answer": text, "candidates": [text, "Why?"]},
        {"student": text, "goal": "Add.", "candidates": [text, "Why?"]},
    ]
    scores = np.array(ranker.predict(contexts[text == "\u200b" :]))
    assert ((scores >= 0) & (scores <= 1)).all()


def test_version_1_keeps_its_scores_when_newer_models_ship(ranker, tmp_path, monkeypatch):
    Ranker.load("pretrained:version=1").save(tmp_path / "saved")
    trained = Ranker("ranksvm", features="parts,length").fit(STARTER[:4])
    trained.save(tmp_path / "trained")
    expected = trained.predict([BUS])
    folder = shutil.copytree(shipped.DATA, tmp_path / "data")
    newest = shipped.get("ranker")
    heads = {kind: -9 * head for kind, head in newest.model["heads"].items()}
    path = folder / f"ranker-{newest.version + 1}.fluency"
    modelfile.write(path, "pretrained ranker", {**newest.model, "heads": heads})
    shutil.copy(folder / "fast-1.fluency", folder / "fast-99.fluency")
    monkeypatch.setattr(shipped, "DATA", folder)
    first = Ranker.load("pretrained:version=1")
    for own in (first, Ranker.load(tmp_path / "saved"), pickle.loads(pickle.dumps(first))):
        np.testing.assert_allclose(own.predict([MAGNETS, BUS]), RECORDED["scores"], atol=0.02)
        assert "|model_version=1|fluency=fast:version=2|" in own.signature
    assert Ranker.load("pretrained").choose([BUS]) != [0]
    np.testing.assert_array_equal(Ranker.load(tmp_path / "trained").predict([BUS]), expected)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_few_bad_ratings_do_little_harm(ranker, learner):
    rng = np.random.default_rng(0)
    noise = [rng.random(len(x["candidates"])) for x in STARTER[:3]]
    own = [scores.tolist() for scores in ranker.predict(STARTER[3:])]
    assert (
        Ranker(learner, features="standard,parts").fit(STARTER[:3], noise).score(STARTER[3:], own)
        > 0.7
    )


def test_ratings_overrule_it(ranker):
    short = [[-len(c["text"]) for c in x["candidates"]] for x in STARTER]
    trained = Ranker.load("pretrained").fit(STARTER[:18], short[:18])
    assert trained.score(STARTER[18:], short[18:]) > ranker.score(STARTER[18:], short[18:]) + 0.3


def test_faults_are_features():
    broken = ["Why does the leaves fall?", "Why do the leaves fall?"]
    trained = Ranker(features="faults").fit([{"candidates": broken}], [[0, 1]])
    (part, *_) = trained.explain([{"candidates": ["Where does the cows sleep?", "Why?"]}])[0][0]
    assert part.label == "faults: agreement, by fast" and part.weak


def test_the_command(cli, file):
    poor = {**MAGNETS, "candidates": ["Who won the cup final?"]}
    path = file("d.jsonl", lines([BUS, poor]))
    out = cli("rank", "apply", path, "--model", "pretrained", "--explain", "--min", 0.5)
    first, second = (json.loads(line)["candidates"] for line in out.splitlines())
    assert [c["ask"] for c in first + second] == [True] + [False] * 6
    reasons = first[5]["reasons"]
    assert first[0]["rank"] == 1 and reasons["restraint"] < 0.5
    assert set(list(reasons)[:2]) == {"restraint", "progress"}
    assert list(reasons.values()) == sorted(reasons.values())
    assert "pretrained|neural=false|" in cli.err and "nothing worth asking: 1" in cli.err
    for spec, problem in (
        ("pretrained:version=9", "no version 9"),
        ("pretrained:nural=1", "neural"),
    ):
        assert problem in cli("rank", "apply", path, "--model", spec, fails=True)
    assert "needs a model" in cli("rank", "apply", path, "--min", 0.5, fails=True)


@needs_neural
def test_stronger_models_when_asked(ranker, tmp_path):
    Ranker.load("pretrained:neural=true,version=1").save(tmp_path / "saved")
    neural = Ranker.load(tmp_path / "saved")
    assert "|neural=true|model_version=1|fluency=neural:version=2|hub=" in neural.signature
    np.testing.assert_allclose(neural.predict([MAGNETS, BUS]), RECORDED["neural"], atol=0.02)
    assert parts(neural, MAGNETS)[5]["intended"] < 0.3 < parts(neural, MAGNETS)[0]["intended"]
    many = neural.predict([{**MAGNETS, "candidates": MAGNETS["candidates"] * 3}])[0]
    np.testing.assert_allclose(many, RECORDED["neural"][0] * 3, atol=0.02)
    odd = [{"passage": x, "answer": x, "candidates": [x, "Why?"]} for x in ("?", "</s>", "為什麼")]
    assert np.isfinite(neural.predict(odd)).all()
