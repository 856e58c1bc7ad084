"""Ratings one by one, as rating tools export them: a row says who gave what to which text."""

import warnings
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.core.normalising import normalise
from fluency.core.records import counted
from fluency.io.table import Table, key

T = TypeVar("T", bound=Hashable)

RATER = tuple(
    role + ending
    for role in ("rater", "annotator", "judge", "worker", "participant", "respondent", "evaluator")
    for ending in ("", "_id", "id", "_name")
)
ITEM = ("item", "item_id", "question_id", "text_id")
SYSTEM = ("system", "model", "generator")
_CRITERION = ("criterion", "criteria", "aspect", "dimension")
_MOST_NAMED = 50  # raters; a crowd's workers each rate too few texts to be worth a column
MAX_CELLS = 50_000_000  # of texts × raters: 400 MB


@dataclass(frozen=True)
class Judgements:
    """``outputs``, ``raters`` and ``values`` have an entry per judgement; the rest, one per text.

    ``outputs`` says which text was judged. ``items``, ``systems`` and ``groups`` hold "" where
    the table does not say.
    """

    name: str
    outputs: np.ndarray
    raters: list[str]
    values: np.ndarray
    texts: list[str]  # empty if the table has ids alone
    items: list[str]
    systems: list[str]
    groups: list[str]
    scores: dict[str, np.ndarray]

    def by_rater(self) -> dict[str, np.ndarray]:
        """A column per rater, with NaN for a text not rated, and the mean for one rated twice."""
        names, raters = numbered(self.raters)
        if len(names) * len(self.items) > MAX_CELLS:
            raise FluencyError(
                f"{self.name} has {len(self.items):,} texts and {len(names):,} raters; "
                f"their product may be {MAX_CELLS:,} at most, so use a sample"
            )
        cells, cell = np.unique(raters * len(self.items) + self.outputs, return_inverse=True)
        table = np.full(len(names) * len(self.items), np.nan)
        table[cells] = np.bincount(cell, self.values) / np.bincount(cell)
        return dict(zip(names, table.reshape(len(names), -1), strict=True))

    def by_turn(self) -> "Judgements":
        """With a crowd's names replaced by "judgement 1", "judgement 2" and so on for each text."""
        if len(set(self.raters)) <= _MOST_NAMED:
            return self
        names = turns(self.outputs.tolist(), self.raters)
        return replace(self, raters=names) if len(set(names)) < len(set(self.raters)) else self


def numbered(labels: Sequence[T]) -> tuple[list[T], np.ndarray]:
    """The distinct labels in order of appearance, and each label's position among them."""
    places: dict[T, int] = {}
    codes = np.array([places.setdefault(label, len(places)) for label in labels], np.int64)
    return list(places), codes


def turns(outputs: Sequence[int], raters: Sequence[Hashable]) -> list[str]:
    """Names for raters by the order in which they came to each text."""
    seen: dict[int, dict[Hashable, int]] = {}
    names = []
    for output, rater in zip(outputs, raters, strict=True):
        own = seen.setdefault(output, {})
        names.append(f"judgement {own.setdefault(rater, len(own) + 1)}")
    return names


def spelt_alike(names: Sequence[str]) -> list[str]:
    """Each name as it was first written, whatever its letter case, Unicode form or full stop since."""
    first: dict[str, str] = {}
    own = {
        name: first.setdefault(normalise(name).casefold().rstrip("."), name)
        for name in dict.fromkeys(names)
    }
    return [own[name] for name in names]


def optional(table: Table, names: Sequence[str]) -> list[str]:
    """A column's labels, or "" for each row if the table lacks it."""
    column = table.find(names)
    return table.labels(column) if column else [""] * len(table.load())


def on_fluency(table: Table) -> Table:
    """The rows about fluency, if each text was rated on several criteria."""
    criteria = [key(label) for label in optional(table, _CRITERION)]
    if len(set(criteria)) < 2:
        return table
    if "fluency" not in criteria:
        raise FluencyError(
            f"{table.name} mixes ratings of {', '.join(sorted(set(criteria))[:6])}; "
            "keep the rows of one criterion"
        )
    kept = [x for x, name in zip(table.load(), criteria, strict=True) if name == "fluency"]
    message = f"{table.name} has several criteria; only its {len(kept):,} rows on fluency are used"
    warnings.warn(message, FluencyWarning, stacklevel=2)
    return replace(table, records=kept)


def _items(table: Table, texts: Sequence[str]) -> list[str]:
    """A text's item may be written on just one of its rows, as merged cells leave it."""
    items = list(map(normalise, optional(table, ITEM)))
    if not texts or all(items):
        return items
    written: dict[str, str] = {}
    for text, item in zip(texts, items, strict=True):
        if item and written.setdefault(text, item) != item:
            written[text] = ""
    return [item or written.get(text, "") for text, item in zip(texts, items, strict=True)]


