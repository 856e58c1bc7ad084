"""The reports of compare, evaluate and grid."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fluency.core.agreement import Agreement
from fluency.report import plots
from fluency.report.blocks import Block, Caution, Document, Heading, Table, interval, p
from fluency.study.comparison import Comparison
from fluency.study.confounds import Check
from fluency.study.evaluation import Evaluation
from fluency.study.grid import Grid

_ADJUSTMENTS = {"holm": "Holm's method", "bh": "Benjamini and Hochberg's method"}
_COUNTS = ["agrees", "95% interval", "wins", "ties", "losses"]


def _counts(found: Agreement) -> list[Any]:
    return [found.rate, interval(found.interval), found.wins, found.ties, found.losses]


def _opening(verdict: str, checks: Sequence[Check]) -> list[Block]:
    return [verdict, *(Caution(check.message) for check in checks if check.fired)]


def _checks(checks: Sequence[Check]) -> Iterator[Block]:
    yield Heading("Confound checks")
    if not checks:
        yield "The table has no texts, so none could run."
        return
    yield Table(
        ["check", "result"],
        [[c.name, "Fired: see the top." if c.fired else c.message] for c in checks],
    )
    if overlap := next(check.figures for check in checks if check.name == "training overlap"):
        columns = ["measure", "rows trained on", "as trained", "leave-one-out", "other rows"]
        yield Table(columns, [[name, *found.values()] for name, found in overlap.items()])


def signatures(found: Mapping[str, str]) -> list[Block]:
    return [Heading("Signatures"), Table(["measure", "signature"], list(found.items()))] * bool(
        found
    )


def _clustering(rows: int, clusters: int) -> str:
    if clusters == 1 < rows:
        return " Shared texts or groups join all the rows, so they are treated as independent."
    return f" Rows that share a text or a group are kept together, in {clusters:,} clusters." * (
        clusters < rows
    )


def _comparison(result: Comparison) -> Iterator[Block]:
    overall, figures = result.overall, {check.name: check.figures for check in result.checks}
    baselines = figures.get("length", {})
    yield from _opening(result.verdict, result.checks)
    yield Heading("Agreement with the judgements")
    yield "A tie is not agreement." + _clustering(overall.n, result.clusters)
    yield Table(
        ["measure", *_COUNTS],
        [[name, *_counts(x)] for name, x in (overall.agreement | baselines).items()],
    )
    ours, others = (
        {name: (x.rate, x.interval) for name, x in found.items()}
        for found in (overall.agreement, baselines)
    )
    yield plots.intervals(
        "Agreement with the judgements, with 95% intervals", "share of pairs", ours, others
    )
    if result.kinds:
        rows = [
            [kind, name, *_counts(x)]
            for kind, part in result.kinds.items()
            for name, x in part.agreement.items()
        ]
        yield Table(["kind", "measure", *_COUNTS], rows)

    subsets = [("all pairs", overall), *result.kinds.items()]
    if overall.cochran_q:
        yield Heading("Is the difference real?")
        yield f"Cochran's Q treats the pairs as independent, as Wilson does. McNemar's tests are corrected within each kind by {_ADJUSTMENTS[result.adjustment]}."
        yield Table(
            ["kind", "pairs", "Q", "p", "p with clusters"],
            [
                [
                    kind,
                    s.n,
                    f"{s.cochran_q.statistic:.2f}",
                    p(s.cochran_q.pvalue),
                    p((s.clustered_q or s.cochran_q).pvalue),
                ]
                for kind, s in subsets
                if s.cochran_q
            ],
        )
        yield Table(
            ["kind", "a", "b", "a − b", "95% interval", "corrected p"],
            [
                [
                    kind,
                    d.a,
                    d.b,
                    d.test.effect_size,
                    interval(d.test.interval),
                    p(d.adjusted_pvalue),
                ]
                for kind, s in subsets
                for d in s.mcnemar
            ],
        )
    if result.correlations:
        yield Heading("Do the measures rank texts alike?")
        yield "The test is one-sided, the effect size is 2ρ/√(1−ρ²), and the gap is how many percentiles higher a ranks the texts than b."
        yield Table(
            ["a", "b", "texts", "n", "ρ", "p", "effect size", "gap"],
            [
                [
                    c.a,
                    c.b,
                    c.texts,
                    c.spearman.n,
                    c.spearman.statistic,
                    p(c.spearman.pvalue),
                    c.effect_size,
                    round(c.rank_gap),
                ]
                for c in result.correlations
            ],
        )
    yield from _checks(result.checks)
    if result.lengths is not None:
        equal = figures["equal length"]
        yield Table(
            ["measure", "ρ with length", "equal-length pairs", "agrees on those", "95% interval"],
            [
                [
                    name,
                    rho,
                    *([equal[name].n, *_counts(equal[name])[:2]] if equal else [0, None, ""]),
                ]
                for name, rho in figures["length correlation"].items()
            ],
        )
        yield plots.against_length(result.lengths, result.scores)
    if result.disagreements:
        yield Heading("Some pairs on which the measures disagree")
        yield Table(
            ["better", "worse", "right"],
            [
                [row["better"], row["worse"], ", ".join(row["agree"])]
                for row in result.disagreements
            ],
        )
    yield from signatures(result.signatures)


def _evaluation(result: Evaluation) -> Iterator[Block]:
    yield from _opening(result.verdict, result.checks)
    yield Heading("Correlation with the ratings")
    yield "The partial ρ holds length constant." + _clustering(result.n, result.clusters)
    lengths = next((c.figures for c in result.checks if c.name == "length correlation"), {})
    yield Table(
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
        yield f"Paired bootstraps, corrected by {_ADJUSTMENTS[result.adjustment]}."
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
    yield from _checks(result.checks)
    if result.lengths is not None:
        yield plots.against_length(result.lengths, result.scores)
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
    yield from _checks(result.checks)
    yield from signatures(result.signatures)


def comparison(result: Comparison) -> Document:
    return Document(f"Fluency measures on the pairs of {result.data}", list(_comparison(result)))


def evaluation(result: Evaluation) -> Document:
    return Document(f"Fluency measures on the ratings of {result.data}", list(_evaluation(result)))


def grid(result: Grid) -> Document:
    return Document(f"Models and corpora on the pairs of {result.data}", list(_grid(result)))
