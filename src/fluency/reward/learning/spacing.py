"""Edited words as text again, spaced and spelt as their writer had them."""

import re
from collections.abc import Sequence

from fluency.grammar.sentence import Sentence
from fluency.grammar.trees import tokenise

_CLINGS = re.compile(r"[?!,;:.]+|n't|'(?:s|re|ve|ll|d|m)", re.IGNORECASE)


class _Word(str):
    """A word that knows its place in the text, wherever a move puts it."""

    place: int


class Spacing:
    """Marks the words of ``s``, which is the parse of the tidy ``text``."""

    def __init__(self, text: str, s: Sentence) -> None:
        self.spans = tokenise(text)[1][: len(s.words)]
        self._written = [text[start:end] for start, end in self.spans]
        self._joined = [i > 0 and text[start - 1] != " " for i, (start, _) in enumerate(self.spans)]
        first, *rest = self._written
        named = rest and rest[0].istitle() and rest[0] != "I" and not first.endswith("ing")
        plain = first.replace("-", "").isalpha() and first[1:] == first[1:].lower()
        common = first.lower() == s.words[0] or "-" in first
        label = rest[:1] == [":"]
        if plain and common and not label and not (named and s.tags[0][:2] == "NN"):
            self._written[0] = first.lower()
        s.words = list(map(_Word, s.words))
        for place, word in enumerate(s.words):
            word.place = place  # type: ignore[attr-defined]

    def parts(self, *places: int) -> bool:
        """Whether an edit that starts and ends there would break into a formula, a path or the like."""
        inside = (i for i in places if i < len(self._joined) and self._joined[i])
        return any(not _CLINGS.fullmatch(self._written[i]) for i in inside)

    def text(self, words: Sequence[str]) -> str:
        pieces, last = [], None
        for word in words:
            place = getattr(word, "place", None)
            written = word if place is None else self._written[place]
            follows = place is not None and last == place - 1
            joined = self._joined[place or 0] if follows else _CLINGS.fullmatch(written)
            pieces.append(written if joined else f" {written}")
            last = place
        text = "".join(pieces).strip()
        return text[0].upper() + text[1:] if words[0].islower() else text
