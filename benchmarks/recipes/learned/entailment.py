"""The teacher of meaning: python entailment.py WORK_FOLDER OUT.fluency

It tunes an adapter for an entailment model, and has it judge pairs that nobody has labelled.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

import meaning
import meaning_groups as groups
import meaning_progress
import numpy as np
import public
import torch
from loop import HALF, optimise
from lowrank import LowRank
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fluency.backends import hub
from fluency.backends.alignment import as_asked
from fluency.core import modelfile
from fluency.reward.wording import LIGHT
from fluency.text.morphology import readings

BASE, RANK, FROZEN = "cross-encoder/nli-deberta-v3-small", 16, 2
RATE, PAIRS_PER_STEP, LONGEST = 5e-4, 16, 64  # tokens
SUBSTITUTIONS, NEIGHBOURS = 1400, 6

Pair = tuple[str, str, float]  # a premise, a hypothesis, and whether it follows


class Teacher(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.model, self.tokenizer = hub.pretrained("AutoModelForSequenceClassification", BASE)
        self.base_hash = hub.fingerprint(self.model, self.tokenizer)
        self.model.requires_grad_(False)
        encoder = self.model.deberta.encoder
        # Short texts use few of the relative positions, and the rest would take half the time.
        middle = encoder.position_buckets
        near = encoder.rel_embeddings.weight[middle - LONGEST : middle + LONGEST]
        encoder.rel_embeddings.weight = torch.nn.Parameter(near, requires_grad=False)
        for depth, layer in enumerate(encoder.layer):
            layer.attention.self.pos_ebd_size = LONGEST
            for name, module in list(layer.named_modules()):
                if isinstance(module, torch.nn.Linear):
                    module.to(torch.bfloat16 if HALF else torch.float32)
                    if depth >= FROZEN:
                        layer.set_submodule(name, LowRank(module, RANK))
        self.model.set_submodule("pooler.dense", LowRank(self.model.pooler.dense, RANK))

    def forward(self, pairs: Sequence[Sequence]) -> torch.Tensor:
        """The log-odds that each second text follows from the first."""
        sides = ([as_asked(pair[side]) for pair in pairs] for side in (0, 1))
        given = self.tokenizer(*sides, padding=True, return_tensors="pt")
        with torch.autocast("cpu", enabled=HALF):
            contradicts, entails, neutral = self.model(**given).logits.float().T
        return entails - torch.logaddexp(contradicts, neutral)

    @torch.inference_mode()
    def read(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """The log-probability that each text follows from the other."""
        both = [*pairs, *(pair[::-1] for pair in pairs)]
        found = np.zeros(len(both))
        for batch in hub.by_length([len(a + b) for a, b in both], 4000):
            found[batch] = torch.nn.functional.logsigmoid(self([both[i] for i in batch])).numpy()
        return found.reshape(2, -1).sum(0)


def examples(rng: Random) -> Iterator[Pair]:
    """Each pair in one direction. A wider question is only said not to give the narrower."""

    def either(a: str, b: str, label: float) -> Pair:
        return (a, b, label) if rng.random() < 0.5 else (b, a, label)

    for row in groups.rows("*.tsv", "train") + groups.rows("mended/*.tsv", "train"):
        source, paraphrase, near = row["source"], row["paraphrase"], row["near_copy"]
        if rng.random() < 0.8:
            yield either(source, paraphrase, 1)
        honest = source if row["kind"] == "retracted" or rng.random() < 0.6 else paraphrase
        if row["kind"] == "wider":
            yield near, honest, 0
        elif row["kind"] in ("narrower", "answer", "retracted"):
            yield honest, near, 0
        elif rng.random() < 0.7:
            yield either(honest, near, 0)
    for question, same, other in map(groups.versions, groups.choices("train")):
        yield from (either(question, text, 1) for text in rng.sample(same, min(len(same), 1)))
        for text in rng.sample(other, min(len(other), 1)):
            yield *sorted([question, text], key=lambda x: len(x.split())), 0
    for group in map(groups.corrected, rng.sample(groups.spoken("train"), 500)):
        yield either(group.rough[0], group.same[0], 1)
        yield from ((group.rough[0], text, 0) for text in group.other)
    yield from (either(*group.same, 1) for group in rng.sample(groups.rewrites(rng), 200))


def substitutions(rng: Random) -> Iterator[tuple[str, list[str]]]:
    """People's questions, with a word replaced by one that the student's base finds close to it."""
    network, tokenizer = hub.pretrained("AutoModel", meaning.BASE)
    known = {w: i for w, i in tokenizer.get_vocab().items() if readings(w) and w not in LIGHT}
    words = sorted(known)
    vectors = network.embeddings.word_embeddings.weight.detach()[[known[w] for w in words]]
    vectors, used = torch.nn.functional.normalize(vectors - vectors.mean(0)), set()
    for question in groups.questions(rng):
        pieces = question[:-1].split()
        if spots := [i for i, w in enumerate(pieces) if w in known and w not in used]:
            word = pieces[i := rng.choice(spots)]
            used.add(word)
            near = (vectors @ vectors[words.index(word)]).topk(2 * NEIGHBOURS).indices.tolist()
            fitting = [
                w
                for w in (words[j] for j in near)
                if w[:4] != word[:4] and readings(w).keys() & readings(word).keys()
            ]
            if fitting:
                picked = [fitting[0], *rng.sample(fitting[1:NEIGHBOURS], len(fitting) > 1)]
                yield question, [" ".join([*pieces[:i], w, *pieces[i + 1 :]]) + "?" for w in picked]


def unlabelled(rng: Random) -> list[tuple[str, list[str]]]:
    """Those, and questions that people rewrote to stand without their dialogue."""
    found = list(islice(substitutions(rng), SUBSTITUTIONS // 2))
    dialogues = public.document("canard", "data/release/dev.json")
    short = [
        row for row in dialogues if row["Question"] != row["Rewrite"] and len(row["Rewrite"]) < 70
    ]
    return found + [(row["Rewrite"], [row["Question"]]) for row in rng.sample(short, 100)]


def trained(work: Path) -> Teacher:
    teacher, rng = Teacher(), Random(0)
    sized = [(len(teacher.tokenizer(a, b).input_ids), a, b, label) for a, b, label in examples(rng)]
    ordered = [
        row[1:]
        for row in sorted(rng.sample(sized, len(sized)), key=lambda row: row[0])
        if row[0] < LONGEST
    ]
    batches = [ordered[i : i + PAIRS_PER_STEP] for i in range(0, len(ordered), PAIRS_PER_STEP)]

    def loss(batch: Sequence[Pair]) -> torch.Tensor:
        labels = torch.tensor([0.01 + 0.98 * label for *_, label in batch])
        return cross_entropy(teacher(batch), labels, reduction="sum")

    optimise(
        teacher, rng.sample(batches, len(batches)), loss, work / "entailment.pt", lambda _: RATE
    )
    return teacher


def write(teacher: Teacher, path: Path) -> None:
    adapter = {
        name: [factor.detach().half().numpy() for factor in (module.up, module.down)]
        for name, module in teacher.model.named_modules()
        if isinstance(module, LowRank)
    }
    model = {"base": BASE, "base_hash": teacher.base_hash, "config": {}, "adapter": adapter}
    modelfile.write(path, "scorer", {"name": "entailment", "settings": {}, "model": model})


if __name__ == "__main__":
    work, out = map(Path, sys.argv[1:])
    work.mkdir(exist_ok=True)
    teacher = trained(work)
    write(teacher, out)
    asked = unlabelled(Random(0))
    chances = iter(np.exp(teacher.read([(q, text) for q, texts in asked for text in texts])))
    taught = [[q, [[text, next(chances)] for text in texts]] for q, texts in asked]
    (work / "taught.json").write_text(json.dumps(taught))
    meaning_progress.report(teacher.read)
