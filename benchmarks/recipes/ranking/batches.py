"""Read and check corpora/ranking, in the format of its RUBRIC.md.

python batches.py FILE...              # check batches, and say how far length gives quality away
python batches.py SHEET DRAFT OUT      # with a SHEET named *.sheet: put blind labels into a batch

A sheet is a batch whose candidates have a number in place of labels ("#17 Why ...?").
Its draft has a line for each: the number, the rating and the parts ("17 4 22122").
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

HOME = Path(__file__).parents[3] / "corpora" / "ranking"
FIELDS = {"P": "passage", "A": "answer", "G": "goal"}
SPEAKERS = {"T": "tutor", "S": "student"}
Row = dict[str, Any]


def context_of(lines: list[str], passage: str) -> Row:
    row: Row = {"history": [], "candidates": []}
    if lines[0].startswith("A "):
        row["passage"] = passage
    for line in lines:
        key, _, text = line.partition(" ")
        if labelled := re.fullmatch(r"([1-5]) ([012]{5}) +(\S.*)", line):
            rating, parts = int(labelled[1]), [int(digit) for digit in labelled[2]]
            if rating >= 4 and 0 in parts:
                raise ValueError(f"a {rating} cannot have a part at 0: {line}")
            row["candidates"].append({"text": labelled[3], "rating": rating, "parts": parts})
        elif key in SPEAKERS and text:
            row["history"].append({"speaker": SPEAKERS[key], "text": text})
        elif key in FIELDS and text and FIELDS[key] not in row:
            row[FIELDS[key]] = text
        else:
            raise ValueError(f"not understood (is a blank line missing?): {line}")
    if len(row["candidates"]) < 2:
        raise ValueError(f"fewer than two candidates: {lines[0]}")
    if not row["history"] and not (row.get("passage") and row.get("answer")):
        raise ValueError(f"needs turns, or a passage and an answer: {lines[0]}")
    return row | {"kind": "dialogue" if row["history"] else "passage"}


def read(path: Path) -> Iterator[Row]:
    passage, problems = "", []
    for block in re.split(r"\n\s*\n", path.read_text("utf-8").strip()):
        try:
            row = context_of([line.strip() for line in block.splitlines()], passage)
        except ValueError as error:
            problems.append(f"{path.name}: {error}")
            continue
        passage = row.get("passage", "")
        yield row | {"batch": path.stem, "dev": path.stem.endswith("-dev")}
    if problems:
        sys.exit("\n".join(problems))


def contexts() -> list[Row]:
    paths = (path for name in ("judged", "written") for path in sorted(HOME.glob(f"{name}/*.txt")))
    return [row for path in paths for row in read(path)]


def summary(path: Path) -> str:
    rows = list(read(path))
    ratings = Counter(c["rating"] for row in rows for c in row["candidates"])
    longer = [
        (len(a["text"]) > len(b["text"])) == (a["rating"] > b["rating"])
        for row in rows
        for a, b in combinations(row["candidates"], 2)
        if a["rating"] != b["rating"]
    ]
    return (
        f"{path.name}: {len(rows)} contexts, {ratings.total()} candidates, "
        f"ratings {dict(sorted(ratings.items()))}; "
        f"the longer is the better in {sum(longer) / len(longer):.0%} of pairs"
    )


def record(sheet: Path, draft: Path, out: Path) -> None:
    labels = dict(re.findall(r"^#?(\d+) ([1-5] [012]{5}) *$", draft.read_text("utf-8"), re.M))
    text = sheet.read_text("utf-8")
    if missing := [n for n in re.findall(r"^#(\d+) ", text, re.M) if n not in labels]:
        sys.exit(f"no label, or a malformed one, for: {' '.join(missing)}")
    out.parent.mkdir(exist_ok=True)
    out.write_text(re.sub(r"^#(\d+)(?= )", lambda m: labels[m[1]], text, flags=re.M), "utf-8")


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]]
    if paths[0].suffix == ".sheet":
        record(*paths)
        paths = paths[2:]
    print(*map(summary, paths), sep="\n")
