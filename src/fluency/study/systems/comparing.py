"""Scoring several systems' outputs, and gathering what is found of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError, TextError, unknown
from fluency.core.faults import Fault
from fluency.core.normalising import is_blank
from fluency.core.records import LINE, SIGNIFICANT, Record, counted, listed
from fluency.core.scorer import Scorer
from fluency.corpora.outputs import Columns, Outputs, read_outputs
from fluency.scorers import DEFAULT, load_all
from fluency.study.confounds import Check
from fluency.study.measures import GIVEN, check_measures
from fluency.study.systems.agreement import HumanAgreement, human_agreement
from fluency.study.systems.artefacts import artefacts
from fluency.study.systems.profiles import Profile, profiles
from fluency.study.systems.standings import UNPAIRED, Standings, standings
from fluency.text import cleaning

FEW_CLUSTERS = 10  # below this, a difference must hold in nearly all of them to show
_LEFTOVERS = 0.01  # of the outputs: fewer are as likely to be the text's own


@dataclass(frozen=True, eq=False)
class Systems(Record):
    """``measures`` holds the standings under each measure; the verdict rests on the first.

    ``ratings`` holds the standings by people's ratings, and ``agreement`` how each measure follows
    those. ``clusters`` counts what was resampled: each is a ``unit``. ``diagnosed_by`` names the
    measure that gave the faults in ``profiles``.
    """

    data: str
    outputs: int
    items: int
    clusters: int
    unit: str
    signatures: dict[str, str]
    measures: dict[str, Standings]
    ratings: Standings | None
    agreement: dict[str, HumanAgreement]
    profiles: dict[str, Profile]
    diagnosed_by: str | None
    checks: list[Check]
    notes: list[str]
    seed: int

    @property
    def verdict(self) -> str:
        (measure, first), *others = self.measures.items()
        best, top = _highest(first), next(iter(first.systems.values())).mean
        if len(first.systems) == 1:
            return f"{best[0]} has a mean of {top:.3f} by {measure}. No other system was given."
        verb = "has" if len(best) == 1 else "share"
        text = f"Of {len(first.systems)} systems, {listed(best)} {verb} the highest mean by {measure}: {top:.3f}. "
        text += _outcome(first, best)
        if self.ratings and len(self.ratings.systems) > 1:
            others.append(("people's ratings", self.ratings))
        for name, found in others:
            if not set(best) & set(leaders := _highest(found)):
                text += f" By {name}, the highest is {listed(leaders)}."
        return text

    def __str__(self) -> str:
        return "\n".join([self.verdict, *(c.message for c in self.checks if c.fired), *self.notes])


def _highest(found: Standings) -> list[str]:
    top = max(x.mean for x in found.systems.values())
    return [name for name, x in found.systems.items() if math.isclose(x.mean, top, rel_tol=1e-12)]


def _outcome(found: Standings, best: Sequence[str]) -> str:
    if all(d.adjusted_pvalue >= SIGNIFICANT for d in found.differences):
        return "No two systems can be told apart."
    contests = [d for d in found.differences if d.a == best[0]]
    clear = [d for d in contests if d.adjusted_pvalue < SIGNIFICANT]
    beaten = [d.b for d in clear if d.test.statistic > 0]
    if len(beaten) == len(contests) > 1:
        beaten = ["all the others"]
    outcomes = {
        f"beats {{}} (corrected p < {SIGNIFICANT})": beaten,
        "can't be told from {}": [d.b for d in contests if d not in clear],
        "loses to {} on the items that they share": [d.b for d in clear if d.test.statistic < 0],
    }
    clauses = [clause.format(listed(names)) for clause, names in outcomes.items() if names]
    return f"{'It' if len(best) == 1 else best[0]} {', and '.join(clauses)}."


def _scored(
    scorer: Scorer, texts: Sequence[str], diagnose: bool
) -> tuple[np.ndarray, dict[str, list[Fault]]]:
    """Each distinct text is scored once, so that equal outputs tie exactly."""
    distinct = list(dict.fromkeys(filter(None, texts)))
    try:
        scores, faults = scorer.assess(distinct) if diagnose else (scorer.score(distinct), [])
    except TextError as error:
        raise FluencyError(f"the text {distinct[error.index][:50]!r}… {error.reason}") from None
    found = dict(zip(distinct, scores.tolist(), strict=True)) | {"": scorer.empty_score}
    return np.array([found[text] for text in texts]), dict(zip(distinct, faults, strict=False))


def _averageable(name: str, scores: np.ndarray) -> np.ndarray:
    """A measure's floor may be −∞, which has no mean; the lowest real score stands for it."""
    real = scores[np.isfinite(scores)]
    if not len(real):
        raise FluencyError(f"{name} gave no output a score; check it, or leave it out")
    return np.where(np.isinf(scores), scores.clip(real.min(), real.max()), scores)


def _per_system(data: Outputs, flagged: np.ndarray) -> str:
    counts = np.bincount(data.systems[flagged], minlength=len(data.names)).tolist()
    return listed([f"{n:,} of {name}" for name, n in zip(data.names, counts, strict=True) if n])


