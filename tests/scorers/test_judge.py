import json
import os
import pickle
import re
import socket
import subprocess
import sys
import threading
import time
import warnings
import zipfile
from email.utils import formatdate
from pathlib import Path

import numpy as np
import pytest
import requests
from chat_server import serving
from support import ROOT, needs

import fluency
from fluency.backends import chat
from fluency.core.errors import TextError
from fluency.core.rubric import RUBRIC
from fluency.scorers.judge import Judge
from fluency.scorers.judge.replies import rating_in

KEY = "sk-made-up-for-this-test"
TEXTS = [f"Why is it {word}?" for word in "one two three four five six seven eight".split()]


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    monkeypatch.setenv("FLUENCY_JUDGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("FLUENCY_JUDGE_KEY", raising=False)


@pytest.fixture
def server():
    with serving() as found:
        found.spec = f"judge:url={found.url},model=m"
        yield found


def text_of(prompt):
    return re.search("<text>(.*)</text>", prompt)[1]


def in_turn(*answers):
    waiting = list(answers)
    return lambda prompt: waiting.pop(0) if waiting else "4"


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("4", 4),
        (" **4**.\n", 4),
        ("3.5", 3.5),
        ("4/5", 4),
        ("2 - it has 3 faults", 2),
        ("4. It is a little stiff.", 4),
        ('```json\n{"rating": 2, "faults": 1}\n```', 2),
        ("<think>A 2? Rating: 3?</think>\n5", 5),
        ("It has 2 clauses. Rating: 4 out of 5", 4),
        ("I would give it 3/5.", 3),
        ("1. The grammar is whole.\n2. It is stiff.\n\n4", 4),
        ('"Is the score 2 or is it 3/5?" reads well.\nScore: 5', 5),
        ("<think>Rating: 3, unless", None),
        ("1. The grammar is whole.\n2. It is stiff.", None),
        ("3 or 4", None),
        ("Rating: 3-4", None),
        ("4/10", None),
        ("7", None),
        ("-1", None),
        ("45", None),
        ("3 apples are left.", None),
        ("5: natural\n4: stiff\n3", None),
        ("Rating: 2. No, rating: 4.", None),
        ("Is the score 2 or is it 3/5?", None),
        ("", None),
    ],
)
def test_what_a_reply_means(reply, rating):
    assert rating_in(reply, "Is the score 2 or is it 3/5?", 1, 5) == rating


def test_the_short_rubric_keeps_the_full_ones_examples():
    full = (ROOT / "corpora/fluency/RUBRIC.md").read_text(encoding="utf-8")
    examples = re.findall(r'^(\d): .*"(.+)"$', RUBRIC, re.M)
    assert len(examples) == 5
    assert all(re.search(rf"^\| {n} \|.*{re.escape(text)}", full, re.M) for n, text in examples)


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_request(server, ending):
    url = server.url.removesuffix("/v1") + ending
    assert fluency.load("judge", url=url, model="m").score(TEXTS[:1]).tolist() == [4]
    (request,) = server.requests
    (message,) = request.body.pop("messages")
    assert request.path == "/v1/chat/completions" and "Authorization" not in request.headers
    assert request.body == {"model": "m", "temperature": 0}
    assert message["content"].startswith(RUBRIC) and text_of(message["content"]) == TEXTS[0]


def test_a_rubric_of_ones_own(server, file):
    rubric = file("rubric.txt", "Is {text} clear? Answer {0 to 10}.")
    server.answer = lambda prompt: "9"
    spec = f"{server.spec},rubric={rubric},low=0,high=10,temperature=none,max_tokens=3"
    first = fluency.load(spec)
    assert first.score(["Why {text}?"]).tolist() == [9]
    body = server.requests[0].body
    assert body["messages"][0]["content"] == "Is Why {text}? clear? Answer {0 to 10}."
    assert body["max_tokens"] == 3 and "temperature" not in body
    rubric.write_text("Is it clear?")
    assert fluency.load(spec).signature != first.signature


def test_no_more_than_so_many_requests_at_once(server):
    together, inside, most = threading.Barrier(2, timeout=30), [], []

    def answer(prompt):
        inside.append(prompt)
        most.append(len(inside))
        together.wait()
        inside.remove(prompt)
        return str(1 + TEXTS.index(text_of(prompt)) % 5)

    server.answer = answer
    assert fluency.load(server.spec, concurrency=2).score(TEXTS).tolist() == [
        1,
        2,
        3,
        4,
        5,
        1,
        2,
        3,
    ]
    assert max(most) == 2


