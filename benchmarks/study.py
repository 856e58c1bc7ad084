"""`compare` on 100,000 pairs with scores made elsewhere, and `fluency demo`."""

import sys
import tempfile
from pathlib import Path
from random import Random

from timing import process

rng, path = Random(0), Path(tempfile.mkdtemp()) / "pairs.csv"
with path.open("w") as out:
    print(
        "better,worse,kind",
        *(f"{m}_{s}" for m in "abc" for s in ("better", "worse")),
        sep=",",
        file=out,
    )
    for i in range(100_000):
        good = (
            f"{rng.choice(['Why', 'How', 'When'])} does ball {i // 2} fall{' now' * (i // 2 % 5)}?"
        )
        scores = (rng.gauss(lead, 1) for lead in (1, 0, 0.5, 0, 0.45, 0))
        print(good, f"Why ball {i} does fall?", f"kind {i % 4}", *scores, sep=",", file=out)
for name, command in (("100,000 pairs", ["compare", path]), ("demo", ["demo"])):
    seconds, peak = process(sys.executable, "-m", "fluency", *command)
    print(f"{name}: {seconds:.1f} s, {peak:.0f} MB")
