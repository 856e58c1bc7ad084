"""An encoder with our heads, and its training. `backends/heads.py` is its NumPy twin."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from labelled import SOUND, Example
from loop import HALF, optimise
from lowrank import LowRank
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fluency.backends import hub
from fluency.backends.deberta import Deberta
from fluency.backends.heads import Tokens, tokenise
from fluency.core.faults import KINDS

LONGEST = 96  # tokens; the few longer sentences would cost more than they teach
# The losses beside the score's. They teach far more per sentence than one number can.
KINDS_WEIGHT, WORDS_WEIGHT = 0.5, 0.25
# The score's logit is judged against each of these lines, with these weights. The 0.5 line alone
# would hardly tell a glaring fault from a broken text, or a natural question from a stiff one.
LINES, LINE_WEIGHTS = torch.tensor([-5, -2.5, 0, 2.5]), torch.tensor([0.3, 0.4, 0.7, 0.4])


class Network(torch.nn.Module):
    """With a ``rank``, only an adapter above the first ``frozen`` layers learns."""

    def __init__(self, base: str, layers: int, rank: int = 0, frozen: int = 0) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.config: dict[str, Any] = {"num_hidden_layers": layers}
        if "roberta" in base or "MiniLM" in base:
            self.config["add_pooling_layer"] = False
        # On a CPU, the fused attention's backward pass takes a third of a step.
        self.encoder, tokenizer = hub.pretrained(
            "AutoModel", base, attn_implementation="eager", **self.config
        )
        self.base, self.base_hash = base, hub.fingerprint(self.encoder, tokenizer)
        self.tokenizer, self.pad = hub.bare(tokenizer), tokenizer.pad_token_id
        width = self.encoder.config.hidden_size
        if "deberta" in base:
            self.encoder = Deberta(self.encoder)
        if rank:
            self._adapt(rank, frozen)
        self.word = torch.nn.Linear(width, len(KINDS))
        self.sentence = torch.nn.Linear(2 * width + len(KINDS), 1 + len(KINDS))
        with torch.no_grad():
            self.word.weight *= 0.1
            self.word.bias[:] = -5 * (torch.arange(len(KINDS)) != SOUND)
            self.sentence.weight[:] = self.sentence.bias[:] = 0
            # From the start, a fault at a word is a fault of the sentence, and lowers its score.
            self.sentence.weight[1:, 2 * width :] = torch.eye(len(KINDS))
            self.sentence.weight[1 + SOUND, 2 * width + SOUND] = 0
            self.sentence.weight[0, 2 * width + SOUND] = -1

    def _adapt(self, rank: int, frozen: int) -> None:
        self.encoder.requires_grad_(False)
        for name, module in list(self.encoder.named_modules()):
            depth = [int(part) for part in name.split(".") if part.isdigit()]
            if isinstance(module, torch.nn.Linear) and depth:
                module.to(torch.bfloat16 if HALF else torch.float32)
                if depth[0] >= frozen:
                    self.encoder.set_submodule(name, LowRank(module, rank))

    def forward(self, batch: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """Each sentence's logits (its score, then each kind), and each token's."""
        ids, mask = hub.padded([tokens.ids for tokens in batch], self.pad, "cpu")
        with torch.autocast("cpu", enabled=HALF):
            states = self.encoder(ids, mask)
        states = getattr(states, "last_hidden_state", states).float()
        words = self.word(states)
        odds = (words - words[..., SOUND, None]).masked_fill(mask[..., None] == 0, -1e4)
        each = odds.logsumexp(1)[:, :SOUND]
        mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        pooled = torch.cat([mean, states[:, 0], each, each.logsumexp(1, keepdim=True)], 1)
        return self.sentence(pooled), words

    def heads(self) -> dict[str, np.ndarray]:
        return {
            name: torch.cat([layer.weight, layer.bias[:, None]], 1).T.detach().numpy().copy()
            for name, layer in (("word", self.word), ("sentence", self.sentence))
        }

    @torch.inference_mode()
    def read(self, texts: Sequence[str]) -> list[Example]:
        """What the network makes of each sentence, in the form that it learns from."""
        self.eval()
        tokens, found = tokenise(self.tokenizer, texts), {}
        for batch in hub.by_length([len(t.ids) for t in tokens], 1024):
            sentences, words = self([tokens[i] for i in batch])
            for i, own, each in zip(batch, sentences.sigmoid(), words.softmax(2), strict=True):
                owners = tokens[i].words
                table = np.full((texts[i].count(" ") + 1, len(KINDS)), 1e-6)
                np.add.at(table, owners[owners >= 0], each[: len(owners)][owners >= 0].numpy())
                table = (table / table.sum(1, keepdims=True)).astype(np.float16)
                found[i] = Example(texts[i], float(own[0]), own[1:].half().numpy(), table)
        return [found[i] for i in range(len(texts))]


def loss(network: Network, examples: Sequence[Example], tokens: Sequence[Tokens]) -> torch.Tensor:
    sentences, words = network(tokens)
    kinds, known = np.zeros(sentences[:, 1:].shape, "f"), np.zeros((len(examples), 1), "f")
    at_words = np.zeros(words.shape, "f")
    for i, (example, own) in enumerate(zip(examples, tokens, strict=True)):
        if example.kinds is not None:
            kinds[i], known[i] = example.kinds, 1
        if example.words is not None:
            inside = np.flatnonzero(own.words >= 0)
            at_words[i, inside] = example.words[own.words[inside]]
    # A fault that spans a whole sentence counts as three words, not as all of them.
    faulty = at_words[..., :SOUND].sum((1, 2), keepdims=True)
    at_words[..., :SOUND] *= 3 / np.maximum(faulty, 3)
    passes = (torch.tensor([[example.score] for example in examples]).logit(1e-5) - LINES).sigmoid()
    return (
        cross_entropy(sentences[:, :1] - LINES, passes, LINE_WEIGHTS, reduction="sum")
        + KINDS_WEIGHT
        * cross_entropy(sentences[:, 1:], torch.tensor(kinds), torch.tensor(known), reduction="sum")
        - WORDS_WEIGHT * (words.log_softmax(2) * torch.tensor(at_words)).sum()
    )


def _batches(lengths: list[int], budget: int, rng: Random) -> Iterator[list[int]]:
    """Similar lengths go together, but only within a stretch, so the examples' order is kept."""
    stretch = 4000
    for start in range(0, len(lengths), stretch):
        members = [i for i in range(len(lengths))[start : start + stretch] if lengths[i] <= LONGEST]
        found: list[list[int]] = [[]]
        for i in sorted(members, key=lengths.__getitem__):
            if (len(found[-1]) + 1) * lengths[i] > budget:
                found.append([])
            found[-1].append(i)
        rng.shuffle(found)
        yield from found


def load(network: Any, checkpoint: Path) -> Any:
    network.load_state_dict(torch.load(checkpoint)["weights"], strict=False)
    return network


def train(
    network: Network,
    examples: Sequence[Example],
    checkpoint: Path,
    *,
    rate: float,
    head_rate: float = 0,
    tokens_per_step: int = 512,
    report: Callable[[Network], Any] = lambda network: "",
) -> None:
    """One pass, in the order given. A second run goes on from the checkpoint."""
    tokens = tokenise(network.tokenizer, [example.text for example in examples])
    batches = list(_batches([len(t.ids) for t in tokens], tokens_per_step, Random(0)))
    network.eval()  # one pass needs no dropout

    def total(batch: Sequence[int]) -> torch.Tensor:
        return loss(network, [examples[i] for i in batch], [tokens[i] for i in batch])

    def own_rate(name: str) -> float:
        return rate if name.startswith("encoder") else head_rate or rate

    optimise(network, batches, total, checkpoint, own_rate)
    print(report(network), flush=True)
