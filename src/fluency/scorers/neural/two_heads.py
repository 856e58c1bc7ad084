"""Version 1 of ``neural``: RoBERTa with an adapter, a head for the text, and one for its tokens."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from fluency.backends import hub
from fluency.backends.encoder import BATCH_TOKENS, adapted
from fluency.backends.whole_text import Reading, WholeText

WINDOW = 128  # tokens; a longer text is read in windows


class TwoHeads(WholeText):
    def __init__(self, model: Mapping[str, Any], device: str, base: str | None) -> None:
        config = {"num_hidden_layers": model["layers"], "add_pooling_layer": False}
        self.network, self.tokenizer = adapted({**model, "config": config}, device, base)
        self.device = self.network.device
        self.heads = {
            name: torch.tensor(weights, dtype=torch.float32, device=self.device)
            for name, weights in model["heads"].items()
        }

    def spans(self, text: str) -> list[tuple[int, int]]:
        return self.tokenise([text])["offset_mapping"][0]

    def forward(self, sequences: Sequence[Sequence[int]]) -> tuple[Any, Any, Any]:
        """The text's logit, each token's logit of being at fault, and the mean hidden state."""
        rows = [
            [self.tokenizer.cls_token_id, *ids, self.tokenizer.sep_token_id] for ids in sequences
        ]
        ids, mask = hub.padded(rows, self.tokenizer.pad_token_id, self.device)
        states = self.network(input_ids=ids, attention_mask=mask).last_hidden_state
        pooled = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        faults = states @ self.heads["token"][:-1] + self.heads["token"][-1]
        faulty = torch.log1p((torch.nn.functional.softplus(faults) * mask).sum(1, keepdim=True))
        logits = (
            torch.cat([pooled, states[:, 0], -faulty], 1) @ self.heads["text"][:-1]
            + self.heads["text"][-1]
        )
        return logits, faults[:, 1:-1], pooled

    def tokenise(self, texts: Sequence[str]) -> Any:
        return self.tokenizer(
            list(texts),
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )

    @torch.inference_mode()
    def read(self, texts: list[str]) -> Reading:
        """``forward`` for any texts. A text's windows are averaged by length."""
        tokens = self.tokenise(texts)["input_ids"]
        windows = [
            (i, start) for i, ids in enumerate(tokens) for start in range(0, len(ids), WINDOW)
        ]
        pieces = [tokens[i][start : start + WINDOW] for i, start in windows]
        logits, faults = np.zeros(len(texts)), [np.zeros(len(ids)) for ids in tokens]
        states = np.zeros((len(texts), self.network.config.hidden_size))
        for batch in hub.by_length(list(map(len, pieces)), BATCH_TOKENS):
            outputs = (output.cpu().numpy() for output in self.forward([pieces[w] for w in batch]))
            for w, logit, fault, state in zip(batch, *outputs, strict=True):
                (i, start), size = windows[w], len(pieces[w])
                logits[i] += logit * size / len(tokens[i])
                states[i] += state * size / len(tokens[i])
                faults[i][start : start + size] = fault[:size]
        return Reading(logits, faults, states)
