"""Group relative policy optimisation (Shao and others, 2024), for an encoder-decoder.

TRL's trainer takes only decoders. As with its defaults, each batch of samples gives one update,
so the clipped ratio is always 1; there is no KL term; and the loss is a mean over tokens.
"""

import json
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from loop import learnt
from paraphraser_network import Network

from fluency import ParaphraseReward
from fluency.backends.seq2seq import prompt

GROUP = 6  # samples of each prompt
RATE, WARMUP = 2e-4, 10
LEAST_SPREAD = 0.05  # added to a group's deviation, so that near ties are not blown up
SAVED_EVERY = 50


def _step(
    network: Network, reward: ParaphraseReward, batch: Sequence[tuple[str, str]]
) -> list[dict]:
    """Leaves the gradient on the adapter, and returns the samples with their rewards."""
    rows = network.sample([prompt(*asked) for asked in batch], GROUP)
    asked = [pair for pair in batch for _ in range(GROUP)]
    texts = network.tokenizer.batch_decode(rows, skip_special_tokens=True)
    parts = reward.parts([source for _, source in asked], texts)
    groups = parts["reward"].reshape(-1, GROUP)
    spread = groups.std(1, keepdims=True) + LEAST_SPREAD
    advantages = ((groups - groups.mean(1, keepdims=True)) / spread).ravel()
    merged: dict[tuple[str, tuple[int, ...]], float] = {}  # equal samples need one pass
    for pair, row, advantage in zip(asked, rows, advantages.tolist(), strict=True):
        if abs(advantage) > 1e-3:
            merged[prompt(*pair), row] = merged.get((prompt(*pair), row), 0) + advantage
    if merged:
        chances = network.log_probabilities(*zip(*merged, strict=True))
        (-chances @ torch.tensor(list(merged.values())) / sum(map(len, rows))).backward()
    return [
        {"task": task, "source": source, "text": text}
        | {name: round(float(values[i]), 3) for name, values in parts.items()}
        for i, ((task, source), text) in enumerate(zip(asked, texts, strict=True))
    ]


def train(
    network: Network,
    reward: ParaphraseReward,
    batches: Sequence[Sequence[tuple[str, str]]],
    work: Path,
) -> list[dict]:
    """A batch holds (task, source) pairs. Every sample is returned, and kept in samples.jsonl."""
    checkpoint, samples, first = work / "grpo.pt", [], 0
    optimiser = torch.optim.AdamW(learnt(network).values(), betas=(0.9, 0.98), fused=True)
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        first, samples = saved["step"], saved["samples"]
    started = time.process_time()
    for step, batch in list(enumerate(batches, 1))[first:]:
        torch.manual_seed(step)
        optimiser.param_groups[0]["lr"] = RATE * min(step / WARMUP, 1)
        samples += [{"step": step, **sample} for sample in _step(network, reward, batch)]
        torch.nn.utils.clip_grad_norm_(learnt(network).values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if step % SAVED_EVERY == 0 or step == len(batches):
            state = {"weights": learnt(network), "optimiser": optimiser.state_dict()}
            torch.save({**state, "step": step, "samples": samples}, work / "grpo.partial")
            (work / "grpo.partial").replace(checkpoint)
            (work / "samples.jsonl").write_text("".join(json.dumps(x) + "\n" for x in samples))
            mean = np.mean([x["reward"] for x in samples if x["step"] > step - SAVED_EVERY])
            minutes = (time.process_time() - started) / 60
            print(f"{step}/{len(batches)} reward {mean:.3f} {minutes:.1f} CPU min", flush=True)
    return samples
