"""A small network that judges a candidate by its evidence alone, without reading it.

It cannot learn a writer's manner, as the encoder does, so the two err in different ways.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from fitting import OUTPUTS, loss
from joint import Lesson
from torch.nn.functional import dropout
from torch.nn.utils.rnn import pad_sequence

MEMBERS, WIDTH = 4, 64  # trained apart, and stored as one wide layer
PASSES, LESSONS_PER_STEP, RATE, DECAY, DROPOUT = 4, 32, 4e-3, 0.1, 0.15


def trained(lessons: Sequence[Lesson]) -> dict[str, np.ndarray]:
    """What ``ranking.pretrained.reader.by_evidence`` runs."""
    torch.manual_seed(0)
    every = np.concatenate([x.evidence for x in lessons])
    centre, spread = every.mean(0), every.std(0) + 0.1
    data = [
        (torch.tensor((x.evidence - centre) / spread), torch.tensor(x.targets)) for x in lessons
    ]
    first = torch.nn.Linear(len(centre), MEMBERS * WIDTH)
    second = torch.nn.Parameter(torch.zeros(MEMBERS, WIDTH, OUTPUTS))
    optimiser = torch.optim.AdamW([*first.parameters(), second], RATE, weight_decay=DECAY)
    rng, starts = Random(0), range(0, len(data), LESSONS_PER_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, PASSES * len(starts))
    for _ in range(PASSES):
        rng.shuffle(data)
        for start in starts:
            given, targets = zip(*data[start : start + LESSONS_PER_STEP], strict=True)
            hidden = dropout(first(pad_sequence(given, True)).relu(), DROPOUT)
            logits = hidden.unflatten(2, (MEMBERS, WIDTH)).movedim(2, 0) @ second[:, None]
            loss(logits, pad_sequence(targets, True, np.nan)).backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    weights = first.weight.detach().numpy().T / spread[:, None]
    return {
        "first": weights,
        "bias": first.bias.detach().numpy() - centre @ weights,
        "second": second.detach().flatten(0, 1).numpy() / MEMBERS,
    }
