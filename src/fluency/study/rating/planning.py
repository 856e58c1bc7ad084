"""How many items must be rated to tell two systems apart?"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

from scipy import stats

from fluency.core.errors import FluencyError
from fluency.core.records import SIGNIFICANT, Record, counted
from fluency.study.rating.analysis import opened
from fluency.study.rating.effects import effects
from fluency.study.rating.mixed import RESIDUAL
from fluency.study.rating.reliability import without_repeats

PER_ITEM = 2  # raters: the fewest that show agreement on every item
SD = 1.0  # of ratings on a five-point scale, as a round guess
AGREEMENT = 0.5  # likewise
MAX_ITEMS = 10_000_000
_ALTERNATIVES = (1, 2, 3, 5)  # raters per item, to weigh more raters against more items
_CANCELLED = ("item", "group", "rater")  # shared by the two outputs, so absent from their gap
_CERTAIN = 30  # standard errors, beyond which the noncentral t loses its digits


@dataclass(frozen=True, eq=False)
class Size(Record):
    """``ratings`` is the work in all, and ``power`` is as reached with so many ``items``."""

    per_item: int
    items: int
    ratings: int
    power: float


@dataclass(frozen=True, eq=False)
class Plan(Record):
    """``size`` is the answer; ``sizes`` gives it for other numbers of raters per item too.

    ``output_variance`` is that of a system's outputs, and ``noise_variance`` that of raters
    about one output. ``basis`` says where they came from.
    """

    size: Size
    sizes: list[Size]
    difference: float
    systems: int
    alpha: float
    output_variance: float
    noise_variance: float
    basis: str

    @property
    def items(self) -> int:
        return self.size.items

    @property
    def verdict(self) -> str:
        return (
            f"{self.items:,} items, with {counted(self.size.per_item, 'rater')} each, give "
            f"{self.size.power:.0%} power to find a difference of {self.difference:g} between two "
            f"systems. For {self.systems} systems, that is {self.size.ratings:,} ratings."
        )

    def __str__(self) -> str:
        return self.verdict


def _power(effect: float, items: int, alpha: float) -> float:
    """Of the two-sided paired t-test, but for the negligible chance of the wrong sign."""
    shift = effect * math.sqrt(items)
    return float(stats.nct.sf(stats.t.isf(alpha / 2, items - 1), items - 1, min(shift, _CERTAIN)))


def _from_pilot(pilot: Any) -> tuple[float, float, str]:
    first, _ = without_repeats(opened(pilot))
    found = effects(first)
    if found is None:
        raise FluencyError(f"the ratings of {first.name} do not vary; give sd in place of a pilot")
    basis = f"estimated from the {len(first.values):,} ratings of {first.name}"
    noise = found.variances[RESIDUAL]
    total = sum(x for name, x in found.variances.items() if name not in _CANCELLED)
    if "output" not in found.variances:
        return (
            total,
            0.0,
            f"{basis}, which show no noise between raters, so more raters are not credited",
        )
    return total - noise, noise, basis


def items_needed(
    difference: float,
    *,
    systems: int = 2,
    per_item: int = PER_ITEM,
    sd: float | None = None,
    agreement: float | None = None,
    pilot: Any = None,
    power: float = 0.8,
    alpha: float = SIGNIFICANT,
) -> Plan:
    """How many items give this ``power`` to find a ``difference`` between two mean ratings.

    Every system has an output for each item, and the same ``per_item`` raters rate them all.
    ``sd`` (default 1) is the spread of one system's ratings, and ``agreement`` (default 0.5) the
    correlation between two raters. A ``pilot`` table of ratings replaces both guesses.
    ``alpha`` is shared among all the pairs of systems.
    """
    if pilot is not None and (sd, agreement) != (None, None):
        raise FluencyError("a pilot gives sd and agreement; leave out either it or them")
    sd, agreement = SD if sd is None else sd, AGREEMENT if agreement is None else agreement
    if not (0 < abs(difference) < math.inf and 0 < sd < math.inf):
        raise FluencyError("difference and sd are in points of the scale, and above 0")
    if not (0 < power < 1 and 0 < alpha < 1 and 0 <= agreement <= 1):
        raise FluencyError("power, alpha and agreement lie between 0 and 1, as in 0.8")
    if systems < 2 or per_item < 1:
        raise FluencyError("a comparison needs at least 2 systems, and 1 rater per item")
    if pilot is None:
        output, noise = agreement * sd**2, (1 - agreement) * sd**2
        basis = f"from a guess of {sd:g} for the ratings' SD and {agreement:g} for agreement"
    else:
        output, noise, basis = _from_pilot(pilot)
    level = alpha / math.comb(systems, 2)

    def size(raters: int) -> Size:
        effect = abs(difference) / math.sqrt(2 * (output + noise / raters))
        items = bisect_left(range(MAX_ITEMS), power, 2, key=lambda n: _power(effect, n, level))
        if items == MAX_ITEMS:
            raise FluencyError(f"that takes over {MAX_ITEMS:,} items; look for a larger difference")
        return Size(raters, items, items * systems * raters, _power(effect, items, level))

    sizes = {raters: size(raters) for raters in sorted({*_ALTERNATIVES, per_item})}
    return Plan(
        size=sizes[per_item],
        sizes=list(sizes.values()),
        difference=abs(difference),
        systems=systems,
        alpha=alpha,
        output_variance=output,
        noise_variance=noise,
        basis=basis,
    )
