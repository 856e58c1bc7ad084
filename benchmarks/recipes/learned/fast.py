"""Train `fast`: python fast.py WORK_FOLDER OUT.fluency

A small encoder learns little from the labels alone, so it first learns faults made by rule,
and last `neural`'s verdicts on natural text. Run it again after a stop, and it goes on from its
checkpoints.
"""

import sys
from itertools import islice
from pathlib import Path
from random import Random

import export
import labelled
import progress
import sources
import synthetic
import teacher
from labelled import Example
from network import Network, train

# Faults show best in this model's fifth layer; the later ones keep little but the topic.
BASE, LAYERS = "sentence-transformers/all-MiniLM-L12-v2", 5
RULE_MADE = 220_000
PASSES, KEPT_UP = 2, 10_000  # over the labels, and the rule-made sentences mixed into each
RATES = (2.5e-4, 1.5e-4, 1.5e-4)


def untrained() -> Network:
    """Word vectors stay as they are, so that rare words keep their place among the common."""
    network = Network(BASE, LAYERS)
    network.encoder.embeddings.word_embeddings.requires_grad_(False)
    return network


def by_rule(work: Path) -> list[Example]:
    rng = Random(0)
    return list(islice(synthetic.twins(synthetic.good_sentences(work), rng), RULE_MADE))


def by_reading(work: Path) -> list[Example]:
    rng, found = Random(1), []
    read = labelled.examples([1, 2, 3]) + sources.marked(rng)
    twins = synthetic.twins(synthetic.good_sentences(work), rng)
    for _ in range(PASSES):
        mixed = read + list(islice(twins, KEPT_UP))
        found += rng.sample(mixed, len(mixed))
    return found


def by_teacher(work: Path) -> list[Example]:
    """Twice through the teacher's verdicts and the last round's labels; once through the rest."""
    rng, found = Random(3), []
    twice = teacher.verdicts(work) + labelled.examples([4])
    once = labelled.examples([1, 2, 3]) + sources.marked(rng)
    rng.shuffle(once)
    for half in (once[::2], once[1::2]):
        found += rng.sample(twice + half, len(twice + half))
    return found


def main(work: str, out: str) -> None:
    network, seen = untrained(), []
    for stage, rate in zip((by_rule, by_reading, by_teacher), RATES, strict=True):
        examples = stage(Path(work))
        seen += [example.text for example in examples]
        checkpoint = Path(work, f"fast-{stage.__name__}.pt")
        train(network, examples, checkpoint, rate=rate, report=progress.report)
    export.fast(Path(out), network, seen)


if __name__ == "__main__":
    main(*sys.argv[1:])
