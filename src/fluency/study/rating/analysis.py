"""What a rating study found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import rankstats
from fluency.core.errors import FluencyError, unknown
from fluency.core.records import SIGNIFICANT, Record, counted, listed
from fluency.corpora.judgement_rows import Judgements
from fluency.corpora.judgements import read_judgements
from fluency.io.table import Table, match
from fluency.study.rating import reliability
from fluency.study.rating.effects import Effects, effects
from fluency.study.rating.reliability import Kappa, Rater
from fluency.study.rating.returns import Merged

LEVELS = ("ordinal", "interval", "nominal")
TENTATIVE = 0.667  # Krippendorff's lowest α for even tentative conclusions


@dataclass(frozen=True, eq=False)
class RatingStudy(Record):
    """``n`` ratings of so many ``texts``, not counting repeats.

    ``effects`` is None without two systems, or for nominal ratings. ``left_out`` names the
    raters whose ratings were not used.
    """

    data: str
    n: int
    texts: int
    alpha: rankstats.Result
    kappas: list[Kappa]
    raters: dict[str, Rater]
    effects: Effects | None
    cautions: list[str]
    left_out: list[str]
    adjustment: str

    @property
    def kappa(self) -> float | None:
        """The mean of the pairs' κ, each weighted by the texts that they share."""
        found = [x.kappa for x in self.kappas if not x.kappa.reason]
        if not found:
            return None
        return float(np.average([x.statistic for x in found], weights=[x.n for x in found]))

    @property
    def verdict(self) -> str:
        text = f"{counted(len(self.raters), 'rater')} gave {self.n:,} ratings to {counted(self.texts, 'text')}"
        if self.alpha.reason:
            text += f"; their agreement is unknown, since {self.alpha.reason}."
        else:
            text += f", and agree at α = {self.alpha.statistic:.2f}."
        if self.effects is None:
            return text
        best, mean = next(iter(self.effects.means.items()))
        contests = [x for x in self.effects.contrasts if x.a == best]
        rivals = [x.b for x in contests if x.adjusted_pvalue >= SIGNIFICANT]
        if tied := [x.b for x in contests if np.isclose(x.difference.value, 0)]:
            return f"{listed([best, *tied])} tie for the highest rating, {mean.value:.2f}. {text}"
        lead = f"is significant (corrected p < {SIGNIFICANT})"
        if rivals:
            lead = f"over {listed(rivals)} could be chance"
        return f"{best} is rated highest, at {mean.value:.2f}. Its lead {lead}. {text}"

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "kappa": self.kappa}

    def __str__(self) -> str:
        return "\n".join([self.verdict, *self.cautions])


def opened(
    ratings: Any,
    column: str | None = None,
    rating: Sequence[str] = (),
    group: str | None = None,
    *,
    tested: bool = False,
) -> Judgements:
    if isinstance(ratings, Merged):
        ratings = Table.of("the merged sheets", ratings.rows)
    return read_judgements(ratings, column, rating, group, tested=tested)


def _cautions(
    alpha: rankstats.Result, raters: dict[str, Rater], found: Effects | None
) -> list[str]:
    cautions = []
    if alpha.statistic < TENTATIVE:
        cautions.append(
            f"Agreement is below {TENTATIVE}, so one rating says little about its text."
        )
    flagged: dict[str, list[str]] = {}
    for name, rater in raters.items():
        for flag in rater.flags:
            flagged.setdefault(flag, []).append(name)
    for flag, names in flagged.items():
        cautions.append(f"{'Each of ' if len(names) > 1 else ''}{listed(names)} {flag}.")
    if found and found.confounded:
        cautions.append(
            "No rater saw two systems, so a gap between systems may be one between raters."
        )
    return cautions


def report(
    ratings: Any,
    *,
    column: str | None = None,
    rating: str | Sequence[str] = (),
    group: str | None = None,
    level: str = "ordinal",
    without: str | Sequence[str] = (),
    adjustment: str = "holm",
    rng: int = 0,
) -> RatingStudy:
    """The raters' agreement, those who stand out, and each system's mean by a mixed model.

    ``ratings`` is what ``merge`` gives, or any table that ``evaluate`` takes; the columns
    ``item`` and ``system`` are used if it has them. ``group`` names a column of what items
    share, such as a document. ``without`` names raters to leave out.
    """
    if level not in LEVELS:
        raise unknown("level", level, LEVELS)
    given = opened(
        ratings, column, [rating] if isinstance(rating, str) else rating, group, tested=True
    )
    names, left_out = list(dict.fromkeys(given.raters)), []
    for name in [without] if isinstance(without, str) else without:
        if (spelt := match(names, [name])) is None:
            raise unknown("rater", name, names)
        left_out.append(spelt)
    kept = ~np.isin(given.raters, left_out)
    if not kept.any():
        raise FluencyError("every rater is left out; keep at least one")
    first, repeats = reliability.without_repeats(reliability.only(given, kept))
    systems = {first.systems[i] for i in first.outputs}
    found = effects(first, adjustment, rng) if len(systems) > 1 and level != "nominal" else None
    alpha, raters = reliability.alpha(first, level), reliability.raters(first, repeats, level)
    return RatingStudy(
        data=given.name,
        n=len(first.values),
        texts=len(np.unique(first.outputs)),
        alpha=alpha,
        kappas=reliability.kappas(first, level),
        raters=raters,
        effects=found,
        cautions=_cautions(alpha, raters, found),
        left_out=left_out,
        adjustment=adjustment,
    )
