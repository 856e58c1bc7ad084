"""The reports of compare, evaluate and grid."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fluency.core.agreement import Agreement
from fluency.core.records import counted
from fluency.report import plots
from fluency.report.blocks import Block, Caution, Document, Fold, Heading, Table, interval, p
from fluency.report.summaries import ADJUSTMENTS
from fluency.study.comparison import Comparison, Difference, Subset
from fluency.study.confounds import Check
from fluency.study.evaluation import Evaluation
from fluency.study.grid import Grid

_FEWEST_TEXTS = 20  # a correlation on fewer is noise, and is given only in the JSON
_RECALLS = (0.25, 0.5, 0.75, 0.9, 0.95, 1.0)
_DIFFERENCE = ["a", "b", "a − b", "95% interval", "corrected p"]
_COUNTS = ["agrees", "95% interval", "wins", "ties", "losses"]


def _counts(found: Agreement) -> list[Any]:
    return [found.rate, interval(found.interval), found.wins, found.ties, found.losses]


def _opening(verdict: str, checks: Sequence[Check], missing: int = 0) -> Iterator[Block]:
    yield verdict
    if missing:
        yield Caution(f"Left out, because a measure gave no score: {counted(missing, 'row')}.")
    yield from (Caution(check.message) for check in checks if check.fired)


def _checks(checks: Sequence[Check]) -> Iterator[Block]:
    if not checks:
        yield "The table has no texts, so none could run."
        return
    yield Table(["check", "result"], [[c.name, c.message] for c in checks])
    if overlap := next(check.figures for check in checks if check.name == "training overlap"):
        columns = ["measure", "rows trained on", "as trained", "leave-one-out", "other rows"]
        yield Table(columns, [[name, *found.values()] for name, found in overlap.items()])


def checks_title(checks: Sequence[Check]) -> str:
    """A fold's title that gives the outcome."""
    return f"Confound checks ({sum(check.fired for check in checks)} of {len(checks)} fired)"


def signatures(found: Mapping[str, str]) -> list[Block]:
    if not found:
        return []
    return [Heading("Signatures"), Table(["measure", "signature"], list(found.items()))]


def _clustering(rows: int, clusters: int) -> str:
    if clusters == rows:
        return ""
    if clusters == 1:
        return " Shared texts or groups join all the rows, so they are treated as independent."
    return f" Rows that share a text or a group are kept together, in {clusters:,} clusters."


def _tests(subsets: Mapping[str, Subset]) -> Iterator[Block]:
    yield "Cochran's Q treats the pairs as independent, as Wilson does."
    rows = []
    for kind, part in subsets.items():
        if q := part.cochran_q:
            clustered = part.clustered_q or q
            rows.append([kind, part.n, f"{q.statistic:.2f}", p(q.pvalue), p(clustered.pvalue)])
    yield Table(["kind", "pairs", "Q", "p", "p with clusters"], rows)
    yield Table(
        ["kind", *_DIFFERENCE],
        [[kind, *_difference(d)] for kind, part in subsets.items() for d in part.mcnemar],
    )


def _difference(d: Difference) -> list[Any]:
    return [d.a, d.b, d.test.effect_size, interval(d.test.interval), p(d.adjusted_pvalue)]


def _by_kind(result: Comparison) -> Iterator[Block]:
    names = list(result.overall.agreement)
    rates = {kind: [x.rate for x in part.agreement.values()] for kind, part in result.kinds.items()}
    labelled = {f"{kind} ({result.kinds[kind].n:,})": row for kind, row in rates.items()}
    yield plots.shaded("Agreement by kind, with its number of pairs", names, labelled, (0, 1))
    rows = [
        [kind, name, *_counts(x)]
        for kind, part in result.kinds.items()
        for name, x in part.agreement.items()
    ]
    yield Fold("Agreement by kind", [Table(["kind", "measure", *_COUNTS], rows)])


