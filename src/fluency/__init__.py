"""Score the fluency of generated questions, compare measures, and rank questions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fluency.errors import FluencyError, FluencyWarning
    from fluency.explanation import Explanation
    from fluency.io.transcripts import extract
    from fluency.scorer import Scorer
    from fluency.scorers import load, score

__all__ = ["Explanation", "FluencyError", "FluencyWarning", "Scorer", "extract", "load", "score"]

# Names are imported on first use, so that `fluency --help` need not wait for NumPy.
_HOMES = {
    "Explanation": "explanation",
    "FluencyError": "errors",
    "FluencyWarning": "errors",
    "Scorer": "scorer",
    "extract": "io.transcripts",
    "load": "scorers",
    "score": "scorers",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("fluency-rankstats")
    if name not in _HOMES:
        raise AttributeError(f"module 'fluency' has no attribute {name!r}")
    return getattr(import_module(f"fluency.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
