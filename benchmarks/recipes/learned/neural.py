"""Train `neural`: python neural.py WORK_FOLDER OUT.fluency

It starts from version 1's adapter, and learns each round of labels in turn, mixed with some of
the earlier ones. Run it again after a stop, and it goes on from its checkpoints.
"""

import sys
from pathlib import Path
from random import Random

import export
import labelled
import progress
import sources
import torch
from labelled import SOUND, Example
from network import Network, train

from fluency.core import shipped

RANK, FROZEN = 32, 3
ROUNDS = (1, 2, 3)
RATES = (4e-4, 3e-4)  # in the first round, and in later ones
REPLAYED = {2: 0.25, 3: 0.6}  # by round: earlier sentences for each new one


def from_version_1() -> Network:
    """Its adapter fills half of each factor, and its one kind of fault becomes every kind."""
    first = shipped.get("neural", 1).model
    network = Network(first["base"], first["layers"], RANK, FROZEN)
    with torch.no_grad():
        for name, (up, down) in first["adapter"].items():
            module = network.encoder.get_submodule(name)
            module.up[:, : len(down)], module.down[: len(down)] = map(torch.tensor, (up, down))
        head = torch.tensor(first["heads"]["token"]).float().flatten()
        network.word.weight[:SOUND] += head[:-1]
        network.word.bias[:SOUND] = head[-1] - torch.tensor(SOUND).log()
    return network


def lessons(number: int) -> list[Example]:
    rng = Random(number)
    new = labelled.examples([number])
    if number == 1:
        old = sources.marked(rng)
    else:
        old = rng.sample(labelled.examples(range(number)), int(REPLAYED[number] * len(new)))
    return rng.sample(new + old, len(new + old))


def main(work: str, out: str) -> None:
    network, seen = from_version_1(), []
    for number in ROUNDS:
        examples = lessons(number)
        seen += [example.text for example in examples]
        print(f"round {number}: {len(examples)} sentences", flush=True)
        checkpoint = Path(work, f"neural-{number}.pt")
        train(network, examples, checkpoint, rate=RATES[number > 1], tokens_per_step=384)
    print(progress.report(network))
    export.neural(Path(out), network, seen)


if __name__ == "__main__":
    main(*sys.argv[1:])
