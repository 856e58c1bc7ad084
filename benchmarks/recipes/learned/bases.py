"""Compare bases after the same short training: python bases.py WORK_FOLDER BASE:LAYERS[:RANK]..."""

import sys
import time
from functools import partial
from pathlib import Path
from random import Random

import labelled
import progress
from network import Network, train

SAMPLE = 3000
examples = Random(0).sample(labelled.examples(), SAMPLE)
for entry in sys.argv[2:]:
    base, layers, rank = [*entry.split(":"), "0"][:3]
    network = Network(base, int(layers), int(rank), frozen=int(layers) // 4)
    print(entry, flush=True)
    started, checkpoint = time.process_time(), Path(sys.argv[1], entry.replace("/", "-") + ".pt")
    rate, report = 6e-4 if int(rank) else 2e-4, partial(progress.report, every=2)
    train(network, examples, checkpoint, rate=rate, tokens_per_step=320, report=report)
    print(f"{time.process_time() - started:.0f} CPU seconds", flush=True)
