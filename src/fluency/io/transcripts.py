"""Who said what, in a table of turns or in lines of the form "Tutor: words"."""

import re
from collections.abc import Iterator

from fluency.io.table import TEXT, Table
from fluency.text.questions import WH_WORDS

SPEAKER = ("speaker", "role", "who", "participant")
SAID = (*TEXT, "content", "message", "turn")
_TIME = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:\.\d+)?[\])]?"
_TURN = re.compile(
    rf"[\s*>-]*(?:\d+[.)]\s+)?(?:{_TIME}[\s-]*)?([^\W\d][\w.'-]*(?: [A-Z\d][\w.'-]*){{0,2}})"
    rf"\s*(?:{_TIME}|\([^)]*\))?[\s*]*[:\uff1a]\**(.*)",
    re.S,
)
_TERMINAL = re.compile(r"\x1b\[[\d;]*m|\x00")  # colours and padding in a captured log
_NOT_SPEAKERS = {"note", "hint", "remember", "example", "so", "now", "http", "https"}


def read_turns(table: Table) -> Iterator[tuple[str, str]]:
    texts = [_TERMINAL.sub("", text) for text in table.texts(table.column(SAID))]
    if column := table.find(SPEAKER):
        who = ""
        for label, text in zip(table.labels(column), texts, strict=True):
            who = label.rstrip(":").lower() or who  # an empty cell continues the turn
            yield who, text
        return
    who = ""
    said: list[str] = []
    for line in (line for text in texts for line in text.splitlines()):
        turn = _TURN.match(line)
        if (
            turn
            and turn[1].lower() not in _NOT_SPEAKERS
            and turn[1].split()[0].lower() not in WH_WORDS
        ):
            yield who, " ".join(said)
            who, said = turn[1].lower(), [turn[2]]
        else:
            said.append(line)
    yield who, " ".join(said)
