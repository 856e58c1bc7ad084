"""Train the shipped policy of moves, by the reward alone: python policy.py OUT.fluency"""

import sys
from random import Random

import rewrite_sources

from fluency import ParaphraseReward
from fluency.core import modelfile
from fluency.reward.learning.directed import Directed

SCORER, MEANING = "fast:version=2", "learned:version=1"
RESTS_ON = {"diagnoser": SCORER, "reward": {"scorer": SCORER, "meaning": MEANING}}

if __name__ == "__main__":
    (out,) = sys.argv[1:]
    rng = Random(0)
    questions = rewrite_sources.faulty(1200, rng) + rewrite_sources.sound(120, rng)
    policy = Directed({"weights": {}, **RESTS_ON}, ParaphraseReward(SCORER, meaning=MEANING))
    policy.fit(questions, 2, rng)
    modelfile.write(out, "policy", {**policy.stored(), **RESTS_ON})
