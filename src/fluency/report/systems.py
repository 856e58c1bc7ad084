"""The report of systems."""

from collections.abc import Iterator, Mapping
from typing import Any

from fluency.core.records import counted
from fluency.report import plots
from fluency.report.blocks import (
    Block,
    Caution,
    Document,
    Fold,
    Heading,
    Summary,
    Table,
    interval,
    p,
    percent,
)
from fluency.report.studies import checks_title, signatures
from fluency.report.summaries import ADJUSTMENTS, marked
from fluency.study.comparison import Difference
from fluency.study.systems.comparing import Systems
from fluency.study.systems.standings import Standings

_PEOPLE = "people's ratings"
_COMMONEST = 3  # kinds of fault that a system's line names


def _all(result: Systems) -> dict[str, Standings]:
    return result.measures | ({_PEOPLE: result.ratings} if result.ratings else {})


def _standings(name: str, found: Standings) -> Iterator[Block]:
    lined = found.line is not None
    columns = [f"≥ {found.line:g}", "95% interval"] if lined else []
    rows = []
    for system, x in found.systems.items():
        share = [x.share, interval(x.share_interval)] if lined else []
        rows.append([system, x.n, x.mean, interval(x.interval), *share, x.letters])
    yield Table(["system", "outputs", "mean", "95% interval", *columns, "groups"], rows)
    means = {system: (x.mean, x.interval) for system, x in found.systems.items()}
    yield plots.systems(name, means, found.groups)


def _difference(d: Difference) -> list[Any]:
    test = d.test
    return [d.a, d.b, test.n, test.statistic, interval(test.interval), p(d.adjusted_pvalue)]


def _tests(result: Systems) -> Iterator[Block]:
    name, first = next(iter(result.measures.items()))
    columns = ["a", "b", "items", "a − b", "95% interval", "corrected p"]
    best = first.differences[0].a
    yield Heading("Is the difference real?")
    correction = ""
    if len(first.differences) > 1:
        correction = f" The p-values are corrected for all {len(first.differences):,} pairs by {ADJUSTMENTS[first.adjustment]}; the intervals are not."
    yield f"Permutation tests on {name}, which swap two systems within whole {result.unit}s.{correction}"
    yield Table(columns, [_difference(d) for d in first.differences if d.a == best])
    rows = [
        [measure, *_difference(d), p(d.test.pvalue), d.test.method]
        for measure, found in _all(result).items()
        for d in found.differences
    ]
    yield Fold("Every test", [Table(["measure", *columns, "p", "method"], rows)])


def _agreement(result: Systems) -> Iterator[Block]:
    yield Heading("Agreement with people")
    yield "At system level, of the systems' means. At item level, of the outputs for one item, where neither side is constant."
    rows = []
    for name, x in result.agreement.items():
        system, pooled = (rho and rho.statistic for rho in (x.system_spearman, x.output_spearman))
        pairs = f"{x.pairs_right} of {x.pairs}"
        rows.append([name, system, pairs, x.item_tau, interval(x.item_interval), x.items, pooled])
    columns = ["system ρ", "system pairs right", "item τ-b", "95% interval", "items", "output ρ"]
    yield Table(["measure", *columns], rows)


def _faults(name: str, profiles: Mapping[str, Any]) -> Iterator[Block]:
    totals: dict[str, int] = {}
    for x in profiles.values():
        for kind, found in x.faults.items():
            totals[kind] = totals.get(kind, 0) + found.count
    yield Heading(f"Faults, as {name} names them")
    if not totals:
        yield "It found none."
        return
    rows, shares = [], {}
    for system, x in profiles.items():
        commonest = [f"{kind} {percent(found.share)}" for kind, found in x.faults.items()]
        rows.append([system, ", ".join(commonest[:_COMMONEST])])
    yield Table(["system", "commonest kinds, with their share of the outputs"], rows)
    for kind in sorted(totals, key=lambda kind: -totals[kind]):
        shares[kind] = [x.faults[kind].share if kind in x.faults else 0 for x in profiles.values()]
    span = 0, max(map(max, shares.values()))
    yield plots.shaded("The share of outputs with each fault", list(profiles), shares, span, ".1%")
    examples = [
        [system, kind, found.count, text] if i == 0 else ["", "", None, text]
        for system, x in profiles.items()
        for kind, found in x.faults.items()
        for i, text in enumerate(found.examples)
    ]
    yield Fold(
        "Examples of each fault", [Table(["system", "kind", "outputs", "example"], examples)]
    )


