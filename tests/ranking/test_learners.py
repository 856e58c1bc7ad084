import json
import sys

import pytest


@pytest.fixture
def no_openmp(tmp_path, monkeypatch):
    """A LightGBM whose library does not load, as on a Mac without libomp."""
    (tmp_path / "lightgbm.py").write_text(
        "import ctypes\nctypes.cdll.LoadLibrary('libomp.dylib.0')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)


def test_evaluation_goes_on_without_lightgbm(cli, no_openmp):
    found = cli("rank", "evaluate", "starter", "--features", "baseline", "--folds", 2, "--json")
    assert {x["learner"] for x in json.loads(found)["systems"]} == {"maxent", "svm", "ranksvm"}
    assert "left out one learner: the boosted" in cli.err


def test_asking_for_it_names_the_remedy(cli, no_openmp, tmp_path):
    options = ["--features", "baseline", "--learner", "boosted", "-o", tmp_path / "ranker"]
    assert "brew install libomp" in cli("rank", "train", "starter", *options, fails=True)
