"""Train the paraphraser's shipped policy, by the reward alone: python policy.py"""

from random import Random

from fluency import Paraphraser
from fluency.io import corpora, modelfile
from fluency.io.texts import read_corpus
from fluency.text import tidy

rng = Random(0)
faulty = [row["text"] for row in corpora.rows("query-wellformedness/train") if row["rating"] < 0.5]
spoken = [row["worse"] for row in corpora.rows("disfl-qa/train", "pairs")]
good = [text for text in read_corpus("openstax") if len(text.split()) < 25]
questions = rng.sample(faulty, 450) + rng.sample(spoken, 250) + rng.sample(good, 60)
Paraphraser().fit(map(tidy, questions), rounds=2).save(modelfile.DATA / "policy.fluency")
