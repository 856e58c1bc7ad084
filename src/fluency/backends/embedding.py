"""Sentence embeddings. Importing this imports PyTorch."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from fluency.backends import hub

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@cache
def shared(kind: str, name: str) -> tuple[Any, Any]:
    """A helper model, loaded once per process."""
    network, tokenizer = hub.pretrained(kind, name)
    return network.to(hub.device("auto")), tokenizer


@cache
def fingerprint(kind: str, name: str) -> str:
    return hub.fingerprint(*shared(kind, name))


@torch.inference_mode()
def embed(texts: Sequence[str]) -> np.ndarray:
    """Unit vectors, of each text's first 256 tokens."""
    network, tokenizer = shared("AutoModel", MODEL)
    rows = tokenizer(list(texts), truncation=True, max_length=256, split_special_tokens=True)[
        "input_ids"
    ]
    vectors = np.empty((len(rows), network.config.hidden_size))
    for batch in hub.by_length(list(map(len, rows)), 2048):
        ids, mask = hub.padded([rows[i] for i in batch], tokenizer.pad_token_id, network.device)
        states = network(input_ids=ids, attention_mask=mask)[0]
        vectors[batch] = (states * mask[..., None]).sum(1).cpu().numpy()
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
