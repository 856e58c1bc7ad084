import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import DATA

from fluency.cli import main

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

os.environ["FLUENCY_DATA"] = str(DATA)
os.environ["FLUENCY_MIRROR"] = "unset:"  # no test downloads a corpus, but from its own server


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("FLUENCY_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def cli(capsys):
    """Run a command in this process; give back its output, or its one-line error."""

    def run(*args, fails=False):
        code = main([str(arg) for arg in args])
        out, run.err = capsys.readouterr()
        assert bool(code) == fails, run.err
        if fails:
            assert len(run.err.splitlines()) == 1
        return run.err if fails else out

    return run


@pytest.fixture
def file(tmp_path):
    def make(name, content) -> Path:
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return make
