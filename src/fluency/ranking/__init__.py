"""Choosing among candidate questions, after Becker, Palmer, van Vuuren and Ward."""

from fluency.ranking.ablation import evaluate
from fluency.ranking.ranker import Ranker
from fluency.ranking.raters import agreement, rater_models
from fluency.ranking.tagger import ActTagger

__all__ = ["ActTagger", "Ranker", "agreement", "evaluate", "rater_models"]
