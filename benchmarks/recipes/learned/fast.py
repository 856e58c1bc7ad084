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
import graphs
import labelled
import progress
import pruning
import sources
import synthetic
import teacher
from labelled import Example
from network import Network, train

# Faults show best in this model's tenth layer. Thinning all ten costs less than keeping seven.
BASE, LAYERS = "cross-encoder/nli-deberta-v3-xsmall", 10
UNITS, REACH, PIECES = 768, 24, 40_000
FITTED_ON = 1500  # sentences, for thinning
RULE_MADE, KEPT_UP = 100_000, 15_000  # at first, and mixed into the labels
RATES, HEAD_RATE = (2e-4, 1.5e-4, 1.5e-4), 8e-4


def untrained(work: Path) -> Network:
    """Word vectors stay as they are, so that rare words keep their place among the common."""
    network, good = Network(BASE, LAYERS), synthetic.good_sentences(work)
    encoder = network.encoder
    encoder.words.requires_grad_(False)
    network.tokenizer = pruning.fewer_words(encoder, network.tokenizer, good, PIECES)
    pruning.shortsighted(encoder, REACH)
    sample = Random(0).sample(labelled.examples([1]), FITTED_ON)
    pruning.narrow(encoder, [network.tokenizer.encode(x.text).ids for x in sample], UNITS)
    return network


def by_rule(work: Path) -> list[Example]:
    rng = Random(0)
    return list(islice(synthetic.twins(synthetic.good_sentences(work), rng), RULE_MADE))


def _read(rng: Random) -> list[Example]:
    return [synthetic.careless(x, rng) for x in labelled.examples()] + sources.marked(rng)


def by_reading(work: Path) -> list[Example]:
    rng = Random(1)
    found = _read(rng) + list(islice(synthetic.twins(synthetic.good_sentences(work), rng), KEPT_UP))
    return rng.sample(found, len(found))


def by_teacher(work: Path) -> list[Example]:
    rng = Random(3)
    found = teacher.verdicts(work) + _read(rng)
    return rng.sample(found, len(found))


def main(work: str, out: str) -> None:
    Path(work).mkdir(exist_ok=True)
    network, seen = untrained(Path(work)), []
    for stage, rate in zip((by_rule, by_reading, by_teacher), RATES, strict=True):
        examples = stage(Path(work))
        seen += [example.text for example in examples]
        if stage is by_teacher:  # so it learns with the word vectors that it will ship with
            graphs.round_words(network.encoder.words)
        checkpoint = Path(work, f"fast-{stage.__name__}.pt")
        train(network, examples, checkpoint, rate=rate, head_rate=HEAD_RATE, report=progress.report)
    export.fast(Path(out), network, seen)


if __name__ == "__main__":
    main(*sys.argv[1:])