def _alike(result: Comparison) -> Iterator[Block]:
    shown = [c for c in result.correlations if c.spearman.n >= _FEWEST_TEXTS or c.texts == "all"]
    rhos = {(c.a, c.b): c.spearman.statistic for c in shown if c.texts == "all"}
    names = list(dict.fromkeys(name for pair in rhos for name in pair))
    if len(names) > 2:
        lower = {b: [rhos.get((a, b)) for a in names[:-1]] for b in names[1:]}
        yield plots.shaded("Spearman's ρ between measures", names[:-1], lower, (0, 1), ".2f")
    yield "The test is one-sided, the effect size is 2ρ/√(1−ρ²), and the gap is how many percentiles higher a ranks the texts than b."
    yield Table(
        ["a", "b", "texts", "n", "ρ", "p", "effect size", "gap"],
        [
            [c.a, c.b, c.texts, x.n, x.statistic, p(x.pvalue), c.effect_size, round(c.rank_gap)]
            for c in shown
            for x in [c.spearman]
        ],
    )
    if len(shown) < len(result.correlations):
        yield f"Wh-words with fewer than {_FEWEST_TEXTS} texts are given only in the JSON."


def _pair_checks(result: Comparison) -> Iterator[Block]:
    yield from _checks(result.checks)
    if result.lengths is None:
        return
    figures = {check.name: check.figures for check in result.checks}
    rows = []
    for name, rho in figures["length correlation"].items():
        equal = figures["equal length"].get(name)
        rows.append([name, rho, *([equal.n, *_counts(equal)[:2]] if equal else [0, None, ""])])
    yield Table(
        ["measure", "ρ with length", "equal-length pairs", "agrees on those", "95% interval"], rows
    )
    yield plots.against_length(result.lengths, result.scores)


def _comparison(result: Comparison) -> Iterator[Block]:
    overall = result.overall
    ranked = dict(sorted(overall.agreement.items(), key=lambda item: -item[1].rate))
    baselines = next((check.figures for check in result.checks if check.name == "length"), {})
    yield from _opening(result.verdict, result.checks, result.missing)
    yield Heading("Agreement with the judgements")
    yield "A tie is not agreement." + _clustering(overall.n, result.clusters)
    yield Table(
        ["measure", *_COUNTS], [[name, *_counts(x)] for name, x in (ranked | baselines).items()]
    )
    ours, others = (
        {name: (x.rate, x.interval) for name, x in found.items()} for found in (ranked, baselines)
    )
    yield plots.intervals(
        "Agreement with the judgements, with 95% intervals", "share of pairs", ours, others
    )
    if overall.mcnemar:
        best = next(iter(ranked))
        yield Heading("Is the difference real?")
        yield f"McNemar's tests of {best} against the rest, corrected for all pairs of measures by {ADJUSTMENTS[result.adjustment]}."
        yield Table(_DIFFERENCE, [_difference(d) for d in overall.mcnemar if best in (d.a, d.b)])
    if result.kinds:
        yield from _by_kind(result)
    if overall.cochran_q:
        yield Fold("Every test", list(_tests({"all pairs": overall, **result.kinds})))
    if result.correlations:
        yield Fold("Correlations between measures", list(_alike(result)))
    yield Fold(checks_title(result.checks), list(_pair_checks(result)))
    if result.disagreements:
        rows = [[x["better"], x["worse"], ", ".join(x["agree"])] for x in result.disagreements]
        table = Table(["better", "worse", "right"], rows)
        yield Fold("Pairs on which the measures disagree", [table])
    yield from signatures(result.signatures)


def _detection(result: Evaluation) -> Iterator[Block]:
    found = result.detection
    base_rate = next(iter(found.values())).base_rate
    yield Heading("Telling yes from no")
    yield f"{base_rate:.1%} of the labels are yes, so guessing has an AUC of 0.5 and an average precision of {base_rate:.3f}."
    if result.raters:
        yield "A text's label is its raters' majority; an even split is left out."
    yield Table(
        ["measure", "AUC", "95% interval", "average precision"],
        [[name, x.auc, interval(x.interval), x.average_precision] for name, x in found.items()],
    )
    yield plots.curves({name: x.curve for name, x in found.items()}, base_rate)
    rows = []
    for name, x in found.items():
        curve = x.curve
        for i in dict.fromkeys(int((curve.recall >= wanted).argmax()) for wanted in _RECALLS):
            rows.append([name, curve.thresholds[i], curve.precision[i], curve.recall[i]])
    yield Fold(
        "Points of the precision-recall curve",
        [Table(["measure", "keep from", "precision", "recall"], rows)],
    )