def _notes(
    data: Outputs, scores: Mapping[str, np.ndarray], first: Standings, skip_empty: bool
) -> Iterator[str]:
    empty = np.array([not text for text in data.texts] or [False] * len(data.items))
    if empty.any():
        rule = "left out" if skip_empty else "given the lowest score (--skip-empty leaves them out)"
        yield f"Empty outputs are {rule}: {_per_system(data, empty)}."
    for name, own in scores.items():
        if (missing := np.isnan(own) & ~empty).any():
            yield f"Left out, because {name} gave no score: {_per_system(data, missing)}."
    leftovers = cleaning.count_leftovers(filter(None, data.texts))
    if leftovers > _LEFTOVERS * len(data.texts):
        yield f'{leftovers:,} of the outputs have leftovers of decoding, such as </s> or a space before "?"; --clean removes them.'
    items, clusters = data.items.max() + 1, int(data.clusters.max()) + 1
    if any(d.test.name == UNPAIRED for d in first.differences):
        yield "Some systems share few items or none, so their tests are not paired. If they were given the same items, name that column with --item."
    elif any(len(np.unique(data.items[data.systems == i])) < items for i in range(len(data.names))):
        yield "Not every system has every item. A mean is over the system's own outputs, and a test is on the items that both have."
    if first.differences and (clusters < FEW_CLUSTERS or first.least_pvalue >= SIGNIFICANT):
        note = f"With {counted(clusters, data.unit)}, no corrected p-value can be below {first.least_pvalue:.2g}."
        if data.unit == "document":
            note += " To draw conclusions about these documents alone, give --group the column of items."
        yield note


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def systems(
    outputs: Any,
    scorers: Any = (),
    *,
    scores: str | Sequence[str] = (),
    column: str | None = None,
    item: str | None = None,
    system_column: str | None = None,
    only: str | Sequence[str] = (),
    group: str | None = None,
    rating: str | Sequence[str] = (),
    paired: bool = True,
    clean: bool = False,
    skip_empty: bool = False,
    line: float | None = None,
    adjustment: str | None = None,
    rng: int = 0,
) -> Systems:
    """Compare generators by the fluency of their outputs.

    ``outputs`` is a table (a file, a corpus's name, a data frame or a dict of columns) with the
    columns item, system and text, or with a column per system. Or it is a file per system: a
    folder, a list of paths, or a dict from names to paths. ``only`` chooses among the systems.

    ``group`` names the column of documents, which are resampled whole. ``scores`` names columns
    that hold measures made elsewhere. ``line`` is the first measure's pass mark. ``adjustment``
    is "holm" or "bh"; by default it is Holm's method, or max-T if there are very few documents.
    """
    if adjustment not in (None, "holm", "bh"):
        raise unknown("adjustment", str(adjustment), ("holm", "bh"))
    if line is not None and not math.isfinite(line):
        raise FluencyError(f"the line is {line}; give a number")
    named = Columns(column, item, system_column, group, _listed(rating), _listed(scores))
    data = read_outputs(outputs, named, _listed(only), paired)
    loaded = load_all(scorers) or ({} if scores else load_all(DEFAULT))
    check_measures(len(loaded), len(data.scores), bool(data.texts))
    texts = cleaning.clean(data.texts) if clean else data.texts
    data = replace(data, texts=["" if is_blank(text) else text for text in texts])

    diagnosed_by = next((name for name, scorer in loaded.items() if scorer.diagnoses), None)
    found, faults = {}, {}
    for name, scorer in loaded.items():
        found[name], own = _scored(scorer, data.texts, name == diagnosed_by)
        faults.update(own)
    signatures = {name: scorer.signature for name, scorer in loaded.items()}
    for name, values in data.scores.items():
        name += " (given)" * (name in found)
        found[name], signatures[name] = values.copy(), GIVEN
    empty = [i for i, text in enumerate(data.texts) if not text]
    for name, values in found.items():
        values[empty] = np.nan if skip_empty else values[empty] if name in loaded else -np.inf
        found[name] = _averageable(name, values)

    first, ranked = next(iter(found)), {}
    for name, values in found.items():
        unit = name in loaded and loaded[name].scale == "unit"
        mark = line if name == first and line is not None else LINE if unit else None
        ranked[name] = standings(
            data, values, line=mark, bounded=unit, adjustment=adjustment, rng=rng
        )
    rated = not np.isnan(data.ratings).all()
    return Systems(
        data=data.name,
        outputs=len(data.items),
        items=int(data.items.max()) + 1,
        clusters=int(data.clusters.max()) + 1,
        unit=data.unit,
        signatures=signatures,
        measures=ranked,
        ratings=standings(data, data.ratings, adjustment=adjustment, rng=rng) if rated else None,
        agreement={name: human_agreement(data, x, rng) for name, x in found.items() if rated},
        profiles=profiles(data, found[first], faults) if data.texts else {},
        diagnosed_by=diagnosed_by,
        checks=artefacts(data, loaded, found, ranked, rng) if any(data.texts) else [],
        notes=list(_notes(data, found, ranked[first], skip_empty)),
        seed=rng,
    )
