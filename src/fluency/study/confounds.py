"""Reasons other than fluency for which a measure might agree with people."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

import rankstats
from fluency.core.agreement import Agreement, margins
from fluency.core.records import SIGNIFICANT, Record
from fluency.core.scorer import Scorer
from fluency.text.tokens import encode

LEAD = 0.2  # a cue matters when it wins this much more of the pairs than it loses
TRACKS_LENGTH = 0.7  # |ρ| of a measure with length
PREDICTS = 0.3  # |ρ| of a cue with the ratings
OVERLAP = 0.05  # of the rows: fewer in a training corpus hardly move a figure
FEWEST_EQUAL = 10  # pairs of equal length, below which their agreement says nothing
FALL = 0.05  # a smaller drop in agreement on those pairs is not worth a caution
CUE_TESTS = 3  # the cues go together, so they are corrected as this many tests

CUES: dict[str, Callable[[str], Any]] = {
    "a final question mark": lambda text: text.rstrip().endswith("?"),
    "a final full stop": lambda text: text.rstrip().endswith("."),
    "a first capital": lambda text: text.lstrip()[:1].isupper(),
    "a comma": lambda text: "," in text,
    "a space before punctuation": re.compile(r"\s[?.,!]").search,
    "stray spaces": lambda text: "  " in text or text != text.strip(),
    "doubled punctuation": re.compile(r"[?!.]{2}").search,
    "curly quotes": re.compile("[\u2018\u2019\u201c\u201d]").search,
}


@dataclass(frozen=True, eq=False)
class Check(Record):
    """``message`` says in plain words what was found; ``figures`` holds the numbers either way."""

    name: str
    fired: bool
    message: str
    figures: dict[str, Any]


def word_counts(texts: Sequence[str]) -> np.ndarray:
    return encode(texts, punctuation=False).lengths


def _check(name: str, findings: list[str], otherwise: str, figures: dict[str, Any]) -> Check:
    return Check(name, bool(findings), " ".join(findings) or otherwise, figures)


def _lopsided(found: Agreement, tests: int = 1) -> bool:
    lead = abs(found.wins - found.losses) >= LEAD * found.n
    return (
        lead and stats.binomtest(found.wins, found.wins + found.losses).pvalue < SIGNIFICANT / tests
    )


def _rho(x: np.ndarray, y: np.ndarray) -> rankstats.Result | None:
    found = rankstats.spearman(x, y, method="asymptotic") if len(x) > 2 else None
    return None if found is None or found.reason else found


def _predicts(found: rankstats.Result | None, least: float, tests: int = 1) -> bool:
    return (
        found is not None
        and abs(found.statistic) >= least
        and (found.pvalue or 0) < SIGNIFICANT / tests
    )


def _follows_length(scores: Mapping[str, np.ndarray], lengths: np.ndarray, matters: bool) -> Check:
    found = {name: _rho(values.ravel(), lengths.ravel()) for name, values in scores.items()}
    figures = {name: rho.statistic if rho else None for name, rho in found.items()}
    findings = [
        f"{name} largely measures length (ρ = {figures[name]:.2f} with the word count)."
        for name, rho in found.items()
        if matters and _predicts(rho, TRACKS_LENGTH)
    ]
    otherwise = (
        "No measure follows length closely."
        if matters
        else "Length seldom differs within a pair, so following it gains nothing."
    )
    return _check("length correlation", findings, otherwise, figures)


def _cue(test: Callable[[str], Any], texts: Sequence[str]) -> np.ndarray:
    return np.array([bool(test(text)) for text in texts], float)


def _overlap(
    rows: Sequence[Sequence[str]],
    scorers: Mapping[str, Scorer],
    scores: Mapping[str, np.ndarray],
    figure: Callable[[np.ndarray, Any], float],
    spelt: str,
) -> Check:
    """``figure`` takes scores and the rows to count; ``spelt`` formats it."""
    figures, findings = {}, []
    for name, scorer in scorers.items():
        seen = scorer.copies([t for row in rows for t in row]).reshape(len(rows), -1).any(1)
        if not seen.any():
            continue
        unseen = scorer.left_out(rows, scores[name])
        figures[name] = found = {
            "rows": int(seen.sum()),
            "as_trained": figure(scores[name], slice(None)),
            "leave_one_out": None if unseen is None else figure(unseen, slice(None)),
            "other_rows": figure(scores[name], ~seen) if (~seen).sum() > 2 else None,
        }
        if seen.mean() >= OVERLAP:
            finding = f"{name} was trained on a text of {seen.sum():,} of the {len(rows):,} rows"
            for key, words in (
                ("leave_one_out", "With those texts left out of training"),
                ("other_rows", "On the other rows"),
            ):
                if found[key] is not None:
                    finding += f". {words} it gets {found[key]:{spelt}}, against {found['as_trained']:{spelt}}"
                    break
            findings.append(finding + ".")
    otherwise = "Few or none of these texts are in a recorded training corpus."
    return _check("training overlap", findings, otherwise, figures)


def pair_checks(
    pairs: Sequence[tuple[str, str]],
    lengths: np.ndarray,
    scorers: Mapping[str, Scorer],
    scores: Mapping[str, np.ndarray],
    clusters: np.ndarray,
) -> list[Check]:
    longer, shorter = (Agreement.of(sign * margins(lengths), clusters) for sign in (1, -1))
    which, best = ("longer", longer) if longer.wins > shorter.wins else ("shorter", shorter)
    finding = f"Length gives the answer away: preferring the {which} text agrees on {best.rate:.0%} of the pairs, with no measure at all."
    figures: dict[str, Any] = {"prefer the longer": longer, "prefer the shorter": shorter}
    checks = [
        _check(
            "length",
            [finding] if _lopsided(longer) else [],
            "Length does not give the answer away.",
            figures,
        )
    ]

    equal = lengths[:, 0] == lengths[:, 1]
    checks.append(_follows_length(scores, lengths, 1 - equal.mean() >= LEAD))
    figures, findings = {}, []
    for name, values in scores.items() if equal.any() else ():
        outcomes = margins(values)
        figures[name] = found = Agreement.of(outcomes[equal], clusters[equal])
        overall = np.mean(outcomes > 0)
        if found.n >= FEWEST_EQUAL and found.interval and found.interval[1] < overall - FALL:
            findings.append(
                f"{name} agrees on {overall:.0%} of all pairs, but on {found.rate:.0%} of the {found.n:,} of equal length."
            )
    otherwise = (
        "No measure falls off on pairs of equal length."
        if equal.any()
        else "No pair has equal lengths, so length cannot be ruled out that way."
    )
    checks.append(_check("equal length", findings, otherwise, figures))

    texts = [text for pair in pairs for text in pair]
    figures = {
        cue: Agreement.of(margins(_cue(test, texts).reshape(-1, 2)), clusters)
        for cue, test in CUES.items()
    }
    findings = [
        f"The surface gives the answer away: only the {'better' if x.wins > x.losses else 'worse'} text has {cue} in {max(x.wins, x.losses) / x.n:.0%} of the pairs."
        for cue, x in figures.items()
        if _lopsided(x, CUE_TESTS)
    ]
    checks.append(
        _check(
            "surface",
            findings,
            "No capital, space or punctuation mark gives the answer away.",
            figures,
        )
    )
    return [
        *checks,
        _overlap(
            pairs, scorers, scores, lambda x, rows: float(np.mean(margins(x[rows]) > 0)), ".0%"
        ),
    ]


def rating_checks(
    texts: Sequence[str],
    lengths: np.ndarray,
    scorers: Mapping[str, Scorer],
    scores: Mapping[str, np.ndarray],
    ratings: np.ndarray,
) -> list[Check]:
    def rho(values: np.ndarray, rows: Any = slice(None)) -> float:
        found = _rho(values.ravel()[rows], ratings[rows])
        return found.statistic if found else np.nan

    length = rho(lengths)
    finding = f"Length alone predicts the ratings: preferring the {'longer' if length > 0 else 'shorter'} text has ρ = {abs(length):.2f}."
    fired = _predicts(_rho(lengths, ratings), PREDICTS)
    cues = {cue: _cue(test, texts) for cue, test in CUES.items()}
    findings = [
        f"The surface predicts the ratings: {cue} has ρ = {rho(values):.2f} with them."
        for cue, values in cues.items()
        if _predicts(_rho(values, ratings), PREDICTS, CUE_TESTS)
    ]
    columns = {name: values[:, None] for name, values in scores.items()}
    return [
        _check(
            "length",
            [finding] if fired else [],
            "Length does not predict the ratings well.",
            {"rho": length},
        ),
        _follows_length(scores, lengths, True),
        _check(
            "surface",
            findings,
            "No capital, space or punctuation mark predicts the ratings well.",
            {cue: rho(x) for cue, x in cues.items()},
        ),
        _overlap([(text,) for text in texts], scorers, columns, rho, ".2f"),
    ]
