"""Wilson's corpus construction: one speaker's wh-questions, from transcripts."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from fluency.errors import FluencyError, unknown
from fluency.io.reader import read
from fluency.io.table import TEXT, Table
from fluency.questions import WH_WORDS, WILSON_WH, wh_questions

SPEAKER = ("speaker", "role", "who", "participant")
SAID = (*TEXT, "content", "message", "turn")
TUTORS = ("tutor", "teacher", "instructor", "t", "assistant")
_TIME = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:\.\d+)?[\])]?"
_TURN = re.compile(
    rf"[\s*>-]*(?:\d+[.)]\s+)?(?:{_TIME}[\s-]*)?([^\W\d][\w.'-]*(?: [A-Z\d][\w.'-]*){{0,2}})"
    rf"\s*(?:{_TIME}|\([^)]*\))?[\s*]*[:\uff1a]\**(.*)",
    re.S,
)
_TERMINAL = re.compile(r"\x1b\[[\d;]*m|\x00")  # colours and padding in a captured log
_NOT_SPEAKERS = {"note", "hint", "remember", "example", "so", "now", "http", "https"}


def extract(
    transcripts: Any,
    speaker: str | None = None,
    *,
    wh: Collection[str] = WILSON_WH,
    unique: bool = False,
) -> list[str]:
    """The wh-questions that one speaker asks, without openers such as "Now" or "So,".

    ``transcripts`` is a file of "Tutor: ..." lines, a table with ``speaker`` and ``text``
    columns, a corpus's name, or a list of lines or of dicts. ``speaker`` defaults to the
    tutor or teacher; ``"all"`` keeps everyone. Text with no speakers is searched whole.
    """
    wh = [word.strip().lower() for word in (wh.split(",") if isinstance(wh, str) else wh)]
    for word in wh:
        if word not in WH_WORDS:
            raise unknown("wh-word", word, WH_WORDS)
    table = read(transcripts, [[SAID], [SPEAKER, SAID]], "transcript")
    turns = list(_turns(table))
    chosen = _choose(table.name, Counter(who for who, _ in turns), speaker)
    found = [q for who, said in turns if who in chosen for q in wh_questions(said, wh)]
    return list(dict.fromkeys(found)) if unique else found


def _turns(table: Table) -> Iterator[tuple[str, str]]:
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


def _choose(name: str, speakers: Counter[str], speaker: str | None) -> set[str]:
    wanted = speaker.strip().lower() if speaker else None
    if wanted == "all" or (wanted is None and speakers.keys() <= {""}):
        return set(speakers)
    if wanted is not None and wanted in speakers:
        return {wanted}
    roles = TUTORS if wanted is None else (wanted,)
    if chosen := {who for who in speakers if re.sub(r"[\s_-]*\d+$", "", who) in roles}:
        return chosen
    listed = ", ".join(who for who, _ in speakers.most_common(8) if who) or "none"
    raise FluencyError(
        f"{name} has no speaker {speaker or 'Tutor'!r} (its speakers: {listed}); name one with --speaker, or use --speaker all"
    )
