"""Gaps between systems that come from letter case, tokenisation or length, and not the wording."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from fluency.core.normalising import tidy
from fluency.core.records import SIGNIFICANT, counted
from fluency.core.scorer import Scorer
from fluency.corpora.outputs import Outputs
from fluency.study.confounds import Check, word_counts
from fluency.study.systems.contrasts import Contrasts
from fluency.study.systems.standings import Standings
from fluency.text.cleaning import clean

EXPLAINED = 0.5  # of a gap: a cause that removes this much of it explains it
NOTABLE = 0.2  # standard deviations, Cohen's "small": a gap worth checking, significant or not
STYLE = 0.05  # of their outputs: systems whose habits differ by less are not scored again
RESCORED = 10_000  # outputs; a gap is known well enough from these
TRACKS = 0.01  # the p-value below which a measure is taken to follow length

CASE, TOKENS, BOTH, LENGTH = "letter case", "tokenisation", "case and tokenisation", "length"
_CASES: tuple[Callable[[str], bool], ...] = (
    lambda text: text.lstrip()[:1].islower(),
    lambda text: text[1:].islower(),
    str.isupper,
    str.istitle,
)
_REMEDIES = {
    CASE: "with case made alike",
    TOKENS: "with spacing and decoding's leftovers made alike",
    BOTH: "with both made alike",
    LENGTH: "at equal length",
}


def _recased(texts: Sequence[str]) -> list[str]:
    return [text.strip().capitalize() for text in texts]


def _retokenised(texts: Sequence[str]) -> list[str]:
    return [tidy(text) for text in clean(texts)]


_LEVELLERS: dict[str, Callable[[Sequence[str]], list[str]]] = {
    CASE: _recased,
    TOKENS: _retokenised,
    BOTH: lambda texts: _recased(_retokenised(texts)),
}


def _by_system(values: Any, systems: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(systems, values, count) / np.maximum(np.bincount(systems, None, count), 1)


def _unlike(habits: Sequence[Sequence[bool]], systems: np.ndarray, count: int) -> np.ndarray:
    """Systems × systems: whether they differ in any of the habits."""
    shares = np.array([_by_system(np.array(habit, float), systems, count) for habit in habits])
    return np.abs(shares[:, :, None] - shares[:, None]).max(0) >= STYLE


def _sample(data: Outputs, filled: np.ndarray, rng: int) -> np.ndarray:
    """The outputs of some whole items."""
    turn = np.random.default_rng(rng).permutation(data.items.max() + 1)[data.items]
    return np.flatnonzero(filled & (turn <= RESCORED / len(turn) * turn.max()))


def _rescored(scorer: Scorer, old: list[str], new: list[str], scores: np.ndarray) -> np.ndarray:
    changed = [i for i, text in enumerate(new) if text and text != old[i]]
    found = scores.copy()
    if changed:
        found[changed] = scorer.score_rows([(new[i],) for i in changed])[:, 0]
    return np.where(np.isinf(found), np.nan, found)


def _at_equal_length(data: Outputs, scores: np.ndarray, lengths: np.ndarray) -> np.ndarray | None:
    """The scores less what length adds to them within a system, or None if it adds nothing."""
    known, count = ~np.isnan(scores), len(data.names)
    systems = data.systems[known]

    def centred(values: np.ndarray) -> np.ndarray:
        return values[known] - _by_system(values[known], systems, count)[systems]

    y, fits = centred(scores), []
    for x in (lengths.astype(float), np.log1p(lengths)):
        if len(y) > count + 1 and not np.allclose(centred(x), 0) and y.any():
            fits.append((stats.linregress(centred(x), y), x))
    if not fits:
        return None
    fit, x = max(fits, key=lambda found: abs(found[0].rvalue))
    return scores - fit.slope * x if fit.pvalue < TRACKS else None


def _explained(
    data: Outputs, before: np.ndarray, after: np.ndarray, pairs: Sequence[tuple[int, int]]
) -> list[dict[str, Any]]:
    """The gaps that mostly go between ``before`` and ``after``, by more than chance would give."""
    moved = before - after
    by_item = replace(data, clusters=data.items)  # what befell these texts needs no more documents
    was, change = Contrasts(by_item, before + 0 * moved), Contrasts(by_item, moved)
    found = []
    for a, b in pairs:
        if not (change.has(a) and change.has(b)):
            continue
        gap, lost = was.gap(a, b).value, change.gap(a, b)
        sure = lost.interval is not None and lost.interval[0] * lost.interval[1] > 0
        if sure and gap and lost.value / gap >= EXPLAINED:
            a, b, sign = (a, b, 1) if gap > 0 else (b, a, -1)
            names = {"a": data.names[a], "b": data.names[b]}
            found.append({**names, "gap": sign * gap, "without": sign * (gap - lost.value)})
    return found


def _check(cause: str, figures: Mapping[str, list[dict[str, Any]]]) -> Check:
    findings = []
    for measure, gaps in figures.items():
        if not gaps:
            continue
        widest = max(gaps, key=lambda x: x["gap"])
        verb = {LENGTH: "may explain", BOTH: "explain"}.get(cause, "explains")
        left = round(widest["without"], 3) + 0.0
        findings.append(
            f"{cause.capitalize()}, not wording, {verb} much of why {measure} puts {widest['a']} above "
            f"{widest['b']}: the gap is {widest['gap']:.3f}, and {left:.3f} {_REMEDIES[cause]}."
        )
        if len(gaps) > 1:
            findings.append(f"The same holds for {counted(len(gaps) - 1, 'other pair')}.")
    otherwise = f"No gap was traced to {cause}."
    return Check(cause, bool(findings), " ".join(findings) or otherwise, dict(figures))


def artefacts(
    data: Outputs,
    scorers: Mapping[str, Scorer],
    scores: Mapping[str, np.ndarray],
    standings: Mapping[str, Standings],
    rng: int,
) -> list[Check]:
    """Case and tokenisation are tested by scoring again; length, by regression within systems."""
    count, place = len(data.names), {name: i for i, name in enumerate(data.names)}
    filled, lengths = np.array([bool(text) for text in data.texts]), word_counts(data.texts)
    sample = _sample(data, filled, rng)
    texts, systems = [data.texts[i] for i in sample], data.systems[sample]
    changed = [a != b for a, b in zip(texts, _retokenised(texts), strict=True)]
    unlike = {
        CASE: _unlike([list(map(habit, texts)) for habit in _CASES], systems, count),
        TOKENS: _unlike([changed], systems, count),
    }
    unlike[BOTH] = unlike[CASE] & unlike[TOKENS]
    figures: dict[str, dict[str, list[dict[str, Any]]]] = {cause: {} for cause in _REMEDIES}
    for measure, own in scores.items():
        least = NOTABLE * np.nanstd(own)
        pairs = [
            (place[d.a], place[d.b])
            for d in standings[measure].differences
            if d.adjusted_pvalue < SIGNIFICANT or abs(d.test.statistic) > least
        ]
        own = np.where(filled, own, np.nan)
        traced: set[frozenset[int]] = set()
        for cause, level in _LEVELLERS.items() if measure in scorers else ():
            suspects = [pair for pair in pairs if unlike[cause][pair]]
            if cause == BOTH:
                suspects = [pair for pair in suspects if frozenset(pair) not in traced]
            if not suspects:
                continue
            after = np.full(len(own), np.nan)
            after[sample] = _rescored(scorers[measure], texts, level(texts), own[sample])
            figures[cause][measure] = gaps = _explained(data, own, after, suspects)
            traced |= {frozenset((place[x["a"]], place[x["b"]])) for x in gaps}
        rest = [pair for pair in pairs if frozenset(pair) not in traced]
        if rest and (equal := _at_equal_length(data, own, lengths)) is not None:
            figures[LENGTH][measure] = _explained(data, own, equal, rest)
    return [_check(cause, found) for cause, found in figures.items()]
