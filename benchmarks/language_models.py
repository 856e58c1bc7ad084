"""`lm` on a BLiMP sample, its memory as input grows, and what bfloat16 does to rank order."""

import sys
import tempfile
from pathlib import Path
from random import Random

from timing import process

# First, while this process is small: a child's peak memory starts from its parent's.
for spec, sizes in (("lm", (2100, 8400)), ("fast", (2100, 21000))):
    for size in sizes:
        path = Path(tempfile.mkdtemp()) / "questions.txt"
        path.write_text("".join(f"Why does ball {i} fall?\n" for i in range(size)))
        _, peak = process(sys.executable, "-m", "fluency", "score", path, "-s", spec, "--jobs", 1)
        print(f"{spec}, {size:,} lines: peak {peak:.0f} MB", flush=True)


def main():
    import fluency
    import rankstats
    from fluency.corpora import catalogue

    pairs = Random(0).sample(list(catalogue.rows("blimp", "pairs")), 1000)
    gpt2 = fluency.load("lm:model=openai-community/gpt2")
    better, worse = gpt2.score([p[side] for side in ("better", "worse") for p in pairs]).reshape(
        2, -1
    )
    print("gpt2 on 1,000 BLiMP pairs:", rankstats.proportion(better > worse), flush=True)

    questions = list(dict.fromkeys(row["text"] for row in catalogue.rows("quiz-design")))[:150]
    full, half = (fluency.score(questions, f"lm:precision={p}") for p in ("float32", "bfloat16"))
    tau = rankstats.kendall_tau_b(full, half).statistic
    print(
        f"bfloat16 against float32: τ-b {tau:.4f}, largest difference {abs(full - half).max():.2f}"
    )


main()
