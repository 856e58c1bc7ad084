"""The reward as a function in verl's form."""

from collections.abc import Mapping
from functools import cache
from threading import Lock
from typing import Any

from fluency.core.errors import FluencyError
from fluency.core.normalising import is_blank
from fluency.reward.reward import ParaphraseReward
from fluency.scorers import DEFAULT

_ONE_AT_A_TIME = Lock()  # verl calls from a pool of threads, and a reward keeps caches


@cache
def _reward(scorer: str, meaning: str) -> ParaphraseReward:
    return ParaphraseReward(scorer, meaning=meaning)


def compute_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    scorer: str = DEFAULT,
    meaning: str = "auto",
    **_: Any,
) -> float:
    """``ParaphraseReward`` for verl: from 0 to 1, for one completion.

    The source question is ``extra_info["source"]``, or else ``ground_truth``. ``scorer`` and
    ``meaning`` come from verl's ``reward_kwargs``. Its other arguments are not used.
    """
    source = (extra_info or {}).get("source") or ground_truth
    if not isinstance(source, str) or is_blank(source):
        raise FluencyError(
            f"the source question is {source!r}; put it in the data set's "
            "reward_model.ground_truth, or in extra_info.source"
        )
    with _ONE_AT_A_TIME:
        return float(_reward(scorer, meaning).score(source, [solution_str])[0])
