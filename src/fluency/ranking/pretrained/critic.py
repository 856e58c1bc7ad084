"""A reader from the hub, adapted to judge a question on a passage. Importing this imports PyTorch.

It is shown what the small encoder is shown, but reads the passage anew for each question.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from fluency.backends import hub
from fluency.backends.encoder import adapted
from fluency.ranking.pretrained.reader import encode_candidate, encode_scene
from fluency.ranking.pretrained.views import MARKS, Passage, View
from fluency.ranking.pretrained.wording import spaced

KIND = "AutoModelForQuestionAnswering"
SPAN_FACTS = 6
ROWS = 16  # questions at once
LEAST_LOG, LOG_SCALE = -12, 4  # for a log-probability, to bring it near the states' range
Pair = tuple[np.ndarray, np.ndarray]  # ids, and their marks


def paired(tokenizer: Any, views: Sequence[View]) -> list[Pair]:
    """Each question and its scene, as the reader expects them: a token holds the space before it."""
    scenes = {
        scene: encode_scene(tokenizer, [(spaced(words, " "), roles) for words, roles in scene])
        for scene in {view.scene for view in views}
    }
    pairs = []
    for view in views:
        own = encode_candidate(tokenizer, view._replace(tokens=spaced(view.tokens)))
        scene = scenes[view.scene]
        ids = np.concatenate([own.ids, own.ids[-1:], scene.ids[1:]])
        pairs.append((ids, np.concatenate([own.marks, scene.marks])))
    return pairs


class Network(torch.nn.Module):
    def __init__(self, reader: Any, marks: np.ndarray, head: np.ndarray) -> None:
        super().__init__()
        self.reader = reader
        self.marks, self.head = (
            torch.nn.Parameter(torch.tensor(x, dtype=torch.float32, device=reader.device))
            for x in (marks, head)
        )

    def forward(self, pairs: Sequence[Pair]) -> torch.Tensor:
        """Questions × (the overall rating, then each part)."""
        pad, device = self.reader.config.pad_token_id, self.reader.device
        ids, marks = (
            pad_sequence([torch.from_numpy(x) for x in side], True, filler).to(device)
            for side, filler in zip(zip(*pairs, strict=True), (pad, 0), strict=True)
        )
        given = self.reader.get_input_embeddings()(ids) + marks.float() @ self.marks
        states = self.reader.base_model(inputs_embeds=given, attention_mask=ids != pad)[0].float()
        question, answer, source = (
            marks[..., MARKS.index(name)] > 0 for name in ("passage", "its answer", "source")
        )
        means = [
            (states * own[..., None]).sum(1) / own.sum(1, keepdim=True).clamp(1)
            for own in (question, answer)
        ]
        spans = _span_facts(self.reader.qa_outputs(states).float(), answer, source)
        pooled = torch.cat([states[:, 0], *means, spans, spans.new_ones(len(ids), 1)], 1)
        return pooled @ self.head


def _span_facts(logits: torch.Tensor, answer: torch.Tensor, source: torch.Tensor) -> torch.Tensor:
    """How surely the reader's own answer starts, and ends: nowhere, in the intended one, at its edge."""
    allowed = answer | source
    allowed[:, 0] = True  # the reader points here when it finds no answer
    logs = logits.masked_fill(~allowed[..., None], -1e4).log_softmax(1)
    inside = answer[..., None].expand_as(logs)
    edges = inside & ~torch.stack([answer.roll(1, 1), answer.roll(-1, 1)], 2)
    found = [logs.masked_fill(~own, -1e4).logsumexp(1) * own.any(1) for own in (inside, edges)]
    return torch.cat([logs[:, 0], *found], 1).clamp(LEAST_LOG) / LOG_SCALE


class Critic:
    def __init__(self, model: Mapping[str, Any]) -> None:
        reader, tokenizer = adapted(model, "auto", None, KIND)
        self._network = Network(reader, model["marks"], model["head"])
        self._tokenizer = hub.bare(tokenizer)

    @torch.inference_mode()
    def logits(self, setting: Passage, texts: Sequence[str]) -> np.ndarray:
        """Questions × (the overall rating, then each part)."""
        batches = (texts[start : start + ROWS] for start in range(0, len(texts), ROWS))
        pairs = (paired(self._tokenizer, list(map(setting.view, own))) for own in batches)
        return torch.cat(list(map(self._network, pairs))).cpu().numpy()
