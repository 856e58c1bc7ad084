import logging
import os
import subprocess
import sys
import time

import pytest
import sharding
from support import ROOT


class Probing:
    """Runs `fluency score -s probe` in other processes, and watches the scorer in them."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def count(self, what="scored"):
        """Of the texts scored, or of the crashes, since the last count."""
        path = self.folder / what
        size = path.stat().st_size if path.exists() else 0
        path.unlink(missing_ok=True)
        return size

    def start(self, *args):
        command = [sys.executable, "-m", "fluency", "score", "-s", "probe", *map(str, args)]
        self.started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return self.started[-1]

    def hold(self, text, *args):
        """A job that has got as far as a text, and the id of the process that is scoring it."""
        (self.folder / "gate").write_text(text)
        job = self.start(*args)
        while not (mark := next(self.folder.glob("waiting-*"), None)):
            assert job.poll() is None, job.stderr.read()
            time.sleep(0.02)
        mark.unlink()
        return job, int(mark.name.partition("-")[2])

    def kill_at(self, text, *args):
        job, _ = self.hold(text, *args)
        job.kill()
        job.communicate()


@pytest.fixture
def probe(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("probe")
    info = folder / "probe-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: probe\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fluency.scorers]\nprobe = probe:Probe\n")
    monkeypatch.syspath_prepend(folder)
    paths = [folder, ROOT / "tests", *filter(None, [os.environ.get("PYTHONPATH")])]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, paths)))
    monkeypatch.setenv("PROBE", str(folder))
    probing = Probing(folder)
    yield probing
    for job in probing.started:
        job.terminate()
        job.wait()
        job.stderr.close()


@pytest.fixture
def shards(tmp_path):
    return sharding.make(tmp_path / "in")


@pytest.fixture
def s3(monkeypatch):
    """An S3 server on the loopback interface, with an empty bucket named "data"."""
    moto = pytest.importorskip("moto.server", reason="needs the [test] extra")
    from pyarrow import fs

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    store = fs.S3FileSystem(
        access_key="dummy",
        secret_key="dummy",
        region="us-east-1",
        endpoint_override=endpoint,
        allow_bucket_creation=True,
    )
    store.create_dir("data")
    yield store
    store.delete_dir_contents("data")
    server.stop()
