"""Train the paraphraser's shipped policy, by the reward alone: python policy.py OUT.fluency"""

import sys
from random import Random

from fluency import Paraphraser
from fluency.core.normalising import tidy
from fluency.corpora import catalogue
from fluency.corpora.texts import read_corpus

(out,) = sys.argv[1:]
rng = Random(0)
faulty = [
    row["text"] for row in catalogue.rows("query-wellformedness/train") if row["rating"] < 0.5
]
spoken = [row["worse"] for row in catalogue.rows("disfl-qa/train", "pairs")]
good = [text for text in read_corpus("openstax") if len(text.split()) < 25]
questions = rng.sample(faulty, 450) + rng.sample(spoken, 250) + rng.sample(good, 60)
Paraphraser().fit(map(tidy, questions), rounds=2).save(out)
