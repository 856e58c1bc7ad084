import pickle

import numpy as np
import pytest
from support import needs, needs_neural

import fluency

pytestmark = needs_neural
TEXTS = ["What is the force on the ball?", "What is the force?", "What is", "Why", "Who is Zyxqul?"]
TEXTS += [f"How far does cart {i} roll in {i * 7} seconds?" for i in range(60)]


@needs("minicons", "dev")
def test_lm_equals_minicons():
    from minicons.scorer import IncrementalLMScorer

    peer, ours = IncrementalLMScorer("distilbert/distilgpt2", "cpu"), fluency.load("lm")
    options = {"reduction": lambda x: x.sum().item(), "bos_token": True}
    np.testing.assert_allclose(ours.score(TEXTS), peer.sequence_score(TEXTS, **options), atol=1e-3)
    assert ours._shareable
    contexts = ["A ball is thrown.", "Look."]
    expected = peer.conditional_score(contexts, TEXTS[:2], **options)
    np.testing.assert_allclose(ours.score(TEXTS[:2], context=contexts), expected, atol=1e-3)


@pytest.mark.parametrize("metric", ["original", "within_word_l2r"])
def test_mlm_equals_its_definition(mlm_model, metric):
    import torch

    scorer = fluency.load("mlm", model=mlm_model, within_word=metric != "original")
    model, tokenizer = scorer._loaded
    given, expected = tokenizer(TEXTS[4]), 0
    ids, words = given["input_ids"], given.word_ids()
    for i in range(1, len(ids) - 1):
        hidden = [
            j == i or (metric != "original" and j > i and w == words[i])
            for j, w in enumerate(words)
        ]
        masked = torch.where(torch.tensor(hidden), tokenizer.mask_token_id, torch.tensor(ids))
        expected += model(masked[None]).logits[0, i].log_softmax(0)[ids[i]].item()
    assert scorer.score(TEXTS[:5])[4] == pytest.approx(expected, abs=1e-3)


SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 50257}
WIDE = {"intermediate_size": 32, "num_key_value_heads": 2}


@pytest.mark.parametrize(
    ("kind", "config", "shareable"),
    [
        ("llama", WIDE, 1024),
        ("mistral", {**WIDE, "sliding_window": 6}, 6),
        ("bloom", {}, 0),  # ALiBi
        ("granite", {**WIDE, "logits_scaling": 4.0}, 0),
    ],
)
def test_a_loaded_model_of_any_kind(lm_model, kind, config, shareable):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **SMALL, **config, initializer_range=0.2)
    model, tokenizer = (
        AutoModelForCausalLM.from_config(config),
        AutoTokenizer.from_pretrained(lm_model),
    )
    scorer = fluency.load("lm", model=model, tokenizer=tokenizer)
    scores = scorer.score(TEXTS[:8])
    assert scorer._shareable == shareable and model.training
    for text, score in zip(TEXTS, scores, strict=False):
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]])
        assert score == pytest.approx(
            -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1), abs=1e-3
        )
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(scorer)).score(TEXTS[:8]), scores, atol=1e-3
    )


def test_a_window_under_text_config(lm_model):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    torch.manual_seed(0)
    text = {**SMALL, **WIDE, "head_dim": 8, "sliding_window": 8, "max_position_embeddings": 64}
    vision = {**SMALL, "intermediate_size": 32, "image_size": 32, "patch_size": 8}
    config = AutoConfig.for_model(
        "gemma3", text_config=text, vision_config=vision, mm_tokens_per_image=4
    )
    model, tokenizer = (
        AutoModelForCausalLM.from_config(config),
        AutoTokenizer.from_pretrained(lm_model),
    )
    scorer, long = fluency.load("lm", model=model, tokenizer=tokenizer), " ".join(TEXTS[:5])
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(long)["input_ids"]]])
    expected = model.eval()(ids).logits[0, :-1].log_softmax(1).gather(1, ids[0, 1:, None]).sum()
    assert scorer.score([long])[0] == pytest.approx(expected.item(), abs=1e-3)
    assert scorer._shareable <= 8  # on transformers 4, this model shares nothing
    with pytest.raises(fluency.FluencyError, match="takes 1 to 64"):
        scorer.score([long * 4])


@pytest.fixture(scope="module")
def chat_model(tmp_path_factory):
    """SmolLM2-Instruct's own tokenizer and architecture, cut down and untrained."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("chat")
    config = AutoConfig.for_model("llama", **SMALL, **WIDE, initializer_range=0.2)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct").save_pretrained(folder)
    return folder


def test_a_chat_model_starts_from_its_document_token(chat_model, tmp_path):
    import torch

    scorer = fluency.load("lm", model=chat_model)
    model, tokenizer = scorer._loaded

    def after(token):
        ids = torch.tensor([tokenizer(token + TEXTS[0])["input_ids"]])
        return pytest.approx(-model(ids, labels=ids).loss.item() * (ids.shape[1] - 1), abs=1e-3)

    scorer.save(tmp_path / "saved")
    for same in (scorer, fluency.load(tmp_path / "saved")):
        assert same.score(TEXTS[:1])[0] == after("<|endoftext|>")
    earlier = scorer.stored()
    earlier["settings"] = {k: v for k, v in earlier["settings"].items() if k != "start"}
    assert type(scorer).restore(earlier).score(TEXTS[:1])[0] == after("<|im_start|>")


def test_lower_precision_keeps_the_rotary_frequencies(chat_model):
    import torch

    exact, rough = (
        fluency.load("lm", model=chat_model, precision=p)._loaded[0]
        for p in ("float32", "bfloat16")
    )
    assert rough.dtype == torch.bfloat16
    assert torch.equal(rough.model.rotary_emb.inv_freq, exact.model.rotary_emb.inv_freq)


def test_lower_precision_is_close(lm_model):
    exact, rough = (
        fluency.load("lm", model=lm_model, precision=p).score(TEXTS)
        for p in ("float32", "bfloat16")
    )
    assert 0 < np.abs(rough / exact - 1).max() < 0.02


def test_the_wrong_kind_of_model_is_named(lm_model, mlm_model, tmp_path):
    for spec, message in (
        (f"lm:model={mlm_model}", "use mlm"),
        (f"mlm:model={lm_model}", "cannot load"),
        (f"lm:model={tmp_path}", "cannot load"),
    ):
        with pytest.raises(fluency.FluencyError, match=message):
            fluency.score(["Why?"], spec)
