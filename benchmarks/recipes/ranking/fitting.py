"""What the ranker's networks share in training: the device, the loss, and a pass over lessons."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import softplus
from torch.nn.utils.rnn import pad_sequence

from fluency.backends import hub

sys.path.append(str(Path(__file__).parents[1] / "learned"))
from loop import HALF, optimise

OUTPUTS = 6  # the rating, then each part
ALIKE = 32  # tokens by which the lessons of a step may differ


def device() -> torch.device:
    return hub.device("auto")


def halved() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=HALF or device().type != "cpu")


def stacked(arrays: Sequence[np.ndarray], filler: float = 0) -> torch.Tensor:
    return pad_sequence(list(map(torch.from_numpy, arrays)), True, filler).to(device())


def loss(logits: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Each label by itself, and the order of each pair, weighted by how far their ratings differ.

    ``wanted`` is lessons × candidates × ``OUTPUTS``, with NaN for the unknown and for padding.
    ``logits`` may have more axes before those.
    """
    known = ~wanted.isnan()
    alone = cross_entropy(
        logits, wanted.nan_to_num().expand_as(logits), known.float(), reduction="sum"
    )
    gaps = (wanted[..., None, 0] - wanted[..., None, :, 0]).nan_to_num().relu()
    order = gaps * softplus(logits[..., None, :, 0] - logits[..., None, 0])
    return 0.5 * alone + 6 * (order.sum((-1, -2)) / known.any(2).sum(1)).sum()


def steps(lessons: Sequence[Any], tokens: int) -> list[list[Any]]:
    """In about the order given. A step's lessons are of one kind, and alike in size."""
    found, filling = [], defaultdict(list)
    for lesson in lessons:
        key = lesson.kind, lesson.size // ALIKE
        filling[key].append(lesson)
        if sum(x.size for x in filling[key]) >= tokens:
            found.append(filling.pop(key))
    return found + list(filling.values())


def train(
    network: torch.nn.Module, given: list[list[Any]], checkpoint: Path, rate: Callable[[str], float]
) -> None:
    """One pass over the steps. A second run goes on from the checkpoint."""

    def total(batch: Sequence[Any]) -> torch.Tensor:
        return loss(network(batch), stacked([x.targets for x in batch], np.nan))

    optimise(network, given, total, checkpoint, rate)
