"""An entailment model from the hub, with our adapter for questions. Importing this imports PyTorch."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from fluency.backends import hub
from fluency.backends.alignment import as_asked
from fluency.backends.encoder import adapted
from fluency.core.shipped import Shipped

BATCH_TOKENS = 2048
MOST_TOKENS = 512  # of a pair; the longer text is cut first


@cache
def _model(source: Shipped) -> tuple[Any, Any]:
    return adapted(source.model, "auto", None, "AutoModelForSequenceClassification")


@torch.inference_mode()
def both_ways(source: Shipped, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
    """For each pair, the log-probability that each text follows from the other."""
    network, tokenizer = _model(source)
    firsts, seconds = ([as_asked(pair[side]) for pair in pairs] for side in (0, 1))
    options = {"truncation": True, "max_length": MOST_TOKENS, "split_special_tokens": True}
    rows = tokenizer(firsts + seconds, seconds + firsts, **options)["input_ids"]
    found = np.empty(len(rows))
    for batch in hub.by_length(list(map(len, rows)), BATCH_TOKENS):
        ids, mask = hub.padded([rows[i] for i in batch], tokenizer.pad_token_id, network.device)
        chances = network(input_ids=ids, attention_mask=mask).logits.log_softmax(1)
        found[batch] = chances[:, network.config.label2id["entailment"]].cpu().numpy()
    return found.reshape(2, -1).sum(0)
