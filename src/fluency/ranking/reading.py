"""Ranking data: JSON Lines with a context per line, or a flat table with a candidate per row."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fluency.core.errors import FluencyError
from fluency.core.normalising import normalise
from fluency.corpora.judgement_rows import RATER
from fluency.corpora.judgements import rater_columns
from fluency.corpora.sources import read
from fluency.io.table import TEXT, Table, cell_text, key
from fluency.io.transcripts import messages
from fluency.ranking.contexts import Act, Context, Turn

MAX_CANDIDATES = 1000
MAX_CHARACTERS = 100_000
_SPEAKERS = {
    "t": "tutor",
    "teacher": "tutor",
    **dict.fromkeys(("assistant", *messages.ASSISTANTS), "tutor"),
    "s": "student",
    "learner": "student",
    "user": "student",
    "human": "student",
}
_HISTORY = ("history", "messages")
_SHARED = (
    "group",
    "passage",
    "answer",
    "goal",
    "other_goals",
    "progress",
    "student",
    "tutor",
    "student_acts",
    "tutor_acts",
)


def _fields(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise FluencyError(f'{what} should be an object, such as {{"text": "..."}}')
    return {key(name): item for name, item in value.items() if item is not None}


def _text(value: Any, what: str) -> str:
    if isinstance(value, list | dict):
        raise FluencyError(f"{what} should be text, not a {type(value).__name__}")
    if len(text := cell_text(value)) > MAX_CHARACTERS:
        raise FluencyError(f"{what} has over {MAX_CHARACTERS:,} characters, the limit")
    return text


def _list(value: Any, what: str) -> list[Any]:
    if isinstance(value, str) and value.startswith("["):  # as a CSV or xlsx cell holds a list
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str | Mapping) or not hasattr(value, "__iter__"):
        raise FluencyError(f"{what} should be a list, in [square brackets]")
    return list(value)


def _number(value: Any, what: str) -> float | None:
    text = cell_text(value).strip().lower()
    if text in ("", "na", "n/a", "nan"):
        return None
    try:
        number = float(value if isinstance(value, bool) else text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise FluencyError(f"{what} is {text[:40]!r}; write a number")
    return number


def parse_acts(value: Any) -> tuple[Act, ...]:
    """ "Ask/Describe/Process", or a one-level tag such as "probing". Case does not matter."""
    listed = (
        re.split(r"[;,|]", cell_text(value))
        if isinstance(value, str | float | None)
        else _list(value, "acts")
    )
    acts = []
    for tag in listed:
        levels = [level.strip().lower() for level in _text(tag, "an act").split("/", 2)]
        a, b, c = ("" if level == "none" else level for level in [*levels, "", ""][:3])
        if a or b or c:
            acts.append((a, b, c))
    return tuple(dict.fromkeys(acts))


def speaker_of(name: str) -> str:
    speaker = _SPEAKERS.get(name.strip().lower(), name.strip().lower())
    if speaker not in ("student", "tutor"):
        raise FluencyError(f'a turn has the speaker {name!r}; write "student" or "tutor"')
    return speaker


def _ratings(value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping):
        value = dict(enumerate(value, 1)) if isinstance(value, list) else {"rating": value}
    numbers = {str(name).strip(): _number(item, "a rating") for name, item in value.items()}
    return {name: number for name, number in numbers.items() if number is not None}


def _role(fields: Mapping[str, Any]) -> str:
    return _text(fields.get("speaker", fields.get("role")), "a speaker")


def _spoken(given: Any, what: str) -> bool:
    """A chat's system prompt, tool calls and tool results are no part of the dialogue."""
    fields = _fields(given, what)
    calls = any(name in fields for name in messages.CALLS)
    silent = calls and not messages.content(fields.get("content"))
    return not silent and _role(fields).strip().lower() not in messages.UNSPOKEN


def _turn(given: Any, what: str, line: int = 0, speaker: str = "") -> Turn:
    row = {"text": given} if isinstance(given, str) and speaker else given
    fields = _fields(row, what)
    said = next((fields[name] for name in TEXT if name in fields), None)
    if said is None and "content" in fields:
        said = messages.content(fields["content"])
    if said is None:
        raise FluencyError(f'{what} has no "text" or "content"; add one')
    speaker = speaker or speaker_of(_role(fields))
    acts = fields.get("acts")
    annotators = (
        {str(k): parse_acts(v) for k, v in acts.items()} if isinstance(acts, Mapping) else {}
    )
    return Turn(
        speaker,
        _text(said, f"the text of {what}"),
        next(iter(annotators.values()), ()) if isinstance(acts, Mapping) else parse_acts(acts),
        annotators,
        _ratings(fields.get("ratings", fields.get("rating"))),
        _ratings(fields.get("repeat_ratings")),
        row,
        line,
    )