def _fits(result: Evaluation) -> Table:
    lengths = next((c.figures for c in result.checks if c.name == "length correlation"), {})
    return Table(
        ["measure", "ρ", "95% interval", "τ-b", "partial ρ", "ρ with length"],
        [
            [
                name,
                f.spearman.statistic,
                f.spearman.reason or interval(f.spearman.interval),
                f.kendall.statistic,
                f.without_length,
                lengths.get(name),
            ]
            for name, f in result.measures.items()
        ],
    )


def _evaluation(result: Evaluation) -> Iterator[Block]:
    yield from _opening(result.verdict, result.checks, result.missing)
    if result.detection:
        yield from _detection(result)
    yield Heading("Correlation with the ratings")
    yield "The partial ρ holds length constant." + _clustering(result.n, result.clusters)
    yield _fits(result)
    yield plots.intervals(
        "Correlation with the ratings, with 95% intervals",
        "Spearman's ρ",
        {name: (f.spearman.statistic, f.spearman.interval) for name, f in result.measures.items()},
        {
            f"{name} against the others": (x.statistic, x.interval)
            for name, x in result.raters.items()
        },
    )
    if result.differences:
        yield Heading("Is the difference real?")
        yield f"Paired bootstraps, corrected by {ADJUSTMENTS[result.adjustment]}."
        yield Table(
            ["a", "b", "ρ(a) − ρ(b)", "95% interval", "corrected p"],
            [
                [d.a, d.b, d.test.statistic, interval(d.test.interval), p(d.adjusted_pvalue)]
                for d in result.differences
            ],
        )
    yield Heading("The raters' own agreement")
    if result.raters:
        yield Table(
            ["rater", "n", "ρ with the others", "95% interval"],
            [[name, x.n, x.statistic, interval(x.interval)] for name, x in result.raters.items()],
        )
        yield str(result.alpha)
    else:
        yield "Unknown. Give each rater a column, such as rating_A and rating_B."
    checks = list(_checks(result.checks))
    if result.lengths is not None:
        checks.append(plots.against_length(result.lengths, result.scores))
    yield Fold(checks_title(result.checks), checks)
    yield from signatures(result.signatures)


def _grid(result: Grid) -> Iterator[Block]:
    yield from _opening(result.verdict, result.checks)
    yield Heading("Agreement with the judgements")
    yield "For llr and ngram, a pair's texts are left out of training."
    cells = [(model, corpus, x) for model, row in result.cells.items() for corpus, x in row.items()]
    yield Table(
        ["model", "corpus", *_COUNTS], [[model, corpus, *_counts(x)] for model, corpus, x in cells]
    )
    values = {f"{model} on {corpus}": (x.rate, x.interval) for model, corpus, x in cells}
    yield plots.intervals(
        "Agreement with the judgements, with 95% intervals", "share of pairs", values, {}
    )
    yield Heading("Model or corpus?")
    pvalues = {factor: p(test.pvalue) for factor, test in result.tests.items()}
    yield Table(
        ["effect", "share of variance", "Friedman's p"],
        [[name, share, pvalues.get(name, "")] for name, share in result.shares.items()],
    )
    yield Fold(checks_title(result.checks), list(_checks(result.checks)))
    yield from signatures(result.signatures)


def comparison(result: Comparison) -> Document:
    rows = [[name, *_counts(x)] for name, x in result.overall.agreement.items()]
    title = f"Fluency measures on the pairs of {result.data}"
    return Document(title, list(_comparison(result)), Table(["measure", *_COUNTS], rows))


def evaluation(result: Evaluation) -> Document:
    data = _fits(result)
    if result.detection:
        data = Table(
            [*data.columns, "AUC", "AUC 95% interval", "average precision"],
            [
                [*row, x.auc, interval(x.interval), x.average_precision]
                for row, x in zip(data.rows, result.detection.values(), strict=True)
            ],
        )
    title = f"Fluency measures on the ratings of {result.data}"
    return Document(title, list(_evaluation(result)), data)


def grid(result: Grid) -> Document:
    return Document(f"Models and corpora on the pairs of {result.data}", list(_grid(result)))