def _note_rewordings(name: str, sources: Sequence[tuple[str, str, str]]) -> None:
    """``sources`` has each output's item, system and group. A few that recur are likely slips."""
    counts = Counter(source for source in sources if source[0])
    reworded = [item for (item, _, _), count in counts.items() if count > 1]
    if 0 < 2 * len(reworded) < len(counts):
        message = (
            f"in {name}, the text of item {reworded[0]!r} differs between its rows; "
            f"each wording counts as a text by itself ({counted(len(reworded), 'such item')})"
        )
        warnings.warn(message, FluencyWarning, stacklevel=2)


def _identities(table: Table, texts: Sequence[str], groups: Sequence[str]) -> np.ndarray:
    """A number for each row, shared by the rows that judge the same output."""
    systems = spelt_alike(optional(table, SYSTEM))
    if not texts:
        column = table.find([*ITEM, "id"])
        ids = table.names(column) if column else range(len(systems))
        return numbered(list(zip(ids, systems, groups, strict=True)))[1]
    wording = list(zip(map(normalise, texts), systems, groups, strict=True))
    items = _items(table, texts)
    sources = set(zip(items, systems, groups, strict=True))
    both = list(zip(items, wording, strict=True))
    # A column that merely numbers the rows, or each rater's rows, says nothing about the text.
    identifies = len(set(both)) == len(sources) and len(set(items)) < len(items)
    return numbered(both if identifies else wording)[1]


def _per_output(labels: Sequence[str], outputs: np.ndarray, first: np.ndarray) -> list[str]:
    """Each output's label, or "" for all if some output's rows disagree."""
    own = [labels[i] for i in first]
    agreed = all(own[output] == label for output, label in zip(outputs, labels, strict=True))
    return own if agreed else [""] * len(own)


def _score(table: Table, column: str, outputs: np.ndarray) -> np.ndarray:
    """A measure's score for each output. It may be written on all of its rows, or on one."""
    given = table.numbers(column, missing=True)
    written, found = ~np.isnan(given), np.full(outputs.max() + 1, np.nan)
    found[outputs[written]] = given[written]
    wrong = np.isnan(found[outputs]) | (written & ~np.isclose(found[outputs], given, 1e-4, 0))
    if wrong.any():
        raise FluencyError(
            f"{table.where(table.load()[wrong.argmax()][0])}: {column!r} is missing, or differs "
            "between the rows of one text; give each text one score"
        )
    return found


def finite(table: Table, column: str) -> np.ndarray:
    """A column of ratings, with NaN for a missing one."""
    values = table.numbers(column, missing=True)
    if np.isinf(values).any():
        where = table.where(table.load()[np.isinf(values).argmax()][0])
        raise FluencyError(f"{where}: {column!r} is infinite; write a number")
    return values


def has_row_per_judgement(
    table: Table, rater: str | None, rating: str, texts: Sequence[str], groups: Sequence[str]
) -> bool:
    """Whether some text has several rows, and they are not just duplicates in a list of texts."""
    outputs = _identities(table, texts, groups)
    count = outputs.max() + 1
    if count == len(outputs):
        return False
    if rater:
        return True
    differing = len(set(zip(outputs.tolist(), table.labels(rating), strict=True))) > count
    return differing and 2 * np.count_nonzero(np.bincount(outputs) > 1) > count


def read_rows(
    table: Table,
    rater: str | None,
    rating: str,
    texts: Sequence[str],
    groups: Sequence[str],
    scores: Sequence[str],
) -> Judgements:
    """``texts`` and ``groups`` have an entry per row. A row with no rating is counted and skipped."""
    values = finite(table, rating)
    rated = np.flatnonzero(~np.isnan(values))
    if not len(rated):
        raise FluencyError(f"{table.name} has no rating in {rating!r}; fill some in")
    if len(rated) < len(values):
        where = table.where(table.load()[np.isnan(values).argmax()][0])
        message = f"rows with no rating are left out ({len(values) - len(rated):,}), from {where}"
        warnings.warn(message, FluencyWarning, stacklevel=2)
    identities = _identities(table, texts, groups)
    first = np.unique(identities, return_index=True)[1]
    kept, outputs = np.unique(identities[rated], return_inverse=True)
    items = _per_output(_items(table, texts), identities, first)
    systems = spelt_alike(optional(table, SYSTEM))
    _note_rewordings(
        table.name, [(items[i], systems[row], groups[row]) for i, row in enumerate(first)]
    )
    if rater:
        names = spelt_alike(replace(table, records=[table.load()[i] for i in rated]).names(rater))
    else:
        names = turns(outputs.tolist(), rated.tolist())
        message = (
            f"{table.name} names no raters, but most of its texts recur; its {len(rated):,} rows "
            f"are read as judgements of {len(kept):,} texts"
        )
        warnings.warn(message, FluencyWarning, stacklevel=2)
    return Judgements(
        name=table.name,
        outputs=outputs,
        raters=names,
        values=values[rated],
        texts=[texts[i] for i in first[kept]] if texts else [],
        items=[items[i] for i in kept],
        systems=[systems[i] for i in first[kept]],
        groups=[groups[i] for i in first[kept]],
        scores={
            name: _score(table, table.column([name], "check the name"), identities)[kept]
            for name in scores
        },
    )
