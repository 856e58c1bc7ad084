"""Who said what: in labelled lines, tables of turns, subtitles, CHAT files and chat logs."""

from collections.abc import Collection, Iterator
from pathlib import Path

from fluency.io.source import Layout
from fluency.io.table import TEXT, Table
from fluency.io.transcripts import labelled, messages, subtitles, talkbank
from fluency.io.transcripts.turn import Place, Turn

SPEAKER = ("speaker", "role", "who", "participant")
SAID = (*TEXT, "content", "message", "turn")
LAYOUTS: list[Layout] = [[SAID], [SPEAKER, SAID], [messages.MESSAGES]]
ENDINGS = {".srt": "srt", ".vtt": "vtt", ".cha": "cha"}
_TIME = ("time", "timestamp", "start", "start_time")
_DIALOGUE = ("dialogue", "dialogue_id", "conversation_id", "session", "session_id")


def named_format(path: str) -> str | None:
    """The format of transcript that a file's ending names, before any ".gz"."""
    endings = (ENDINGS.get(suffix.lower()) for suffix in Path(path).suffixes[-2:])
    return next(filter(None, endings), None)


def read_turns(table: Table, named: Collection[str] = ()) -> list[Turn]:
    """The turns in which something is said. ``named`` are known speakers, in lower case."""
    return [turn for turn in _turns(table, named) if turn.places]


def _turns(table: Table, named: Collection[str]) -> Iterator[Turn]:
    records = table.load()
    column = table.find(messages.MESSAGES)
    if column and (not table.find(SAID) or messages.listed(records[0][1].get(column))):
        return messages.turns(table, column)
    said = table.column(SAID)
    if speaker := table.find(SPEAKER):
        return _rows(table, speaker, said)
    cells = table.texts(said)
    if len(table.columns) == 1:
        text = [line for cell in cells for line in cell.splitlines() or [""]]
        format = _evident_format(text) or named_format(table.name)
        if format == "cha":
            return talkbank.turns(table.name, text)
        if format:
            return labelled.turns(subtitles.lines(table.name, format, text), named, cues=True)
    lines = (
        labelled.Line(line, Place(number, time))
        for (number, _), cell, time in zip(records, cells, _labels(table, _TIME), strict=True)
        for line in cell.splitlines() or [""]
    )
    return labelled.turns(lines, named)


def _evident_format(text: list[str]) -> str | None:
    """By the first lines, since such files also come as .txt, or through a pipe."""
    filled = (line.strip() for line in text if line.strip())
    first, second = next(filled, ""), next(filled, "")
    if first.startswith("WEBVTT"):
        return "vtt"
    if first in ("@UTF8", "@Begin"):
        return "cha"
    timed = subtitles.TIMING.match(first) or (first.isdecimal() and subtitles.TIMING.match(second))
    return "srt" if timed else None


def _labels(table: Table, names: tuple[str, ...]) -> list[str]:
    column = table.find(names)
    return table.labels(column) if column else [""] * len(table.load())


def _rows(table: Table, speaker: str, said: str) -> Iterator[Turn]:
    records = table.load()
    for _, row in records:
        if isinstance(row.get(said), list):  # a message of several parts
            row[said] = messages.content(row[said])
    columns = (table.labels(speaker), table.texts(said))
    who = dialogue = ""
    for (number, _), label, text, time, own in zip(
        records, *columns, _labels(table, _TIME), _labels(table, _DIALOGUE), strict=True
    ):
        who, dialogue = label.rstrip(":") or who, own or dialogue  # an empty cell is a ditto
        yield Turn(who, (), dialogue).add(text, Place(number, time))
