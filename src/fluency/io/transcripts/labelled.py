"""Lines of the form "Tutor: words"."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from fluency.io.transcripts.turn import Place, Turn, undecorated
from fluency.text.questions import WH_WORDS

_TIME = r"[\[(]?(?P<{}>\d{{1,2}}:\d\d(?::\d\d)?(?:\.\d+)?)(?: ?[AaPp][Mm]\b)?[\])]?"
_NAME = r"(?P<name>[^\W\d][\w.'-]*(?: [A-Z\d][\w.'-]*){0,2})"
_LABEL = re.compile(
    rf"[\s*>-]*+(?:\d+[.)]\s++)?(?:{_TIME.format('before')}[\s-]*+)?{_NAME}"
    rf"\s*+(?:{_TIME.format('after')}|\([^)]*\))?[\s*]*+[:\uff1a](?!(?<=\d:)\d\d)\**"
)
# A name and a time on a line of their own, as meeting recorders write them.
_HEADING = re.compile(rf"{_NAME}(?:\t|\s\s)\s*+{_TIME.format('after')}\s*\Z")
# What stands before a colon within a turn, with or without a number or letter after it.
_NOT_SPEAKERS = re.compile(
    r"(?:(?:(?:next|first|last|final|new|bonus|quick|key|practice|follow-up) )?"
    r"(?:note|hint|remember|example|step|question|answer|problem|part|exercise|task|solution|"
    r"tip|clue|given|goal|equation|formula|definition|rule|option|case|summary|recap|reminder|"
    r"check|think|challenge|result|idea|follow-up|so|now|next|first|second|third|then|finally|"
    r"ok|okay|good|again|https?)(?: ?\d[\w.]*| [a-z]| one| two| three)?|q\d+)"
)


class Line(NamedTuple):
    """``voice`` is the speaker, where the format itself names one."""

    text: str
    place: Place
    voice: str | None = None


def turns(lines: Iterable[Line], named: Collection[str], *, cues: bool = False) -> Iterator[Turn]:
    """A line with no label goes on with the turn. A label in ``named`` is always a speaker.

    Subtitles (``cues``) repeat the speaker in the middle of a sentence, and that starts no turn.
    """
    turn, time = Turn(""), ""
    for text, place, voice in lines:
        text = undecorated(text)
        label = None if voice else _HEADING.match(text) or _LABEL.match(text)
        if label and _is_speaker(label["name"].lower(), named):
            voice, text = label["name"], text[label.end() :]
            time = label["after"] or label.groupdict().get("before") or ""
        speaker = turn.speaker if voice is None else voice
        changed = voice is not None and not (cues and voice == turn.speaker)
        if changed or (not speaker and turn.finished):
            yield turn
            turn = Turn(speaker)
        turn.add(text, Place(place.line, place.time or time))
    yield turn


def _is_speaker(label: str, named: Collection[str]) -> bool:
    if _NOT_SPEAKERS.fullmatch(label):  # unless the speakers are "Question" and "Answer", say
        return any(map(_NOT_SPEAKERS.fullmatch, named))
    return label in named or label.split()[0] not in WH_WORDS