def test_retry_after_is_waited_out(server):
    server.answer = in_turn((429, {"Retry-After": "1"}, "slow down"), (503, {"Retry-After": 0}, ""))
    assert fluency.load(server.spec).score(TEXTS[:1]).tolist() == [4]
    first, second, _ = server.requests
    assert second.at - first.at >= 1


def test_retry_after_may_be_a_date():
    assert chat.retry_after(formatdate(time.time() + 500, usegmt=True)) == pytest.approx(
        500, abs=60
    )
    assert chat.retry_after(formatdate(0, usegmt=True)) == 0
    assert chat.retry_after("soon") is chat.retry_after("nan") is None


@pytest.mark.parametrize(
    ("answer", "asked", "message"),
    [
        ((500, {"Retry-After": 0}, "down"), 3, r"attempt 3 \(HTTP 500: down"),
        ((429, {"Retry-After": 86400}, "quota"), 1, "wait of 86,400 s"),
        ((401, {}, "no"), 1, "put the key in FLUENCY_JUDGE_KEY"),
        ((404, {}, "no such model"), 1, "no such model.*check url and model"),
        ((307, {"Location": "/elsewhere"}, ""), 1, "redirects to /elsewhere"),
    ],
)
def test_a_failure_stops_the_batch(server, answer, asked, message):
    server.answer = lambda prompt: answer
    with pytest.raises(fluency.FluencyError, match=message):
        fluency.load(server.spec, retries=2, concurrency=1).score(TEXTS)
    assert len(server.requests) == asked


def test_a_server_that_is_down_or_silent():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        spec = f"judge:url=http://127.0.0.1:{own.getsockname()[1]},model=m,retries=0"
        with pytest.raises(fluency.FluencyError, match="the connection failed"):
            fluency.score(TEXTS[:1], spec)
        own.listen()
        with pytest.raises(fluency.FluencyError, match="no reply within 0.05 s"):
            fluency.score(TEXTS[:1], f"{spec},timeout=0.05")


def test_what_was_rated_before_a_refusal_is_not_asked_again(server):
    server.answer = in_turn("5", "3", (400, {}, "too long"))
    scorer, texts = fluency.load(server.spec, concurrency=1), [TEXTS[0], *TEXTS[:4]]
    with pytest.raises(TextError, match=r"texts\[3\] was refused.*too long"):
        scorer.score(texts)
    assert scorer.score(texts).tolist() == [5, 5, 3, 4, 4] and len(server.requests) == 5
    for other in ({"model": "n"}, {"temperature": 1}, {"cache": False}):
        assert scorer.with_options(**other).score(texts[:1]).tolist() == [4]


