"""Where "a" and "an" are surely mixed up. An encoder can't tell: it sees tokens, not letters.

Version 2 of ``fast`` and ``neural`` rests on this module, so its results must not change.
"""

import re
from collections.abc import Sequence

from fluency.text.morphology import readings

_WORD = re.compile(r"([a-z]{3,})(?:-\w+)*[?!.,;:]*")
_VOWEL_SOUND = re.compile(r"(?!one|once|eu|ew)[aeio]|um|up|ur[bg]|un(?![ia])|hour|honest|honou?r")
# An onset that English words have, so not that of "an mri" or "an nth". After "h", usage differs.
_CONSONANT_SOUND = re.compile(r"[bcdgjkpqtvwz]|(?:f[lr]?|[lmnr]|s[chklmnpqtw]?r?)[aeiouy]..|y[aeo]")
_ALGEBRA = re.compile(r"[=<>+^]|\b[bcnxy]\b")  # beside which "a" and "an" may be variables


def _opens_noun_phrase(word: str, following: str) -> bool:
    """Not so in "Does vitamin a affect sight?" or "Is a odd?"."""
    tags = readings(word)
    if "JJ" in tags:
        return "NN" in readings(following.rstrip("?!.,;:"))
    return "NN" in tags and "VB" not in tags


def misused(words: Sequence[str]) -> int | None:
    """The position of the first article that does not fit the next word's sound."""
    for i, article in enumerate(words[:-1]):
        if article not in ("a", "an") or not (after := _WORD.fullmatch(words[i + 1])):
            continue
        if article == "an":
            wrong = bool(_CONSONANT_SOUND.match(after[1]))
        else:
            following = words[i + 2] if i + 2 < len(words) else ""
            wrong = bool(_VOWEL_SOUND.match(after[1])) and _opens_noun_phrase(after[1], following)
        if wrong and not _ALGEBRA.search(" ".join(words)):
            return i
    return None
