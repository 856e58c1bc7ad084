"""The five-point fluency rubric, in the short form that people and models are given."""

import os
from pathlib import Path

from fluency.core.errors import FluencyError

MAX_RUBRIC = 100_000  # bytes: many pages, and more than a rater would read
SCALE = (1, 5)
RUBRIC = """\
Would a careful teacher send this text as it stands, judging its English alone?

Truth, usefulness, difficulty and answerability do not count. Assume the context that the text \
implies: "Why?" is a 5. Length, rare words, names, numbers, formulas, code, Markdown, emoji and an \
informal register cost nothing. A text of several sentences is as good as its weakest. Any error \
of grammar, spelling or word choice makes it 3 or less, and so does making no sense.

5: natural and correct. "What keeps a satellite in orbit?"
4: correct, but a little stiff or wordy, or with slips only of capitals, spacing or punctuation. \
"The treaty was signed in what year?"
3: one slight fault, or wording so clumsy that a teacher would redo it. "What is an magnet?"
2: a glaring fault, or several, though what was meant is still plain. \
"How much time Jimmy need to fill pool?"
1: broken, so that the reader must guess, or not English. "What does of the which river by 1850?"\
"""


def read_rubric(path: str) -> str:
    """A user's own rubric."""
    try:
        if os.path.getsize(path) > MAX_RUBRIC:
            raise FluencyError(f"{path} is over {MAX_RUBRIC:,} bytes; shorten the rubric")
        rubric = Path(path).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError):
        raise FluencyError(
            f"cannot read the rubric {path[:80]!r}; name a UTF-8 text file"
        ) from None
    if not rubric:
        raise FluencyError(f"{path} is empty; write the rubric in it")
    return rubric
