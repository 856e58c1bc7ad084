"""TalkBank's CHAT format, parsed by PyLangAcq."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from fluency.core.errors import FluencyError, first_line
from fluency.io.transcripts.turn import Place, Turn

_MAIN_TIER = re.compile(r"\*[^\s:]+:")
_OTHER_LINE = re.compile(r"[@%\s]|\Z")  # a header, a dependent tier or a continuation
# PyLangAcq drops fillers, retracings and bracketed codes. These marks are what it leaves.
_SPELLINGS = [
    (re.compile(r"\s*[\u2022\u00b7]?\d+_\d+[\u2022\u00b7]?\Z"), ""),  # a timing, pasted as text
    (re.compile(r"\+[./!]+\?"), "?"),  # a question that trails off, or is broken off
    (re.compile(r'\+[./"]*\.'), "..."),
    (re.compile("[\u201e\u2021]"), ","),  # before a tag; after a name
    (re.compile("[\u2191-\u2198\u21d7\u21d8]|(?<=[a-z]):+"), ""),  # pitch, and drawn-out sounds
    (re.compile(r"(?<=[A-Za-z])[+_](?=[A-Za-z])"), " "),  # compounds
    (re.compile(r" +(?=[,;.?!])"), ""),
]


def turns(name: str, text: Sequence[str]) -> Iterator[Turn]:
    """A speaker goes by their code, and by the name and role that @Participants gives."""
    from pylangacq import CHAT

    numbers = []
    for number, line in enumerate(text, 1):
        if _MAIN_TIER.match(line):
            numbers.append(number)
        elif not _OTHER_LINE.match(line):
            raise FluencyError(
                f"{name}, line {number} is not CHAT; begin it with @, %, a tab, or a speaker as in *TEA:"
            )
    try:
        chat = CHAT.from_strs(
            ["\n".join(text).replace("\u00a0", " ")],
            parallel=False,
            strict=False,
            mor_tier=None,
            gra_tier=None,
        )
    except ValueError as error:
        raise FluencyError(f"{name} is not valid CHAT ({first_line(error)}); mend it") from None
    aliases: dict[str, tuple[str, ...]] = {
        who.code: (who.name, who.role) for who in chat.participants()
    }
    utterances: list[Any] = [utterance for utterance in chat.utterances() if utterance.participant]
    if len(utterances) != len(numbers):
        raise FluencyError(
            f"{name} has {len(numbers)} utterances, of which {len(utterances)} can be read; "
            "check it with CLAN's CHECK"
        )
    turn = Turn("")
    for number, utterance in zip(numbers, utterances, strict=True):
        if utterance.participant != turn.speaker:
            yield turn
            turn = Turn(utterance.participant, aliases.get(utterance.participant, ()))
        marks = utterance.time_marks
        turn.add(_written(utterance), Place(number, _clock(marks[0]) if marks else ""))
    yield turn


def _written(utterance: Any) -> str:
    said = " ".join(token.word for token in utterance.tokens or ())
    for pattern, spelling in _SPELLINGS:
        said = pattern.sub(spelling, said)
    return said[:1].upper() + said[1:] if any(map(str.isalnum, said)) else ""


def _clock(milliseconds: int) -> str:
    minutes, seconds = divmod(milliseconds / 1000, 60)
    return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
