"""The small model of meaning. `backends/alignment.py` is the NumPy twin of its head."""

from collections.abc import Sequence

import numpy as np
import torch
from loop import HALF
from torch.nn import Linear
from torch.nn.functional import gelu, layer_norm, normalize, pad, softplus

from fluency.backends import hub
from fluency.backends.alignment import MOST_CROSSINGS, SIGNS, encoded

WIDTH = 128
FROZEN = 2  # of the encoder's layers


class Head(torch.nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project, self.key = Linear(width, WIDTH), Linear(width, WIDTH)
        self.compare, self.signs = Linear(4 * WIDTH, WIDTH), Linear(SIGNS, WIDTH)
        self.attend = Linear(WIDTH, 3 * WIDTH)
        self.mix, self.cost = Linear(2 * WIDTH, WIDTH), Linear(WIDTH, 1)
        self.sharpness = torch.nn.Parameter(torch.tensor([12.0, 2.0]))
        with torch.no_grad():
            self.cost.bias[:] = -3.5
            self.key.weight *= 0.3

    def forward(self, states, ids, mask, first, second) -> torch.Tensor:
        """The log-probability that text ``first[i]`` and text ``second[i]`` ask the same."""
        mean = (states * mask[..., None]).sum(1, keepdim=True) / mask.sum(1)[:, None, None]
        own = states - 0.5 * mean
        x, unit = self.project(own), normalize(torch.cat([own, self.key(own)], 2), dim=2)
        cosines = unit[first] @ unit[second].mT
        equal = (ids[first][:, :, None] == ids[second][:, None]).to(cosines.dtype)
        sides = [
            self._compared(x[a], x[b], cos, same, mask[a], mask[b], side)
            for side, (a, b, cos, same) in enumerate(
                [(first, second, cosines, equal), (second, first, cosines.mT, equal.mT)]
            )
        ]
        h, real = torch.cat(sides, 1), torch.cat([mask[first], mask[second]], 1)
        query, key, value = self.attend(h).chunk(3, 2)
        weights = (query @ key.mT / WIDTH**0.5).masked_fill(~real[:, None], -1e4).softmax(2)
        h = h + gelu(self.mix(torch.cat([h, weights @ value], 2)), approximate="tanh")
        return -(softplus(self.cost(h)[..., 0].float()) * real).sum(1)

    def _compared(self, x, y, cosines, equal, ours, theirs, side) -> torch.Tensor:
        hidden = ~theirs[:, None]
        scores = self.sharpness[0] * cosines + self.sharpness[1] * equal
        weights = scores.masked_fill(hidden, -1e4).softmax(2)
        aligned, best = weights.to(y.dtype) @ y, weights.argmax(2)
        steps = torch.arange(x.shape[1])
        crossed = (best[:, :, None] - best[:, None]) * (steps[:, None] - steps) < 0
        follows = (best[:, 1:] - best[:, :-1] == 1) & ours[:, 1:]
        signs = [
            4 * cosines.masked_fill(hidden, -1).amax(2) - 3,
            equal.masked_fill(hidden, 0).amax(2),
            (crossed & ours[:, None]).sum(2).clamp(max=MOST_CROSSINGS) / 3,
            pad(follows, (1, 0)),
            pad(follows, (0, 1)),
            torch.full(best.shape, side),
        ]
        h = self.compare(torch.cat([x, x - aligned, (x - aligned).abs(), x * aligned], 2))
        h = h + self.signs(torch.stack([sign.float() for sign in signs], 2))
        return layer_norm(gelu(h, approximate="tanh"), [WIDTH])


class Aligner(torch.nn.Module):
    def __init__(self, base: str) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.encoder, tokenizer = hub.pretrained("AutoModel", base, add_pooling_layer=False)
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:FROZEN].requires_grad_(False)
        self.tokenizer = hub.bare(tokenizer)
        self.head = Head(self.encoder.config.hidden_size)

    def states(self, texts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """BERT's forward pass, with padding in the attention alone: it is a third of a batch."""
        ids, mask = hub.padded([t.ids for t in encoded(self.tokenizer, texts)], 0, "cpu")
        mask, heads = mask.bool(), self.encoder.config.num_attention_heads
        at, bias = mask.flatten().nonzero()[:, 0], -1e4 * ~mask[:, None, None]

        def padded(x: torch.Tensor) -> torch.Tensor:
            return (
                x.new_zeros(mask.numel(), x.shape[1]).index_copy(0, at, x).unflatten(0, ids.shape)
            )

        x = self.encoder.embeddings(ids)[mask]
        with torch.autocast("cpu", enabled=HALF):
            for layer in self.encoder.encoder.layer:
                own = layer.attention.self
                query, key, value = (
                    padded(part(x)).unflatten(2, (heads, -1)).transpose(1, 2).float()
                    for part in (own.query, own.key, own.value)
                )
                with torch.autocast("cpu", enabled=False):
                    mixed = (query @ key.mT / query.shape[3] ** 0.5 + bias).softmax(3) @ value
                mixed = mixed.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, at)
                x = layer.attention.output(mixed, x)
                x = layer.output(layer.intermediate(x), x)
        return padded(x.float()), ids, mask

    def forward(self, pairs: Sequence[tuple[str, str]]) -> tuple[torch.Tensor, dict]:
        """Each pair's log-probability, and each text's unit vector."""
        place = {text: i for i, text in enumerate(dict.fromkeys(t for p in pairs for t in p))}
        states, ids, mask = self.states(list(place))
        first, second = torch.tensor([[place[a], place[b]] for a, b in pairs]).T
        with torch.autocast("cpu", enabled=HALF):
            found = self.head(states, ids, mask, first, second)
        return found, dict(zip(place, normalize(states.sum(1)), strict=True))

    @torch.inference_mode()
    def vectors(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        found = {}
        for batch in hub.by_length(list(map(len, texts)), 4000):
            some = [texts[i] for i in batch]
            found |= zip(some, normalize(self.states(some)[0].sum(1)).numpy(), strict=True)
        return found

    @torch.inference_mode()
    def read(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """A row per pair: the log-probability, and the cosine."""
        found = []
        for start in range(0, len(pairs), 48):
            chances, vectors = self(some := pairs[start : start + 48])
            found += [(c, vectors[a] @ vectors[b]) for c, (a, b) in zip(chances, some, strict=True)]
        return np.array(found)
