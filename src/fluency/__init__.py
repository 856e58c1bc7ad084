"""Score the fluency of generated questions, compare measures, and rank questions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fluency.core import presentation as _presentation

if TYPE_CHECKING:
    from fluency.core.errors import FluencyError, FluencyWarning
    from fluency.core.explanation import Explanation
    from fluency.core.faults import Fault
    from fluency.core.scorer import Scorer
    from fluency.corpora.extraction import extract, extract_rows
    from fluency.ranking.ranker import Ranker
    from fluency.report.views import render
    from fluency.reward.audit import audit
    from fluency.reward.learner import Paraphraser
    from fluency.reward.reward import ParaphraseReward
    from fluency.reward.verl import compute_score
    from fluency.scorers import load, score
    from fluency.study.comparison import compare
    from fluency.study.evaluation import evaluate
    from fluency.study.filtering.filtering import filter as filter
    from fluency.study.grid import grid
    from fluency.study.pairs import make_pairs
    from fluency.study.systems.comparing import systems
    from fluency.text.cleaning import clean

__all__ = [
    "Explanation",
    "Fault",
    "FluencyError",
    "FluencyWarning",
    "ParaphraseReward",
    "Paraphraser",
    "Ranker",
    "Scorer",
    "audit",
    "clean",
    "compare",
    "compute_score",
    "evaluate",
    "extract",
    "extract_rows",
    "grid",
    "load",
    "make_pairs",
    "render",
    "score",
    "systems",
]

# Names are imported on first use, so that `fluency --help` need not wait for NumPy.
_HOMES = {
    "Explanation": "core.explanation",
    "Fault": "core.faults",
    "FluencyError": "core.errors",
    "FluencyWarning": "core.errors",
    "ParaphraseReward": "reward.reward",
    "Paraphraser": "reward.learner",
    "Ranker": "ranking.ranker",
    "Scorer": "core.scorer",
    "audit": "reward.audit",
    "clean": "text.cleaning",
    "compare": "study.comparison",
    "compute_score": "reward.verl",
    "evaluate": "study.evaluation",
    "extract": "corpora.extraction",
    "extract_rows": "corpora.extraction",
    "filter": "study.filtering.filtering",  # not in __all__, where it would hide the built-in
    "grid": "study.grid",
    "load": "scorers",
    "make_pairs": "study.pairs",
    "render": "report.views",
    "score": "scorers",
    "systems": "study.systems.comparing",
}

_presentation.provide(lambda: import_module("fluency.report.views"))


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("fluency-rankstats")
    if name not in _HOMES:
        raise AttributeError(f"module 'fluency' has no attribute {name!r}")
    return getattr(import_module(f"fluency.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
