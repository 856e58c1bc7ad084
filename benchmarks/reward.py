"""The reward: python benchmarks/reward.py [fast neural speed]

The reward was designed on disfl-qa's training split and on mqr's first 400 pairs, which are
left out here. PAIRS=N in the environment takes a seeded sample of each set.
"""

import os
import re
import sys
from functools import partial
from random import Random

import numpy as np
from timing import best

import fluency
from fluency.corpora import catalogue
from fluency.reward.reward import _source
from fluency.reward.wording import entry

SETS = {
    "mqr": list(catalogue.rows("mqr", "pairs"))[400:],
    "disfl-qa": list(catalogue.rows("disfl-qa/dev", "pairs")),
}
if size := os.environ.get("PAIRS"):
    SETS = {name: Random(0).sample(rows, int(size)) for name, rows in SETS.items()}


def numbers(text):
    return set(re.findall(r"\d+", text))


def audit(spec):
    for name, rows in SETS.items():
        (found,) = fluency.audit(rows, spec, search=0).results.values()
        print(
            f"  {name}:",
            ", ".join(f"{kind} {a.rate:.3f} of {a.n}" for kind, a in found.items()),
            flush=True,
        )
        # No reward can tell which number is right when the source gives none.
        stated = [
            r for r in rows if numbers(r["better"]) and numbers(r["better"]) <= numbers(r["worse"])
        ]
        (found,) = fluency.audit(stated, spec, search=0).results.values()
        a = found["changed number"]
        print(
            f"  {name}: changed number, where the source states it, {a.rate:.3f} of {a.n}",
            flush=True,
        )


def speed():
    """The ratios of 21 alternating runs. Each starts with no source or word known to the reward."""
    scorer = fluency.load("fast")
    for name, rows in SETS.items():
        sources, texts = ([row[side] for row in rows] for side in ("worse", "better"))
        times = []
        for _ in range(21):
            _source.cache_clear()
            entry.cache_clear()
            reward = fluency.ParaphraseReward(scorer)
            jobs = partial(scorer.score, texts), partial(reward.score, sources, texts)
            times.append([best(job, 1) for job in jobs])
        low, median, high = np.percentile([whole / bare for bare, whole in times], [25, 50, 75])
        print(
            f"  {name}, a new source for every candidate: {median:.2f}× the scorer's time (quartiles {low:.2f} and {high:.2f})"
        )


for part in sys.argv[1:] or ["speed", "fast", "neural"]:
    print(part, flush=True)
    audit(part) if part in ("fast", "neural") else globals()[part]()
