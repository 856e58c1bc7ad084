import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from support import needs_corpora

from fluency.corpora import catalogue
from fluency.corpora.registry import RETRIES, registry
from fluency.corpora.texts import read_corpus

CONTENT = b"ill formed\twell formed\nball force\tWhat is the force?\n"


class Quiet(SimpleHTTPRequestHandler):
    refusals = ()  # the statuses of the next replies

    def do_GET(self):
        if not self.refusals:
            return super().do_GET()
        self.send_response(self.refusals.pop(0))
        self.send_header("Retry-After", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A loopback server that holds a one-row stand-in for mqr."""
    corpus = replace(registry()["mqr"], files={"data/dev.tsv": hashlib.sha256(CONTENT).hexdigest()})
    monkeypatch.setitem(registry(), "mqr", corpus)
    path = tmp_path / "site" / corpus.github / corpus.commit / "data" / "dev.tsv"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "site"))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("FLUENCY_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("FLUENCY_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield path
    server.shutdown()
    server.server_close()


def test_a_name_is_fetched_once_and_repaired_on_request(cli, served, tmp_path):
    assert read_corpus("mqr") == ["What is the force?"]
    (tmp_path / "data/mqr/data/dev.tsv").write_text("changed")
    assert "fluency corpora fetch mqr" in cli("score", "mqr", fails=True)
    assert "CC BY-SA" in cli("corpora", "fetch", "mqr")
    served.unlink()
    assert read_corpus("mqr") == ["What is the force?"]
    assert "mqr\tyes" in cli("corpora", "list")


def test_a_bad_download_is_not_kept(cli, served, tmp_path):
    served.write_text("tampered")
    assert "checksum" in cli("corpora", "fetch", "mqr", fails=True)
    served.unlink()
    assert "cannot download" in cli("corpora", "fetch", "mqr", fails=True)
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file()]


def test_a_busy_server_is_asked_again(cli, served, monkeypatch):
    monkeypatch.setattr("fluency.corpora.registry.BACKOFF", 0)
    monkeypatch.setattr(Quiet, "refusals", [404, *[503] * (RETRIES + 1), 429, 500, 502])
    assert "404" in cli("corpora", "fetch", "mqr", fails=True)
    assert "503" in cli("corpora", "fetch", "mqr", fails=True)
    assert Quiet.refusals == [429, 500, 502]
    assert read_corpus("mqr") == ["What is the force?"]


@needs_corpora
@pytest.mark.parametrize(
    ("name", "view", "count"),
    [
        ("qg-stec-plus", "texts", 1032),
        ("qg-stec-plus", "pairs", 1232),
        ("quiz-design", "texts", 2458),
        ("quiz-design", "pairs", 711),
        ("query-wellformedness/train", "texts", 17500),
        ("mqr", "pairs", 2112),
        ("disfl-qa", "pairs", 1000),
        ("jfleg", "pairs", 2284),
        ("blimp/wh_island", "pairs", 1000),
        ("mrbench", "ranking", 300),
        ("cima", "ranking", 1135),
    ],
)
def test_sizes(name, view, count):
    assert len(list(catalogue.rows(name, view))) == count


@needs_corpora
@pytest.mark.parametrize("name", ["mathdial", "openstax-physics-hs"])
def test_extract_train_score(cli, tmp_path, name):
    cli("extract", name, "-o", tmp_path / "q.txt")
    for kind in ("llr", "ngram"):
        cli("train", kind, tmp_path / "q.txt", "-o", tmp_path / kind)
    out = cli(
        "score", "qg-stec-plus", "-s", tmp_path / "llr", "-s", tmp_path / "ngram"
    ).splitlines()
    assert len(out) == 1033 and all(-1e4 < float(line.split("\t")[-1]) < 0 for line in out[1:])
