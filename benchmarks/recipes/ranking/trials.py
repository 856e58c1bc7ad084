"""Compare trainings on the dev split: python trials.py WORK_FOLDER PLAN...

A plan is what differs from `encoder.Plan`, as in layers=3,passes=1.
"""

import sys
from collections import defaultdict
from pathlib import Path

import batches
import encoder
import lessons
import numpy as np

import build
from fluency.core.spec import parse_options
from fluency.ranking.pretrained.reader import Reader


def report(reader: Reader, kind: str) -> str:
    """The share of pairs that the networks order rightly, in each kind of batch."""
    right = defaultdict(list)
    for row in build.dev(kind):
        found, wanted = reader.logits(kind, lessons.views(row))[:, 0], lessons.targets(row)[:, 0]
        ordered = (found[:, None] > found)[wanted[:, None] > wanted]
        right[row["batch"].partition("-")[0]] += ordered.tolist()
    return ", ".join(f"{name} {np.mean(own):.3f}" for name, own in right.items())


def main(work: str, *entries: str) -> None:
    types = encoder.Plan.__annotations__
    for entry in entries:
        plan = encoder.Plan(**{name: types[name](x) for name, x in parse_options(entry).items()})
        reader = Reader(encoder.trained(batches.contexts(), plan, Path(work, f"{entry}.pt")))
        print(entry, *(report(reader, kind) for kind in batches.PARTS), sep="\n  ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
