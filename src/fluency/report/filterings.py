"""The report of filter."""

from collections.abc import Iterator

from fluency.report import plots
from fluency.report.blocks import Block, Caution, Document, Fold, Heading, Summary, Table, interval
from fluency.report.studies import signatures
from fluency.study.filtering.filtering import Filtering
from fluency.study.filtering.threshold import Threshold


def _outcomes(result: Filtering) -> Table:
    counts = {"kept": result.passed, **result.reasons}
    rows = [[name, n, n / result.rows if result.rows else None] for name, n in counts.items()]
    return Table(["outcome", "rows", "share"], rows)


def _shortfall(found: Threshold) -> Iterator[Block]:
    if not (found.held_out and found.target and found.wanted):
        return
    bounds = getattr(found.held_out, f"{found.target}_interval")
    if bounds is None or bounds[1] < found.wanted:
        yield Caution(
            f"On held-out texts, the {found.target} falls short of {found.wanted:g}. "
            "Label more texts, or use a better scorer."
        )


def _threshold(name: str, found: Threshold) -> Iterator[Block]:
    yield Heading("The threshold")
    text = f"{found.detection.base_rate:.1%} of the {found.n:,} texts of {found.data} are good, and {name} has an AUC of {found.detection.auc:.3f} on them."
    parts = {"all labelled texts": found.fitted}
    if found.held_out:
        text += f" {found.value} was chosen for a {found.target} of {found.wanted:g}. Expect the held-out figures, where each of {found.folds} folds gets a threshold chosen on the others."
        parts = {"held out": found.held_out, "as chosen": found.fitted}
    yield f"{text} The other rules play no part here."
    yield Table(
        ["figures", "kept", "precision", "95% interval", "recall", "95% interval"],
        [
            [part, x.kept, x.precision, interval(x.precision_interval), x.recall]
            + [interval(x.recall_interval)]
            for part, x in parts.items()
        ],
    )
    shown = found.held_out or found.fitted
    point = None if shown.precision is None else (shown.recall, shown.precision)
    yield plots.curves({name: found.detection.curve}, found.detection.base_rate, point)


def _blocks(result: Filtering) -> Iterator[Block]:
    yield result.verdict
    if result.threshold:
        yield from _shortfall(result.threshold)
    yield _outcomes(result)
    if result.threshold:
        yield from _threshold(next(iter(result.signatures)), result.threshold)
    rows = [
        [reason, x["detail"], x["score"], x["text"]]
        for reason, examples in result.examples.items()
        for x in examples
    ]
    if rows:
        yield Fold("The first rows rejected", [Table(["reason", "detail", "score", "text"], rows)])
    yield from signatures(result.signatures)


def filtering(result: Filtering) -> Document:
    summary = Summary(f"Filtering {result.data}. {result.verdict}", _outcomes(result))
    return Document(f"Filtering {result.data}", list(_blocks(result)), summary=summary)
