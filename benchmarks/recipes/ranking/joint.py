"""The encoder that reads a scene and its candidates.

A scene and all its candidates go through as one sequence. The mask lets a candidate see the
scene and itself, and the scene see only itself. `ranking/pretrained/reader.py` runs the result.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from fitting import OUTPUTS, device, halved, stacked
from torch.nn.functional import gelu, pad
from torch.nn.functional import scaled_dot_product_attention as attention

from fluency.backends import hub
from fluency.ranking.contexts import Context
from fluency.ranking.pretrained.reader import LONGEST, LONGEST_SCENE
from fluency.ranking.pretrained.views import MARKS, Dialogue, Passage

from graphs import round_words  # isort: skip  # fitting has put ../learned on the path


class Lesson(NamedTuple):
    kind: str
    ids: np.ndarray
    marks: np.ndarray
    places: np.ndarray
    owners: np.ndarray  # of each token: 0 for the scene, and candidates from 1
    evidence: np.ndarray
    targets: np.ndarray  # candidates × OUTPUTS, from 0 to 1; NaN if unknown

    @property
    def size(self) -> int:
        return len(self.ids)


class Joint(torch.nn.Module):
    def __init__(self, base: str, layers: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.encoder, tokenizer = hub.pretrained(
            "AutoModel", base, num_hidden_layers=layers, add_pooling_layer=False
        )
        self.tokenizer = hub.bare(tokenizer)
        round_words(self.encoder.embeddings.word_embeddings)
        self.encoder.embeddings.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.marks = torch.nn.Parameter(torch.zeros(len(MARKS), width))
        settings = {"passage": Passage("A", "A"), "dialogue": Dialogue(Context((), ()))}
        sizes = {kind: 2 * width + len(x.view("A").evidence) + 1 for kind, x in settings.items()}
        self.heads = torch.nn.ParameterDict(
            {kind: torch.zeros(size, OUTPUTS) for kind, size in sizes.items()}
        )
        self.to(device())

    def places(self) -> torch.Tensor:
        """Each position's vector, with its token type: a scene is the second text of a pair."""
        own = self.encoder.embeddings
        at = torch.arange(LONGEST + LONGEST_SCENE, device=self.marks.device)
        return own.position_embeddings(at) + own.token_type_embeddings((at >= LONGEST).long())

    def forward(self, lessons: Sequence[Lesson]) -> torch.Tensor:
        """Lessons × candidates × ``OUTPUTS``."""
        kinds, ids, marks, places, owners, evidence, _ = zip(*lessons, strict=True)
        ids, marks, places, evidence = map(stacked, (ids, marks, places, evidence))
        own, owners = self.encoder.embeddings, stacked(owners, -1)[:, None]
        x = own.LayerNorm(own.word_embeddings(ids) + self.places()[places])
        x = x + marks.float() @ self.marks
        seen = ((owners == owners.mT) | (owners == 0))[:, None]
        with halved():
            for layer in self.encoder.encoder.layer:
                x = _layer(layer, x, seen)
        members = owners == 1 + torch.arange(evidence.shape[1], device=x.device)[:, None]
        mean = members / members.sum(2, keepdim=True).clamp(1)
        first = (members & (places == 0)[:, None]).float()
        given = torch.cat([mean @ x.float(), first @ x.float(), evidence], 2)
        return pad(given, (0, 1), value=1) @ self.heads[kinds[0]]


def _layer(layer: torch.nn.Module, x: torch.Tensor, seen: torch.Tensor) -> torch.Tensor:
    own, out = layer.attention.self, layer.attention.output
    parts = (
        part(x).unflatten(2, (own.num_attention_heads, -1)).transpose(1, 2)
        for part in (own.query, own.key, own.value)
    )
    query, key, value = (part.float() for part in parts)
    with torch.autocast(x.device.type, enabled=False):  # a CPU is slower at this in bfloat16
        heard = attention(query, key, value, seen)
    x = out.LayerNorm(out.dense(heard.transpose(1, 2).flatten(2)) + x)
    return layer.output.LayerNorm(layer.output.dense(gelu(layer.intermediate.dense(x))) + x)
