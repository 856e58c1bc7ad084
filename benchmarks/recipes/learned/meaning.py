"""The download-free model of meaning: python meaning.py WORK_FOLDER OUT.fluency

It learns from the labelled groups, and from the pairs that entailment.py's model has judged.
"""

import json
import sys
from itertools import count, islice
from pathlib import Path
from random import Random

import graphs
import meaning_groups as groups
import meaning_progress
import numpy as np
import torch
from loop import optimise
from meaning_groups import Group
from meaning_network import Aligner

from fluency.core import modelfile

BASE = "sentence-transformers/all-MiniLM-L6-v2"
STEPS, GROUPS_PER_STEP = 1600, 12
ENCODER_RATE, HEAD_RATE = 1.5e-4, 1.5e-3
ANCHOR_WEIGHT = 1.5  # keeps each sentence's vector near the base's, whose cosine grades similarity
SMOOTHING = 0.01
DOUBT = 4  # a power of the teacher's chances: it lets many a merely related word pass
LONGEST = 150  # characters; the few longer texts would cost more than they teach


def one_pass(rng: Random, taught: list[Group]) -> list[Group]:
    natural = groups.questions(rng)
    cheat = groups.Cheats(natural, rng)
    written = [groups.triple(row) for row in rng.sample(groups.rows("*.tsv", "train"), 4500)]
    written += [groups.chosen(line, rng) for line in groups.choices("train") * 2]
    for group in written:
        if not group.rough and rng.random() < 0.15:
            group.rough.append(groups.roughened(group.same[0], rng))
    found = [cheat(group, rng.random() < 0.5) for group in written]
    found += [cheat(groups.mended(row), 2) for row in groups.rows("mended/*.tsv", "train")]
    found += [cheat(groups.corrected(row)) for row in rng.sample(groups.spoken("train"), 1000)]
    found += [cheat(group) for group in rng.sample(groups.rewrites(rng), 300)]
    found += [cheat(Group([q], rough=[groups.roughened(q, rng)]), 2) for q in natural[:500]]
    return found + taught


def batches(found: list[Group], rng: Random) -> list[list[Group]]:
    def longest(group: Group) -> int:
        return max(len(text) for pair in group.pairs() for text in pair[:2])

    ordered = sorted(
        (g for g in found if longest(g) <= LONGEST), key=lambda g: longest(g) * rng.uniform(1, 1.3)
    )
    cut = [ordered[i : i + GROUPS_PER_STEP] for i in range(0, len(ordered), GROUPS_PER_STEP)]
    return rng.sample(cut, len(cut))


def loss(network: Aligner, batch: list[Group], anchors: dict[str, np.ndarray]) -> torch.Tensor:
    rows = []
    for group, stranger in zip(batch, batch[1:] + batch[:1], strict=True):
        pairs = list(group.pairs())
        alike = sum(chance for *_, chance in pairs)
        # In each group, the pairs that agree weigh as much as those that don't.
        rows += [
            (
                a,
                b,
                c,
                len(pairs) ** 0.5 / 4 * (c / max(alike, 1) + (1 - c) / max(len(pairs) - alike, 1)),
            )
            for a, b, c in pairs
        ]
        rows.append((group.same[0], stranger.same[-1], 0.0, 0.1))
    found, vectors = network([row[:2] for row in rows])
    chances, weights = torch.tensor([row[2:] for row in rows]).T
    chances = chances * (1 - SMOOTHING)
    misses = -chances * found - (1 - chances) * torch.log(1e-4 - torch.expm1(found))
    drift = sum(
        1 - vectors[text] @ torch.tensor(anchors[group.same[0]])
        for group in batch
        for text in group.same[:1] + group.rough
        if group.same[0] in anchors
    )
    return misses @ weights + ANCHOR_WEIGHT * drift


def trained(base: str, steps: list[list[Group]], checkpoint: Path) -> Aligner:
    network = Aligner(base)
    anchors = network.vectors(sorted({g.same[0] for batch in steps for g in batch[::4]}))
    optimise(
        network,
        steps,
        lambda batch: loss(network, batch, anchors),
        checkpoint,
        lambda name: HEAD_RATE if name.startswith("head") else ENCODER_RATE,
    )
    return network


def write(network: Aligner, path: Path) -> None:
    head = {name: w.numpy().T.copy() for name, w in network.head.state_dict().items()}
    graph = graphs.bert(network.encoder)
    model = {"graph": graph, "tokenizer": network.tokenizer.to_str(), "head": head}
    modelfile.write(path, "scorer", {"name": "meaning", "settings": {}, "model": model})


if __name__ == "__main__":
    work, out = map(Path, sys.argv[1:])
    work.mkdir(exist_ok=True)
    rng, judged = Random(0), json.loads((work / "taught.json").read_text())
    taught = [Group([q], taught=[(t, c**DOUBT) for t, c in texts]) for q, texts in judged]
    passes = (batch for _ in count() for batch in batches(one_pass(rng, taught), rng))
    network = trained(BASE, list(islice(passes, STEPS)), work / "meaning.pt")
    write(network, out)
    meaning_progress.report(lambda pairs: network.read(pairs)[:, 0])
