"""Our reading of DeBERTa, against transformers' own."""

import pytest
from support import needs_neural

import fluency

pytestmark = needs_neural


@pytest.mark.parametrize("length", [1, 9, 300])  # past 128 tokens, far distances share a row
def test_it_gives_the_states_that_transformers_does(length):
    import torch
    from transformers import DebertaV2Config, DebertaV2Model

    from fluency.backends.deberta import Deberta

    torch.manual_seed(0)
    sizes = {"hidden_size": 24, "num_attention_heads": 3, "intermediate_size": 32}
    version_3 = {
        "relative_attention": True,
        "position_buckets": 256,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "position_biased_input": False,
    }
    config = DebertaV2Config(
        vocab_size=50, num_hidden_layers=2, initializer_range=0.3, **sizes, **version_3
    )
    theirs = DebertaV2Model(config).eval()
    ids, mask = torch.randint(1, 50, (2, length)), torch.ones(2, length).long()
    mask[1, 5:] = 0
    expected, found = theirs(ids, mask).last_hidden_state, Deberta(theirs)(ids, mask)
    torch.testing.assert_close(found[mask.bool()], expected[mask.bool()], atol=1e-4, rtol=0)


def test_bfloat16_gives_nearly_the_same_scores():
    texts = ["Why do boats float?", "Where did the road ended?", "Good try. What is 3 × 4?"]
    scorer = fluency.load("neural:precision=bfloat16")
    exact = fluency.score(texts, "neural")
    assert scorer.score(texts) == pytest.approx(exact, abs=0.03)
    assert scorer.score(texts).tolist() != exact.tolist()
    assert "precision=bfloat16" in scorer.signature
    with pytest.raises(fluency.FluencyError, match="bfloat16"):
        fluency.load("neural:precision=half")
    with pytest.raises(fluency.FluencyError, match="float32 only"):
        fluency.score(texts, "neural:version=1,precision=bfloat16")
