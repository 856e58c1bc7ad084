"""`neural`'s verdicts on sentences that nobody has labelled, for `fast` to learn from."""

import pickle
import sys
from itertools import islice
from pathlib import Path
from random import Random

import labelled
import sources
import synthetic
import torch
from labelled import Example
from network import Network

from fluency.core import shipped
from fluency.corpora.texts import read_corpus
from fluency.grammar.parsing import sentences_of
from fluency.grammar.sentence import Sentence

sys.path.append(str(Path(__file__).parents[1]))
from interrogative import questions

VERSION = 2
STATEMENTS, QUESTIONS, RULE_MADE = 11_000, 12_000, 8000
LONGEST = 24  # words; a longer sentence costs more, and teaches no more
CHUNK = 5000  # sentences between checkpoints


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
    return found


def unlabelled(work: Path) -> list[str]:
    """Doubtful text, questions moved out of statements by rule, and presumed good ones."""
    rng = Random(2)
    good = [text for text in synthetic.good_sentences(work) if text.count(" ") < LONGEST]
    statements = [text for text in good if text.endswith(".")]
    statements += sources.sentences(read_corpus("openstax/sentences"))[::8]
    moved = [
        parse.render(Sentence(tree).words, "?")
        for parse in sentences_of(rng.sample(statements, STATEMENTS), shipped.get("pcfg", 1))
        for tree in list(questions(parse.tree, rng))[:2]
    ]
    asked = rng.sample([text for text in good if text.endswith("?")], QUESTIONS)
    twins = [example.text for example in islice(synthetic.twins(good, rng), RULE_MADE)]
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
