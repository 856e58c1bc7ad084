import copy
import json
import math
import pickle
from random import Random

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from support import needs_corpora, needs_neural

import fluency
from fluency import Ranker, ranking
from fluency.io import corpora
from fluency.ranking.ablation import splits
from fluency.ranking.discourse import Transitions
from fluency.ranking.features import describe, resolve
from fluency.ranking.learners import LEARNERS
from fluency.ranking.reading import read_contexts

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")
STARTER = list(corpora.rows("starter", "ranking"))
PAPERS = "baseline,discuss"
CONTEXT = {
    "goal": "Gravity pulls balls",
    "progress": 0.5,
    "history": [
        {"speaker": "Tutor", "text": "What do you see?", "acts": ["Ask/Describe/Observation"]},
        {"speaker": "student", "text": "The ball fell.", "acts": ["Answer/Describe/Process"]},
    ],
    "candidates": [
        {"text": "Why does the ball fall?", "acts": ["Ask/Justify/Process"], "ratings": {"A": 9}},
        {"text": "Is it red?", "acts": ["Ask/Describe/None"], "ratings": {"A": 2}},
    ],
}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_the_papers_features():
    found = describe(read_contexts([CONTEXT]), resolve(PAPERS), {})[0]
    expected = {
        "length: words": 5,
        "wh: why": 1,
        "pos: WRB": 0.5,
        "overlap: words in the student's turn": 2 / 5,
        "overlap: lemmas in the student's turn": 3 / 5,
        "overlap: lemma bigrams in the student's turn": 2 / 4,
        "overlap: lemmas in the goal": 1 / 5,
        "da: ask": 1,
        "rf: justify": 1,
        "pt: process": 1,
        "match: PT matches the student's": 1,
        "match: RF matches the student's": 0,
        "match: PT matches the tutor's": 0,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_transitions_are_laplace_smoothed():
    (context,) = contexts = read_contexts([CONTEXT])
    table = Transitions.estimate(contexts * 3, [context.gold()] * 3)
    assert table.features(context, context.candidates[0]) == pytest.approx([math.log(4 / 5)] * 4)
    assert table.features(context, context.candidates[1])[0] == pytest.approx(math.log(1 / 5))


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


def test_shuffled_ratings_give_chance():
    data, rng = copy.deepcopy(STARTER * 4), Random(0)
    data = [
        {**x, "candidates": [{**c, "ratings": rng.random()} for c in x["candidates"]]} for x in data
    ]
    result = ranking.evaluate(data, Ranker(features="-fluency"), ablation=False)
    assert abs(result.ranker.tau) < 0.12


def test_folds_keep_groups_and_passages_apart():
    data = [{**CONTEXT, "group": i // 2, "passage": f"{i % 8} " * 50} for i in range(16)]
    for train, test in splits(read_contexts(data), 10)[0]:
        for key in ("group", "passage"):
            assert not {data[i][key] for i in train} & {data[i][key] for i in test}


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


def test_agreement_of_raters_and_taggers():
    acts = {"A": ["Ask/Describe/Process"], "B": ["Ask/Justify/Process"]}
    candidates = [
        {"text": str(i), "acts": acts, "ratings": {"A": i, "B": -i}, "repeat_ratings": {"A": i}}
        for i in range(3)
    ]
    found = ranking.agreement([{"candidates": candidates}])
    assert found.raters.statistic == -1 and found.raters.self_agreement["A"] == 1
    assert {level: x.exact for level, x in found.tags.items()} == {"DA": 1, "RF": 0, "PT": 1}
    assert "self" in fluency.render(found)


def test_each_raters_model_shows_what_they_weigh():
    def rated(c):
        return {**c, "ratings": {"long": len(c["text"].split()), "why": "why" in c["text"].lower()}}

    data = [{**x, "candidates": list(map(rated, x["candidates"]))} for x in STARTER]
    found = ranking.rater_models(data, Ranker(features="length,wh"), folds=3)
    assert [next(iter(x.weights)) for x in found.raters.values()] == ["length: words", "wh: why"]
    assert "What why weighs" in fluency.render(found)


def test_a_tagger_gives_untagged_turns_act_features(cli, tmp_path):
    cli("rank", "tagger", "starter", "-o", tmp_path / "tagger")
    tagger = ranking.ActTagger.load(tmp_path / "tagger")
    assert "ask/yesno/proposition" in tagger.predict(["Is the ball red?"])[0]
    bare = [{**x, "candidates": [{**c, "acts": []} for c in x["candidates"]]} for x in STARTER]
    assert "rf" in Ranker(features=PAPERS).fit(bare).left_out_
    clone(Ranker(features="rf", tagger=tagger)).fit(bare).save(tmp_path / "m")
    assert Ranker.load(tmp_path / "m").score(bare) > 0.5


@needs_corpora
def test_public_corpora():
    assert (
        ranking.evaluate("mrbench", Ranker(features="baseline"), folds=3, ablation=False).ranker.tau
        > 0.2
    )
    assert len(ranking.agreement("qg-stec-plus").raters.raters) == 3
    assert len(ranking.ActTagger().fit("mathdial").model_["tutor"]["tags"]) == 4


@needs_neural
def test_the_reader_knows_which_question_has_the_answer():
    context = {
        "passage": "Newton was born in 1643. He studied at Cambridge.",
        "answer": "Cambridge",
        "candidates": ["Where did Newton study?", "When was Newton born?", "How do I bake bread?"],
    }
    right, wrong, unrelated = describe(read_contexts([context]), resolve("neural"), {})
    assert right["answered: expected match"] > 0.8 > 0.1 > wrong["answered: expected match"]
    assert (
        wrong["semantic: close to the passage"] > unrelated["semantic: close to the passage"] + 0.3
    )
