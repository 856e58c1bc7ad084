"""A study in which people rate texts: plan it, hand out sheets, and analyse what comes back."""

from fluency.study.rating.analysis import report
from fluency.study.rating.handout import write_sheets
from fluency.study.rating.planning import items_needed
from fluency.study.rating.returns import merge
from fluency.study.rating.sampling import sample

__all__ = ["items_needed", "merge", "report", "sample", "write_sheets"]
