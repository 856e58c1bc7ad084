"""An encoder from the hub, with our low-rank adapter folded in. Importing this imports PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from fluency.backends import hub
from fluency.backends.deberta import Deberta
from fluency.backends.heads import Tokens, joined, windows

BATCH_TOKENS = 1024


def adapted(
    model: Mapping[str, Any],
    device: str,
    base: str | None,
    kind: str = "AutoModel",
    rebuilt: Callable[[Any], Any] = lambda network: network,
) -> tuple[Any, Any]:
    """The network and its tokenizer. ``base`` is a copy of the base that ``model`` names."""
    name = base or model["base"]
    network, tokenizer = hub.pretrained(kind, name, **model["config"])
    hub.check(name, model["base_hash"], network, tokenizer)
    network = rebuilt(network)
    for layer, factors in model["adapter"].items():
        up, down = (torch.tensor(factor, dtype=torch.float32) for factor in factors)
        network.get_submodule(layer).weight.data += up @ down
    return network.to(hub.device(device)).requires_grad_(False), tokenizer


class Encoder:
    def __init__(
        self, model: Mapping[str, Any], device: str, base: str | None, precision: str
    ) -> None:
        network, tokenizer = adapted(model, device, base, rebuilt=Deberta)
        self._network = hub.converted(network, precision)
        self.tokenizer, self._pad = hub.bare(tokenizer), tokenizer.pad_token_id

    @torch.inference_mode()
    def states(self, sentences: Sequence[Tokens]) -> list[np.ndarray]:
        pieces = [
            [tuple(np.array(t.ids)[at].tolist()) for at in windows(len(t.ids))] for t in sentences
        ]
        rows, found = [row for own in pieces for row in own], {}
        for batch in hub.by_length(list(map(len, rows)), BATCH_TOKENS):
            ids, mask = hub.padded([rows[i] for i in batch], self._pad, self._network.rows.device)
            for i, own in zip(batch, self._network(ids, mask).float().cpu().numpy(), strict=True):
                found[rows[i]] = own[: len(rows[i])]
        return [joined([found[row] for row in own]) for own in pieces]
