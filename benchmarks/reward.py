"""The reward and the learner: python benchmarks/reward.py [fast neural learner speed]

The reward was designed on disfl-qa's training split and on mqr's first 400 pairs, which are
left out here. PAIRS=N in the environment takes a seeded sample of each set.
"""

import os
import re
import sys
from functools import partial
from random import Random

import numpy as np
from nltk.translate.chrf_score import sentence_chrf
from timing import best

import fluency
import rankstats
from fluency.corpora import catalogue
from fluency.reward.reward import _source
from fluency.reward.wording import entry
from fluency.text.tokens import words

SETS = {
    "mqr": list(catalogue.rows("mqr", "pairs"))[400:],
    "disfl-qa": list(catalogue.rows("disfl-qa/dev", "pairs")),
}
if size := os.environ.get("PAIRS"):
    SETS = {name: Random(0).sample(rows, int(size)) for name, rows in SETS.items()}


def numbers(text):
    return set(re.findall(r"\d+", text))


def audit(spec):
    for name, rows in SETS.items():
        (found,) = fluency.audit(rows, spec).results.values()
        print(
            f"  {name}:",
            ", ".join(f"{kind} {a.rate:.3f} of {a.n}" for kind, a in found.items()),
            flush=True,
        )
        # No reward can tell which number is right when the source gives none.
        stated = [
            r for r in rows if numbers(r["better"]) and numbers(r["better"]) <= numbers(r["worse"])
        ]
        (found,) = fluency.audit(stated, spec).results.values()
        a = found["changed number"]
        print(
            f"  {name}: changed number, where the source states it, {a.rate:.3f} of {a.n}",
            flush=True,
        )


def learner():
    """chrF with the human rewrite, on lower-cased words, so that a capital or a "?" earns nothing."""
    trained, untrained = fluency.Paraphraser(), fluency.Paraphraser()
    untrained._weights = {}
    for name, rows in SETS.items():

        def closeness(texts, rows=rows):
            return np.array(
                [
                    sentence_chrf(words(r["better"]), words(t), beta=1)
                    for r, t in zip(rows, texts, strict=True)
                ]
            )

        sources = [row["worse"] for row in rows]
        before = closeness(sources)
        for label, policy in (("random moves", untrained), ("learned policy", trained)):
            found = policy.paraphrase(sources)
            after = closeness([rewrite.text for rewrite in found])
            print(
                f"  {name}, {label}: chrF {before.mean():.3f} -> {after.mean():.3f}, Wilcoxon p = {rankstats.wilcoxon(after, before).pvalue:.1g}, reward {np.mean([r.reward for r in found]):.3f}",
                flush=True,
            )


def speed():
    """The ratios of 21 alternating runs. Each starts with no source or word known to the reward."""
    scorer = fluency.load("fast")
    for name, rows in SETS.items():
        sources, texts = ([row[side] for row in rows] for side in ("worse", "better"))
        times = []
        for _ in range(21):
            _source.cache_clear()
            entry.cache_clear()
            reward = fluency.ParaphraseReward(scorer)
            jobs = partial(scorer.score, texts), partial(reward.score, sources, texts)
            times.append([best(job, 1) for job in jobs])
        low, median, high = np.percentile([whole / bare for bare, whole in times], [25, 50, 75])
        print(
            f"  {name}, a new source for every candidate: {median:.2f}× the scorer's time (quartiles {low:.2f} and {high:.2f})"
        )


for part in sys.argv[1:] or ["speed", "fast", "learner", "neural"]:
    print(part, flush=True)
    audit(part) if part in ("fast", "neural") else globals()[part]()
