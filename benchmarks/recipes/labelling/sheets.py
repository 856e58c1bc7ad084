"""Make a sheet to be labelled blind: it shows a labeller the texts, shuffled, and nothing else.

    python sheets.py new SHEET.jsonl COUNT POOL.jsonl...   # texts that have no label yet
    python sheets.py second SHEET.jsonl COUNT              # labelled texts, to measure agreement

A pool's rows have `source` and `text`, and `ref` if the text is from a public corpus. The
sheet for the labeller is written beside SHEET, as SHEET.txt; record.py stores their draft.
"""

import json
import sys
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).parents[1] / "learned"))
import labelled

KEPT = ("source", "generator", "ref", "text")


def main(mode: str, sheet: str, count: str, *pools: str) -> None:
    rows = labelled.rows()
    if mode == "new":
        done = {row["text"] for row in rows}
        lines = (line for pool in pools for line in Path(pool).read_text("utf-8").splitlines())
        rows = [row for row in map(json.loads, lines) if row["text"] not in done]
    # One text from a family of twins, or each would give the other's fault away.
    Random(0).shuffle(rows)
    distinct = {(row["source"], row.get("family", row["text"])): row for row in rows}
    chosen = Random(1).sample(list(distinct.values()), min(int(count), len(distinct)))
    kept = ({key: row[key] for key in KEPT if key in row} for row in chosen)
    Path(sheet).write_text("".join(json.dumps(row) + "\n" for row in kept), "utf-8")
    shown = (f"{i} {row['text']}".replace("\n", " \u23ce ") for i, row in enumerate(chosen, 1))
    Path(sheet).with_suffix(".txt").write_text("\n".join(shown) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
