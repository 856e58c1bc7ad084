"""Compare short trainings on the dev split: python trials.py WORK_FOLDER BASE:LAYERS[:public]...

With "public", as many contexts again come from fairytaleqa and ncte-uptake.
"""

import sys
from collections import defaultdict
from pathlib import Path
from random import Random

import batches
import lessons
import numpy as np
from batches import Row
from joint import Joint, train, warm_start
from scipy.stats import spearmanr

import rankstats

CONTEXTS, RATE = 240, 1.5e-4


def logits(network: Joint, row: Row) -> np.ndarray:
    found = np.empty((len(row["candidates"]), 6))
    for members, lesson in lessons.lessons(network.tokenizer, row):
        found[members] = network.read([lesson])[0]
    return found


def report(network: Joint, rows: list[Row]) -> str:
    """The share of pairs ordered rightly; for ncte-uptake, ρ with people's ratings."""
    sets = defaultdict(list)
    for row in rows:
        name = row["kind"] if row["batch"].endswith("-dev") else row["batch"]
        sets[name].append((lessons.targets(row), logits(network, row)))
    figures = {}
    for name, found in sets.items():
        column = 2 if name == "ncte-uptake" else 0
        golds, scores = ([x[:, column] for x in side] for side in zip(*found, strict=True))
        if name == "ncte-uptake":
            figures[name] = spearmanr(np.concatenate(golds), np.concatenate(scores)).statistic
        else:
            figures[name] = rankstats.pairwise_accuracy(golds, scores, nan_policy="omit").statistic
    return ", ".join(f"{name} {figure:.3f}" for name, figure in figures.items())


def main(work: str, *entries: str) -> None:
    rng = Random(0)
    own = [lessons.as_given(row, rng) for row in batches.contexts()]
    public = [list(lessons.ncte_uptake()), list(lessons.fairytaleqa())]
    dev = [row for row in own if row["dev"]][::2]
    dev += [row for rows in public for row in [x for x in rows if x["dev"]][:100]]
    chosen = rng.sample([row for row in own if not row["dev"]], CONTEXTS)
    more = [row for rows in public for row in rng.sample([x for x in rows if not x["dev"]], CONTEXTS // 2)]  # fmt: skip
    for entry in entries:
        base, layers, *extra = entry.split(":")
        network, rows = Joint(base, int(layers)), chosen + more * bool(extra)
        rows = Random(0).sample(rows, len(rows))
        taught = [x for row in rows for _, x in lessons.lessons(network.tokenizer, row)]
        warm_start(network, taught)
        train(network, taught, Path(work, entry.replace("/", "-") + ".pt"), RATE)
        print(
            f"{entry}, {sum(x.size for x in taught):,} tokens: {report(network, dev)}", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
