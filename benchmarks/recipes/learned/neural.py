"""Train `neural`: python neural.py WORK_FOLDER OUT.fluency

It learns the first four rounds of labels, and then the fifth, which answers its errors, mixed with
some of the earlier ones. Run it again after a stop, and it goes on from its checkpoints.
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
from labelled import Example
from network import Network, train

# This base's last layer holds little but entailment, and its first ones need no change.
BASE, LAYERS, RANK, FROZEN = "cross-encoder/nli-deberta-v3-base", 11, 32, 3
EARLIER, LAST = (1, 2, 3, 4), (5,)  # rounds
RULE_MADE, REPLAYED = 2000, 8000  # sentences
RATES = (6e-4, 3e-4)


def untrained() -> Network:
    return Network(BASE, LAYERS, RANK, FROZEN)


def earlier(work: Path) -> list[Example]:
    rng = Random(1)
    found = [synthetic.careless(x, rng) for x in labelled.examples(EARLIER)] + sources.marked(rng)
    found += islice(synthetic.twins(synthetic.good_sentences(work), rng), RULE_MADE)
    return rng.sample(found, len(found))


def last(work: Path) -> list[Example]:
    rng = Random(2)
    found = labelled.examples(LAST) + rng.sample(earlier(work), REPLAYED)
    return rng.sample(found, len(found))


def main(work: str, out: str) -> None:
    Path(work).mkdir(exist_ok=True)
    network, seen = untrained(), []
    for stage, rate in zip((earlier, last), RATES, strict=True):
        examples = stage(Path(work))
        seen += [example.text for example in examples]
        checkpoint = Path(work, f"neural-{stage.__name__}.pt")
        train(network, examples, checkpoint, rate=rate, report=progress.report)
    export.neural(Path(out), network, seen)


if __name__ == "__main__":
    main(*sys.argv[1:])
