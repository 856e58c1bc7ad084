"""A long job, killed at three random points and resumed, beside an unbroken run.

    python benchmarks/resuming.py [--rows 1000000] [--scorer llr] [--ending .jsonl]

Each kill is a SIGKILL, sent when the output has reached a random share of its full size.
"""

import argparse
import filecmp
import json
import random
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from timing import process

from fluency.corpora.texts import read_corpus

KILLS = 3

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--rows", type=int, default=1_000_000)
parser.add_argument("--scorer", default="llr")
parser.add_argument(
    "--ending", default=".jsonl", choices=[".jsonl", ".csv", ".jsonl.gz", ".csv.gz"]
)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()


def written(folder, earlier):
    return sum(path.stat().st_size for path in set(folder.glob(".*.partial")) - earlier)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    source, whole, resumed = folder / "in.jsonl", *(folder / f"{n}{args.ending}" for n in "ab")
    with source.open("w") as out:
        for number, question in zip(range(args.rows), cycle(read_corpus("starter"))):
            print(json.dumps({"id": number, "text": f"{question[:-1]} in {number}?"}), file=out)
    command = [sys.executable, "-m", "fluency", "score", source, "-s", args.scorer, "-o"]
    seconds, megabytes = process(*command, whole)
    print(f"unbroken: {args.rows:,} rows, {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
    chance = random.Random(args.seed)
    for share in sorted(chance.uniform(0.05, 0.95) for _ in range(KILLS)):
        earlier = set(folder.glob(".*.partial"))
        with subprocess.Popen([*command, resumed, "--resume"]) as job:
            while written(folder, earlier) < share * whole.stat().st_size:
                assert job.poll() is None, "the job ended before it could be killed"
                time.sleep(0.02)
            job.kill()
        print(f"killed at {share:.0%}", flush=True)
    seconds, megabytes = process(*command, resumed, "--resume")
    same = filecmp.cmp(whole, resumed, shallow=False)
    left = [path.name for path in folder.glob(".*")]
    print(f"resumed: {seconds:.1f} s, {megabytes:.0f} MB; same bytes: {same}; left behind: {left}")
    sys.exit(not same or bool(left))
