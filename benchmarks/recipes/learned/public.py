"""People's texts from the public corpora that may train a shipped model.

`texts(name)` lists a corpus's distinct texts in a fixed order, so that a label can refer
to one as "name/position" without copying it. public.json pins and credits those
that the package's own registry lacks.
"""

import csv
import functools
import json
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fluency.corpora.registry import Corpus, data_folder, registry


@functools.cache
def folder(name: str) -> Path:
    """Fetched if need be, and checked."""
    pinned = json.loads(Path(__file__).with_name("public.json").read_text("utf-8"))
    (Corpus(name, **pinned[name]) if name in pinned else registry()[name]).fetch()
    return data_folder() / name


def table(path: Path, **dialect: Any) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def document(name: str, path: str) -> Any:
    return json.loads((folder(name) / path).read_text("utf-8"))


def lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()


def post_edits() -> Iterator[tuple[str, str]]:
    """Machine translations, tokenised, each with a person's post-edit."""
    for path in sorted(folder("mlqe-pe").glob("data/post-editing/train/*.tar.gz")):
        with tarfile.open(path) as archive:
            stem = path.name.removesuffix(".tar.gz")
            sides = [archive.extractfile(f"{stem}/train.{side}") for side in ("mt", "pe")]
            yield from zip(*(side.read().decode().splitlines() for side in sides), strict=True)


def corrections() -> Iterator[tuple[str, str]]:
    """Learners' chat turns, each with a person's correction."""
    for path in sorted(folder("eracond").glob("data/*/orig/*.txt")):
        before, after = lines(path), lines(path.parents[1] / "corr" / path.name)
        if len(before) == len(after):
            yield from zip(before, after, strict=True)


def marked_translations() -> list[dict[str, str]]:
    """A row for each error that a translator marked, between <v> and </v>."""
    path = folder("wmt-mqm") / "ted/zhen/mqm_ted_zhen.tsv"
    return table(path, delimiter="\t", quoting=csv.QUOTE_NONE)


def detokenised(text: str) -> str:
    text = re.sub(r" ([,.?!;:%)]|n't\b|'(?:s|re|ve|ll|d|m)\b)", r"\1", text)
    return re.sub(r'" (.*?) "', r'"\1"', text).replace("( ", "(")


READERS = {
    "canard": lambda: (
        row[side]
        for row in document("canard", "data/release/dev.json")
        for side in ("Question", "Rewrite")
    ),
    "dcqa": lambda: (
        asked["Question"]
        for article in document("dcqa", "train.json")
        for part in article["Article"]
        for asked in part["qas"]
    ),
    "eracond": lambda: (text for pair in corrections() for text in pair),
    "fairytaleqa": lambda: (
        row["question"]
        for path in sorted(folder("fairytaleqa").rglob("*-questions.csv"))
        for row in table(path)
    ),
    "gsm8k": lambda: (
        re.split(r"(?<=[.!]) +", json.loads(line)["question"])[-1]
        for line in lines(folder("gsm8k") / "grade_school_math/data/train.jsonl")
    ),
    "mlqe-pe": lambda: (detokenised(text) for pair in post_edits() for text in pair),
    "ncte-uptake": lambda: (
        row["teacher_text"] for row in table(folder("ncte-uptake") / "data/uptake_data.csv")
    ),
    "qsalience": lambda: (
        row["question"] for row in table(folder("qsalience") / "data/salience/salience.csv")
    ),
    "query-wellformedness": lambda: (
        detokenised(line.partition("\t")[0])
        for line in lines(folder("query-wellformedness") / "train.tsv")
    ),
    "spider-syn": lambda: (
        row["SpiderSynQuestion"] for row in document("spider-syn", "Spider-Syn/train_spider.json")
    ),
    "strategyqa": lambda: (
        row["question"] for row in document("strategyqa", "data/strategyqa/train.json")
    ),
    "tpme": lambda: (row["paraphrase"] for row in table(folder("tpme") / "TPME.csv")),
    "wmt-mqm": lambda: (re.sub("</?v>", "", row["target"]) for row in marked_translations()),
}


@functools.cache
def texts(name: str) -> list[str]:
    tidied = (" ".join(text.split()) for text in READERS[name]())
    return [text for text in dict.fromkeys(tidied) if text]


def resolve(ref: str) -> str:
    name, _, position = ref.partition("/")
    return texts(name)[int(position)]
