"""The ranker on real ratings: python benchmarks/ranking.py [quiz mrbench stec acts speed]

Every figure is cross-validated by group, with the default learner.
"""

import sys
from collections import Counter, defaultdict
from random import Random

import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold
from timing import best

from fluency import Ranker, ranking
from fluency.corpora import catalogue
from fluency.ranking.contexts import Turn
from fluency.ranking.discourse import Transitions
from fluency.ranking.reading import read_contexts


def report(title, data, **options):
    found = ranking.evaluate(data, Ranker(**options), ablation=False)
    for name, s in (("baseline features", found.baseline), (title, found.ranker)):
        pairs = s.concordant + s.discordant + s.tied
        test = f", Wilcoxon p = {s.tau_test.pvalue:.2g}" if s.tau_test else ""
        print(
            f"  {name}: τ-b {s.tau:.3f} ({s.interval[0]:.2f} to {s.interval[1]:.2f}), {(s.concordant + s.tied / 2) / pairs:.3f} of {pairs:,} pairs{test}",
            flush=True,
        )
    return found


def quiz():
    report("standard", "quiz-design")
    report("all, with neural", "quiz-design", features="all", scorers=["fast", "neural"])


def mrbench():
    report("standard", "mrbench")
    rng, data = Random(0), list(catalogue.rows("mrbench", "ranking"))
    for context in data:
        ratings = [candidate["ratings"] for candidate in context["candidates"]]
        for candidate, rating in zip(
            context["candidates"], rng.sample(ratings, len(ratings)), strict=True
        ):
            candidate["ratings"] = rating
    report("standard, on shuffled ratings", data)


def stec():
    for scorer in ("fast", "neural"):
        found = report(f"+ {scorer}", "qg-stec-plus", features="baseline,fluency", scorers=scorer)
    print("  each rater's τ-b with the others:", {k: round(v, 3) for k, v in found.ceiling.items()})


def mathdial_contexts():
    """Each tutor turn, as the one candidate after the turn before it."""
    dialogues = defaultdict(list)
    for turn in catalogue.rows("mathdial", "transcript"):
        dialogues[turn["dialogue"]].append(turn)
    for turns in dialogues.values():
        for i, turn in enumerate(turns):
            if turn["acts"]:
                history = [{"speaker": t["speaker"], "text": t["text"]} for t in turns[:i][-1:]]
                candidate = {"text": turn["text"], "acts": turn["acts"]}
                yield {
                    "group": turn["group"],
                    "progress": i / len(turns),
                    "history": history,
                    "candidates": [candidate],
                }


def acts():
    for name, rows in (
        ("mathdial", list(mathdial_contexts())),
        ("cima", list(catalogue.rows("cima", "ranking"))),
    ):
        contexts = read_contexts(rows)
        tags = sorted({act for x in contexts for c in x.candidates for act in c.acts})
        true, tagged, moved, usual = [], [], [], []
        for train, test in GroupKFold(5).split(rows, groups=[x.group for x in contexts]):
            tagger = ranking.ActTagger().fit([rows[i] for i in train])
            known = [contexts[i] for i in train]
            table = Transitions.estimate(known, [np.ones(len(x.candidates)) for x in known])
            commonest = Counter(a for x in known for c in x.candidates for a in c.acts).most_common(
                1
            )[0][0]
            replies = [(contexts[i], c) for i in test for c in contexts[i].candidates if c.acts]
            guesses = tagger.predict([{"speaker": "tutor", "text": c.text} for _, c in replies])
            for (x, c), guess in zip(replies, guesses, strict=True):
                likely = max(
                    tags,
                    key=lambda t, x=x, table=table: sum(table.features(x, Turn("tutor", "", (t,)))),
                )
                true.append([t in c.acts for t in tags])
                tagged.append([t[0] in guess for t in tags])
                moved.append([t == likely for t in tags])
                usual.append([t == commonest for t in tags])
        f1 = [f1_score(true, x, average="macro", zero_division=0) for x in (tagged, usual)]
        hits = [(np.array(true) & x).any(1).mean() for x in (moved, usual)]
        print(
            f"  {name}, {len(true):,} tutor turns: macro F1 {f1[0]:.3f} (majority {f1[1]:.3f}), next move {hits[0]:.3f} (majority {hits[1]:.3f})",
            flush=True,
        )


def speed():
    starter = list(catalogue.rows("starter", "ranking"))
    ranker = Ranker().fit(starter)
    fresh = iter(dict.fromkeys(row["text"] for row in catalogue.rows("quiz-design")))
    times = [
        best(
            lambda: ranker.rank([{**starter[0], "candidates": [next(fresh) for _ in range(6)]}]), 1
        )
        for _ in range(40)
    ]
    print(f"  six unseen candidates: median {1000 * np.median(times):.0f} ms")

    def copies(n):  # numbered, so that no text is met twice
        return [
            {
                **x,
                "group": i,
                "candidates": [
                    {**c, "text": f"{c['text'][:-1]} in case {n + i}?"} for c in x["candidates"]
                ],
            }
            for i, x in enumerate(starter * n)
        ]

    small, large = (best(lambda n=n: Ranker().fit(copies(n)), 1) for n in (4, 40))
    print(
        f"  training on 96 contexts: {small:.1f} s; on 960: {large:.1f} s, ratio {large / small:.1f}"
    )


for part in sys.argv[1:] or ["quiz", "mrbench", "stec", "acts", "speed"]:
    print(part, flush=True)
    globals()[part]()
