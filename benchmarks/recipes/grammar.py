"""The shipped grammar: python grammar.py OUT.fluency

Treebanks, questions made from them by rule, then self-training.

Progress is checked on trees held out of MASC and GUM. QuestionBank is never read here.
"""

import re
import sys
import time
from random import Random

from brackets import bracket_f1
from interrogative import questions

from fluency.backends.trained import training_record
from fluency.core import modelfile
from fluency.core.normalising import tidy
from fluency.corpora import catalogue
from fluency.corpora.texts import read_corpus
from fluency.grammar.parser import Parser
from fluency.grammar.training import train
from fluency.grammar.treebank import read_treebank
from fluency.grammar.trees import tokenise
from fluency.text.tokens import fingerprints

(out,) = sys.argv[1:]
rng = Random(0)
started = time.time()


def tokens(tree):
    return [leaf.word for leaf in tree.leaves()]


def within(trees, low, high):
    return [tree for tree in trees if low <= len(tokens(tree)) <= high]


def check(stage, grammar):
    parser = Parser(grammar)
    for name, trees in (("statements", held_out), ("questions", held_out_questions)):
        f1 = bracket_f1(trees, [p.tree for p in parser.parse_all([tokens(t) for t in trees])])
        print(
            f"{time.time() - started:.0f} s, {stage}: F1 {f1:.3f} on {len(trees)} {name}",
            flush=True,
        )
    return parser


general = within(read_treebank("masc") + read_treebank("gum"), 1, 60)
rng.shuffle(general)
held_out_questions = [t for t in general if t.children[0].label in ("SBARQ", "SQ")][:80]
held_out = [t for t in general[:300] if t not in held_out_questions and len(tokens(t)) <= 30]
general = [t for t in general[300:] if t not in held_out_questions]
biomedical = rng.sample(within(read_treebank("craft"), 6, 28), 4000)
made = [q for tree in general + general + biomedical[:1500] for q in questions(tree, rng)]
made = rng.sample(within(made, 4, 22), 7000)
trees = general + biomedical + made
parser = check("treebanks", train(trees, rounds=4, iterations=18))

asked = [r["text"] for r in catalogue.rows("query-wellformedness/train") if r["rating"] >= 0.8]
asked += read_corpus("disfl-qa/train") + read_corpus("openstax")
asked = [text for text in map(tidy, asked) if text.endswith("?") and 3 <= len(text.split()) <= 28]
stated = [
    tidy(t)
    for t in read_corpus("openstax/sentences")
    if re.fullmatch(r"[A-Z][A-Za-z ,'-]{25,130}\.", t)
]
stated = rng.sample(stated, 4000)
for texts, question in ((asked, True), (stated, False)):
    parses = parser.parse_all([tokenise(text)[0] for text in texts], question=question)
    trees += [parse.tree for parse in parses if len(parse.tree.children) == 1]
grammar = train(trees, rounds=5, iterations=21)
check("self-trained", grammar)
model = {**grammar.to_model(), **training_record(fingerprints(asked + stated))}
modelfile.write(out, "scorer", {"name": "pcfg", "settings": {}, "model": model})