def _variety(profiles: Mapping[str, Any]) -> Iterator[Block]:
    yield Heading("Duplicates and diversity")
    yield "A duplicate has the words of an earlier output; it is reused if that was for another item."
    columns = ["words", "duplicates", "reused", "distinct-1", "distinct-2", "commonest opening"]
    rows = [
        [
            system,
            x.words,
            x.duplicates,
            x.reused,
            x.distinct_1,
            x.distinct_2,
            f"{x.opening} ({percent(x.opening_share)})" if x.opening else "",
        ]
        for system, x in profiles.items()
    ]
    yield Table(["system", *columns], rows)
    weakest = [[system, score, text] for system, x in profiles.items() for text, score in x.weakest]
    yield Fold("Each system's weakest outputs", [Table(["system", "score", "output"], weakest)])


def _checks(result: Systems) -> Iterator[Block]:
    yield Table(["check", "result"], [[c.name, c.message] for c in result.checks])
    rows = [
        [check.name, measure, *gap.values()]
        for check in result.checks
        for measure, gaps in check.figures.items()
        for gap in gaps
    ]
    if rows:
        yield Table(["cause", "measure", "a", "b", "a − b", "without the cause"], rows)


def _extent(result: Systems) -> str:
    within = f" from {counted(result.clusters, result.unit)}" * (result.unit != "item")
    return f"{counted(result.outputs, 'output')} for {counted(result.items, 'item')}{within}"


def _blocks(result: Systems) -> Iterator[Block]:
    (name, first), *others = _all(result).items()
    yield result.verdict
    yield from (Caution(check.message) for check in result.checks if check.fired)
    yield from map(Caution, result.notes)
    yield Heading(f"By {name}")
    yield f"{_extent(result)}. Systems that share a letter can't be told apart."
    yield from _standings(name, first)
    if first.differences:
        yield from _tests(result)
    for other, found in others:
        yield Heading(f"By {other}")
        yield from _standings(other, found)
    if result.agreement:
        yield from _agreement(result)
    order = dict.fromkeys([*first.systems, *result.profiles])
    profiles = {system: result.profiles[system] for system in order if result.profiles}
    if result.diagnosed_by:
        yield from _faults(result.diagnosed_by, profiles)
    if profiles:
        yield from _variety(profiles)
    if result.checks:
        yield Fold(checks_title(result.checks), list(_checks(result)))
    yield from signatures(result.signatures)


def _summary(result: Systems) -> Summary:
    name, first = next(iter(result.measures.items()))
    columns: list[tuple[str, Mapping[str, Any]]] = []
    for measure, found in _all(result).items():
        means = marked({system: x.mean for system, x in found.systems.items()}, found.differences)
        columns.append(("Human" if found is result.ratings else measure, means))
        if found is first:
            own = first.systems.items()
            columns.append(("95% CI", {system: interval(x.interval) for system, x in own}))
            if first.line is not None:
                columns.append((f"≥ {first.line:g}", marked({s: x.share for s, x in own})))
            columns.append(("Group", {system: x.letters for system, x in own}))
    rows = [[system, *(cells.get(system) for _, cells in columns)] for system in first.systems]
    test = f"Permutation test against the best, by {result.unit}"
    if len(first.differences) > 1:
        test += f", corrected by {ADJUSTMENTS[first.adjustment]}"
    return Summary(
        f"Mean fluency of each system, on {_extent(result)}. "
        f"Systems that share a letter do not differ significantly by {name}.",
        Table(["System", *(title for title, _ in columns)], rows),
        test,
    )


def systems(result: Systems) -> Document:
    columns = ["outputs", "mean", "95% interval", "share", "share 95% interval", "groups"]
    rows = [
        [name, s, x.n, x.mean, interval(x.interval), x.share, interval(x.share_interval), x.letters]
        for name, found in _all(result).items()
        for s, x in found.systems.items()
    ]
    return Document(
        f"Fluency of the systems in {result.data}",
        list(_blocks(result)),
        Table(["measure", "system", *columns], rows),
        _summary(result),
    )
