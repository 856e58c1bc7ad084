"""A turn as the sentences that are judged, without its Markdown and emoji.

Version 2 of ``fast`` and ``neural`` reads text through this module, so its results must not change.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from fluency.core.normalising import normalise

_CHUNK = re.compile(r"\S+")
_EMOJI = re.compile(
    "[\U0001f000-\U0001faff\u2600-\u27bf\u2b50\u2b55\u231a\u231b\u23e9-\u23fa\ufe0f\u20e3]+"
    r"|^[:;]-?[)D]$"
)
# Emphasis hugs the outside of a word, so "3*4", "3 * 4" and a blank of underscores are left alone.
_MARKUP = re.compile(
    r"`|(?<![\w*)\]])[*_]{1,3}(?=[^\s*_.,?!])|(?<=[^\s*_(])(?:\*{1,3}|_{1,2})(?![\w*(])"
)
_BULLET = re.compile(r"[-*\u2022>]|#+")
_CLINGS = re.compile(r"[?!,;:.]+|(?:n't|'(?:s|re|ve|ll|d|m))[?!,;:.]*")
_FINAL = re.compile(r"[.?!][\"')\]]*$")
_NOT_FINAL = re.compile(
    r"\(?(?:Mrs?|Ms|Dr|St|Mt|Jr|Sr|Prof|Fig|Eq|Gen|Rev|Inc|Ltd|Co|vs|v|[A-Z]|(?:[A-Za-z]\.)+[A-Za-z])\."
)
_ITEM = re.compile(r"\(?\w\w?[.)]")


class Sentence(NamedTuple):
    """``words[i]`` is what is left of the turn's ``text[slice(*spans[i])]``."""

    words: list[str]
    spans: list[tuple[int, int]]

    @property
    def text(self) -> str:
        """With a first capital: a generator that writes in lower case is not less fluent."""
        text = " ".join(self.words)
        return text[0].upper() + text[1:] if text[0].isascii() else text


@lru_cache(65_536)
def _plain(chunk: str) -> tuple[str, bool]:
    """A run of non-spaces without its decoration, and whether an emoji ended it."""
    chunk = normalise(chunk)
    bare = _EMOJI.sub("", chunk)
    return _MARKUP.sub("", bare), bool(chunk) and not bare.endswith(chunk[-1])


def _ends(words: list[str], following: str, paused: bool) -> bool:
    """Whether a sentence ends between these words and the next."""
    last, opens = words[-1], not following[0].islower()
    if len(words) == 1 and _ITEM.fullmatch(last) and not last[:-1].istitle():
        return False  # the number of an item in a list
    if not _FINAL.search(last):
        return paused and opens and last[-1] != ","
    if last[-1] in "?!":
        return following[0].isalnum() or following[0] in "\"'($"
    if last[-1] != "." or last.endswith("..."):
        return following[0].isupper()
    return not _NOT_FINAL.fullmatch(last) and (opens or len(last) > len("etc."))


def split(text: str) -> list[Sentence]:
    """A line break or an emoji ends a sentence too, unless the next word is in lower case."""
    found: list[Sentence] = []
    paused, end = False, 0
    for chunk in _CHUNK.finditer(text):
        new_line = "\n" in text[end : chunk.start()]
        end = chunk.end()
        word, emoji = _plain(chunk[0])
        paused = paused or new_line
        if not word or ((new_line or not found) and _BULLET.fullmatch(word)):
            paused = paused or emoji
            continue
        if found and _CLINGS.fullmatch(word):
            words, spans = found[-1]
            words[-1], spans[-1] = words[-1] + word, (spans[-1][0], end)
        elif found and not _ends(found[-1].words, word, paused):
            found[-1].words.append(word)
            found[-1].spans.append(chunk.span())
        else:
            found.append(Sentence([word], [chunk.span()]))
        paused = emoji
    return found or [Sentence([normalise(text) or "?"], [(0, len(text))])]
