"""Compare trainings of the encoder on the dev split: python trials.py WORK_FOLDER PLAN...

A plan is what differs from `encoder.Plan`, as in layers=3,taught=0. It needs what build.py's
teacher left in WORK_FOLDER. The plans run side by side, so use a GPU.
"""

import sys
from multiprocessing import get_context
from pathlib import Path
from random import Random

import batches
import build
import encoder
import fitting
import lessons

from fluency.core import modelfile
from fluency.core.spec import parse_options
from fluency.ranking.pretrained.reader import by_evidence


def main(work: str, *entries: str) -> None:
    rng, rows = Random(0), batches.contexts()
    course = encoder.course(rows, build.teaching(Path(work))[1])
    dev = [lessons.as_given(row, rng) for row in rows if row["dev"]]
    unseen = lessons.made(lessons.lessons, encoder.tokenizer(), dev)
    tabular = encoder.by_evidence(course)

    def trial(entry: str) -> None:
        types = encoder.Plan.__annotations__
        plan = encoder.Plan(**{name: types[name](x) for name, x in parse_options(entry).items()})
        network, lines = encoder.trained(course, plan, Path(work, f"{entry}.pt")), [entry]
        for kind, other in tabular.items():
            own = [x for x in unseen if x.kind == kind]
            alone = fitting.read(network, own)
            both = [y + by_evidence(other, x.evidence) for x, y in zip(own, alone, strict=True)]
            lines.append(f"encoder: {lessons.figures(own, alone)}")
            lines.append(f"both:    {lessons.figures(own, both)}")
        print(*lines, sep="\n  ", flush=True)
        model = encoder.packed(network) | {"by_evidence": tabular}
        modelfile.write(Path(work, f"{entry}.fluency"), build.NETWORKS, model)

    for entry in entries:
        get_context("fork").Process(target=trial, args=[entry]).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
