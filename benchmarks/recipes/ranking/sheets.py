"""Sheets of candidates, to be labelled blind. batches.py records the labels.

python sheets.py short FOLDER               # from what corpora/fluency holds already
python sheets.py fresh FOLDER BATCH...      # flan-t5's questions on the passages of these batches
python sheets.py close FOLDER BATCH...      # those, when it sees only the answer's sentence
python sheets.py drafts FOLDER DRAFT...     # from batches whose candidates open with "# " alone
"""

import json
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random

import batches
from batches import Row

from fluency.text.questions import sentences

FLUENCY = batches.HOME.parent / "fluency"
MOST = 8  # candidates in a context
SHORT_SHEETS = ("short-1", "short-2", "short-3", "short-4", "short-5", "short-dev")
ASK = (
    'Write a question about the passage whose answer is "{answer}".\n\n{passage}',
    '{passage}\n\nThe answer is "{answer}". What is the question?',
)
SAMPLES = {
    "fresh": {"google/flan-t5-small": 4, "google/flan-t5-base": 4},
    "close": {"google/flan-t5-base": 7},
}
BATCH = 8
rng = Random(0)


def write(path: Path, rows: list[Row]) -> None:
    numbers, blocks = count(1), []
    for row in rows:
        texts = sorted({" ".join(text.split()) for text in row["texts"]} - {""})
        if len(texts) > 2:
            lines = [f"{key} {row[name]}" for key, name in batches.FIELDS.items() if name in row]
            lines += [f"#{next(numbers)} {t}" for t in rng.sample(texts, min(MOST, len(texts)))]
            blocks.append("\n".join(lines))
    path.write_text("\n\n".join(blocks) + "\n", "utf-8")


def short() -> Iterator[Row]:
    made = defaultdict(list)
    for path in sorted(FLUENCY.glob("judged/sheet-*.jsonl")):
        for row in map(json.loads, path.read_text("utf-8").splitlines()):
            if row.get("generator", "").startswith(("flan", "wh-", "distil")):
                made[row["source"]].append(row["text"])
    for line in (FLUENCY / "passages.txt").read_text("utf-8").splitlines():
        if answers := re.findall(r"\[(.+?)\]", line):
            yield {
                "passage": re.sub(r"[][]", "", line),
                "answer": rng.choice(answers),
                "texts": made[f"passage-{zlib.crc32(line.encode()):08x}"],
            }


def shown(row: Row, mode: str) -> Row:
    holding = (x for x in sentences(row["passage"]) if row["answer"] in x and mode == "close")
    return row | {"passage": next(holding, row["passage"])}


def generate(rows: list[Row], mode: str) -> None:
    import torch

    from fluency.backends import hub

    torch.manual_seed(0)
    for name, samples in SAMPLES[mode].items():
        model, tokenizer = hub.pretrained("AutoModelForSeq2SeqLM", name)
        for block in (*model.encoder.block, *model.decoder.block):
            for attention in block.layer[:-1]:  # the rest has outliers that 8 bits cannot hold
                torch.ao.quantization.quantize_dynamic(attention, inplace=True)
        jobs = [(rng.choice(ASK).format(**shown(x, mode)), x) for x in rows]
        jobs.sort(key=lambda job: len(job[0]))
        for start in range(0, len(jobs), BATCH):
            prompts, owners = zip(*jobs[start : start + BATCH], strict=True)
            given = tokenizer(list(prompts), padding=True, return_tensors="pt")
            ids = model.generate(
                **given, do_sample=True, temperature=0.6, top_k=20, max_new_tokens=28,
                num_return_sequences=samples,
            )  # fmt: skip
            for i, text in enumerate(tokenizer.batch_decode(ids, skip_special_tokens=True)):
                owners[i // samples].setdefault("texts", []).append(text)


def shuffled(draft: str) -> str:
    numbers, blocks = count(1), []
    for block in re.split(r"\n\s*\n", draft.strip()):
        lines = block.splitlines()
        texts = sorted({line[2:] for line in lines if line.startswith("# ")})
        given = [line for line in lines if not line.startswith("# ")]
        blocks.append(given + [f"#{next(numbers)} {t}" for t in rng.sample(texts, len(texts))])
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def main(mode: str, folder: str, *paths: str) -> None:
    if mode == "short":
        rows = list(short())
        for i, name in enumerate(SHORT_SHEETS):
            write(Path(folder, f"{name}.sheet"), rows[i :: len(SHORT_SHEETS)])
    for path in map(Path, paths):
        if mode == "drafts":
            sheet = shuffled(path.read_text("utf-8"))
            Path(folder, f"{path.stem}.sheet").write_text(sheet, "utf-8")
            continue
        rows = list(batches.read(path))
        generate(rows, mode)
        write(Path(folder, f"t5-{'close-' * (mode == 'close')}{path.stem}.sheet"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
