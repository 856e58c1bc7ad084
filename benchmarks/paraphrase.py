"""The paraphrasers beside people's rewrites: python benchmarks/paraphrase.py [undirected random moves neural]

Their settings were chosen on disfl-qa's training split and on mqr's first 400 pairs, which are left
out here. Closeness is chrF on lower-cased words, so that a capital or a "?" earns nothing.
PAIRS=N in the environment takes a seeded sample of each set.
"""

import os
import sys
from random import Random

import numpy as np
from nltk.translate.chrf_score import sentence_chrf

import fluency
import rankstats
from fluency.corpora import catalogue
from fluency.text.tokens import words

SETS = {
    "mqr": list(catalogue.rows("mqr", "pairs"))[400:],
    "disfl-qa": list(catalogue.rows("disfl-qa/dev", "pairs")),
}
if size := os.environ.get("PAIRS"):
    SETS = {name: Random(0).sample(rows, int(size)) for name, rows in SETS.items()}


UNTRAINED = {"undirected": "moves:version=1", "random": "moves"}


def learner(name):
    """The untrained ones pick moves at random: among all, or those that ``diagnose`` points to."""
    found = fluency.Paraphraser.load(UNTRAINED.get(name, name))
    if name in UNTRAINED:
        found._policy.weights = {}
    return found


def closeness(rows, texts):
    pairs = zip(rows, texts, strict=True)
    return np.array([sentence_chrf(words(r["better"]), words(t), beta=1) for r, t in pairs])


def report(label, own, others):
    tests = (f"{name} p = {rankstats.wilcoxon(own, x).pvalue:.1g}" for name, x in others.items())
    print(f"  {label}: chrF {own.mean():.3f}", *tests, sep=", ", flush=True)


def main(names):
    learners = {name: learner(name) for name in names}
    for corpus, rows in SETS.items():
        print(corpus)
        sources = [row["worse"] for row in rows]
        found = {"the source": closeness(rows, sources)}
        report("the source", found["the source"], {})
        for name, policy in learners.items():
            mended = (policy.paraphrase if name == "undirected" else policy.mend)(sources)
            own = closeness(rows, [x.text for x in mended])
            report(f"{name}, mend", own, found)
            found[name] = own
            if name != "moves":
                continue
            # paraphrase differs from mend only on what mend leaves alone
            left = iter(policy.paraphrase([x.source for x in mended if not x.moves]))
            texts = [(x if x.moves else next(left)).text for x in mended]
            report(f"{name}, paraphrase", closeness(rows, texts), {})
    good = [row["better"] for row in SETS["disfl-qa"][:200]]
    for name in (name for name in names if name not in UNTRAINED):
        kept = np.mean([words(x.text) == words(x.source) for x in learners[name].mend(good)])
        counts = np.array([len(own) for own in learners[name].paraphrases(good[:100], 3)])
        print(
            f"{name}, on fluent questions: mend keeps the words of {kept:.0%}; "
            f"{np.mean(counts > 0):.0%} get a paraphrase, and {np.mean(counts == 3):.0%} get three",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:] or [*UNTRAINED, "moves", "neural"])
