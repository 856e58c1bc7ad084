"""Every scorer's agreement with people and its speed: python benchmarks/scorers.py [SPEC...]

As in the published baselines, a tie counts half. Speed is on quiz-design's first 417 distinct
questions, beside minicons with distilgpt2 in batches of 32.
"""

import sys

import numpy as np
from minicons.scorer import IncrementalLMScorer
from timing import best

import fluency
import rankstats
from fluency.core.agreement import margins
from fluency.corpora import catalogue
from fluency.corpora.judgements import read_pairs, read_ratings

SPECS = [
    "length:prefer=shorter",
    "llr",
    "ngram:norm=slor",
    "pcfg:norm=slor",
    "lm:norm=mean",
    "fast",
    "neural",
    "fast:version=1",
    "neural:version=1",
]
questions = list(dict.fromkeys(row["text"] for row in catalogue.rows("quiz-design")))[:417]
rated, paired = (
    read_ratings("qg-stec-plus"),
    [read_pairs("qg-stec-plus"), read_pairs("quiz-design")],
)
texts = list(dict.fromkeys([*rated.texts, *(t for p in paired for pair in p.texts for t in pair)]))

peer, theirs = IncrementalLMScorer("distilbert/distilgpt2", "cpu"), []


def minicons():
    theirs[:] = []
    for i in range(0, len(questions), 32):
        theirs.extend(
            peer.sequence_score(questions[i : i + 32], lambda x: x.sum().item(), bos_token=True)
        )


def shown(result):
    return f"{result.statistic:.3f} ({result.interval[0]:.2f} to {result.interval[1]:.2f})"


seconds = best(minicons, 2)
print(f"minicons: {len(questions) / seconds:.0f} questions/s")
print(f"lm differs from it by at most {abs(fluency.score(questions, 'lm') - theirs).max():.1e}\n")
print(
    "| Scorer | STEC ρ | STEC pairs | Quiz pairs | Speed, beside minicons |\n|---|---|---|---|---|"
)
for spec in sys.argv[1:] or SPECS:
    scorer = fluency.load(spec)
    score = dict(zip(texts, scorer.score(texts), strict=True))
    cells = [
        rankstats.bootstrap(
            [score[t] for t in rated.texts],
            rated.ratings,
            statistic="spearman",
            clusters=rated.clusters,
        )
    ]
    for pairs in paired:
        outcomes = margins(np.array([[score[t] for t in pair] for pair in pairs.texts]))
        cells.append(rankstats.bootstrap(outcomes / 2 + 0.5, clusters=pairs.clusters))
    ratio = seconds / best(lambda scorer=scorer: scorer.score(questions), 2)
    print(
        f"| `{spec}` | {' | '.join(map(shown, cells))} | {ratio:,.{int(ratio < 100)}f}× |",
        flush=True,
    )
