"""Wilson's corpus construction: one speaker's wh-questions, from transcripts."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from fluency.core.errors import FluencyError, unknown
from fluency.corpora.sources import read
from fluency.io.transcripts import SAID, SPEAKER, read_turns
from fluency.text.questions import WH_WORDS, WILSON_WH, wh_questions

TUTORS = ("tutor", "teacher", "instructor", "t", "assistant")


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
    turns = list(read_turns(table))
    chosen = _choose(table.name, Counter(who for who, _ in turns), speaker)
    found = [q for who, said in turns if who in chosen for q in wh_questions(said, wh)]
    return list(dict.fromkeys(found)) if unique else found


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
