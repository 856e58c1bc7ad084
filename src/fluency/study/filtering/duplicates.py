"""Texts that ask the same thing in nearly the same words."""

import re
import sqlite3
from functools import lru_cache

from fluency.core.normalising import fold
from fluency.text.morphology import readings
from fluency.text.questions import WH_WORDS
from fluency.text.tokens import WORD

_LIGHT = frozenset(
    "a an the am is are was were be been being do does did has have had that please".split()
)
_CLITIC = re.compile(r"'(?:s|re|ve|ll|d|m)\b")
_NEGATED = re.compile(r"\b(?:(ca)n ?not|(\w+?) ?n't)\b")
_TERM = re.compile(rf"{WORD.pattern}|[+*/×÷=<>^%√]|-(?= ?\d)|(?<= )-(?= )")
_DECISIVE = frozenset((*WH_WORDS, "not", "no", "never", "except", "without"))
# A word more or less is a small change only in a text of so many terms. The upper limit
# bounds the work, which is quadratic.
_FEWEST, _MOST = 5, 60


@lru_cache(65_536)
def _lemma(word: str) -> str:
    found = readings(word)
    return min(found.values(), key=lambda base: (len(base), base)) if found else word


def _terms(text: str) -> tuple[str, ...]:
    """The words' lemmas and any arithmetic, without articles and forms of be, do and have."""
    text = _NEGATED.sub(lambda m: f"{m[1] or m[2]} not", _CLITIC.sub("", fold(text).lower()))
    found = tuple(_lemma(term) for term in _TERM.findall(text) if term not in _LIGHT)
    return found or (text.strip(),)


class Seen:
    """The texts met so far, kept on disk, so that memory does not grow with them.

    Two texts match if their terms are the same, or if one has a single word more. A word put in
    another's place makes a new question, as with "the capital of France" and "of Spain".
    """

    def __init__(self) -> None:
        self._store = sqlite3.connect("")  # a private file, which goes when it is closed
        self._store.execute("CREATE TABLE seen (key INTEGER PRIMARY KEY, number INTEGER)")

    def close(self) -> None:
        self._store.close()

    def earlier(self, text: str, number: int) -> int | None:
        """The number of a text that this one matches. If there is none, it is remembered."""
        terms = _terms(text)
        shorter = [
            terms[:i] + terms[i + 1 :]
            for i, term in enumerate(terms if _FEWEST < len(terms) <= _MOST else ())
            if term.isalpha() and term not in _DECISIVE
        ]
        wanted = [hash(("whole", terms)), hash(("less one", terms))]
        wanted += [hash(("whole", rest)) for rest in shorter]
        query = f"SELECT min(number) FROM seen WHERE key IN ({','.join('?' * len(wanted))})"
        (found,) = self._store.execute(query, wanted).fetchone()
        if found is None:
            keys = [wanted[0], *(hash(("less one", rest)) for rest in shorter)]
            rows = [(key, number) for key in keys]
            self._store.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?)", rows)
        return found
