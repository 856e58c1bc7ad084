"""From a user's options to two tables, the kept and the rejected, and an account of them."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from fluency.core.errors import FluencyError, unknown
from fluency.core.faults import KINDS
from fluency.core.records import LINE, Record, counted, raw
from fluency.core.scorer import Scorer
from fluency.corpora.texts import open_texts
from fluency.io import writer
from fluency.io.table import Row, Table, key, unused
from fluency.scorers import DEFAULT, load
from fluency.study.filtering.sieve import REASONS, Judged, Rules, Spool, sift
from fluency.study.filtering.threshold import Threshold, threshold
from fluency.text import cleaning

EXAMPLES = 5  # of each reason
Path = str | os.PathLike[str]
Sink = Callable[[Table, list[str], writer.Batches], None]  # the input, the columns and the rows


@dataclass(frozen=True, eq=False)
class Filtering(Record):
    """Of ``rows``, ``passed`` were kept, and ``reasons`` counts the rest by the first rule failed.

    ``kept`` and ``rejected`` hold the rows themselves, unless the kept were written out.
    """

    data: str
    rows: int
    passed: int
    minimum: float | None
    reasons: dict[str, int]
    examples: dict[str, list[dict[str, Any]]]
    threshold: Threshold | None
    signatures: dict[str, str]
    kept: list[Row] | None = raw()
    rejected: list[Row] | None = raw()

    @property
    def verdict(self) -> str:
        text = f"Kept {self.passed:,} of {counted(self.rows, 'row')}"
        if self.minimum is not None:
            text += f", with {next(iter(self.signatures))} at {self.minimum} or more"
        text += "."
        if self.reasons:
            text += f" Rejected: {', '.join(f'{x} {n:,}' for x, n in self.reasons.items())}."
        if found := self.threshold:
            figures = found.held_out or found.fitted
            precision = "undefined" if figures.precision is None else f"{figures.precision:.3f}"
            text += f" On {found.n:,} {'held-out' if found.held_out else 'labelled'} texts, precision is {precision} and recall {figures.recall:.3f}."
        return text

    def __str__(self) -> str:
        return self.verdict


def _goal(
    scorer: Scorer, minimum: float | None, precision: float | None, recall: float | None
) -> tuple[str, float] | float | None:
    wanted = {"precision": precision, "recall": recall}
    targets = [(name, level) for name, level in wanted.items() if level is not None]
    if len(targets) + (minimum is not None) > 1:
        raise FluencyError("give only one of --min, --precision and --recall")
    if targets:
        if not 0 < targets[0][1] <= 1:
            raise FluencyError(f"--{targets[0][0]} is a share, above 0 and at most 1, such as 0.9")
        return targets[0]
    if minimum is None:
        return LINE if scorer.scale == "unit" else None
    if math.isnan(minimum):
        raise FluencyError("--min is not a number; give one, such as 0.5")
    if scorer.scale == "unit" and minimum > 1:
        raise FluencyError(f"--min is {minimum:g}, but {scorer.spec} scores from 0 to 1")
    return float(minimum)


def _kinds(scorer: Scorer, named: str | Sequence[str]) -> frozenset[str]:
    names = [named] if isinstance(named, str) else named
    kinds = frozenset(key(kind) for name in names for kind in name.split(","))
    if strange := kinds - set(KINDS):
        raise unknown("kind of fault", min(strange), KINDS)
    if kinds and not scorer.diagnoses:
        raise FluencyError(f"{scorer.spec} does not name faults; use fast or neural")
    return kinds


def only_given(table: Table, batches: writer.Batches) -> tuple[list[str], writer.Batches]:
    """The columns and the rows, without the score."""
    rows = ([{name: row.get(name) for name in table.columns} for row in x] for x in batches)
    return table.columns, rows


def to_file(path: Path, escape: bool = False) -> Sink:
    """Lines of text stay lines of text, if they are kept in a .txt file."""
    format = writer.format_of(path)
    if not os.path.isdir(os.path.dirname(os.path.abspath(path))):  # found now, not after the work
        raise FluencyError(f"cannot write {path}: its folder does not exist; create it first")

    def write(table: Table, columns: list[str], batches: writer.Batches) -> None:
        if format == "text" and len(columns) == 2:  # a text and its score
            columns, batches = only_given(table, batches)
        writer.write(path, columns, batches, table.schema, escape=escape)

    return write


def _run(
    table: Table,
    column: str,
    scorer: Scorer,
    rules: Rules,
    chosen: Threshold | None,
    keep: Sink | None,
    reject: Sink | None,
) -> Filtering:
    columns = list(table.columns)
    for name in (scorer.spec, "reason", "detail"):
        columns.append(unused(name, columns))
    score, reason, detail = columns[-3:]
    counts, examples = Counter[str](), {name: list[dict[str, Any]]() for name in REASONS}
    wanted = reject is not None or keep is None

    def rejection(x: Judged) -> Row:
        if len(examples[x.reason]) < EXAMPLES:
            examples[x.reason].append({"text": x.text, "score": x.score, "detail": x.detail})
        return {**x.row, score: x.score, reason: x.reason, detail: x.detail}

    def passing(rest: Spool) -> Iterator[list[Row]]:
        for batch in sift(table, column, scorer, rules, wanted):
            counts.update(x.reason for x in batch)
            failed = [rejection(x) for x in batch if x.reason]
            if failed and wanted:
                rest.add(failed)
            if passed := [{**x.row, score: x.score} for x in batch if not x.reason]:
                yield passed
        if reject:  # before the kept take their file's place, so that a failure changes neither
            reject(table, columns, rest)

    kept = rejected = None
    with closing(Spool()) as rest:
        if keep:
            keep(table, columns[:-2], passing(rest))
        else:
            kept = [row for batch in passing(rest) for row in batch]
            rejected = [row for batch in rest for row in batch]
    return Filtering(
        table.name,
        counts.total(),
        counts[""],
        rules.minimum,
        {name: counts[name] for name in REASONS if counts[name]},
        {name: found for name, found in examples.items() if found},
        chosen,
        {scorer.spec: scorer.signature},
        kept,
        rejected,
    )


def _sink(given: Path | Sink | None) -> Sink | None:
    return given if given is None or callable(given) else to_file(given)


def filter(
    rows: Any,
    scorer: Any = DEFAULT,
    *,
    min: float | None = None,
    output: Any = None,
    rejected: Any = None,
    column: str | None = None,
    questions_only: bool = False,
    drop_faults: str | Sequence[str] = (),
    drop_duplicates: bool = False,
    best_of: str | None = None,
    top: int = 1,
    clean: bool = False,
    labels: Any = None,
    label: str | None = None,
    precision: float | None = None,
    recall: float | None = None,
    jobs: int | None = 1,
    rng: int = 0,
) -> Filtering:
    """Keep the rows that score ``min`` or more, of a file, a data frame or a list of texts.

    ``min`` is 0.5 for a scorer that runs from 0 to 1. Given ``labels``, a table of texts marked
    good or bad, it is instead chosen to reach a ``precision`` or a ``recall``. ``best_of`` names
    a column, and keeps the ``top`` rows for each of its values.

    The rows stream to the paths ``output`` and ``rejected``. With no ``output``, they are in the
    result's ``kept`` and ``rejected``. ``jobs`` is the number of worker processes; None starts
    them where they help.
    """
    paths = [x for x in (rows, output, rejected) if isinstance(x, str | os.PathLike)]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise FluencyError("the rows, the kept and the rejected each need a file of their own")
    if not isinstance(top, int) or top < 1 or (top > 1 and not best_of):
        raise FluencyError("--top is 1 or more, and goes with --best-of COLUMN")
    keep, reject, loaded = _sink(output), _sink(rejected), load(scorer)
    goal, kinds = _goal(loaded, min, precision, recall), _kinds(loaded, drop_faults)
    if isinstance(goal, tuple) and labels is None:
        raise FluencyError(f"--{goal[0]} needs texts marked good or bad; name them with --labels")
    others = questions_only or kinds or drop_duplicates or best_of
    if goal is None and (labels is not None or not others):
        raise FluencyError(
            f"{loaded.spec} has no pass mark of its own; give --min, or --labels with --precision"
        )
    table, found = open_texts(rows, column)
    group = table.column([best_of], "check the name") if best_of else None
    chosen = None
    if labels is not None and goal is not None:
        prepare = cleaning.clean if clean else list
        chosen = threshold(
            labels, loaded, column=column, label=label, goal=goal, prepare=prepare, rng=rng
        )
    minimum = chosen.value if chosen else None if isinstance(goal, tuple) else goal
    rules = Rules(minimum, questions_only, kinds, drop_duplicates, group, top, clean, jobs)
    return _run(table, found, loaded, rules, chosen, keep, reject)
