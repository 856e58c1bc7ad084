"""Adapt a reader from the hub to judge questions on passages. build.py calls this."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import asked
import fitting
import lessons
import numpy as np
import torch
from batches import Row
from fitting import OUTPUTS
from lowrank import LowRank, adapter_of
from torch.nn.utils.rnn import pad_sequence

from fluency.backends import hub
from fluency.ranking.pretrained.critic import KIND, SPAN_FACTS, Network, Pair, paired
from fluency.ranking.pretrained.views import MARKS

BASE, RANK, RATE, TOKENS_PER_STEP = "deepset/tinyroberta-squad2", 8, 6e-4, 1400
MOST, ASKED = 5, 350  # candidates of a context; contexts of the asked questions


class Lesson(NamedTuple):
    kind: str
    pairs: list[Pair]
    targets: np.ndarray

    @property
    def size(self) -> int:
        return sum(len(ids) for ids, _ in self.pairs)


class Learner(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        reader, tokenizer = hub.pretrained(KIND, BASE)
        self.tokenizer = hub.bare(tokenizer)
        reader.requires_grad_(False)
        for name, module in list(reader.named_modules()):
            if isinstance(module, torch.nn.Linear) and ".layer." in name:
                reader.set_submodule(name, LowRank(module, RANK))
        width = reader.config.hidden_size
        head = np.zeros((3 * width + SPAN_FACTS + 1, OUTPUTS))
        # From the start, to find the intended answer is good, and to find none is bad.
        head[3 * width + 2 : 3 * width + 4, [0, 5]] = head[-1, [0, 5]] = 1
        head[3 * width : 3 * width + 2, 4] = -1
        self.network = Network(reader.to(fitting.device()), np.zeros((len(MARKS), width)), head)

    def forward(self, batch: Sequence[Lesson]) -> torch.Tensor:
        with fitting.halved():
            logits = self.network([pair for lesson in batch for pair in lesson.pairs]).float()
        return pad_sequence(logits.split([len(lesson.pairs) for lesson in batch]), True)

    def lesson(self, row: Row, rng: Random) -> Lesson:
        row = row | {"candidates": rng.sample(row["candidates"], min(MOST, len(row["candidates"])))}
        return Lesson(row["kind"], paired(self.tokenizer, lessons.views(row)), lessons.targets(row))


def trained(rows: list[Row], checkpoint: Path) -> dict[str, Any]:
    """What ``ranking.pretrained.critic.Critic`` runs, but for the base's hash."""
    learner, rng = Learner(), Random(0)
    rows = [lessons.as_given(x, rng) for x in rows if x["kind"] == "passage" and not x["dev"]]
    rows += rng.sample(asked.rows(asked.written(), rng), ASKED)
    given = [learner.lesson(row, rng) for row in rng.sample(rows, len(rows))]

    def rate(name: str) -> float:
        return RATE / 2 if name.endswith("head") else RATE

    fitting.train(learner, fitting.steps(given, TOKENS_PER_STEP), checkpoint, rate)
    network = learner.network.cpu()
    own = {name: getattr(network, name).detach().half().numpy() for name in ("marks", "head")}
    return {"base": BASE, "config": {}, "adapter": adapter_of(network.reader), **own}
