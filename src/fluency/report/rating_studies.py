"""The reports of a rating study: its plan, its sheets, their return, and its findings."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from fluency.core.records import listed
from fluency.report import plots
from fluency.report.blocks import (
    Block,
    Caution,
    Document,
    Fold,
    Heading,
    Plot,
    Spelt,
    Table,
    interval,
    p,
)
from fluency.report.summaries import ADJUSTMENTS
from fluency.study.rating.analysis import RatingStudy
from fluency.study.rating.effects import Effects
from fluency.study.rating.handout import Handout
from fluency.study.rating.planning import Plan
from fluency.study.rating.reliability import Rater
from fluency.study.rating.returns import Merged

LONG = 20  # rows; a longer table is folded away


def _folded(title: str, table: Table) -> Block:
    return table if len(table.rows) <= LONG else Fold(title, [table])


def plan(result: Plan) -> Document:
    pairs = math.comb(result.systems, 2)
    shared = f", shared among the {pairs:,} pairs of systems" if pairs > 1 else ""
    rows = [[x.per_item, x.items, x.ratings, x.power] for x in result.sizes]
    return Document(
        "The size of a rating study",
        [
            result.verdict,
            Table(["raters per item", "items", "ratings in all", "power"], rows),
            f"The test is paired by item and two-sided, at α = {result.alpha:g}{shared}. The variances "
            f"are {result.output_variance:.3g} between outputs and {result.noise_variance:.3g} "
            f"between ratings of one output, {result.basis}.",
        ],
    )


def handout(result: Handout) -> Document:
    rows = [[name, x.file, x.items, x.rows, x.repeats] for name, x in result.sheets.items()]
    table = Table(["rater", "file", "items", "rows", "repeats among them"], rows)
    return Document("Sheets for raters", [result.verdict, _folded("Every sheet", table)])


def merged(result: Merged) -> Document:
    progress = [[name, count, result.given[name]] for name, count in result.asked.items()]
    blocks = [result.verdict, _folded("Every rater", Table(["rater", "asked", "usable"], progress))]
    columns = ["rater", "file", "cell", "code", "problem", "value"]
    rows = [[getattr(found, name) for name in columns] for found in result.problems]
    if rows:
        blocks += [Heading("Problems"), Table(columns, rows[:LONG])]
    if rows[LONG:]:
        blocks.append(Fold(f"More problems ({len(rows) - LONG:,})", [Table(columns, rows[LONG:])]))
    names = list(result.rows[0]) if result.rows else []
    return Document("Returned sheets", blocks, Table(names, [[*x.values()] for x in result.rows]))


def _means_plot(means: Mapping[str, plots.Estimate]) -> Plot:
    plot = plots.intervals("Mean ratings, with 95% intervals", "rating", means, {})

    def draw(figure: Any) -> None:
        plot.draw(figure)
        figure.axes[0].autoscale(axis="x")  # ratings do not run from 0 to 1

    return Plot(plot.caption, draw)


def _effects(found: Effects, result: RatingStudy) -> Iterator[Block]:
    yield Heading("Systems")
    yield Table(
        ["system", "ratings", "mean", "95% interval"],
        [
            [name, found.ratings[name], x.value, interval(x.interval)]
            for name, x in found.means.items()
        ],
    )
    means = {name: (x.value, x.interval) for name, x in found.means.items()}
    yield _means_plot(means)
    yield (
        "A mean's interval allows for other raters and other items. Both cancel in a difference, "
        f"so it is known more closely. The tests are corrected by {ADJUSTMENTS[result.adjustment]}."
    )
    rows = [
        [
            x.a,
            x.b,
            gap.value,
            interval(gap.interval),
            Spelt.of(f"{gap.df:.1f}", gap.df),
            p(x.adjusted_pvalue),
        ]
        for x in found.contrasts
        for gap in [x.difference]
    ]
    columns = ["a", "b", "a − b", "95% interval", "df", "corrected p"]
    yield _folded("Every difference between systems", Table(columns, rows))


def _model(found: Effects, ratings: int) -> Fold:
    total = sum(found.variances.values())
    *terms, _ = found.variances
    text = "The ratings are independent, so this is a plain linear model."
    if terms:
        text = (
            f"A linear mixed model, fitted by REML, with a mean for each system and a random intercept "
            f"for each {listed(terms, len(terms))}. Degrees of freedom are Satterthwaite's."
        )
    if found.fitted_on < ratings:
        text += f" The variances come from {found.fitted_on:,} ratings of items drawn at random, and the means from all."
    rows = [[name, x, x / total] for name, x in found.variances.items()]
    return Fold("The model", [text, Table(["source", "variance", "share"], rows)])


def _raters(raters: Mapping[str, Rater]) -> Iterator[Block]:
    columns = ["rater", "texts", "mean", "bias", "ρ", "α without"]
    rows = [
        [name, x.n, x.mean, x.bias, x.rho and x.rho.statistic, x.alpha_without]
        for name, x in raters.items()
    ]
    note = "Bias and ρ are against the others' mean on the same texts."
    if any(x.repeats for x in raters.values()):
        columns += ["repeats", "repeat gap"]
        note += " The repeat gap is the mean distance between a rater's two ratings of one text."
        for row, x in zip(rows, raters.values(), strict=True):
            row += [x.repeats, x.repeat_gap]
    blocks: list[Block] = [Table(columns, rows), note]
    yield from blocks if len(rows) <= LONG else [Fold("Every rater", blocks)]


def _findings(result: RatingStudy) -> Iterator[Block]:
    yield result.verdict
    yield from map(Caution, result.cautions)
    if result.left_out:
        yield f"The ratings of {listed(result.left_out, len(result.left_out))} are left out."
    if result.effects:
        yield from _effects(result.effects, result)
    yield Heading("Raters")
    agreement = str(result.alpha)
    if result.kappa is not None:
        agreement += f" Mean Cohen's κ = {result.kappa:.3f} ({result.kappas[0].kappa.method})."
    yield agreement
    yield from _raters(result.raters)
    if result.kappas:
        rows = [
            [x.a, x.b, x.kappa.n, x.kappa.statistic, interval(x.kappa.interval), x.exact]
            for x in result.kappas
        ]
        columns = ["a", "b", "texts", "κ", "95% interval", "same rating"]
        yield Fold("Pairs of raters", [Table(columns, rows)])
    if result.effects:
        yield _model(result.effects, result.n)


def findings(result: RatingStudy) -> Document:
    return Document(f"The ratings of {result.data}", list(_findings(result)))
