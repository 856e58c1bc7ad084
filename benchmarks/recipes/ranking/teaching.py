"""Have the critic label more contexts than we have, for the encoder to learn from."""

from functools import partial
from random import Random
from typing import Any

import asked
import fitting
import lessons
import numpy as np
import pairings
from batches import Row
from joblib import Memory, Parallel, delayed
from scipy.special import expit

from fluency.ranking.pretrained.critic import Critic

STORIES = 1500  # contexts from FairytaleQA, whose long sections are slow to read
ROWS_PER_JOB = 500


def logits(model: dict[str, Any], rows: list[Row]) -> list[np.ndarray]:
    critic = Critic(model)
    with fitting.halved():
        return [critic.logits(lessons.passage(x), lessons.texts_of(x)) for x in rows]


def _labelled(row: Row, own: np.ndarray) -> Row:
    """The critic errs too, so a label that is known beforehand counts as much as its own."""
    shares = np.nanmean([expit(own), lessons.targets(row)], 0)
    labels = shares * [4, 2, 2, 2, 2, 2] + [1, 0, 0, 0, 0, 0]
    if not row["answer"]:
        labels[:, -1] = np.nan
    pairs = zip(lessons.texts_of(row), labels.tolist(), strict=True)
    return row | {"candidates": [{"text": t, "rating": x[0], "parts": x[1:]} for t, x in pairs]}


def taught(model: dict[str, Any], memory: Memory) -> list[Row]:
    """``model`` is the critic. A second run goes on from what ``memory`` holds."""
    rng, job = Random(0), partial(delayed(memory.cache(logits)), model)
    rows = pairings.contexts(asked.written(), rng)
    rows += rng.sample(pairings.contexts(asked.fairytaleqa(), rng), STORIES)
    jobs = (job(rows[i : i + ROWS_PER_JOB]) for i in range(0, len(rows), ROWS_PER_JOB))
    found = [own for some in Parallel(-1, verbose=10)(jobs) for own in some]
    return list(map(_labelled, rows, found))
