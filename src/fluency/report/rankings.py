"""The reports of rank evaluate, rank agreement and rank raters."""

from collections.abc import Iterator, Mapping

import numpy as np

import rankstats
from fluency.ranking.ablation import Ablation
from fluency.ranking.raters import RaterModels, Reliability
from fluency.report import plots
from fluency.report.blocks import Block, Caution, Document, Heading, Table, interval, p
from fluency.report.studies import signatures

FEW_GROUPS = 10  # below this, even a gain in every group gives an unimpressive p-value


def _counts(counts: Mapping[str, int]) -> list[Block]:
    if not counts:
        return []
    return [Heading("Irregular data"), Table(["case", "count"], list(counts.items()))]


def _p(test: rankstats.Result | None) -> str:
    return p(test.pvalue) if test else ""


def _ablation(result: Ablation) -> Iterator[Block]:
    yield result.verdict
    yield f"{result.folds} folds over {result.groups:,} groups. The features are: {', '.join(result.ranker.features)}."
    if result.left_out:
        yield f"Left out, because the data has nothing for them: {', '.join(result.left_out)}."
    yield Heading("Features and learners")
    chance = result.random
    yield Table(
        [
            "features",
            "learner",
            "mean τ-b",
            "concordant",
            "discordant",
            "tied",
            "accuracy",
            "MRR",
            "top-1",
        ],
        [
            [
                "random",
                "",
                chance["tau"],
                None,
                None,
                None,
                chance["accuracy"],
                chance["mrr"],
                chance["top1"],
            ],
            *(
                [
                    s.label,
                    s.learner,
                    s.tau,
                    s.concordant,
                    s.discordant,
                    s.tied,
                    s.accuracy,
                    s.mrr,
                    s.top1,
                ]
                for s in result.systems
            ),
        ],
    )
    yield "Ties: accuracy leaves tied pairs out, MRR takes midranks, and top-1 shares the credit."
    yield plots.intervals(
        "Mean τ-b, with 95% intervals",
        "mean τ-b",
        {f"{s.label} ({s.learner})": (s.tau, s.interval) for s in result.systems},
        {f"{name} against the others": (tau, None) for name, tau in result.ceiling.items()},
    )
    yield Heading(f"Wilcoxon tests against {result.baseline.label} ({result.baseline.learner})")
    yield "Two-sided and uncorrected. Tests and intervals keep each group's contexts together."
    if result.groups < FEW_GROUPS:
        yield Caution(
            f"With {result.groups} groups, no p-value can be below {result.least_pvalue:.2g}, "
            "however many contexts they hold."
        )
    yield Table(
        [
            "features",
            "learner",
            "95% interval of τ-b",
            "gain",
            "p for τ-b",
            "p for MRR",
        ],
        [
            [
                s.label,
                s.learner,
                interval(s.interval),
                s.tau - result.baseline.tau,
                _p(s.tau_test),
                _p(s.mrr_test),
            ]
            for s in result.systems
        ],
    )
    both = {"baseline": result.baseline, "ranker": result.ranker}
    yield plots.histograms(
        "Each context's τ-b",
        "τ-b",
        {name: s.taus for name, s in both.items()},
        np.linspace(-1, 1, 11),
    )
    places = {name: 1 / s.reciprocals for name, s in both.items()}
    last = max(np.nanmax(values) for values in places.values())
    yield plots.histograms(
        "The rank given to each context's best question", "rank", places, np.arange(0.5, last + 1.1)
    )
    yield Heading("The raters' ceiling")
    yield (
        Table(["rater", "mean τ-b against the others"], list(result.ceiling.items()))
        if result.ceiling
        else "Unknown: there is one rater."
    )
    yield from _counts(result.counts)
    yield from signatures(result.signatures)


def _reliability(result: Reliability) -> Iterator[Block]:
    yield result.verdict
    yield Heading("Raters: mean τ-b")
    if found := result.raters:
        names = found.raters
        tau = np.where(np.eye(len(names)), np.nan, found.tau)
        yield Table(
            ["", *names],
            [
                *([name, *row] for name, row in zip(names, tau.tolist(), strict=True)),
                ["mean", *np.ma.mean(np.ma.masked_invalid(tau), 0).tolist()],
                ["against the others", *map(found.against_others.get, names)],
                ["self", *map(found.self_agreement.get, names)],
            ],
        )
    else:
        yield "There are not two raters."
    yield Heading("Tags")
    if result.tags:
        yield Table(
            ["level", "turns", "mean κ", "exact", "partial"],
            [[name, x.n, x.statistic, x.exact, x.partial] for name, x in result.tags.items()],
        )
    else:
        yield 'No turn was tagged twice, as in "acts": {"A": [...], "B": [...]}.'
    yield from _counts(result.counts)


def ablation(result: Ablation) -> Document:
    return Document("Ranking, cross-validated", list(_ablation(result)))


def reliability(result: Reliability) -> Document:
    return Document("Agreement between people", list(_reliability(result)))


def rater_models(result: RaterModels) -> Document:
    rows = [[name, x.contexts, x.own_tau, x.pooled_tau] for name, x in result.raters.items()]
    blocks: list[Block] = [
        result.verdict,
        Table(["rater", "contexts", "τ-b of their own model", "τ-b of the pooled model"], rows),
    ]
    for name, found in result.raters.items():
        blocks += [
            Heading(f"What {name} weighs"),
            Table(["feature", "weight"], list(found.weights.items())),
        ]
    return Document("A model per rater", blocks)
