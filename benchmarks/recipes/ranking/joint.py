"""The encoder that reads a scene and its candidates, and the loop that trains it.

A scene and all its candidates go through as one sequence. The mask lets a candidate see the
scene and itself, and the scene see only itself. `ranking/pretrained/reader.py` runs the result.
"""

import time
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
from fluency.ranking.pretrained.reader import LONGEST, LONGEST_SCENE, Encoded
from fluency.ranking.pretrained.views import MARKS, MATCHES

HALF = torch.cpu._is_avx512_bf16_supported()
EVIDENCE, OUTPUTS = 31, 6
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
        self.heads = torch.nn.ParameterDict(
            {kind: torch.zeros(2 * width + EVIDENCE + 1, OUTPUTS) for kind in MATCHES}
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


def loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Each label by itself, and the order of each pair, weighted by how far their ratings differ."""
    known = ~targets.isnan()
    alone = cross_entropy(logits, targets.nan_to_num(), known.float(), reduction="sum")
    gaps = (targets[:, None, 0] - targets[:, 0]).nan_to_num().clamp(min=0)
    order = (gaps * softplus(logits[:, 0] - logits[:, None, 0])).sum()
    return 0.5 * alone + 6 * order / len(logits)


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
    old = [weights for weights in network.encoder.parameters() if weights.requires_grad]
    new = [network.marks, *network.heads.values()]
    optimiser = torch.optim.AdamW([{"params": old}, {"params": new}], betas=(0.9, 0.98), fused=True)
    done, losses = 0, []
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    else:
        warm_start(network, lessons)
    for step, batch in list(enumerate(steps, 1))[done:]:
        now = rate * min(step / min(50, len(steps) / 10), 1.02 - step / len(steps))
        optimiser.param_groups[0]["lr"], optimiser.param_groups[1]["lr"] = now, now * NEW_RATE
        found = network(batch)
        total = sum(loss(y, torch.tensor(x.targets)) for x, y in zip(batch, found, strict=True))
        total.backward()
        torch.nn.utils.clip_grad_norm_([*old, *new], 10.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(total.item() / sum(map(len, found)))
        if step % 100 == 0 or step == len(steps):
            state = {"weights": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**state, "step": step}, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            spent = f"{time.process_time():.0f} CPU seconds"
            print(f"{step}/{len(steps)} loss {np.mean(losses[-100:]):.3f}, {spent}", flush=True)
