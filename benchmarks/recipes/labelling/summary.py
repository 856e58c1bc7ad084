"""The labelled set's size, and how well a blind second labelling agrees: python summary.py"""

import sys
from collections import Counter
from pathlib import Path

import rankstats

sys.path.append(str(Path(__file__).parents[1] / "learned"))
import labelled


def origin(row):
    return "written" if "family" in row else "public" if "ref" in row else "generated"


def shown(result):
    return f"{result.statistic:.2f} ({result.interval[0]:.2f} to {result.interval[1]:.2f})"


def overlap(one, other):
    return any(a < d and c < b for _, a, b in one["faults"] for _, c, d in other["faults"])


rows = labelled.rows()
sizes = Counter((origin(row), labelled.part_of(row)) for row in rows)
print("| Texts | Train | Dev | Test | Rated 3 or less |\n|---|---|---|---|---|")
for name in ("written", "generated", "public"):
    faulty = [row["rating"] <= 3 for row in rows if origin(row) == name]
    counts = " | ".join(f"{sizes[name, part]:,}" for part in ("train", "dev", "test"))
    print(f"| {name} | {counts} | {sum(faulty) / len(faulty):.0%} |")
print(f"\n{len(rows):,} labels, of {len({row['text'] for row in rows}):,} distinct texts")

first = {(row["source"], row["text"]): row for row in rows}
again = [
    row for path in sorted(labelled.HOME.glob("second/*.jsonl")) for row in labelled.read(path)
]
pairs = [(first[row["source"], row["text"]], row) for row in again]
ratings = [[row["rating"] for row in side] for side in zip(*pairs, strict=True)]
sent = [[int(rating > 3) for rating in side] for side in ratings]
faulty = [(a, b) for a, b in pairs if max(a["rating"], b["rating"]) <= 3]
kinds = [bool({f[0] for f in a["faults"]} & {f[0] for f in b["faults"]}) for a, b in faulty]
print(f"\n{len(pairs)} texts were labelled twice")
print(f"the same verdict: {sum(a == b for a, b in zip(*sent, strict=True)) / len(pairs):.0%}")
print(f"kappa on the verdict: {shown(rankstats.cohen_kappa(*sent))}")
print(f"rho on the rating: {shown(rankstats.spearman(*ratings))}")
print(
    f"of the {len(faulty)} that both would mend, a kind in common: {sum(kinds) / len(faulty):.0%}"
)
print(f"overlapping spans: {sum(overlap(a, b) for a, b in faulty) / len(faulty):.0%}")
