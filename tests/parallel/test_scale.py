import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import needs

from fluency.corpora.texts import read_corpus

QUESTIONS = read_corpus("starter")


@pytest.fixture
def shards(tmp_path):
    folder = tmp_path / "in"
    (folder / "day=2").mkdir(parents=True)
    (folder / "_SUCCESS").touch()
    for n in range(3):
        rows = [
            {"id": f"{n}-{i}", "text": f"{q[:-1]} in case {n}?"} for i, q in enumerate(QUESTIONS)
        ]
        pq.write_table(pa.Table.from_pylist(rows), folder / f"{n}.parquet")
        (folder / "day=2" / f"{n}.jsonl").write_text(
            "".join(json.dumps(row) + "\n" for row in rows)
        )
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): pq.read_table(path).to_pylist()
        if path.suffix == ".parquet"
        else [json.loads(line) for line in path.read_text().splitlines()]
        for path in files
    }


def test_workers_give_the_same_rows_warnings_and_errors(cli, file):
    rows = [f"{i},{q}" for i, q in enumerate([*QUESTIONS * 120, ""]) if "," not in q]
    path = file("q.csv", "\n".join(["id,text", *rows]))
    alone = cli("score", path, "-s", "llr", "--jobs", 1), cli.err
    assert (cli("score", path, "-s", "llr", "--jobs", 2), cli.err) == alone
    assert "1 empty text" in cli.err
    path = file("long.txt", "Why?\n" + "a" * 200_000)
    assert "line 2 is over" in cli("score", path, "-s", "llr", "--jobs", 2, fails=True)


def test_a_folder_appears_whole_or_not_at_all(cli, shards, tmp_path):
    cli("score", shards, "-s", "length", "-o", tmp_path / "out")
    assert [len(rows) for rows in contents(tmp_path / "out").values()] == [300] * 6
    assert "exists already" in cli(
        "score", shards, "-s", "length", "-o", tmp_path / "out", fails=True
    )
    (shards / "z.jsonl").write_text('{"text": "Why?"}\n{broken\n')
    assert "line 2" in cli("score", shards, "-s", "length", "-o", tmp_path / "new", fails=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def writing_under(folder):
    """The process that has a half-written shard open."""
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        try:
            target = os.readlink(link)
        except OSError:
            continue
        if target.startswith(str(folder)) and target.endswith(".partial"):
            return int(link.parts[2])


@needs("ray", "ray")
@pytest.mark.skipif(sys.platform != "linux", reason="finds the worker through /proc")
def test_ray_survives_a_killed_worker(cli, shards, tmp_path):
    cli("score", shards, "-s", "pcfg", "-s", "llr", "-o", tmp_path / "local")
    command = [sys.executable, "-m", "fluency", "score", shards, "-s", "pcfg", "-s", "llr"]
    with subprocess.Popen([*command, "-o", tmp_path / "ray", "--ray"]) as driver:
        while (worker := writing_under(tmp_path)) is None:
            assert driver.poll() is None
            time.sleep(0.05)
        assert worker != driver.pid
        os.kill(worker, signal.SIGKILL)
        assert driver.wait(600) == 0
    assert contents(tmp_path / "ray") == contents(tmp_path / "local")
