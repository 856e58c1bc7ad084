import os
from pathlib import Path

import pytest
from chat_server import serving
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


@pytest.fixture(scope="session")
def shared_chat_server():
    with serving() as server:
        yield server


def small_parser(folder, encoder, **sizes):
    """An untrained ChartParser on a cut-down encoder, laid out as released models are."""
    import torch
    import transformers

    from fluency.scorers.benepar import compatible

    with compatible():
        from benepar.nkutil import HParams
        from benepar.parse_chart import ChartParser

        config = transformers.AutoConfig.from_pretrained(encoder, **sizes)
        config.save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
        settings = HParams(
            d_model=32,
            d_label_hidden=16,
            use_chars_lstm=False,
            use_pretrained=True,
            pretrained_model=encoder,
            use_encoder=False,
            predict_tags=False,
            force_root_constituent=True,
        )
        torch.manual_seed(0)
        labels = {"": 0, "S": 1, "NP": 2, "VP": 3}
        parser = ChartParser({"UNK": 0, "NN": 1}, labels, None, settings, str(folder))
    config.benepar = parser.config
    config.save_pretrained(folder)
    torch.save(parser.state_dict(), folder / "benepar_model.bin")
    return folder


@pytest.fixture(scope="session")
def benepar_model(tmp_path_factory):
    sizes = {"num_layers": 1, "num_decoder_layers": 1, "d_model": 32, "d_ff": 32}
    return small_parser(tmp_path_factory.mktemp("benepar"), "google-t5/t5-small", **sizes)


@pytest.fixture
def benepar_on_bert(tmp_path):
    sizes = {"num_hidden_layers": 1, "hidden_size": 24, "intermediate_size": 24}
    return small_parser(tmp_path, "google-bert/bert-base-cased", **sizes)


def small_model(folder, kind, name, **config):
    """A real architecture and tokenizer, cut down and untrained."""
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.AutoConfig.from_pretrained(name, initializer_range=0.2, **config)
    getattr(transformers, kind).from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def lm_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lm")
    return small_model(
        folder, "AutoModelForCausalLM", "distilbert/distilgpt2", n_layer=2, n_embd=24
    )


@pytest.fixture(scope="session")
def mlm_model(tmp_path_factory):
    folder, sizes = tmp_path_factory.mktemp("mlm"), {"num_hidden_layers": 1, "hidden_size": 24}
    return small_model(folder, "AutoModelForMaskedLM", "FacebookAI/roberta-base", **sizes)
