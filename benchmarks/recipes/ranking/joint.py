"""The encoder that reads a scene and its candidates, and the loop that trains it.

A scene and all its candidates go through as one sequence. The mask lets a candidate see the
scene and itself, and the scene see only itself. `ranking/pretrained/reader.py` runs the result.
"""

import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import gelu, pad, softplus
from torch.nn.functional import scaled_dot_product_attention as attention

from fluency.backends import hub
from fluency.ranking.contexts import Context
from fluency.ranking.pretrained.reader import LONGEST, LONGEST_SCENE, Encoded
from fluency.ranking.pretrained.views import MARKS, Dialogue, Passage

sys.path.append(str(Path(__file__).parents[1] / "learned"))
from loop import HALF, optimise

OUTPUTS = 6
TOKENS_PER_STEP = 600
ROWS = 32  # a step is padded to a multiple of this, since each new shape has a kernel compiled
NEW_RATE = 12  # the marks and heads start from nothing, so they learn this much faster


class Lesson(NamedTuple):
    kind: str
    scene: Encoded
    candidates: list[Encoded]
    evidence: np.ndarray
    targets: np.ndarray  # candidates × (the rating, then each part), from 0 to 1; NaN if unknown

    @property
    def size(self) -> int:
        return sum(len(text.ids) for text in (self.scene, *self.candidates))


class Joint(torch.nn.Module):
    def __init__(self, base: str, layers: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.encoder, tokenizer = hub.pretrained(
            "AutoModel", base, num_hidden_layers=layers, add_pooling_layer=False
        )
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.encoder.embeddings.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.marks = torch.nn.Parameter(torch.zeros(len(MARKS), width))
        settings = {"passage": Passage("A", "A"), "dialogue": Dialogue(Context((), ()))}
        sizes = {kind: 2 * width + len(x.view("A").evidence) + 1 for kind, x in settings.items()}
        self.heads = torch.nn.ParameterDict(
            {kind: torch.zeros(size, OUTPUTS) for kind, size in sizes.items()}
        )

    def places(self) -> torch.Tensor:
        """Each position's vector, with its token type: a scene is the second text of a pair."""
        own, at = self.encoder.embeddings, torch.arange(LONGEST + LONGEST_SCENE)
        return own.position_embeddings(at) + own.token_type_embeddings((at >= LONGEST).long())

    def forward(self, lessons: Sequence[Lesson]) -> list[torch.Tensor]:
        texts = [text for lesson in lessons for text in (lesson.scene, *lesson.candidates)]
        ids, marks, places = (torch.tensor(np.concatenate(x)) for x in zip(*texts, strict=True))
        own, sizes = self.encoder.embeddings, [len(text.ids) for text in texts]
        x = own.LayerNorm(own.word_embeddings(ids) + self.places()[places]) + marks @ self.marks
        x = pad(x, (0, 0, 0, -len(x) % ROWS))
        masks = list(map(_mask, lessons))
        with torch.autocast("cpu", enabled=HALF):
            for layer in self.encoder.encoder.layer:
                x = _layer(layer, x, masks)
        states, found = iter(x[: len(ids)].float().split(sizes)), []
        for lesson in lessons:
            _, *candidates = islice(states, 1 + len(lesson.candidates))
            pooled = torch.stack([torch.cat([s.mean(0), s[0]]) for s in candidates])
            given = pad(torch.cat([pooled, torch.tensor(lesson.evidence)], 1), (0, 1), value=1)
            found.append(given @ self.heads[lesson.kind])
        return found

    @torch.inference_mode()
    def read(self, lessons: Sequence[Lesson]) -> list[np.ndarray]:
        return [logits.numpy() for logits in self(lessons)]


def _mask(lesson: Lesson) -> torch.Tensor:
    sizes = torch.tensor([len(text.ids) for text in (lesson.scene, *lesson.candidates)])
    owner = torch.arange(len(sizes)).repeat_interleave(sizes)
    return torch.where((owner[:, None] != owner) & (owner > 0), -torch.inf, 0.0)


def _layer(layer: torch.nn.Module, x: torch.Tensor, masks: list[torch.Tensor]) -> torch.Tensor:
    """A BERT layer over several lessons, one after another."""
    own, out, rounded = layer.attention.self, layer.attention.output, x.bfloat16() if HALF else x
    sizes = [*map(len, masks), len(x) - sum(map(len, masks))]
    queries, keys, values = (
        part(rounded).float().unflatten(1, (own.num_attention_heads, -1)).split(sizes)
        for part in (own.query, own.key, own.value)
    )
    with torch.autocast("cpu", enabled=False):
        mixed = [
            attention(*(part.transpose(0, 1)[None] for part in parts), mask)[0].transpose(0, 1)
            for *parts, mask in zip(queries, keys, values, masks, strict=False)
        ]
    x = out.LayerNorm(out.dense(torch.cat([*mixed, values[-1]]).flatten(1)) + x)
    return layer.output.LayerNorm(layer.output.dense(gelu(layer.intermediate.dense(x))) + x)


def loss(logits: torch.Tensor, targets: Sequence[torch.Tensor]) -> torch.Tensor:
    """Each label by itself, and the order of each pair, weighted by how far their ratings differ.

    ``logits`` has a row for each candidate of several lessons, and may have more axes before.
    """
    wanted = torch.cat(list(targets)).expand_as(logits)
    alone = cross_entropy(logits, wanted.nan_to_num(), (~wanted.isnan()).float(), reduction="sum")
    gaps = torch.block_diag(*((x[:, None, 0] - x[:, 0]).nan_to_num() / len(x) for x in targets))
    better, worse = (gaps > 0).nonzero().T
    order = gaps[better, worse] * softplus(logits[..., worse, 0] - logits[..., better, 0])
    return 0.5 * alone + 6 * order.sum()


def warm_start(network: Joint, lessons: Sequence[Lesson]) -> None:
    """The heads start from what the evidence alone says, so the encoder learns what it misses."""
    for kind, head in network.heads.items():
        own = [x for x in lessons if x.kind == kind]
        given = np.concatenate([x.evidence for x in own])
        for column, wanted in enumerate(np.concatenate([x.targets for x in own]).T):
            x, y = given[~np.isnan(wanted)], wanted[~np.isnan(wanted)]
            fitted = LogisticRegression(C=0.3, max_iter=500).fit(
                np.vstack([x, x]), np.repeat([1, 0], len(y)), np.concatenate([y, 1 - y])
            )
            weights = np.append(fitted.coef_, fitted.intercept_)
            head.data[-len(weights) :, column] = torch.tensor(weights)


def train(network: Joint, lessons: Sequence[Lesson], checkpoint: Path, rate: float) -> None:
    """One pass, in the order given. A second run goes on from the checkpoint."""
    steps: list[list[Lesson]] = [[]]
    for lesson in lessons:
        if sum(x.size for x in steps[-1]) + lesson.size / 2 > TOKENS_PER_STEP:
            steps.append([])
        steps[-1].append(lesson)

    def total(batch: Sequence[Lesson]) -> torch.Tensor:
        return loss(torch.cat(network(batch)), [torch.tensor(x.targets) for x in batch])

    def rate_of(name: str) -> float:
        return rate if name.startswith("encoder") else rate * NEW_RATE

    optimise(network, steps, total, checkpoint, rate_of)
