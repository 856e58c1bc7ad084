"""`pcfg` beside Charniak's parser: python benchmarks/parsers.py BLLIP_MODEL_DIR [TREES]"""

import sys
import tempfile
from pathlib import Path
from random import Random

from timing import beside, process

# First, while this process is small: a child's peak memory starts from its parent's.
one = Path(tempfile.mkdtemp()) / "one.txt"
one.write_text("What is the force on the ball?\n")
for _ in range(2):
    seconds, _ = process(sys.executable, "-m", "fluency", "score", one, "-s", "pcfg")
_, peak = process(sys.executable, "-m", "fluency", "score", "qg-stec-plus", "-s", "pcfg")
print(f"first score: {seconds:.1f} s; peak memory on qg-stec-plus: {peak:.0f} MB")


def main():
    import numpy as np
    from recipes.brackets import bracket_f1

    import fluency
    import rankstats
    from fluency.corpora import catalogue
    from fluency.corpora.texts import read_corpus
    from fluency.grammar.treebank import read_treebank

    ours, peer = fluency.load("pcfg:norm=slor"), fluency.load("bllip:norm=slor", model=sys.argv[1])
    questions = [q for q in dict.fromkeys(read_corpus("quiz-design")) if len(q.split()) == 10]
    for scorer in (ours, peer):
        scorer.score(["Why?"])
    runs = [lambda scorer=scorer: scorer.score(questions) for scorer in (ours, peer)]
    beside("10-word questions", len(questions), "questions", *runs)

    rated, pairs = (
        list(catalogue.rows("qg-stec-plus")),
        list(catalogue.rows("qg-stec-plus", "pairs")),
    )
    texts = [row["text"] for row in rated]
    for scorer in (ours, peer):
        scores = dict(zip(texts, scorer.score(texts), strict=True))
        rho = rankstats.spearman([scores[t] for t in texts], [r["rating"] for r in rated])
        won = np.mean([np.sign(scores[p["better"]] - scores[p["worse"]]) for p in pairs]) / 2 + 0.5
        print(f"{scorer.name}, slor: STEC ρ {rho.statistic:.3f}, STEC pairs {won:.3f}", flush=True)

    gold = read_treebank("questionbank")
    gold = Random(0).sample(gold, int(sys.argv[2])) if sys.argv[2:] else gold
    sentences = [[leaf.word for leaf in tree.leaves()] for tree in gold]
    parses = [peer._parse(tokens) for tokens in sentences]
    one.write_text("\n".join(p[1].replace("(S1", "(ROOT", 1) for p in parses if p))
    parsed = [tree for tree, parse in zip(gold, parses, strict=True) if parse]
    print(f"bllip: F1 {bracket_f1(parsed, read_treebank(str(one))):.3f} on {len(parsed)} trees")
    found = [parse.tree for parse in ours._parser.parse_all(sentences)]
    print(f"pcfg: F1 {bracket_f1(gold, found):.3f} on {len(gold)} trees")


main()
