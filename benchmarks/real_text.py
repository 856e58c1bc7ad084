"""The learned scorers on real text, at the 0.5 line: python benchmarks/real_text.py [SPEC...]

Every set but the last carries people's labels, or is presumed good. None was trained or tuned on.
With --plot FILE, it also draws each scorer's calibration.
"""

import argparse
import csv
import sys
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import fluency
from fluency.core.agreement import margins
from fluency.corpora import catalogue
from fluency.corpora.judgements import read_pairs

sys.path.append(str(Path(__file__).parent / "recipes" / "learned"))
import labelled
import public

LINE = 0.5


def table(name, path, **dialect):
    return public.table(public.folder(name) / path, **dialect)


def distinct(texts):
    return list(dict.fromkeys(" ".join(text.split()) for text in texts))


bridge = (
    " ".join(m["text"] for m in row["c_r_"])
    for row in public.document("bridge", "dataset/test.json")
)
mrbench = (
    entry["tutor_responses"][tutor]["response"]
    for entry in public.document("mrbench", "BEA_Shared_Task_2025_Datasets/mrbench_v3_devset.json")
    for tutor in ("GPT4", "Sonnet", "Gemini")
)
qudeval = (
    row["questions"]
    for row in table("qudeval", "data/data-collection.csv")
    if row["system"] in ("gpt4", "chatgpt") and row["criteria1"] in ("1", "1.0")
)
stec = list(catalogue.rows("qg-stec-plus"))
GOOD = {
    "bridge": [text for text in distinct(bridge) if "?" in text],
    "mrbench": [text for text in distinct(mrbench) if "?" in text],
    "qudeval": distinct(qudeval),
    "STEC good": [row["text"] for row in stec if row["rating"] == 4],
}
BAD = [row["text"] for row in stec if row["rating"] <= 2]
RATED = {
    "STEC": [(row["text"], row["rating"]) for row in stec],
    "summary-qg": [
        (row["Question"], [row[judge] for judge in ("A1", "A2", "A3")].count("Y"))
        for row in table("summary-qg", "data/questions/annotations.csv")
        if row["Category"] == "Grammatical"
    ],
    "simqg": [
        (row["GENQ"], float(row["FLUENCY"]))
        for row in table(
            "simqg",
            "dataset/simqg_mturk_average_scores.tsv",
            delimiter="\t",
            quoting=csv.QUOTE_NONE,
        )
    ],
    "lau-2020": [
        (row["sentence"], float(row["mean-ratings"]))
        for row in table("lau-2020", "human-ratings/context-none-ratings.csv")
    ],
}
COLA = [
    (line.split("\t")[3], line.split("\t")[1] == "1")
    for path in sorted(public.folder("cola").rglob("raw/*_dev.tsv"))
    for line in public.lines(path)
]
QUIZ = read_pairs("quiz-design").texts
OWN = labelled.rows("test")
# Version 1 of `neural` learnt from some of these texts, so no scorer is measured on them.
learnt = fluency.load("neural:version=1").copies([row["text"] for row in OWN])
OWN = [row for row, copies in zip(OWN, learnt, strict=True) if not copies]


def figures(scorer, curves):
    def score(texts):
        return scorer.score([" ".join(text.split()) for text in texts])

    for name, texts in GOOD.items():
        yield f"{name}: rejected, of {len(texts)}", f"{np.mean(score(texts) < LINE):.1%}"
    yield f"STEC bad: caught, of {len(BAD)}", f"{np.mean(score(BAD) < LINE):.1%}"
    for name, rated in RATED.items():
        texts, ratings = zip(*rated, strict=True)
        scores = score(texts)
        yield f"{name}: ρ", f"{spearmanr(scores, ratings).statistic:.3f}"
        if name == "STEC":
            curves["STEC, mean correctness of 2 or better"] = scores, np.array(ratings) >= 3
    yield "Quiz pairs", f"{np.mean(margins(scorer.score_rows(QUIZ)) / 2 + 0.5):.3f}"
    texts, acceptable = zip(*COLA, strict=True)
    yield "cola: AUC", f"{roc_auc_score(acceptable, score(texts)):.3f}"

    texts, sent = [row["text"] for row in OWN], np.array([row["rating"] > 3 for row in OWN])
    scores, faults = scorer.assess(texts) if scorer.diagnoses else (scorer.score(texts), None)
    curves["our test split (model-labelled)"] = scores, sent
    yield f"model-labelled good: rejected, of {sent.sum()}", f"{np.mean(scores[sent] < LINE):.1%}"
    yield f"model-labelled bad: caught, of {(~sent).sum()}", f"{np.mean(scores[~sent] < LINE):.1%}"
    named = [
        bool({f.kind for f in own[:2]} & {kind for kind, _, _ in row["faults"]})
        for row, own in zip(OWN, faults or [], strict=False)
        if row["rating"] <= 3
    ]
    yield (
        "model-labelled bad: a right kind in the first two",
        f"{np.mean(named):.1%}" if named else "",
    )


def plot(path, curves):
    from matplotlib.figure import Figure
    from sklearn.calibration import calibration_curve

    figure = Figure((8, 3.8), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), next(iter(curves.values())), strict=True):
        axes.plot([0, 1], [0, 1], ":", color="grey")
        for spec, own in curves.items():
            share, score = calibration_curve(own[name][1], own[name][0], n_bins=8)
            axes.plot(
                score, share, "o--" if "version=1" in spec else "o-", label=spec, markersize=4
            )
        axes.set(title=name, xlabel="score", ylabel="share judged good")
    axes.legend()
    figure.savefig(path, dpi=100)


parser = argparse.ArgumentParser()
parser.add_argument("specs", nargs="*", default=["fast", "neural"])
parser.add_argument("--plot")
args = parser.parse_args()
curves = {spec: {} for spec in args.specs}
columns = [dict(figures(fluency.load(spec), curves[spec])) for spec in args.specs]
print(f"| Set | {' | '.join(f'`{spec}`' for spec in args.specs)} |\n|---|{'---|' * len(columns)}")
for name in columns[0]:
    print(f"| {name} | {' | '.join(column[name] for column in columns)} |")
if args.plot:
    plot(args.plot, curves)
