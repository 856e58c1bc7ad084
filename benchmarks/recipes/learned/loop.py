"""One pass of AdamW over given batches, which goes on from its checkpoint if there is one."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

HALF = torch.cpu._is_avx512_bf16_supported()  # without those instructions, bfloat16 is slower


def learnt(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {name: weights for name, weights in network.named_parameters() if weights.requires_grad}


def optimise(
    network: torch.nn.Module,
    batches: Sequence[Sequence[Any]],
    loss: Callable[[Any], torch.Tensor],
    checkpoint: Path,
    rate: Callable[[str], float],
) -> None:
    """``loss`` is a batch's total. ``rate`` gives the highest learning rate of each named weight."""
    by_rate: dict[float, list[torch.Tensor]] = {}
    for name, weights in learnt(network).items():
        by_rate.setdefault(rate(name), []).append(weights)
    groups = [{"params": members} for members in by_rate.values()]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
    started, losses, warmup = time.process_time(), [], min(100, len(batches) / 10)
    for step, batch in list(enumerate(batches, 1))[first:]:
        for group, highest in zip(optimiser.param_groups, by_rate, strict=True):
            group["lr"] = highest * min(step / warmup, 1.02 - step / len(batches))
        total = loss(batch)
        total.backward()
        torch.nn.utils.clip_grad_norm_(learnt(network).values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(total.item() / len(batch))
        if step % 200 == 0 or step == len(batches):
            state = {"weights": learnt(network), "optimiser": optimiser.state_dict(), "step": step}
            torch.save(state, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            minutes = (time.process_time() - started) / 60
            mean = np.mean(losses[-200:])
            print(f"{step}/{len(batches)} loss {mean:.3f} {minutes:.1f} CPU min", flush=True)
