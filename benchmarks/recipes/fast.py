"""Train `fast`: python fast.py OUT.fluency TEACHER.jsonl EXAMPLES...

Its targets mix the teacher's scores with the examples' own. Parses are kept beside TEACHER.
"""

import json
import shelve
import sys
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import dropout, softplus

from fluency.backends.learned import prepared
from fluency.backends.trained import training_record
from fluency.core import modelfile, shipped
from fluency.corpora import catalogue
from fluency.grammar.parsing import parse_texts
from fluency.grammar.trees import tokenise
from fluency.scorers.fast import quick_parser
from fluency.scorers.fast.token_features import BUCKETS, NUMBERS, token_features
from fluency.text.tokens import fingerprints

out = sys.argv.pop(1)
EPOCHS, RATE, WIDTHS, HIDDEN, WORDS, TOKENS = 6, 3e-3, (48, 12, 20, 12, 12), 112, 3000, 1400
rng = Random(0)
torch.manual_seed(0)

examples = {}
for path in sys.argv[2:]:
    for line in Path(path).read_text().splitlines():
        for text, target, kind in json.loads(line):
            examples.setdefault(prepared(text), (target, kind))
examples.pop("", None)
good = [text for text, (_, kind) in examples.items() if kind in ("good", "rated")]
counts = Counter(word.lower() for text in good for word in set(tokenise(text)[0]))
vocabulary = [word for word, _ in counts.most_common(WORDS)]
index = {word: i for i, word in enumerate(vocabulary, 1)}

taught = {}
for line in Path(sys.argv[1]).read_text().splitlines():
    text, score, faults = json.loads(line)
    taught[text] = score, faults
rows = {}
for text, (target, kind) in examples.items():
    clean = [0.0] * len(tokenise(text)[0]) if kind == "good" else None
    score, faults = taught.get(text, (target, clean))
    rows[text] = 0.25 * target + 0.75 * score, faults, 2.0 if kind in ("good", "rated") else 1.0
for text in rng.sample(list(rows), 5000):  # a missing question mark is a small fault
    if text.endswith("?") and len(text) > 9:
        rows.setdefault(text[:-1].strip(), (0.8 * rows[text][0], None, 0.7))
for _ in range(2500):  # what is not English at all
    letters = rng.choice(
        ["abcdefghijklmnopqrstuvwxyz"] * 3 + ["0123456789.", "?!.,-*#()", "的是что"]
    )
    words = ["".join(rng.choices(letters, k=rng.randint(1, 8))) for _ in range(rng.randint(1, 9))]
    words = rng.choice(
        [
            words,
            words,
            rng.choices(vocabulary[:300], k=rng.randint(3, 40)),
            rng.choices(vocabulary[:60]) * rng.randint(2, 40),
        ]
    )
    rows.setdefault(prepared(" ".join(words) + rng.choice(["?", "?", ""])), (0.0, None, 1.0))

parser = quick_parser(shipped.get("pcfg", 1).model)


def by_length(texts):
    found = defaultdict(list)
    with shelve.open(sys.argv[1] + ".parses") as kept:
        for text in texts:
            if text not in kept:
                kept[text] = parse_texts(parser, [text])[0]
            categories, numbers = token_features(kept[text], index)
            found[len(categories)].append((text, categories, numbers))
    return found


def tensors(batch):
    return [torch.tensor(np.array([row[i] for row in batch])) for i in (1, 2)]


class Network(nn.Module):
    """Its twin for scoring is fluency.scorers.recurrent."""

    def __init__(self):
        super().__init__()
        self.embed = nn.ModuleList(map(nn.Embedding, (WORDS + 1, *BUCKETS[1:]), WIDTHS))
        for table in self.embed:
            nn.init.normal_(table.weight, std=0.2)
        self.mix = nn.Linear(sum(WIDTHS) + NUMBERS, 160)
        self.gru = nn.GRU(160, HIDDEN, 2, batch_first=True, bidirectional=True, dropout=0.1)
        self.token, self.text = nn.Linear(2 * HIDDEN, 1), nn.Linear(4 * HIDDEN + 1, 1)

    def forward(self, categories, numbers):
        if self.training:  # rarer words are often hidden, so that unknown ones are not faults
            hidden = (categories[..., 0] > 150) & (torch.rand(categories.shape[:2]) < 0.25)
            categories[..., 0][hidden] = 0
        x = torch.cat([table(categories[..., i]) for i, table in enumerate(self.embed)], 2)
        x = self.gru(self.mix(torch.cat([dropout(x, 0.1, self.training), numbers], 2)).relu())[0]
        faults = self.token(x)[..., 0]
        faulty = softplus(faults).sum(1, keepdim=True).log1p()
        return self.text(torch.cat([x.mean(1), x.amax(1), -faulty], 1))[:, 0], faults


dev = {prepared(r["text"]): r["rating"] for r in catalogue.rows("query-wellformedness/dev")}
training, checks = by_length(rows), by_length(dev)
network = Network()
optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.05, fused=True)
for epoch in range(EPOCHS):
    batches = []
    for length, members in training.items():
        rng.shuffle(members)
        size = 1 + TOKENS // length
        batches += [members[i : i + size] for i in range(0, len(members), size)]
    rng.shuffle(batches)
    network.train()
    for step, batch in enumerate(batches):
        done = (epoch + step / len(batches)) / EPOCHS
        optimiser.param_groups[0]["lr"] = RATE * min(done * 50 + 0.01, 1 - done)
        logits, faults = network(*tensors(batch))
        targets, labels, weights = zip(*(rows[text] for text, _, _ in batch), strict=True)
        loss = cross_entropy(logits, torch.tensor(targets), torch.tensor(weights), reduction="sum")
        if known := [i for i, label in enumerate(labels) if label]:
            blame = torch.tensor([labels[i] for i in known])
            loss += 0.4 * cross_entropy(faults[known], blame, reduction="sum")
        optimiser.zero_grad()
        (loss / 100).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
    with torch.no_grad():
        scores = torch.cat([network.eval()(*tensors(batch))[0] for batch in checks.values()])
    ratings = [dev[text] for batch in checks.values() for text, _, _ in batch]
    print(f"epoch {epoch + 1}: dev rho {spearmanr(scores, ratings)[0]:.3f}", flush=True)

weights = {name: value.half().numpy() for name, value in network.state_dict().items()}
model = {"vocabulary": vocabulary, "weights": weights, **training_record(fingerprints(good))}
modelfile.write(out, "scorer", {"name": "fast", "settings": {}, "model": model})
