import os
import signal

import pytest
from sharding import contents, download, upload
from support import needs

import fluency
from fluency.parallel.cluster import share_out
from fluency.parallel.job import Job, Options

needs_ray = needs("ray", "ray")


@needs_ray
def test_a_killed_worker_loses_nothing(cli, probe, s3, shards, tmp_path):
    cli("score", shards, "-s", "probe", "-s", "llr", "-o", tmp_path / "local")
    upload(s3, shards, "data/in")
    options = ("-s", "llr", "-o", "s3://data/out", "--ray")
    driver, worker = probe.hold("Why 1.parquet 30?", "s3://data/in", *options)
    assert worker != driver.pid
    os.kill(worker, signal.SIGKILL)
    told = driver.communicate()[1]
    assert driver.returncode == 0, told
    found = contents(download(s3, "data/out", tmp_path / "ray"))
    assert found == {**contents(tmp_path / "local"), "_SUCCESS": []}


@needs_ray
def test_a_shard_that_crashes_is_given_up_and_workers_get_gpus(
    probe, shards, tmp_path, monkeypatch
):
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"GPU": 1}')  # one that Ray only counts
    (shards / "bad.txt").write_text("CRASH\n")
    options = ("-s", "probe:device=auto", "--ray", "--on-error", "skip")
    driver = probe.start(shards, "-o", tmp_path / "out", *options)
    assert "bad.txt crashed its worker 3 times" in driver.communicate()[1]
    assert driver.returncode == 0 and probe.count("crashes") == 3
    rows = [row for rows in contents(tmp_path / "out").values() for row in rows]
    assert [row["probe:device=auto"] for row in rows] == [1] * 200


@needs_ray
def test_sigterm_stops_the_private_cluster(cli, probe, shards, tmp_path):
    import psutil

    driver, _ = probe.hold("Why day=2/1.jsonl 0?", shards, "-o", tmp_path / "out", "--ray")
    started = psutil.Process(driver.pid).children(recursive=True)
    driver.terminate()
    assert driver.wait() == 128 + signal.SIGTERM
    _, left = psutil.wait_procs(started, 120)
    assert [p.cmdline() for p in left if p.status() != psutil.STATUS_ZOMBIE] == []
    cli("score", shards, "-s", "probe", "-o", tmp_path / "out", "--resume")
    assert [len(rows) for rows in contents(tmp_path / "out").values()] == [50] * 4


@pytest.mark.parametrize(
    ("spec", "resources", "jobs", "gpus", "expected"),
    [
        ("probe", {"CPU": 16, "GPU": 2}, None, None, (16, 0)),
        ("probe:device=auto", {"CPU": 16}, None, None, (16, 0)),
        ("probe:device=auto", {"CPU": 16, "GPU": 2}, None, None, (2, 1)),
        ("probe:device=cuda", {"CPU": 16, "GPU": 2}, None, 0.4, (4, 0.4)),
        ("probe:device=cuda", {"CPU": 4}, 8, 1, (8, 1)),  # a cluster that will grow
    ],
)
def test_workers_and_their_gpus(probe, spec, resources, jobs, gpus, expected):
    assert share_out(resources, Job([fluency.load(spec)], Options()), jobs, gpus) == expected
