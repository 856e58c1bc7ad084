"""`fluency score -s llr` by format: processor time, and peak memory at ten times the rows.

    python benchmarks/files.py [--rows 100000] [--beside OTHER/src]

--beside also times another checkout, on the formats that every release reads.
"""

import argparse
import bz2
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

QUESTIONS = Path(__file__).parents[1] / "corpora/starter/questions.txt"
PLAIN = ["a.txt", "a.csv", "a.jsonl", "a.parquet"]
NEWER = {"a.csv.gz": "text", "a.jsonl.bz2": "text", "line.json": "data.text"}


def make(folder, count):
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    questions = QUESTIONS.read_text().splitlines()
    texts = [f"{questions[i % len(questions)][:-1]} in case {i}?" for i in range(count)]
    table = pa.table({"id": range(count), "text": texts})
    rows = [json.dumps({"id": i, "text": text}) for i, text in enumerate(texts)]
    (folder / "a.txt").write_text("\n".join(texts))
    (folder / "a.jsonl").write_text("\n".join(rows))
    (folder / "line.json").write_text('{"data": [' + ",".join(rows) + "]}")
    pyarrow.csv.write_csv(table, folder / "a.csv")
    pyarrow.parquet.write_table(table, folder / "a.parquet")
    (folder / "a.csv.gz").write_bytes(gzip.compress((folder / "a.csv").read_bytes(), 1))
    (folder / "a.jsonl.bz2").write_bytes(bz2.compress((folder / "a.jsonl").read_bytes(), 1))


def run(*arguments, source=None):
    """Processor seconds, peak megabytes, and the exit code."""
    command = [sys.executable, "-m", "fluency", "score", "-s", "llr", "--jobs", "1", *arguments]
    path = {"PYTHONPATH": source} if source else {}
    child = subprocess.Popen(list(map(str, command)), env=os.environ | path)
    _, status, usage = os.wait4(child.pid, 0)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, status


def score(folder, name, source=None):
    output = folder / f"out-{name}"
    seconds, peak, status = run(
        folder / name, "--column", NEWER.get(name, "text"), "-o", output, source=source
    )
    assert status == 0, name
    return seconds, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--beside", metavar="SRC")
    parser.add_argument("--make", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.make:
        return make(args.make, args.rows)
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        small, large = Path(small), Path(large)
        for folder, rows in ((small, args.rows), (large, 10 * args.rows)):
            # Made elsewhere, because Linux counts this process's peak in each child's.
            making = [sys.executable, __file__, "--make", folder, "--rows", str(rows)]
            subprocess.run(making, check=True)
        for name in [*PLAIN, *NEWER]:
            (_, low), (seconds, high) = score(small, name), score(large, name)
            line = f"{name}: {10 * args.rows:,} rows in {seconds:.1f} s; {low:.0f} -> {high:.0f} MB"
            if args.beside and name in PLAIN:
                line += f"; beside it {score(large, name, args.beside)[0]:.1f} s"
            print(line, flush=True)
        for ending, packer in (("gz", gzip), ("bz2", bz2)):
            bomb = small / f"bomb.txt.{ending}"
            bomb.write_bytes(packer.compress(b"a\n" * 5_000_000) * 1000)
            seconds, peak, status = run(bomb)
            assert status != 0
            print(f"10 GB in a .{ending}: refused in {seconds:.1f} s, {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