def _context(fields: dict[str, Any], candidates: list[Turn], row: Any) -> Context:
    if len(candidates) > MAX_CANDIDATES:
        raise FluencyError(
            f"a context has over {MAX_CANDIDATES:,} candidates, the limit; give each context its own id"
        )
    progress = _number(fields.get("progress"), "progress")
    if progress is not None and not 0 <= progress <= 1:
        raise FluencyError(f"progress is {progress:g}; write a share from 0 to 1")
    turns = _list(next((fields[name] for name in _HISTORY if name in fields), []), "history")
    named = ((turn, f"turn {i} of the history") for i, turn in enumerate(turns, 1))
    history = [_turn(*turn) for turn in named if _spoken(*turn)]
    for speaker in ("tutor", "student"):
        text, acts = _text(fields.get(speaker), speaker), parse_acts(fields.get(f"{speaker}_acts"))
        if (text or acts) and not turns:
            history.append(Turn(speaker, text, acts))
    goals = fields.get("other_goals", [])
    goals = (
        cell_text(goals).split("|")
        if isinstance(goals, str | float)
        else _list(goals, "other_goals")
    )
    group, passage, answer, goal = (_text(fields.get(name), name).strip() for name in _SHARED[:4])
    others = tuple(text for item in goals if (text := _text(item, "a goal").strip()))
    return Context(
        tuple(candidates), tuple(history), group, passage, answer, goal, others, progress, row
    )


def _flat(table: Table) -> list[Context]:
    """Rows form a context when they share an id or, without one, all that describes a context."""
    table.column(TEXT, 'give a "text" column, or JSON Lines with "candidates"')
    name = table.find(["context_id", "context", "id"])
    ids = table.names(name) if name else [""] * len(table.load())
    if name and key(name) == "id" and len(set(ids)) == len(ids) > 1:
        raise FluencyError(
            f"every row of {table.name} has its own id; give a context's candidates one context_id"
        )
    raters = rater_columns(table) or [c for c in [table.find(["rating", "ratings"])] if c]
    nested = any(isinstance(row.get(c), Mapping | list) for c in raters for _, row in table.load())
    ratings = (
        {}
        if nested
        else {re.sub(r"(?i)^rating[\s_-]+", "", c): table.numbers(c, missing=True) for c in raters}
    )
    members: dict[Any, tuple[int, dict[str, Any], list[Turn]]] = {}
    for i, (line, row) in enumerate(table.load()):
        fields = {k: v for k, v in _fields(row, "a row").items() if cell_text(v).strip()}
        shared = {k: fields[k] for k in (*_SHARED, *_HISTORY) if k in fields}
        _, known, candidates = members.setdefault(ids[i] or repr(shared), (line, {}, []))
        try:
            for k, v in shared.items():
                if known.setdefault(k, v) != v:
                    raise FluencyError(
                        f"{k} differs from that of an earlier row of {ids[i]!r}; give each context its own id"
                    )
            turn = _turn(row, "the candidate", line, "tutor")
        except FluencyError as error:
            raise FluencyError(f"{table.where(line)}: {error}") from None
        turn.ratings.update(_ratings({rater: values[i] for rater, values in ratings.items()}))
        candidates.append(turn)
    contexts = []
    for line, fields, candidates in members.values():
        try:
            contexts.append(_context(fields, candidates, None))
        except FluencyError as error:
            raise FluencyError(f"{table.where(line)}: {error}") from None
    return contexts


def _rater_of(candidate: Turn) -> str:
    """Who gave the candidate's one rating, if its row says."""
    if not candidate.row or any(
        key(name) not in ("rating", "ratings") for name in candidate.ratings
    ):
        return ""
    fields = _fields(candidate.row, "a row")
    return next((cell_text(fields[name]).strip() for name in RATER if name in fields), "")


def pooled(context: Context) -> Context:
    """With the rows that each hold one rater's judgement of a text joined into one candidate.

    A rater's second judgement of a text is a repeat rating.
    """
    joined: dict[str | int, Turn] = {}
    for place, candidate in enumerate(context.candidates):
        rater = _rater_of(candidate)
        if not rater:
            joined[place] = candidate
            continue
        unrated = replace(candidate, ratings={}, repeat_ratings={})
        own = joined.setdefault(normalise(candidate.text), unrated)
        for rating in candidate.ratings.values():
            (own.repeat_ratings if rater in own.ratings else own.ratings)[rater] = rating
    return replace(context, candidates=tuple(joined.values()))


def open_contexts(source: Any) -> Table:
    if isinstance(source, Mapping) and "candidates" in source:
        raise FluencyError("this is a single context; pass a list, as in [context]")
    return read(source, [[["candidates"]], [TEXT]], "ranking")


def read_contexts(source: Any) -> list[Context]:
    """From a file, a corpus's name, a data frame, or a list of dicts shaped like the file's lines."""
    if isinstance(source, list) and all(isinstance(item, Context) for item in source):
        return source
    table = open_contexts(source)
    records = table.load()
    if not table.find(["candidates"]):
        return _flat(table)
    contexts = []
    for line, row in records:
        try:
            fields = _fields(row, "a line")
            if "candidates" not in fields:
                raise FluencyError('it has no "candidates"; add them')
            listed = enumerate(_list(fields["candidates"], "candidates"), 1)
            candidates = [_turn(item, f"candidate {i}", line, "tutor") for i, item in listed]
            contexts.append(_context(fields, candidates, row))
        except FluencyError as error:
            raise FluencyError(f"{table.where(line)}: {error}") from None
    return contexts
