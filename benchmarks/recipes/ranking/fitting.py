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
LESSONS_PER_STEP = 32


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


def steps(lessons: Sequence[Any]) -> list[list[Any]]:
    """In about the order given, and each of one kind."""
    found, filling = [], defaultdict(list)
    for lesson in lessons:
        filling[lesson.kind].append(lesson)
        if len(filling[lesson.kind]) == LESSONS_PER_STEP:
            found.append(filling.pop(lesson.kind))
    return found + list(filling.values())


def train(
    network: torch.nn.Module, lessons: Sequence[Any], checkpoint: Path, rate: Callable[[str], float]
) -> None:
    """One pass. A second run goes on from the checkpoint."""

    def total(batch: Sequence[Any]) -> torch.Tensor:
        return loss(network(batch), stacked([x.targets for x in batch], np.nan))

    optimise(network, steps(lessons), total, checkpoint, rate)


@torch.inference_mode()
def read(network: torch.nn.Module, lessons: Sequence[Any]) -> list[np.ndarray]:
    """The logits of each lesson's candidates. The lessons are of one kind."""
    return [
        logits[: len(lesson.targets)]
        for batch in steps(lessons)
        for lesson, logits in zip(batch, network(batch).cpu().numpy(), strict=True)
    ]
