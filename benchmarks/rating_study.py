"""Rating studies in simulation: python benchmarks/rating_study.py [null power speed]

Ratings are whole numbers from 1 to 5, and each item has 2 of 5 raters. A tenth are missing.
"""

import sys
import time

import numpy as np

from fluency.study import rating

RUNS = 200


def simulated(seed, items, means, raters=5, documents=0, habits=0.3, missing=0.1):
    rng, rows = np.random.default_rng(seed), []
    bias, knack = rng.normal(0, habits, raters), rng.normal(0, 0.3, (documents, len(means)))
    for item in range(items):
        chosen = rng.choice(raters, 2, replace=False)
        quality = rng.normal(means, 0.5) + rng.normal(0, 0.5)
        if documents:
            quality += knack[item % documents]
        for system, value in enumerate(quality):
            for rater in chosen[rng.random(2) >= missing]:
                given = np.clip(round(value + bias[rater] + rng.normal(0, 0.6)), 1, 5)
                row = {"item": item, "system": system, "rater": rater, "rating": given}
                rows.append(row | {"group": item % documents} if documents else row)
    return rows


def found(result):
    return any(x.adjusted_pvalue < 0.05 for x in result.effects.contrasts)


def null():
    for documents in (0, 8):
        runs = [rating.report(simulated(i, 40, [3, 3, 3], 5, documents, 0)) for i in range(RUNS)]
        flagged = np.mean([any(x.flags for x in run.raters.values()) for run in runs])
        print(
            f"3 equal systems, 40 items, {documents} documents: a difference in "
            f"{np.mean(list(map(found, runs))):.1%} of {RUNS} runs, a flagged rater in {flagged:.1%}",
            flush=True,
        )


def power():
    means = [2.8, 3.2]
    pilot = simulated(0, 400, means, missing=0)
    plan = rating.items_needed(0.4, pilot=pilot)
    runs = [rating.report(simulated(i + 1, plan.items, means, missing=0)) for i in range(RUNS)]
    reached = np.mean(list(map(found, runs)))
    print(f"{plan.items} items: planned power {plan.size.power:.1%}, reached {reached:.1%}")


def speed():
    for items, raters in ((100, 5), (1000, 20), (10_000, 1000)):
        rows, start = simulated(0, items, [3, 3.1, 3.2, 3.3], raters), time.process_time()
        rating.report(rows)
        print(f"{len(rows):,} ratings by {raters:,} raters: {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("null", "power", "speed"):
        {"null": null, "power": power, "speed": speed}[name]()
