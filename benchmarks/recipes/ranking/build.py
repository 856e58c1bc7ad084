"""Make the pretrained ranker: python build.py WORK_FOLDER OUT.fluency

Run it again after a stop, and it goes on from what WORK_FOLDER holds.
"""

import sys
from pathlib import Path
from random import Random
from typing import Any

import batches
import combiners
import encoder
import lessons
import numpy as np
from batches import Row
from combiners import Judged
from joblib import Memory
from joint import HALF

import fluency
from fluency.backends import embedding
from fluency.core import modelfile, shipped
from fluency.ranking import pretrained
from fluency.ranking.pretrained import hub_readings
from fluency.ranking.pretrained.reader import Reader
from fluency.ranking.pretrained.views import Passage

FLUENCY_VERSION = 2
READ_EVERY = 3  # the hub models are slow, so they read only some of the dev contexts


def readings(passage: str, answer: str, texts: list[str]) -> np.ndarray:
    return hub_readings.readings(Passage(passage, answer), answer, texts)


def fluencies(record: dict[str, Any], texts: list[str]) -> dict[str, float]:
    scorer = fluency.load("fast", version=record["version"])
    return dict(zip(texts, scorer.score(texts), strict=True))


def texts_of(*rows: Row) -> list[str]:
    return [candidate["text"] for row in rows for candidate in row["candidates"]]


def judged(reader: Reader, rows: list[Row], scores: dict[str, float]) -> list[Judged]:
    found = []
    for row in rows:
        views, own = lessons.views(row), np.array([scores[text] for text in texts_of(row)])
        evidence = pretrained.evidence(reader.logits(row["kind"], views), views, own)
        found.append(
            Judged(
                row["batch"].removeprefix("t5-").removeprefix("close-"),
                evidence,
                lessons.targets(row),
            )
        )
    return found


def fitted(reader: Reader, memory: Memory) -> dict[str, Any]:
    rng, dev = Random(0), [row for row in batches.contexts() if row["dev"]]
    passages = [lessons.evened(row, rng) for row in dev if row["kind"] == "passage"]
    dialogues = [lessons.as_given(row, rng) for row in dev if row["kind"] == "dialogue"]
    record = shipped.get("fast", FLUENCY_VERSION).record
    scores = memory.cache(fluencies)(record, texts_of(*passages, *dialogues))
    plain = judged(reader, passages, scores)
    read = [
        memory.cache(readings)(x["passage"], x["answer"], texts_of(x))
        for x in passages[::READ_EVERY]
    ]
    helped = [
        x._replace(evidence=np.hstack([x.evidence, more]))
        for x, more in zip(plain[::READ_EVERY], read, strict=True)
    ]
    return {
        "dialogue": combiners.chosen("dialogue", judged(reader, dialogues, scores)),
        "passage": combiners.chosen("passage", plain),
        "passage, with hub models": combiners.chosen(
            "passage, with hub models", helped, range(-hub_readings.COUNT, 0)
        ),
    }


def main(work: str, out: str) -> None:
    Path(work).mkdir(exist_ok=True)
    model = encoder.trained(Path(work))
    model["shipped"] = {n: shipped.get(n, FLUENCY_VERSION).record for n in ("fast", "neural")}
    model["hub"] = hub_readings.fingerprints()
    if HALF:  # three times as quick, and near enough to fit a few weights by
        for own in (hub_readings.READER, hub_readings.WRITER):
            embedding.shared(*own)[0].bfloat16()
    model["combiners"] = fitted(Reader(model), Memory(work, verbose=0))
    modelfile.write(out, "pretrained ranker", model)


if __name__ == "__main__":
    main(*sys.argv[1:])
