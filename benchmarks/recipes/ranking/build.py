"""Make the pretrained ranker: python build.py WORK_FOLDER OUT.fluency

Run it again after a stop, and it goes on from what WORK_FOLDER holds.
"""

import sys
from pathlib import Path
from random import Random
from typing import Any

import batches
import combiners
import critic
import encoder
import lessons
import numpy as np
from batches import Row
from combiners import Judged
from joblib import Memory

import fluency
from fluency.backends import hub
from fluency.core import modelfile, shipped
from fluency.ranking import pretrained
from fluency.ranking.pretrained.critic import Critic
from fluency.ranking.pretrained.reader import Reader
from fluency.ranking.pretrained.views import Passage
from fluency.ranking.pretrained.writer import WRITING, Writer

FLUENCY_VERSION = 2
WRITER = {"base": "google/flan-t5-base", "config": {}, "adapter": {}}
READ_EVERY = 2  # the hub models are slow, so they read only some of the dev contexts


def on_hub(kind: str, model: dict[str, Any]) -> dict[str, Any]:
    return model | {"base_hash": hub.fingerprint(*hub.pretrained(kind, model["base"]))}


def likelihoods(model: dict[str, Any], rows: list[Row]) -> list[np.ndarray]:
    writer = Writer(model)
    return [writer.likelihoods(setting(x), x["answer"], texts_of(x)) for x in rows]


def criticisms(model: dict[str, Any], rows: list[Row]) -> list[np.ndarray]:
    critic = Critic(model)
    return [critic.logits(setting(x), texts_of(x)) for x in rows]


def setting(row: Row) -> Passage:
    return Passage(row["passage"], row["answer"])


def fluencies(record: dict[str, Any], texts: list[str]) -> dict[str, float]:
    scorer = fluency.load("fast", version=record["version"])
    return dict(zip(texts, scorer.score(texts), strict=True))


def texts_of(*rows: Row) -> list[str]:
    return [candidate["text"] for row in rows for candidate in row["candidates"]]


def judged(reader: Reader, rows: list[Row], scores: dict[str, float]) -> list[Judged]:
    found = []
    for row in rows:
        views, own = lessons.views(row), np.array([scores[text] for text in texts_of(row)])
        evidence = pretrained.evidence(pretrained.findings(reader, row["kind"], views), own)
        found.append(
            Judged(
                row["batch"].removeprefix("t5-").removeprefix("close-"),
                evidence,
                lessons.targets(row),
            )
        )
    return found


def dev(kind: str) -> list[Row]:
    rng, shown = Random(0), lessons.evened if kind == "passage" else lessons.as_given
    return [shown(row, rng) for row in batches.contexts() if row["dev"] and row["kind"] == kind]


def fitted(model: dict[str, Any], memory: Memory) -> dict[str, Any]:
    reader, passages, dialogues = Reader(model), dev("passage"), dev("dialogue")
    scores = memory.cache(fluencies)(model["shipped"]["fast"], texts_of(*passages, *dialogues))
    plain, chosen = judged(reader, passages, scores), passages[::READ_EVERY]
    read = zip(
        memory.cache(criticisms)(model["hub"]["critic"], chosen),
        memory.cache(likelihoods)(model["hub"]["writer"], chosen),
        strict=True,
    )
    helped = [
        x._replace(evidence=np.hstack([x.evidence, *more]))
        for x, more in zip(plain[::READ_EVERY], read, strict=True)
    ]
    added = range(plain[0].evidence.shape[1], helped[0].evidence.shape[1])
    return {
        "dialogue": combiners.chosen("dialogue", judged(reader, dialogues, scores)),
        "passage": combiners.chosen("passage", plain),
        "passage, with hub models": combiners.chosen("passage, with hub models", helped, added),
    }


def main(work: str, out: str) -> None:
    Path(work).mkdir(exist_ok=True)
    rows = batches.contexts()
    model = encoder.trained(rows, encoder.Plan(), Path(work, "encoder.pt"))
    model["shipped"] = {n: shipped.get(n, FLUENCY_VERSION).record for n in ("fast", "neural")}
    model["hub"] = {
        "critic": on_hub(critic.KIND, critic.trained(rows, Path(work, "critic.pt"))),
        "writer": on_hub(WRITING, WRITER),
    }
    model["combiners"] = fitted(model, Memory(work, verbose=0))
    modelfile.write(out, "pretrained ranker", model)


if __name__ == "__main__":
    main(*sys.argv[1:])
