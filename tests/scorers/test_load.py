import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fluency
from fluency.core.spec import format_spec, parse_options


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_value_survives_a_spec(a, b):
    assert parse_options(format_spec("x", {"a": a, "b": b})[2:]) == {"a": a, "b": b}


def test_paths_may_hold_commas_and_colons(file):
    corpus = file("a, b: c.txt", "what is it\nwhy is it\n")
    assert fluency.load(f"LLR:corpus={corpus}, signed=yes").score(["is it"])[0] > 0


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("lrr", "did you mean llr"),
        ("llr:sined=true", "did you mean signed"),
        ("llr:signed", "option=value"),
        ("ngram:order=two", "whole number"),
        ("ngram:order=0", "from 1 to 6"),
        ("ngram:norm=avg", "choose from: sum, mean"),
        ("llr:corpus=nowhere.txt", "no file or corpus"),
        ("missing.fluency", "no model file"),
    ],
)
def test_bad_specs(cli, spec, message):
    assert message in cli("score", "starter", "-s", spec, fails=True)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    with pytest.raises(ImportError, match=r"pip install .*\[kenlm\]"):
        fluency.load("kenlm:model=x")


def test_entry_points(tmp_path, monkeypatch):
    (tmp_path / "plugin_1.py").write_text("def marks(texts): return [t.count('?') for t in texts]")
    info = tmp_path / "plugin_1-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plugin_1\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fluency.scorers]\nmarks = plugin_1:marks\n")
    monkeypatch.syspath_prepend(tmp_path)
    fluency.load("marks").save(tmp_path / "m")
    assert fluency.load(tmp_path / "m").score(["a??", "b"]).tolist() == [2, 0]


def test_a_saved_model_takes_scoring_options_only(tmp_path):
    fluency.load("ngram").save(tmp_path / "m")
    assert fluency.score(["Why?"], f"{tmp_path}/m:norm=mean") == fluency.score(
        ["Why?"], "ngram:norm=mean"
    )
    with pytest.raises(fluency.FluencyError, match="fixed in a saved model"):
        fluency.load(f"{tmp_path}/m:order=2")


@pytest.mark.parametrize("damage", ["cut", "newer", "edited", "pickle"])
def test_damaged_models(tmp_path, damage):
    path = tmp_path / "m"
    fluency.load("llr", corpus=["a b c"]).save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    head = json.loads(members["model.json"])
    head["format_version"] += 99 * (damage == "newer")
    head["state"]["model"]["vocabulary"] += ["x"] * (damage == "edited")
    if damage == "pickle":
        np.save(tmp_path / "o.npy", np.array([{}], object))
        members["0.npy"] = (tmp_path / "o.npy").read_bytes()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**members, "model.json": json.dumps(head)}.items():
            archive.writestr(name, content)
    if damage == "cut":
        path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(fluency.FluencyError, match="upgrade" if damage == "newer" else "damaged"):
        fluency.load(path)


def test_back_ends_are_imported_lazily():
    code = "import sys, fluency; fluency.load('llr'); print({'torch', 'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
