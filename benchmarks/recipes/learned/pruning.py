"""Make a DeBERTa encoder smaller before it is trained: fewer hidden units, distances and words."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from scipy.linalg.lapack import dpstrf
from tokenizers import Tokenizer

RIDGE = 1e-3  # of the units' mean square
OWN_TEXTS = 3  # times less say than English at large has in the vocabulary


def _inside(layer: Any, states: Sequence[Any], places: Sequence[Any]) -> list[torch.Tensor]:
    """At every token: a layer's hidden units, what they are added to, and the sum."""
    found: tuple[list[torch.Tensor], ...] = ([], [], [])
    handles = [
        module.register_forward_pre_hook(lambda _, x, kept=kept: kept.append(x[0].flatten(0, 1)))
        for kept, module in zip(found, (layer.narrow, layer.widen, layer.done), strict=True)
    ]
    for x, own in zip(states, places, strict=True):
        layer(x, *own)
    for handle in handles:
        handle.remove()
    return list(map(torch.cat, found))


@torch.no_grad()
def narrow(encoder: Any, rows: Sequence[Sequence[int]], units: int) -> None:
    """Keep each layer's most telling hidden units, and refit them to do the work of all.

    Each layer is fitted to the whole network's states, so it also makes up for those below it.
    """
    batches = [torch.tensor(list(own)) for _, own in groupby(sorted(rows, key=len), len)]
    places = [encoder.places(torch.ones_like(ids)) for ids in batches]
    ours = theirs = [encoder.norm(encoder.words(ids)) for ids in batches]

    def shaped(x: torch.Tensor) -> list[torch.Tensor]:
        pieces = x.split([ids.numel() for ids in batches])
        return [own.unflatten(0, ids.shape) for own, ids in zip(pieces, batches, strict=True)]

    for layer in encoder.layers:
        hidden, given, _ = _inside(layer, ours, places)
        whole = _inside(layer, theirs, places)[2]
        wanted = whole - given
        effect = (hidden - hidden.mean(0)) * layer.narrow.weight.norm(dim=0)
        # A pivoted Cholesky takes, at each step, the unit that the chosen ones explain least.
        kept = torch.tensor(dpstrf((effect.T @ effect).double().numpy())[1][:units] - 1).long()
        x = torch.nn.functional.pad(hidden[:, kept], (0, 1), value=1).double()
        gram = x.T @ x
        gram += RIDGE * gram.diag().mean() * torch.eye(units + 1)
        fitted = torch.linalg.solve(gram, x.T @ wanted.double()).float()
        layer.widen.weight.data = layer.widen.weight[kept]
        layer.widen.bias.data = layer.widen.bias[kept]
        layer.narrow.weight.data, layer.narrow.bias.data = fitted[:-1].T.contiguous(), fitted[-1]
        ours, theirs = shaped(layer.done(given + x.float() @ fitted)), shaped(layer.done(whole))


def shortsighted(encoder: Any, reach: int) -> None:
    """Tokens further apart than ``reach`` count as that far apart."""
    middle = len(encoder.layers[0].keyed) // 2
    encoder.rows = (encoder.rows - middle).clamp(-reach, reach) + reach
    for layer in encoder.layers:
        for table in (layer.queried, layer.keyed):
            table.data = table[middle - reach : middle + reach + 1].clone()


def fewer_words(encoder: Any, tokenizer: Any, texts: Sequence[str], size: int) -> Any:
    """Keep the pieces that are commonest, in the texts or at large, and give their tokenizer."""
    state = json.loads(tokenizer.to_str())
    pieces = state["model"]["vocab"]
    counts = Counter(i for found in tokenizer.encode_batch(list(texts)) for i in found.ids)
    special = [token for token in state["added_tokens"] if token["content"] != "[MASK]"]
    chances = torch.tensor([score for _, score in pieces]).exp()
    chances[list(counts)] += torch.tensor(list(counts.values())) / counts.total() / OWN_TEXTS
    # Any English text can still be spelt out, letter by letter.
    needed = [i for i, (piece, _) in enumerate(pieces) if len(piece) == 1 and piece < "\u0400"]
    unused = [i for i, (piece, _) in enumerate(pieces) if piece.startswith("<0x")]
    chances[unused] = 0
    chances[[*needed, *(token["id"] for token in special)]] = 2
    kept = sorted(chances.argsort(descending=True, stable=True)[:size].tolist())
    state["model"]["vocab"], state["added_tokens"] = [pieces[i] for i in kept], special
    encoder.words.weight.data = encoder.words.weight[kept]
    return Tokenizer.from_str(json.dumps(state))
