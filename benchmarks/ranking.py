"""The ranker on real ratings: python benchmarks/ranking.py [quiz mrbench neural bridge stec acts speed]

Every trained figure is cross-validated by group, with the default learner.
"""

import sys
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold
from timing import best

import rankstats
from fluency import Ranker, ranking
from fluency.corpora import catalogue
from fluency.ranking.ablation import held_out, splits
from fluency.ranking.contexts import Turn
from fluency.ranking.discourse import Transitions
from fluency.ranking.features import SETS
from fluency.ranking.ranker import mean_tau
from fluency.ranking.reading import read_contexts

sys.path.append(str(Path(__file__).parent / "recipes" / "learned"))
import public

CURVE = (2, 5, 10, 20, 50, 100, 200)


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


def figures(golds, scores, groups):
    """A tied pair counts as half right. Intervals resample the groups."""
    tau = rankstats.bootstrap(mean_tau(golds, scores), clusters=groups)
    pairs = [
        np.sign(own[:, None] - own)[gold[:, None] > gold] / 2 + 0.5
        for gold, own in zip(golds, scores, strict=True)
    ]
    right = share(np.concatenate(pairs), np.repeat(groups, list(map(len, pairs))))
    return f"τ-b {tau.statistic:.3f} ({tau.interval[0]:.2f} to {tau.interval[1]:.2f}), {right}"


def share(right, groups):
    found = rankstats.bootstrap(right, clusters=groups)
    low, high = found.interval
    return f"{found.statistic:.3f} ({low:.2f} to {high:.2f}) of {len(right):,} pairs"


class Rated:
    """The features are found once. The pretrained ranker's score is one of them."""

    def __init__(self, corpus, **options):
        ranker = Ranker(**options)
        self.design, self.golds = ranker._prepare(corpus)
        self.folds, self.groups = splits(self.design.contexts, 10)
        self.features = ranker.features_

    def untrained(self, *names):
        for name in names:
            column = self.design.matrix[:, self.design.names.index(name)].toarray().ravel()
            scores = np.split(column, self.design.starts[1:-1])
            print(f"  untrained, {name}: {figures(self.golds, scores, self.groups)}", flush=True)

    def trained(self, title, features=None, size=None, golds=None):
        """``size`` contexts are drawn from each fold's training side."""
        rng, golds = np.random.default_rng(0), golds or self.golds
        folds = [(np.sort(rng.permutation(train)[:size]), test) for train, test in self.folds]
        scores = held_out(self.design, golds, folds, features or self.features, "maxent")
        print(f"  {title}: {figures(golds, scores, self.groups)}", flush=True)


def rated(corpus):
    own, rng = Rated(corpus, features="standard,parts"), np.random.default_rng(0)
    own.untrained("length: words", "fluency: fast", "parts: score")
    own.trained("standard,parts")
    own.trained("baseline features", SETS["baseline"])
    for size in CURVE:
        own.trained(f"{size} contexts", size=size)
    for size in (10, 50, None):
        own.trained(f"{size or 'all'} contexts, -parts", {*own.features} - {"parts"}, size)
    own.trained("shuffled ratings", golds=[rng.permutation(gold) for gold in own.golds])


def quiz():
    rated("quiz-design")


def mrbench():
    rated("mrbench")


def neural():
    own = Rated("quiz-design", features="standard,neural_parts", scorers=["fast", "neural"])
    own.untrained("neural_parts: score")
    own.trained("standard,neural_parts")


def bridge():
    """Every split. Pairs are resampled by lesson; like length is within a quarter, in words."""
    rows = [
        row
        for part in ("train", "validation", "test")
        for row in public.document("bridge", f"dataset/{part}.json")
    ]
    contexts = [
        {
            "history": [{"speaker": m["user"], "text": m["text"]} for m in row["c_h"]],
            "candidates": [" ".join(m["text"] for m in row[side]) for side in ("c_r_", "c_r")],
        }
        for row in rows
    ]
    lessons = np.array([row["c_id"].partition("_")[0] for row in rows])
    sizes = np.array([[len(text.split()) for text in x["candidates"]] for x in contexts])
    alike = sizes.max(1) <= 1.25 * sizes.min(1)
    scores = np.array(Ranker.load("pretrained").predict(contexts))
    for name, values in (("pretrained", scores), ("prefer the longer", sizes)):
        right = np.sign(values[:, 0] - values[:, 1]) / 2 + 0.5
        print(
            f"  {name}: {share(right, lessons)}; like length {share(right[alike], lessons[alike])}"
        )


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
    rankers = {
        "pretrained": Ranker.load("pretrained"),
        "trained": Ranker(features="standard,parts").fit(starter),
        "pretrained:neural=true": Ranker.load("pretrained:neural=true"),
    }
    for corpus in ("quiz-design", "mrbench"):
        full = [x for x in catalogue.rows(corpus, "ranking") if len(x["candidates"]) >= 6]
        for i, (name, ranker) in enumerate(rankers.items()):  # no context is met twice
            times = []
            for context in full[i::9][: 8 if "neural" in name else 25]:
                six = [{**context, "candidates": context["candidates"][:6]}]
                times.append(best(partial(ranker.rank, six), 1))
            print(f"  {name}, six from {corpus}: median {1000 * np.median(times[1:]):.0f} ms")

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


for part in sys.argv[1:] or ["quiz", "mrbench", "neural", "bridge", "stec", "acts", "speed"]:
    print(part, flush=True)
    globals()[part]()
