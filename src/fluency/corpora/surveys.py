"""Survey tools' exports, with a row per respondent and a column per text.

Qualtrics puts each question's wording in a row under the header and, in CSV, a row of
import ids under that. Google Forms and Microsoft Forms have the wording in the header.
"""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.io.reader import Layout
from fluency.io.table import TEXT, Record, Table, cell_text, key

RESPONSE = ("ResponseId", "response_id")
_FORMS = ("Timestamp", "Completion time")
LAYOUTS: list[Layout] = [[RESPONSE], [_FORMS]]
_BOOKKEEPING = re.compile(
    r"(start|end|recorded)_?date|status|ip_?address|progress|duration.*|finished|response_?id"
    r"|recipient.*|external_?(data_?)?reference|location.*itude|distribution_?channel"
    r"|user_?language|timestamp|(start|completion|last_modified)_time|id|email(_address)?"
    r"|(user)?name|.*_(first_click|last_click|page_submit|click_count)|.*_do(_\d+)?"
)
_TRIALS = {"survey preview", "survey test", "spam", "1", "2", "8"}  # as words, or Qualtrics' codes
_UNANSWERED = "-99"  # Qualtrics' code for a question that was seen and skipped
_LABELLED = re.compile(r"(\d+)\s*[-–—:=(.)]\s*[^\W\d].*|[^\W\d]\D*\((\d+)\)", re.S)
_STEM_END = re.compile(r" - |: | \[|\n")


@dataclass(frozen=True)
class Survey:
    """``table`` holds the answers alone; ``wordings`` holds each question, by its column."""

    table: Table
    wordings: dict[str, str]

    def respondents(self) -> list[str]:
        if column := self.table.find(RESPONSE):
            return self.table.names(column)
        return [f"respondent {i}" for i in range(1, len(self.table.load()) + 1)]

    def rated_texts(self, wanted: Sequence[str] = ()) -> dict[str, str]:
        """The text that each column of ratings is about.

        ``wanted`` names columns, their common start (Q1 for Q1_1), or words of their stem.
        """
        parts = _stems_and_texts(self.wordings)
        if wanted:
            chosen = [column for name in wanted for column in self._named(name, parts)]
            return {column: parts[column][1] for column in chosen}
        numeric = [column for column in parts if _holds_numbers(self.table, column)]
        stems = [stem for stem in dict.fromkeys(parts[column][0] for column in numeric) if stem]
        stems = [stem for stem in stems if "fluen" in stem.casefold()] or stems
        if len(stems) > 1:
            raise FluencyError(
                f"{self.table.name} asks several things ({'; '.join(x[:40] for x in stems[:4])}); "
                "choose one with --rating and some of its words"
            )
        chosen = [c for c in parts if parts[c][0] in stems] if stems else numeric
        if not chosen:
            raise FluencyError(
                f"no question of {self.table.name} has numbers for answers; export it with numeric "
                "values, or name the questions with --rating"
            )
        if others := [column for column in numeric if column not in chosen]:
            _warn(
                f"{self.table.name}: the ratings are taken from {stems[0][:60]!r}, and not from "
                f"{', '.join(x[:40] for x in others[:5])}; --rating chooses others"
            )
        if not stems:
            _warn(
                f"{self.table.name}: all {len(chosen):,} questions with numbers for answers are "
                "taken for texts to rate; if some are not, name the right ones with --rating"
            )
        return {column: parts[column][1] for column in chosen}

    def _named(self, name: str, parts: dict[str, tuple[str, str]]) -> list[str]:
        found = [
            column
            for column in parts
            if key(column) == key(name) or re.fullmatch(rf"{re.escape(key(name))}_\d+", key(column))
        ]
        found = found or [c for c, (stem, _) in parts.items() if name.casefold() in stem.casefold()]
        if not found:
            raise FluencyError(
                f"{self.table.name} has no question {name!r}; its questions are "
                + ", ".join(repr(column[:40]) for column in list(parts)[:12])
            )
        return found


def _warn(message: str) -> None:
    warnings.warn(message, FluencyWarning, stacklevel=3)


def _holds_numbers(table: Table, column: str) -> bool:
    """Most answers do. A stray word among them is then an error that names its cell."""
    answers = [cell for cell in table.labels(column) if cell]
    return 2 * sum(bool(re.fullmatch(r"-?[\d.,]+", cell)) for cell in answers) > len(answers)


def _stems_and_texts(wordings: dict[str, str]) -> dict[str, tuple[str, str]]:
    """Split "Rate: Why?" and "How fluent? [Why?]" after the start that other questions share."""

    def starts(wording: str) -> list[str]:
        return [wording[: end.end()] for end in _STEM_END.finditer(wording)]

    shared = Counter(start for wording in wordings.values() for start in starts(wording))
    found = {}
    for column, wording in wordings.items():
        stems = [start for start in starts(wording) if shared[start] > 1]
        # The end of a grid's stem comes before any colon that its texts happen to share.
        grid = [stem for stem in stems if stem.endswith((" - ", " ["))]
        stem = (grid or stems or [""])[0]
        text = wording.removeprefix(stem).strip()
        found[column] = stem.strip(" -:[\n"), text.removesuffix("]") if stem.endswith("[") else text
    return found


def _answer(cell: Any) -> Any:
    """The number of a choice such as "5 - natural" or "Natural (5)"."""
    text = cell_text(cell).strip()
    if labelled := _LABELLED.fullmatch(text):
        return labelled[1] or labelled[2]
    return None if text == _UNANSWERED else cell


def _is_import_ids(record: Record) -> bool:
    return any(cell_text(cell).startswith('{"ImportId"') for cell in record[1].values())


def _responses(table: Table, records: list[Record]) -> list[Record]:
    """Without the previews and spam that Qualtrics records among them."""
    status = table.find(["Status"])
    kept = [x for x in records if cell_text(x[1].get(status or "")).lower() not in _TRIALS]
    if len(kept) < len(records):
        _warn(f"{table.name}: previews, tests and spam are left out ({len(records) - len(kept):,})")
    return kept


def as_survey(table: Table) -> Survey | None:
    """The table as a survey, if it is a survey tool's export."""
    records, response = table.load(), table.find(RESPONSE)
    first = records[0][1]
    ids = [i for i, record in enumerate(records[:2]) if _is_import_ids(record)]
    worded = ids == [1] or (response and key(first.get(response)) in map(key, RESPONSE))
    if worded or ids:
        records = _responses(table, records[ids[0] + 1 if ids else 1 :])
    elif table.find(TEXT) or not table.find(_FORMS):
        return None
    wordings = {
        column: cell_text(first.get(column)).strip() if worded else column
        for column in table.columns
        if not _BOOKKEEPING.fullmatch(key(column))
    }
    answers = [(n, row | {c: _answer(row.get(c)) for c in wordings}) for n, row in records]
    return Survey(replace(table, records=answers), wordings)
