"""`neural`'s verdicts on sentences that nobody has labelled, for `fast` to learn from."""

import pickle
import sys
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import graphs
import labelled
import pruning
import sources
import synthetic
import torch
from labelled import Example
from loop import HALF
from network import Network

from fluency.backends import runtime
from fluency.core import shipped
from fluency.corpora.texts import read_corpus
from fluency.grammar.parsing import sentences_of
from fluency.grammar.sentence import Sentence

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("", "ranking")]
import batches
from interrogative import questions

VERSION = 2
STATEMENTS, GOOD, CANDIDATES, RULE_MADE = 11_000, 16_000, 28_000, 22_000
LONGEST = 28  # words; a longer sentence costs more, and teaches no more
CHUNK = 5000  # sentences between checkpoints
REACH = 48  # tokens, which few of those sentences exceed


class Rounded(torch.nn.Module):
    """An encoder in 8-bit integers. It needs VNNI instructions, and then takes half the time."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        pruning.shortsighted(encoder, REACH)
        self.width = encoder.words.embedding_dim
        self.session = runtime.session(graphs.deberta(encoder, 127, 127).tobytes())

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states, lengths = torch.zeros(*ids.shape, self.width), mask.sum(1)
        for length in lengths.unique():
            own = self.session.run(None, {"ids": ids[lengths == length, :length].numpy()})[0]
            states[lengths == length, :length] = torch.tensor(own)
        return states


def network() -> Network:
    model = shipped.get("neural", VERSION).model
    found = Network(model["base"], model["config"]["num_hidden_layers"])
    with torch.no_grad():
        for name, (up, down) in model["adapter"].items():
            change = torch.tensor(up).float() @ torch.tensor(down).float()
            found.encoder.get_submodule(name).weight += change
        for name, head in model["heads"].items():
            layer, head = getattr(found, name), torch.tensor(head)
            layer.weight[:], layer.bias[:] = head[:-1].T, head[-1]
    for module in found.encoder.modules():
        if HALF and isinstance(module, torch.nn.Linear):
            module.bfloat16()
    if not HALF and torch.cpu._is_vnni_supported():
        found.encoder = Rounded(found.encoder)
    return found


def candidates() -> list[str]:
    """The sentences of the ranking set: tutors' turns, students', and questions on passages."""
    rows = [row for row in batches.contexts() if not row["dev"]]
    return sources.sentences(x["text"] for row in rows for x in row["history"] + row["candidates"])


def unlabelled(work: Path) -> list[str]:
    """Doubtful text, presumed good text, and questions and faults that are made by rule."""
    rng = Random(2)
    good = [text for text in synthetic.good_sentences(work) if text.count(" ") < LONGEST]
    statements = [text for text in good if text.endswith(".")]
    statements += sources.sentences(read_corpus("openstax/sentences"))[::8]
    moved = [
        parse.render(Sentence(tree).words, "?")
        for parse in sentences_of(rng.sample(statements, STATEMENTS), shipped.get("pcfg", 1))
        for tree in list(questions(parse.tree, rng))[:2]
    ]
    own = candidates()
    asked = rng.sample(good, GOOD) + rng.sample(own, CANDIDATES)
    made = synthetic.twins(good + [text for text in own if text.rstrip("?.! ")], rng)
    twins = [x.text for x in islice((x for x in made if x.score < 0.5), RULE_MADE)]
    known = labelled.held_out_sentences() | {example.text for example in labelled.examples()}
    found = sources.sentences(sources.doubtful(rng) + moved + asked + twins)
    found = [text for text in found if text not in known and text.count(" ") < LONGEST]
    return rng.sample(found, len(found))


def verdicts(work: Path) -> list[Example]:
    """Kept in ``work`` as they are made, so a second run goes on from there."""
    pool = work / "unlabelled.txt"
    if not pool.exists():
        pool.write_text("\n".join(unlabelled(work)), "utf-8")
    texts, teacher, found = pool.read_text("utf-8").split("\n"), network(), []
    for start in range(0, len(texts), CHUNK):
        path = work / f"verdicts-{start}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(teacher.read(texts[start : start + CHUNK])))
            print(f"{start + CHUNK} of {len(texts)} read", flush=True)
        found += pickle.loads(path.read_bytes())
    return found
