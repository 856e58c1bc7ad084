"""The newest learned scorers. Every text here is model-written."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import needs_neural

import fluency
from fluency.core import shipped
from fluency.core.faults import KINDS

GOOD = "Why does the ball slow down as it rises?"
BAD = "Why the ball does slows down?"


@pytest.fixture(scope="module", params=["fast", pytest.param("neural", marks=needs_neural)])
def scorer(request):
    return fluency.load(request.param)


def test_what_a_teacher_would_send_passes(scorer):
    texts = [
        "Why?",
        "What is a third of 27?",
        "Nearly there. Where did the 4 come from?",
        "Describe how a fuse protects a circuit.",
        "If x + 3 = 11, what is x?",
        "Where was Zyxqul Brzhozovsky born?",
    ]
    assert [
        text for text, score in zip(texts, scorer.score(texts), strict=True) if score < 0.5
    ] == []


def test_plain_faults_and_noise_fail(scorer):
    texts = [
        BAD,
        "What is an magnet made of?",
        "How many eggs Maria needs to bake the cake?",
        "What is the the the force?",
        "What is the difference between a comet and",
        "no " * 30,
        "Ball the down it as slows rises.",
    ]
    assert [
        text for text, score in zip(texts, scorer.score(texts), strict=True) if score > 0.5
    ] == []


def test_a_turn_is_as_good_as_its_weakest_sentence(scorer):
    good, bad, long, mixed = scorer.score([GOOD, BAD, f"{GOOD} " * 40, f"{GOOD} {BAD} {GOOD}"])
    assert long == pytest.approx(good, abs=1e-4) and mixed == pytest.approx(bad, abs=1e-4)


def test_decoration_costs_nothing(scorer):
    plain, *decorated = scorer.score(
        [
            GOOD,
            "Why does the **ball** slow down as it _rises_?",
            f"{GOOD} 🤔",
            GOOD.replace("ball", "`ball`"),
        ]
    )
    assert decorated == pytest.approx([plain] * 3, abs=1e-4)


def test_a_statement_is_reported_and_not_marked_down(scorer):
    scores, (statement, question) = scorer.assess(["The ball slows down as it rises.", GOOD])
    assert scores.min() > 0.7
    assert [fault.kind for fault in statement] == ["not_a_question"] and question == []


@pytest.mark.parametrize(
    "text", ["¿Cuántas patas tiene una araña?", "Warum ist der Himmel blau?", "Почему идёт дождь?"]
)
def test_another_language_fails_and_is_named(scorer, text):
    (score,), (faults,) = scorer.assess([text])
    assert score < 0.2 and faults[0].kind == "not_english"


def test_a_fault_is_placed_in_the_text_as_it_was_given(scorer):
    text = "  Good   start! 🙂\n\nWhere did the **road** ended?"
    worst = scorer.diagnose([text])[0][0]
    assert (worst.kind, text[worst.start : worst.end]) == ("verb_form", "ended")
    assert "[ended]?" in str(scorer.explain(text))


def test_faults_are_in_order_and_in_range_on_any_text(scorer):
    texts = [
        BAD,
        "?",
        "🙂",
        "**",
        "a\u200bb \x00",
        "[SEP] </s> <mask>",
        "word " * 700,
        "\ufb01" * 9,
    ]
    scores, found = scorer.assess(texts)
    assert np.allclose(scores, scorer.score(texts)) and ((scores >= 0) & (scores <= 1)).all()
    for text, score, faults in zip(texts, scores, found, strict=True):
        chances = [fault.probability for fault in faults]
        assert chances == sorted(chances, reverse=True) and (faults or score >= 0.5)
        assert all(f.kind in KINDS and 0 <= f.start < f.end <= len(text) for f in faults)


def test_version_1_says_that_it_names_no_faults():
    with pytest.raises(fluency.FluencyError, match="newest"):
        fluency.load("fast:version=1").diagnose([BAD])


def test_fast_needs_no_torch_no_compiler_and_no_home(tmp_path):
    program = (
        "import fluency, json, sys; fluency.score(['Why?']); print(json.dumps([*sys.modules]))"
    )
    environment = {**os.environ, "HOME": str(tmp_path / "absent"), "HF_HUB_OFFLINE": "1"}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, check=True
    )
    assert not {"torch", "transformers", "numba"} & {*json.loads(done.stdout)}
    assert not any(tmp_path.iterdir())


def test_shipped_sizes():
    sizes = {path.stem: path.stat().st_size / 1e6 for path in shipped.DATA.glob("*.fluency")}
    assert sizes["fast-2"] < 30 and sizes["neural-2"] < 15 and sum(sizes.values()) < 78
