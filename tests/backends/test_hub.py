import os
import shutil
import socket
import subprocess
import sys

import pytest
from support import needs_neural

import fluency

pytestmark = needs_neural


def nudge(folder, kind):
    """Change one weight, far from the start of its matrix."""
    import transformers

    model = getattr(transformers, kind).from_pretrained(folder)
    model.get_input_embeddings().weight.data[-7, -1] += 0.01
    model.save_pretrained(folder)


def test_any_changed_weight_changes_the_signature(lm_model, tmp_path):
    folder = shutil.copytree(lm_model, tmp_path / "lm")
    before = fluency.load("lm", model=folder).signature
    nudge(folder, "AutoModelForCausalLM")
    assert fluency.load("lm", model=folder).signature != before


def test_a_saved_scorer_checks_its_model_from_the_hub(tmp_path):
    from fluency.scorers import restore

    state = fluency.load("lm").stored()
    assert restore(state).score(["Why?"]) == fluency.load("lm").score(["Why?"])
    state["model"]["name"] = "openai-community/gpt2"
    with pytest.raises(fluency.FluencyError, match="not the model that this one was built on"):
        restore(state).score(["Why?"])


def test_an_adapter_checks_its_base(tmp_path):
    from fluency.backends import hub

    for part in hub.pretrained("AutoModel", "FacebookAI/roberta-base", add_pooling_layer=False):
        part.save_pretrained(tmp_path)
    copied = fluency.load("neural:version=1", base=tmp_path).score(["Why?"])
    assert copied == pytest.approx(fluency.load("neural:version=1").score(["Why?"]))
    nudge(tmp_path, "AutoModel")
    with pytest.raises(fluency.FluencyError, match="not the model that this one was built on"):
        fluency.load("neural:version=1", base=tmp_path).score(["Why?"])


def test_with_a_hub_that_never_answers():
    fluency.load("lm").score(["Why?"])  # now it is in the cache
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.setblocking(False)
        settings = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}"}

        def explain(spec):
            command = [sys.executable, "-m", "fluency", "explain", "Why?", "-s", spec]
            return subprocess.run(command, env=settings, capture_output=True, text=True)

        assert explain("lm").returncode == 0
        with pytest.raises(BlockingIOError):
            silent.accept()
        assert "connect once to download it" in explain("lm:model=nobody/nothing").stderr
