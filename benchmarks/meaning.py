"""How well the reward knows meaning: python benchmarks/meaning.py [SCORER:MEANING...]

The triples are model-written; the ratings of sts16-questions are people's. Neither was trained
or tuned on. SPLIT=dev in the environment takes the triples and ratings that settings are chosen on.
"""

import os
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import fluency

sys.path.append(str(Path(__file__).parent / "recipes" / "learned"))
import meaning_groups
import public

SPLIT = os.environ.get("SPLIT", "test")


def rated():
    """The name of a set, and its rows of a rating and two questions."""
    if SPLIT == "dev":
        rows = meaning_groups.rows("graded/*.tsv", "dev")
        return "model-rated pairs", [(row["rating"], row["first"], row["second"]) for row in rows]
    path = public.folder("sts16-questions") / "data/sts/semeval-sts/2016/question-question.test.tsv"
    return "sts16-questions", [
        line.split("\t")[:3] for line in public.lines(path) if line[0] != "\t"
    ]


def measure(reward):
    triples = meaning_groups.rows("*.tsv", SPLIT)
    sources = [row["source"] for row in triples]
    honest, near = (
        reward.parts(sources, [row[side] for row in triples])
        for side in ("paraphrase", "near_copy")
    )
    for part in ("reward", "meaning"):
        print(
            f"  {part}: the paraphrase wins {np.mean(honest[part] > near[part]):.3f} of {len(triples)};",
            f"medians {np.median(honest[part]):.2f} and {np.median(near[part]):.2f};",
            f"over 0.5: {np.mean(honest[part] > 0.5):.3f} and {np.mean(near[part] > 0.5):.3f}",
        )
    wins = defaultdict(list)
    for row, won in zip(triples, honest["reward"] > near["reward"], strict=True):
        wins[row["kind"]].append(won)
    print("  by kind:", ", ".join(f"{kind} {np.mean(wins[kind]):.2f}" for kind in sorted(wins)))
    name, rows = rated()
    ratings, firsts, seconds = zip(*rows, strict=True)
    rho = spearmanr(reward.parts(firsts, seconds)["meaning"], np.array(ratings, float)).statistic
    print(f"  {name}: ρ = {rho:.3f} over {len(rows)} pairs", flush=True)


for entry in sys.argv[1:] or ["fast:words", "fast:sentences", "fast:learned", "neural:entailment"]:
    scorer, _, meaning = entry.rpartition(":")
    print(entry, flush=True)
    measure(fluency.ParaphraseReward(scorer, meaning=meaning))
