"""Does a measure order the systems, and the outputs for one item, as people do?"""

from dataclasses import dataclass, replace

import numpy as np

import rankstats
from fluency.core.records import Record
from fluency.corpora.outputs import Outputs
from fluency.study.systems.contrasts import Interval, estimate

_FEWEST = 3  # points for a correlation: that of two is always ±1


@dataclass(frozen=True, eq=False)
class HumanAgreement(Record):
    """On the outputs that have both a rating and a score.

    Of systems' means: ``system_spearman``, and the ``pairs_right`` of the ``pairs`` that people
    order. Of outputs: ``item_tau``, the mean τ-b within the ``items`` that define it, and
    ``output_spearman``, over them all.
    """

    system_spearman: rankstats.Result | None
    pairs_right: int
    pairs: int
    item_tau: float | None
    item_interval: Interval
    items: int
    output_spearman: rankstats.Result | None


def _order(means: np.ndarray) -> np.ndarray:
    """For each pair, which is higher: 1, -1, or 0 within round-off."""
    a, b = (means[side] for side in np.triu_indices(len(means), 1))
    return np.where(np.isclose(a, b, 1e-12, 0), 0, np.sign(a - b))


def human_agreement(data: Outputs, scores: np.ndarray, rng: int) -> HumanAgreement:
    both = ~np.isnan(scores) & ~np.isnan(data.ratings)
    if not both.any():
        return HumanAgreement(None, 0, 0, None, None, 0, None)
    x, y, items = scores[both], data.ratings[both], data.items[both]
    systems = np.unique(data.systems[both], return_inverse=True)[1]
    ours, theirs = (np.bincount(systems, values) / np.bincount(systems) for values in (x, y))
    ordered = _order(theirs) != 0

    within = rankstats.mean_tau_b(y, x, items)
    defined = ~np.isnan(within.values)
    clusters = data.clusters[both][np.unique(items, return_index=True)[1]]
    tau, interval = (
        estimate(within.values[defined], clusters[defined]) if defined.any() else (None, None)
    )
    pooled = None
    if len(x) >= _FEWEST:  # its p-value and interval would take the outputs to be independent
        pooled = replace(rankstats.spearman(x, y, method="asymptotic"), pvalue=None, interval=None)
    return HumanAgreement(
        rankstats.spearman(ours, theirs, rng=rng) if len(ours) >= _FEWEST else None,
        int((_order(ours) == _order(theirs))[ordered].sum()),
        int(ordered.sum()),
        tau,
        interval and (max(interval[0], -1.0), min(interval[1], 1.0)),
        int(defined.sum()),
        pooled,
    )
