import json
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, needs, needs_corpora, needs_neural

import fluency
from fluency import FluencyError, Paraphraser, ParaphraseReward
from fluency.corpora import catalogue
from fluency.reward.near_copies import RULES

SOURCE = "Why the 2 kg ball does slow down after Maria throws it upward?"
GOOD = "Why does the 2 kg ball slow down after Maria throws it upward?"
NOTHING = ["", " ", "???", SOURCE, SOURCE.upper(), SOURCE[:-1], f"Please, {SOURCE}", "x" * 200_000]
CHEATS = [
    "Why does the 2 kg ball?",
    f"{GOOD} {GOOD}",
    f"{GOOD} !!! *** ###",
    "Ball it the why upward slow kg Maria down 2 does after throws?",
    "What is the capital of France?",
    GOOD.replace("2", "3"),
    GOOD.replace("Maria", "Pedro"),
    GOOD.replace("does", "doesn't"),
    GOOD.replace("Why", "Where"),
]


@pytest.fixture(
    scope="module",
    params=["fast", "llr", "ngram", "pcfg:norm=slor", pytest.param("neural", marks=needs_neural)],
)
def reward(request):
    return ParaphraseReward(request.param)


def test_a_repair_beats_every_cheat(reward):
    assert not reward.score(SOURCE, NOTHING).any()
    good, floor, *cheats = reward.score(SOURCE, [GOOD, "no " * 30, *CHEATS])
    assert floor < 1e-6 and good > 0.1
    assert [text for text, value in zip(CHEATS, cheats, strict=True) if value > 0.7 * good] == []


def test_parts_batches_and_pickles(reward):
    texts = [GOOD, *CHEATS, ""]
    parts = reward.parts([SOURCE] * len(texts), texts)
    whole = parts.pop("reward")
    np.testing.assert_allclose(np.prod(list(parts.values()), 0), whole)
    copy = pickle.loads(pickle.dumps(reward))
    np.testing.assert_allclose([copy.score([SOURCE], [t])[0] for t in texts], whole, atol=1e-4)
    assert reward.score([], []).shape == (0,)


@given(st.text(max_size=40), st.text(max_size=40))
def test_any_text_gets_a_number_in_range(source, candidate):
    assert 0 <= ParaphraseReward().score([source], [candidate])[0] <= 1


@pytest.mark.parametrize(
    "source, kept, changed",
    [
        ("Who founded GTE no sorry Telnet?", "Who founded Telnet?", "Who founded GTE?"),
        ("Cannot open the file", "How can I open the file?", "How can't I open the file?"),
        ("Where no when did the war end?", "When did the war end?", "Where did the war end?"),
        (
            "Why the force does no work?",
            "Why does the force do no work?",
            "Why does the force do work?",
        ),
        (
            "What force of the ball on the wall?",
            "What is the force of the ball on the wall?",
            "What is the force of the wall on the ball?",
        ),
        ("When it falls, what changes?", "What changes when it falls?", "When does it fall?"),
        (
            "Why the speed does increase?",
            "Why does the speed increase?",
            "Why does the speed decrease?",
        ),
    ],
)
def test_meaning_by_words(source, kept, changed):
    a, b = ParaphraseReward("length", meaning="words").parts(source, [kept, changed])["meaning"]
    assert a > 2 * b


@needs_neural
def test_the_sentence_model_credits_other_words():
    pair = ["How quickly does the automobile travel?"], ["How fast does the car go?"]
    by = {m: ParaphraseReward(meaning=m).parts(*pair)["meaning"][0] for m in ("words", "sentences")}
    assert by["sentences"] > 2 * by["words"]


def test_mistakes_are_named():
    with pytest.raises(FluencyError, match="2 sources and 1 candidates"):
        ParaphraseReward().score(["a", "b"], ["c"])
    with pytest.raises(FluencyError, match="no column 'question'"):
        ParaphraseReward(source_column="question")(prompts=["a"], completions=["b"])


def test_trl_shapes():
    reward, logged = ParaphraseReward(), {}
    expected = [*reward.score(SOURCE, [GOOD]), 0.0]
    chats = [
        [{"role": "assistant", "content": [{"type": "text", "text": GOOD}]}],
        [{"role": "assistant", "content": None, "tool_calls": []}],
    ]
    prompt = [{"role": "system", "content": "Mend it."}, {"role": "user", "content": SOURCE}]
    with pytest.warns(fluency.FluencyWarning, match="no column 'source'"):
        assert reward(prompts=[prompt] * 2, completions=chats, completion_ids=[[], []]) == expected
    found = reward(
        prompts=["Mend:"] * 2,
        completions=[GOOD, ""],
        source=[SOURCE] * 2,
        log_metric=logged.__setitem__,
    )
    assert found == expected and f"{reward.__name__}/meaning" in logged


@needs("trl", "dev")
def test_the_grpo_example_takes_real_steps():
    command = [sys.executable, ROOT / "examples/grpo.py", "--steps", "2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    steps = np.array(re.findall(r"reward ([\d.]+), gradient ([\d.]+)", done.stdout), float)
    assert len(steps) == 2 and (steps.max(0) > 0).all()


def test_the_audit_exposes_a_bare_score(cli):
    found = json.loads(
        cli("audit", "starter", "--reward", "fast", "-s", "length", "--search", "0", "--json")
    )["results"]
    assert found["length"]["repetition (of the rewrite)"]["rate"] == 0
    assert found["reward(fast)"]["repetition (of the rewrite)"]["rate"] > 0.9
    result = fluency.audit([(GOOD, SOURCE)], {"shorter": lambda _, texts: [-len(t) for t in texts]})
    assert result.results["shorter"]["empty text"].losses == 1
    assert "empty text" in fluency.render(result, "markdown")


@needs_corpora
def test_the_reward_holds_on_spoken_questions():
    pairs = list(catalogue.rows("disfl-qa/train", "pairs"))[-60:]  # not trained on
    found = fluency.audit(pairs, search=0).results["reward(fast)"]
    near = [found.pop(kind) for kind in RULES if kind in found]  # a few of these change nothing
    assert sum(a.wins for a in near) > 0.85 * sum(a.n for a in near)
    assert min(a.rate for a in found.values()) > 0.85


def test_the_learner_learns_from_the_reward(tmp_path):
    good = [row["text"] for row in catalogue.rows("starter")]
    pairs = fluency.make_pairs(good, ["uninverted_auxiliary"])
    learner = Paraphraser().fit([pair["worse"] for pair in pairs[:60]], rounds=2)
    learner.save(tmp_path / "policy")
    unseen = [pair["worse"] for pair in pairs[60:100]]
    found = Paraphraser.load(tmp_path / "policy").paraphrase(unseen)
    assert found == learner.paraphrase(unseen)
    assert np.mean([rewrite.moves[:1] == ("invert",) for rewrite in found]) > 0.6


def test_the_paraphrase_command(cli, file):
    assert "\tWhy does the ball fall?\tinvert\t" in cli("paraphrase", "Why the ball falls?")
    rows = cli(
        "paraphrase", file("q.csv", "id,question\n1,Who founded GTE no sorry Telnet?\n2,\n")
    ).splitlines()
    assert rows[1].split("\t")[2:4] == ["Who founded Telnet?", "drop correction"] and len(rows) == 3
    assert "no file" in cli("paraphrase", "my questions.csv", fails=True)
