"""Compare trainings on the dev split: python trials.py WORK_FOLDER PLAN...

A plan is what differs from `encoder.Plan`, as in layers=3,passes=1.
"""

import sys
from collections import defaultdict
from pathlib import Path

import batches
import build
import encoder
import lessons
from combiners import Judged, accuracy

from fluency.core.spec import parse_options
from fluency.ranking.pretrained import PARTS
from fluency.ranking.pretrained.reader import Reader


def report(reader: Reader, kind: str) -> str:
    """The share of pairs that the networks order rightly, in each kind of batch."""
    found = defaultdict(list)
    for row in build.dev(kind):
        name, logits = row["batch"].partition("-")[0], reader.logits(kind, lessons.views(row))
        found[name].append(Judged(name, logits, lessons.targets(row)))
    shares = {name: accuracy(own, [x.evidence[:, 0] for x in own]) for name, own in found.items()}
    return ", ".join(f"{name} {share:.3f}" for name, share in shares.items())


def main(work: str, *entries: str) -> None:
    types, rows = encoder.Plan.__annotations__, batches.contexts()
    for entry in entries:
        plan = encoder.Plan(**{name: types[name](x) for name, x in parse_options(entry).items()})
        reader = Reader(encoder.trained(rows, plan, Path(work, f"{entry}.pt")))
        print(entry, *(report(reader, kind) for kind in PARTS), sep="\n  ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
