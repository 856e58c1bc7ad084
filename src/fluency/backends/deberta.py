"""DeBERTa-v3's encoder, for short texts. Importing this imports PyTorch.

transformers projects all 512 distances between tokens in every layer of every batch, which
for a question costs as much as reading it. Here they are projected once, before any adapter
is folded in, and a batch looks up those that it needs.
"""

from typing import Any

import torch

LONGEST = 512  # tokens


class Layer(torch.nn.Module):
    def __init__(self, own: Any, distances: torch.Tensor) -> None:
        super().__init__()
        attention = own.attention.self
        self.heads = attention.num_attention_heads
        self.query, self.key = attention.query_proj, attention.key_proj
        self.value, self.mix = attention.value_proj, own.attention.output.dense
        self.widen, self.narrow = own.intermediate.dense, own.output.dense
        self.mixed, self.done = own.attention.output.LayerNorm, own.output.LayerNorm
        with torch.no_grad():
            self.queried = torch.nn.Parameter(self.query(distances))
            self.keyed = torch.nn.Parameter(self.key(distances))

    def _by_head(self, x: torch.Tensor) -> torch.Tensor:
        return x.unflatten(-1, (self.heads, -1)).movedim(-2, 0).contiguous()

    def forward(
        self, x: torch.Tensor, rows: torch.Tensor, apart: torch.Tensor, bias: torch.Tensor
    ) -> torch.Tensor:
        """``rows[apart[i, j]]`` is the row of the distances' tables for tokens i and j."""
        query, key, value = (self._by_head(own(x)) for own in (self.query, self.key, self.value))
        scores = query @ key.mT

        def by_distance(tokens: Any, table: Any, places: torch.Tensor) -> torch.Tensor:
            each = tokens.flatten(1, 2) @ self._by_head(table[rows]).mT
            return each.unflatten(1, x.shape[:2]).gather(3, places.expand_as(scores))

        placed = by_distance(query, self.keyed, apart) + by_distance(key, self.queried, apart.T).mT
        weights = ((scores + placed) * (3 * key.shape[-1]) ** -0.5 + bias).softmax(3)
        heard = (weights.to(value.dtype) @ value).movedim(0, -2).flatten(-2)
        x = self.mixed(x + self.mix(heard))
        return self.done(x + self.narrow(torch.nn.functional.gelu(self.widen(x))))


class Deberta(torch.nn.Module):
    """It takes over the modules of transformers' ``DebertaV2Model``, and gives the same states."""

    rows: torch.Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.words, self.norm = model.embeddings.word_embeddings, model.embeddings.LayerNorm
        distances = model.encoder.get_rel_embedding()
        self.layers = torch.nn.ModuleList(Layer(own, distances) for own in model.encoder.layer)
        # Far distances share rows. This runs from the furthest back to the furthest on.
        buckets = model.encoder.get_rel_pos(torch.empty(LONGEST, 0))[0]
        rows = torch.cat([buckets[0].flip(0), buckets[1:, 0]]) + len(distances) // 2
        self.register_buffer("rows", rows.clamp(0, len(distances) - 1), persistent=False)

    def places(self, mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """What each layer takes beside the states."""
        length = mask.shape[1]
        steps = torch.arange(length, device=mask.device)
        rows = self.rows[LONGEST - length : LONGEST + length - 1]
        return rows, steps[:, None] - steps + length - 1, (mask[:, None] - 1) * 1e4

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        x, places = self.norm(self.words(ids)), self.places(mask)
        for layer in self.layers:
            x = layer(x, *places)
        return x
