"""The tagger's counts of neighbouring tags: python tags.py OUT.fluency"""

import sys
from itertools import pairwise

import numpy as np

from fluency.core import modelfile
from fluency.corpora.texts import read_corpus
from fluency.grammar.parsing import parse_texts, shipped_parser
from fluency.grammar.treebank import read_treebank

(out,) = sys.argv[1:]
parser = shipped_parser()
trees = read_treebank("masc") + read_treebank("gum")
trees += [parse.tree for parse in parse_texts(parser, read_corpus("disfl-qa/train")[:4000])]
tags = [*parser.grammar.symbols[: parser.grammar.tags], ""]
counts = np.zeros((len(tags), len(tags)), np.int32)
for tree in trees:
    path = [tags.index(leaf.label) for leaf in tree.leaves() if leaf.label in tags]
    for a, b in pairwise([-1, *path, -1]):
        counts[a, b] += 1
modelfile.write(out, "scorer", {"model": {"tags": tags, "counts": counts}})