def test_a_damaged_cache_is_named(server, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/judge.sqlite").write_text("not a database, but some words" * 9)
    with pytest.raises(fluency.FluencyError, match="judge.sqlite.*delete it"):
        fluency.score(TEXTS, server.spec)


def test_unreadable_replies_are_counted_over_a_file(server, cli, file, monkeypatch):
    monkeypatch.setattr(Judge, "batch_size", 2)
    bodies = ["<html>", '{"choices": []}', "[]"]
    server.answer = in_turn("It is fine.", None, "9", *((200, {}, body) for body in bodies))
    path = file("in.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    spec = f"{server.spec},concurrency=1"
    scores = [json.loads(line)[spec] for line in cli("score", path, "-s", spec).splitlines()]
    assert scores == [None] * 6 + [4, 4]
    (note,) = (line for line in cli.err.splitlines() if "readable" in line)
    assert "6 texts left without a score" in note and "It is fine." in note
    assert fluency.score(TEXTS, spec).tolist() == [4] * 8 and len(server.requests) == 14


@pytest.mark.filterwarnings("ignore:.*no readable rating")
def test_a_missing_score_spoils_nothing_else(server, cli, file):
    server.answer = lambda prompt: "?" if "two" in text_of(prompt) else str(len(prompt) % 5 + 1)
    rated = {"text": TEXTS, "rating": range(8), "context_id": [0, 1] * 4}
    result = fluency.evaluate(rated, [server.spec, "length"])
    assert (result.n, result.missing) == (7, 1)
    combined = fluency.load("combined", scorers=[server.spec, "llr"], ratings=rated)
    assert combined.uses_all_cores  # or workers would multiply the judge's requests
    assert np.isnan(combined.score(TEXTS)).tolist() == [text == TEXTS[1] for text in TEXTS]
    ranker = fluency.Ranker(features="fluency", scorers=server.spec).fit(rated)
    assert np.isfinite(ranker.predict(rated)).all()
    path = file("in.jsonl", json.dumps({"candidates": TEXTS[:3]}))
    assert json.loads(cli("rank", "apply", path, "-s", server.spec))["candidates"][1]["rank"] == 3
    assert np.isfinite(fluency.ParaphraseReward(server.spec).score("Why is it 2?", TEXTS)).all()


def test_the_key_goes_to_the_server_alone(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FLUENCY_JUDGE_KEY_LAB", KEY + "\n")
    server.answer = in_turn("4", f"You sent {KEY}", (401, {}, f"Wrong key: {KEY}"))
    scorer = fluency.load(server.spec, account="lab", concurrency=1)
    with pytest.warns(fluency.FluencyWarning, match=r"You sent \[key\]"):
        scorer.score(TEXTS[:2])
    with pytest.raises(fluency.FluencyError, match=r"Wrong key: \[key\]"):
        scorer.score(TEXTS)
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    scorer.save(tmp_path / "saved")
    with zipfile.ZipFile(tmp_path / "saved") as saved:
        kept = [saved.read(name) for name in saved.namelist()]
    kept += [pickle.dumps(scorer), scorer.signature.encode()]
    kept += [(tmp_path / "cache/judge.sqlite").read_bytes()]
    assert not any(KEY.encode() in content for content in kept)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("model=m", "name the judge's server"),
        ("url=URL", "name the judge's server"),
        ("url=127.0.0.1:PORT,model=m", "should look like"),
        (f"url=URL,model=m,api_key={KEY}", "put the key in"),
        (f"url=URL?api-key={KEY},model=m", "put the key in"),
        (f"url=http://me:{KEY}@127.0.0.1:PORT,model=m", "put the key in"),
        (f"url=URL,model=m,account={KEY}", "a short name"),
        ("url=URL,model=m,high=10", "your own rubric"),
        ("url=URL,model=m,rubric=absent.txt", "cannot read the rubric"),
        ("url=URL,model=m,concurrency=0", "from 1 to"),
        ("url=URL,model=m,temperature=warm", "temperature is a number"),
    ],
)
def test_a_bad_spec_is_refused_without_quoting_a_key(server, options, message):
    options = options.replace("URL", server.url).replace("PORT", str(server.server_port))
    with pytest.raises(fluency.FluencyError, match=message) as caught:
        fluency.load(f"judge:{options}")
    assert KEY not in str(caught.value)


@pytest.fixture
def real_server(tmp_path):
    """Transformers' own server, with a small chat model."""
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "model.safetensors"]
    model = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=wanted)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    quiet = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    log, url = tmp_path / "server.log", f"http://127.0.0.1:{port}"
    with (
        open(log, "w") as out,
        subprocess.Popen(command, env=os.environ | quiet, stdout=out, stderr=out) as process,
    ):
        try:
            while f"running on {url}" not in log.read_text():
                assert process.poll() is None, log.read_text()
                time.sleep(0.5)
            yield url, model
        finally:
            process.kill()


@needs("transformers", "dev")
@needs("uvicorn", "dev")
def test_with_a_real_server(real_server, file):
    url, model = real_server
    judge = fluency.load("judge", url=url, model=model, max_tokens=6, concurrency=1, timeout=600)
    body = judge._request(TEXTS[0])
    direct = requests.post(f"{url}/v1/chat/completions", json=body, timeout=600).json()
    expected = rating_in(direct["choices"][0]["message"]["content"], TEXTS[0], 1, 5)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        np.testing.assert_equal(judge.score(TEXTS[:1]), [expected or np.nan])
    assert len(caught) == (expected is None)

    # So small a model cannot judge fluency, but it can copy the form of a rating.
    rubric = file(
        "rubric.txt", 'Rate this sentence from 1 to 5, as in "Rating: 4".\nSentence: {text}'
    )
    echo = fluency.load("judge", **{**judge.settings, "rubric": rubric})
    assert echo.score(["Why does ice float?"]).tolist() == [4]
