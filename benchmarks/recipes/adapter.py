"""Train the adapter behind `neural`: python adapter.py EXAMPLES.jsonl OUT.fluency [EARLIER.fluency]

One pass over the examples, with a checkpoint beside them that a second run resumes from.
Given an earlier adapter, it starts from that, and computes in bfloat16.
"""

import json
import sys
import time
from difflib import SequenceMatcher
from pathlib import Path
from random import Random

import numpy as np
import torch
from scipy.stats import spearmanr
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import softplus

from fluency.backends.encoder import Encoder
from fluency.backends.trained import training_record
from fluency.core import modelfile
from fluency.core.normalising import tidy
from fluency.corpora import catalogue
from fluency.scorers.neural import FIRST_BASE
from fluency.text.tokens import fingerprints

BASE, LAYERS, FROZEN, RANK, RATE, TOKENS = "FacebookAI/roberta-base", 12, 3, 16, 5e-4, 400
CONTINUE = len(sys.argv) > 3
earlier = modelfile.read(sys.argv[3], "scorer")["model"] if CONTINUE else None
torch.manual_seed(0)
heads = {"token": np.append(np.zeros(768), -3), "text": np.append(np.zeros(1536), [1, 0.5])}
heads = earlier["heads"] if CONTINUE else heads
model = {"base": BASE, "layers": LAYERS, "base_hash": FIRST_BASE, "adapter": {}, "heads": heads}
encoder = Encoder(model)
if CONTINUE:
    for layer in encoder.network.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.bfloat16()
    encoder.network.forward = torch.autocast("cpu")(encoder.network.forward)
adapter = {}
for name, layer in encoder.network.named_modules():
    if isinstance(layer, torch.nn.Linear) and int(name.split(".")[2]) >= FROZEN:
        up, down = (
            torch.zeros(layer.out_features, RANK),
            torch.randn(RANK, layer.in_features) / layer.in_features**0.5,
        )
        if CONTINUE:
            up, down = (torch.tensor(w, dtype=torch.float32) for w in earlier["adapter"][name])
        adapter[name] = up, down
        layer.register_forward_hook(lambda _, x, y, up=up, down=down: y.add_(x[0] @ down.T @ up.T))
weights = [
    w.requires_grad_()
    for w in (*encoder.heads.values(), *(w for pair in adapter.values() for w in pair))
]
optimiser = torch.optim.AdamW(weights, RATE, betas=(0.9, 0.98), fused=True)


def faults(good, bad):
    """1 for each token that the corruption put in, or that follows what it took out."""
    labels = [0.0] * len(bad)
    for change, _, _, start, end in SequenceMatcher(None, good, bad, autojunk=False).get_opcodes():
        for i in range(start, min(max(end, start + 1), len(bad))) if change != "equal" else ():
            labels[i] = 1.0
    return labels


groups, seen = [], []
for line in Path(sys.argv[1]).read_text().splitlines():
    texts, targets, kinds = zip(*json.loads(line), strict=True)
    ids = [row[:48] for row in encoder.tokenise(texts)["input_ids"]]
    seen += [text for text, kind in zip(texts, kinds, strict=True) if kind in ("good", "rated")]
    clean = kinds[0] in ("good", "statement")
    labels = [
        faults(ids[0], row) if clean and kind != "shuffled" else None
        for row, kind in zip(ids, kinds, strict=True)
    ]
    groups.append(list(zip(ids, targets, labels, strict=True)))
before = [earlier["seen"]] if CONTINUE else []
model |= training_record(np.unique(np.concatenate([fingerprints(seen), *before])))
batches, batch = [], []
for group in sorted(groups, key=lambda group: max(len(row[0]) for row in group)):
    batch.append(group)
    if sum(map(len, batch)) * (max(len(row[0]) for row in group) + 2) >= TOKENS:
        batches.append(batch)
        batch = []
Random(0).shuffle(batches)
dev = list(catalogue.rows("query-wellformedness/dev"))[:500]

checkpoint, first = Path(sys.argv[1] + ".checkpoint"), 0
if checkpoint.exists():
    first, values, state = torch.load(checkpoint)
    optimiser.load_state_dict(state)
    for weight, value in zip(weights, values, strict=True):
        weight.data.copy_(value)
started = time.time()
for step in range(first + 1, len(batches) + 1):
    rows = [(g, *row) for g, group in enumerate(batches[step - 1]) for row in group]
    owner, target = (
        torch.tensor([row[0] for row in rows]),
        torch.tensor([float(row[2]) for row in rows]),
    )
    logits, tokens, _ = encoder.forward([row[1] for row in rows])
    better = (owner[:, None] == owner) & (target[:, None] > target + 0.12)
    loss = (
        cross_entropy(logits, target, reduction="sum")
        + 0.5 * softplus(logits - logits[:, None])[better].sum()
    )
    for row, found in zip(rows, tokens, strict=True):
        if row[3]:
            loss += 0.15 * cross_entropy(
                found[: len(row[3])], torch.tensor(row[3]), reduction="sum"
            )
    optimiser.param_groups[0]["lr"] = RATE * min(step / 60, 1.02 - step / len(batches))
    optimiser.zero_grad()
    (loss / 24).backward()
    torch.nn.utils.clip_grad_norm_(weights, 2.0)
    optimiser.step()
    if step == 20 or step % 300 == 0 or step == len(batches):
        torch.save((step, [w.detach() for w in weights], optimiser.state_dict()), checkpoint)
        model["adapter"] = {
            name: [w.detach().half().numpy() for w in pair] for name, pair in adapter.items()
        }
        model["heads"] = {name: w.detach().numpy() for name, w in encoder.heads.items()}
        stored = {"name": "neural", "settings": {}, "model": model}
        modelfile.write(sys.argv[2], "scorer", stored)
        elapsed = time.time() - started
        rho = spearmanr(
            encoder.run([tidy(row["text"]) for row in dev])[0], [row["rating"] for row in dev]
        )[0]
        print(f"step {step} of {len(batches)}, {elapsed:.0f} s: dev rho {rho:.3f}", flush=True)
