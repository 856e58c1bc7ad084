"""How likely a model from the hub was to write a question, when asked for one with the intended answer.

Importing this imports PyTorch.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from fluency.backends import hub
from fluency.backends.encoder import adapted
from fluency.core.normalising import tidy
from fluency.ranking.pretrained.views import Passage

WRITING = "AutoModelForSeq2SeqLM"
ASK = '{passage}\n\nWrite a question whose answer is "{answer}".'
OF_AN_ANSWER, OF_A_PROMPT, OF_A_QUESTION = 200, 256, 48  # characters, tokens, tokens
ROWS = 16  # questions at once


class _Once(torch.nn.Module):
    """A layer whose every row of input is the same prompt."""

    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.layer(rows[:1]).expand(len(rows), -1, -1)


class Writer:
    def __init__(self, model: Mapping[str, Any]) -> None:
        self._network, self._tokenizer = adapted(model, "auto", None, WRITING)
        for block in self._network.decoder.block:
            attention = block.layer[1].EncDecAttention
            attention.k, attention.v = _Once(attention.k), _Once(attention.v)

    @torch.inference_mode()
    def _likelihoods(self, excerpt: str, answer: str, texts: Sequence[str]) -> np.ndarray:
        network, tokenizer = self._network, self._tokenizer
        options = {"truncation": True, "split_special_tokens": True}
        asked = ASK.format(passage=excerpt, answer=tidy(answer)[:OF_AN_ANSWER])
        prompt = tokenizer([asked], max_length=OF_A_PROMPT, **options)["input_ids"]
        read = network.encoder(input_ids=torch.tensor(prompt, device=network.device))[0]
        rows = tokenizer(list(map(tidy, texts)), max_length=OF_A_QUESTION, **options)["input_ids"]
        found = []
        for start in range(0, len(rows), ROWS):
            ids, mask = hub.padded(rows[start : start + ROWS], tokenizer.pad_token_id, read.device)
            given = (read.expand(len(ids), -1, -1),)
            logits = network(encoder_outputs=given, labels=ids, use_cache=False).logits
            totals = (logits.log_softmax(2).gather(2, ids[..., None])[..., 0] * mask).sum(1)
            found += torch.stack([totals / mask.sum(1), totals], 1).tolist()
        return np.array(found)

    def likelihoods(self, setting: Passage, answer: str, texts: Sequence[str]) -> np.ndarray:
        """Each question's log-probability: its mean by token, and its total."""
        found, excerpts = np.empty((len(texts), 2)), [setting.excerpt(text) for text in texts]
        for excerpt in set(excerpts):
            places = [i for i, own in enumerate(excerpts) if own == excerpt]
            found[places] = self._likelihoods(excerpt, answer, [texts[i] for i in places])
        return found
