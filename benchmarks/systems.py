"""`systems`: how often it finds a difference where there is none, and its time and memory.

python benchmarks/systems.py [errors] [speed]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import process

import fluency
from fluency.corpora.texts import read_corpus

RUNS = 1000
DESIGNS = [(2, 30), (3, 7), (7, 7), (5, 12), (5, 30), (5, 150)]  # systems, documents


def errors():
    """Documents of unequal sizes suit each system by chance; scores are skewed, from 0 to 1."""
    rng = np.random.default_rng(0)
    for count, documents in DESIGNS:
        found = 0
        for _ in range(RUNS):
            owners = np.arange(documents).repeat(rng.integers(2, 15, documents))
            system, item = np.divmod(np.arange(count * len(owners)), len(owners))
            logits = (
                rng.normal(1, 1, len(owners))[item]
                + rng.normal(size=(count, documents))[system, owners[item]]
                + rng.normal(size=len(item))
            )
            table = {"item": item, "system": system, "document": owners[item]}
            result = fluency.systems({**table, "m": 1 / (1 + np.exp(-logits))}, scores="m")
            found += len(result.measures["m"].groups) > 1
        method = result.measures["m"].adjustment
        print(f"{count} systems, {documents} documents ({method}): {found / RUNS:.1%}", flush=True)


def speed():
    """`length` costs almost nothing, so its time is what the command adds to scoring."""
    rng, questions = np.random.default_rng(0), read_corpus("starter")
    with tempfile.TemporaryDirectory() as folder:
        path, page = Path(folder) / "outputs.tsv", Path(folder) / "report.html"
        with path.open("w", encoding="utf-8") as out:
            print("item", "system", "text", "rating", sep="\t", file=out)
            for row in range(100_000):
                item, system = divmod(row, 20)
                text = f"In case {row}, {questions[rng.integers(len(questions))]}"
                text = text.lower().replace("?", " now ?") if system < 5 else text
                print(item, f"s{system}", text, rng.integers(1, 6), sep="\t", file=out)
        jobs = {
            "100,000 outputs of 20 systems": [path, "-s", "length"],
            "quiz-design": ["quiz-design"],
        }
        for name, job in jobs.items():
            seconds, peak = process(
                sys.executable, "-m", "fluency", "systems", *job, "--html", page, cpu=True
            )
            print(f"{name}: {seconds:.1f} s of CPU, {peak:.0f} MB", flush=True)


for part in sys.argv[1:] or ["speed", "errors"]:
    {"errors": errors, "speed": speed}[part]()
