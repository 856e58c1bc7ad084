"""Adapt a reader to judge questions on passages, and have it judge many that nobody has labelled."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import asked
import fitting
import lessons
import numpy as np
import pairings
import torch
import twins
from batches import Row
from fitting import OUTPUTS
from lowrank import LowRank, adapter_of
from scipy.special import expit
from torch.nn.utils.rnn import pad_sequence

from fluency.backends import hub
from fluency.ranking.pretrained.judge import KIND, SPAN_FACTS, Judge, Pair, paired
from fluency.ranking.pretrained.views import MARKS

BASE, RANK, RATE = "deepset/tinyroberta-squad2", 8, 1e-3
PASSES = 3  # over the labelled contexts; those of the asked questions are met once
AT_ONCE, LONGEST_ANSWER = 256, 40  # questions, and tokens, when the reader answers


class Lesson(NamedTuple):
    kind: str
    batch: str
    pairs: list[Pair]
    targets: np.ndarray


def _lessons(tokenizer: Any, row: Row) -> list[Lesson]:
    pairs = [(ids, x.astype(np.float16)) for ids, x in paired(tokenizer, lessons.views(row))]
    return [Lesson(row["kind"], row["batch"], pairs, lessons.targets(row))]


class Teacher(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        reader, self.tokenizer = hub.pretrained(KIND, BASE)
        reader.requires_grad_(False)
        for name, module in list(reader.named_modules()):
            if isinstance(module, torch.nn.Linear) and ".layer." in name:
                reader.set_submodule(name, LowRank(module, RANK))
        width = reader.config.hidden_size
        head = np.zeros((3 * width + SPAN_FACTS + 1, OUTPUTS))
        # From the start, to find the intended answer is good, and to find none is bad.
        head[3 * width + 2 : 3 * width + 4, [0, 5]] = head[-1, [0, 5]] = 1
        head[3 * width : 3 * width + 2, 4] = -1
        self.judge = Judge(reader.to(fitting.device()), np.zeros((len(MARKS), width)), head)

    def forward(self, batch: Sequence[Lesson]) -> torch.Tensor:
        with fitting.halved():
            logits = self.judge([pair for lesson in batch for pair in lesson.pairs]).float()
        return pad_sequence(logits.split([len(lesson.pairs) for lesson in batch]), True)

    def lessons(self, rows: Sequence[Row]) -> list[Lesson]:
        return lessons.made(_lessons, self.tokenizer.backend_tokenizer, rows)

    @torch.inference_mode()
    def answers(self, pairs: Sequence[tuple[str, str]]) -> list[str]:
        """The likeliest answer to each question, from its passage."""
        found = []
        for start in range(0, len(pairs), AT_ONCE):
            texts, passages = map(list, zip(*pairs[start : start + AT_ONCE], strict=True))
            given = self.tokenizer(texts, passages, padding=True, truncation=True)
            ids = torch.tensor(given["input_ids"], device=fitting.device())
            with fitting.halved():
                output = self.judge.reader(ids, ids != self.tokenizer.pad_token_id)
            inside = ids.new_tensor([[x == 1 for x in own.sequence_ids] for own in given.encodings])
            possible = (inside[..., None] * inside[:, None]).triu().tril(LONGEST_ANSWER).bool()
            logits = output.start_logits[..., None].float() + output.end_logits[:, None]
            best = logits.masked_fill(~possible, -torch.inf).flatten(1).argmax(1).tolist()
            for passage, own, at in zip(passages, given.encodings, best, strict=True):
                first, last = divmod(at, ids.shape[1])
                found.append(passage[own.offsets[first][0] : own.offsets[last][1]].strip())
        return found

    def model(self) -> dict[str, Any]:
        """What ``ranking.pretrained.hub_readings`` runs, but for the base's hash."""
        judge = self.judge.cpu()
        own = {name: getattr(judge, name).detach().half().numpy() for name in ("marks", "head")}
        return {"base": BASE, "config": {}, "adapter": adapter_of(judge.reader), **own}


def trained(work: Path, rows: list[Row]) -> tuple[dict[str, Any], list[Row]]:
    """The judge, and contexts with its labels."""
    teacher, rng = Teacher(), Random(0)
    dev = [lessons.evened(x, rng) for x in rows if x["kind"] == "passage" and x["dev"]]
    rows = [x for x in rows if x["kind"] == "passage" and not x["dev"]]
    known = [*asked.written(), *asked.fairytaleqa()]
    unlabelled = pairings.rows([*known, *pairings.answered(rows, teacher.answers)], rng)
    timed = [(0.8 * rng.random(), row) for own in known for row in asked.rows(own, rng)]
    for i in range(PASSES):
        timed += [((i + rng.random()) / PASSES, lessons.as_given(x, rng)) for x in twins.crossed(rows, rng)]  # fmt: skip
    given = teacher.lessons([row for _, row in sorted(timed, key=lambda entry: entry[0])])
    fitting.train(teacher, given, work / "teacher.pt", lambda _: RATE)
    unseen = teacher.lessons(dev)
    print("teacher:", lessons.figures(unseen, fitting.read(teacher, unseen)), flush=True)
    verdicts = fitting.read(teacher, teacher.lessons(unlabelled))
    for row, logits in zip(unlabelled, verdicts, strict=True):
        for candidate, (rating, *parts) in zip(
            row["candidates"], expit(logits).tolist(), strict=True
        ):
            candidate |= {"rating": round(1 + 4 * rating, 2), "parts": [round(2 * x, 2) for x in parts]}  # fmt: skip
        if not row["answer"]:
            for candidate in row["candidates"]:
                candidate["parts"][-1] = np.nan
    return teacher.model(), unlabelled
