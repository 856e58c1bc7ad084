"""Each result's one table, for a paper."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fluency.report.blocks import Document, Marked, Summary, Table, cell, interval

ADJUSTMENTS = {
    "holm": "Holm's method",
    "bh": "Benjamini and Hochberg's method",
    "max-t": "Westfall and Young's max-T method",
}


def marked(values: Mapping[Any, float | None], tests: Iterable[Any] = ()) -> dict[Any, Marked]:
    """The highest as printed is best. The rest carry their test against it, of ``a`` and ``b``."""
    known = {name: x for name, x in values.items() if x is not None and x == x}
    top = max(known, key=known.__getitem__, default=None)
    pvalues = {(t.b if t.a == top else t.a): t.adjusted_pvalue for t in tests if top in (t.a, t.b)}
    return {
        name: Marked(x, name in known and cell(x) == cell(known[top]), pvalues.get(name))
        for name, x in values.items()
    }


def _comparison(result: Any) -> Summary:
    found = result.overall.agreement
    rates = marked({name: x.rate for name, x in found.items()}, result.overall.mcnemar)
    return Summary(
        f"Agreement of each measure with the {result.overall.n:,} pairs of {result.data}.",
        Table(
            ["Measure", "Agreement", "95% CI", "Ties"],
            [[name, rates[name], interval(x.interval), x.ties] for name, x in found.items()],
        ),
        f"McNemar's test against the best, corrected by {ADJUSTMENTS[result.adjustment]}",
    )


def _evaluation(result: Any) -> Summary:
    fits = result.measures
    columns: dict[str, Mapping[str, Any]] = {
        "ρ": marked({name: f.spearman.statistic for name, f in fits.items()}, result.differences),
        "95% CI": {name: interval(f.spearman.interval) for name, f in fits.items()},
        "τ-b": marked({name: f.kendall.statistic for name, f in fits.items()}),
    }
    if result.detection:
        found = result.detection.items()
        columns["AUC"] = marked({name: x.auc for name, x in found})
        columns["AP"] = marked({name: x.average_precision for name, x in found})
    rows = [[name, *(column[name] for column in columns.values())] for name in fits]
    return Summary(
        f"Correlation of each measure with the ratings of {result.n:,} texts in {result.data}.",
        Table(["Measure", *columns], rows),
        f"Paired bootstrap against the best, corrected by {ADJUSTMENTS[result.adjustment]}",
    )


def _crossed(corner: str, rates: Mapping[str, Mapping[str, Marked]]) -> Table:
    """A column for each key, and a row for each key within those."""
    names = dict.fromkeys(name for column in rates.values() for name in column)
    return Table([corner, *rates], [[x, *(c.get(x) for c in rates.values())] for x in names])


def _grid(result: Any) -> Summary:
    rates = marked({(m, c): x.rate for m, row in result.cells.items() for c, x in row.items()})
    corpora = next(iter(result.cells.values()))
    return Summary(
        f"Agreement with the pairs of {result.data}, by model and training corpus. {result.verdict}",
        _crossed("Model", {c: {m: rates[m, c] for m in result.cells} for c in corpora}),
    )


def _audit(result: Any) -> Summary:
    by_cheat: dict[str, dict[str, float | None]] = {}
    for judge, found in result.results.items():
        for cheat, x in found.items():
            by_cheat.setdefault(cheat, {})[judge] = x.rate
    rows = {cheat: marked(rates) for cheat, rates in by_cheat.items()}
    return Summary(
        f"How often a human rewrite beats each cheat, on {result.n:,} rewrites of {result.name}.",
        _crossed(
            "Cheat", {j: {c: rows[c][j] for c in found} for j, found in result.results.items()}
        ),
    )


def _ablation(result: Any) -> Summary:
    systems = dict(enumerate(result.systems))
    taus, *others = (
        marked({i: getattr(system, name) for i, system in systems.items()})
        for name in ("tau", "accuracy", "mrr", "top1")
    )
    rows = []
    for i, system in systems.items():
        test = system.tau_test_by_group or system.tau_test
        tau = Marked(system.tau, taus[i].best, test.pvalue if test else None)
        rows.append([system.label, system.learner, tau, *(column[i] for column in others)])
    return Summary(
        f"Ranking on {result.contexts:,} held-out contexts, in {result.folds} folds.",
        Table(["Features", "Learner", "Mean τ-b", "Accuracy", "MRR", "Top-1"], rows),
        "Wilcoxon's test against the baseline, by group and uncorrected",
    )


def _merged(result: Any) -> Summary:
    rows = [[name, count, result.given[name]] for name, count in result.asked.items()]
    return Summary("The ratings that each rater gave.", Table(["Rater", "Asked", "Usable"], rows))


def _rating_study(result: Any) -> Summary:
    raters = f"{len(result.raters):,} raters, Krippendorff's α = {result.alpha.statistic:.2f}"
    raters = "" if result.alpha.reason else f" ({raters})"
    if result.effects is None:
        rows = [[name, x.n, x.mean, x.rho and x.rho.statistic] for name, x in result.raters.items()]
        return Summary(
            f"The raters of {result.data}{raters}.",
            Table(["Rater", "Texts", "Mean", "ρ with the others"], rows),
        )
    found = result.effects
    means = marked({name: x.value for name, x in found.means.items()}, found.contrasts)
    return Summary(
        f"Mean rating of each system, by a linear mixed model{raters}.",
        Table(
            ["System", "Rating", "95% CI", "Ratings"],
            [[s, means[s], interval(x.interval), found.ratings[s]] for s, x in found.means.items()],
        ),
        f"Satterthwaite's t-test against the best, corrected by {ADJUSTMENTS[result.adjustment]}",
    )


_SUMMARIES: dict[str, Callable[[Any], Summary]] = {
    "Comparison": _comparison,
    "Evaluation": _evaluation,
    "Grid": _grid,
    "Audit": _audit,
    "Ablation": _ablation,
    "Merged": _merged,
    "RatingStudy": _rating_study,
}


def summary(result: Any, document: Document) -> Summary:
    """The table made for this kind of result, or else its report's main table as it stands."""
    if type(result).__name__ in _SUMMARIES:
        return _SUMMARIES[type(result).__name__](result)
    return document.summary or Summary(f"{document.title}.", document.main_table())
