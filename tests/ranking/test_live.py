"""A ranker inside a running tutor."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests
from ranking_data import BUS, MAGNETS, STARTER
from support import ROOT, needs_neural

from fluency import FluencyError, Ranker
from fluency.ranking.reading import read_contexts

pytestmark = pytest.mark.filterwarnings("ignore::fluency.FluencyWarning")
PICTURE = {"type": "image_url", "image_url": {"url": "bulb.png"}}
CHAT = [
    {"role": "system", "content": "You are a patient tutor."},
    {"role": "assistant", "content": "What do you see?"},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "content": "on"},
    {"role": "user", "content": [{"type": "text", "text": "The bulb came on."}, PICTURE]},
]


@pytest.mark.parametrize("name", ["history", "messages"])
def test_a_chat_is_a_history(name):
    reply = {"role": "assistant", "content": "Why did it?"}
    (context,) = read_contexts([{name: CHAT, "candidates": [reply]}])
    assert [(turn.speaker, turn.text) for turn in (*context.history, *context.candidates)] == [
        ("tutor", "What do you see?"),
        ("student", "The bulb came on."),
        ("tutor", "Why did it?"),
    ]


@pytest.mark.parametrize(
    ("message", "problem"),
    [({"role": "user"}, "turn 6 of the history has no"), ({"role": "cat", "content": "?"}, "cat")],
)
def test_a_bad_message_is_named(message, problem):
    with pytest.raises(FluencyError, match=problem):
        read_contexts([{"messages": [*CHAT, message], "candidates": ["Why?"]}])


def test_scoring_needs_ratings():
    ranker = Ranker(features="surface").fit(STARTER)
    for data in ([{"candidates": ["Why?", "How?"]}], []):
        with pytest.raises(FluencyError, match="nothing to score against"):
            ranker.score(data)


@pytest.mark.parametrize("features", ["standard", pytest.param("semantic", marks=needs_neural)])
def test_threads_share_a_ranker(features, tmp_path):
    Ranker(features=features, learner="ranksvm").fit(STARTER[:8]).save(tmp_path / "model")
    ranker, filters = Ranker.load(tmp_path / "model"), list(warnings.filters)
    contexts = [[{**x, "candidates": [*x["candidates"], ""]}] for x in STARTER[8:]] * 2
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(ranker.predict, contexts))
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == filters
    for found, context in zip(together, contexts, strict=True):
        np.testing.assert_array_equal(found, ranker.predict(context))


@pytest.fixture
def service():
    command = [sys.executable, ROOT / "examples/tutor_service.py", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def test_the_service_under_load(service):
    def post(body):
        with requests.Session() as session:
            session.trust_env = False  # no proxy stands between us and our own port
            return session.post(service, json=body, timeout=120, headers={"Connection": "close"})

    poor = {**MAGNETS, "candidates": ["Who won the cup final?", ""]}
    good = [BUS, MAGNETS, poor, {"messages": CHAT, "candidates": ["Why did the bulb come on?"]}]
    bad = [[], {"candidates": ["Why?"] * 33}, {"messages": ["Hello"], "candidates": ["Why?"]}]
    ranker = Ranker.load("pretrained")
    expected = list(zip(good, ranker.predict(good), ranker.choose(good), strict=True))
    assert expected[2][2] is None
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(post, (good + bad) * 20))
    for i, reply in enumerate(replies):
        if i % 7 >= len(good):
            assert reply.status_code == 400 and reply.json()["error"]
            continue
        context, scores, chosen = expected[i % 7]
        assert [c["score"] for c in reply.json()["candidates"]] == scores.tolist()
        assert reply.json()["ask"] == (None if chosen is None else context["candidates"][chosen])
    assert post({"passage": "x" * 300_000, "candidates": []}).status_code == 413
