"""Penn-style trees and tokens."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?:[A-Za-z]\.){2,}|(?:Mrs?|Ms|Dr|St|Jr|Mt|Inc|vs)\.|[A-Z]\.(?= [A-Z])|\.\.\.|--|``|''"
    r"|(?i:can(?=not\b)|[^\W_]+(?=n't\b)|n't\b|(?<=[\w.])'(?:s|re|ve|ll|d|m)\b)"
    r"|[^\W_]+(?:(?:[-&]|(?<=\d)[.,:/](?=\d)|'(?!(?i:s|re|ve|ll|d|m)\b))[^\W_]+)*|\S"
)
ESCAPES = {
    "(": "-LRB-",
    ")": "-RRB-",
    "[": "-LRB-",
    "]": "-RRB-",
    "{": "-LRB-",
    "}": "-RRB-",
    "\u2014": "--",
    "\u2013": "--",
}


class Node(NamedTuple):
    """A phrase, with children, or a tag, with a word."""

    label: str
    children: tuple["Node", ...] = ()
    word: str = ""

    def leaves(self) -> Iterator["Node"]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def __str__(self) -> str:
        return f"({self.label} {self.word or ' '.join(map(str, self.children))})"


def tokenise(text: str) -> tuple[list[str], list[tuple[int, int]]]:
    """Treebank tokens of tidied text, and where each lies in it."""
    found, spans = [], []
    quoted = False
    for match in _TOKEN.finditer(text):
        token, start = match.group(), match.start()
        if token == '"':
            token, quoted = "''" if quoted else "``", not quoted
        elif token == "'" and (start == 0 or text[start - 1] in " ("):
            token = "`"
        found.append(ESCAPES.get(token, token))
        spans.append(match.span())
    return found, spans


def detokenise(tokens: list[str]) -> str:
    text = " ".join(tokens)
    for old, new in (
        ("`` ", '"'),
        (" ''", '"'),
        ("` ", "'"),
        ("-LRB- ", "("),
        (" -RRB-", ")"),
        ("$ ", "$"),
        ("can not", "cannot"),
    ):
        text = text.replace(old, new)
    return re.sub(r" (?=[?!,;:.%]+(?: |$|[\")])|n't\b|'(?:s|re|ve|ll|d|m)?(?: |$))", "", text)


def as_written(original: str, edited: str) -> str:
    """The edited text, with the original's own spacing and brackets wherever the two agree."""
    (old, old_spans), (new, new_spans) = tokenise(original), tokenise(edited)
    for i, j, size in reversed(
        SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    ):
        if size:
            kept = original[old_spans[i][0] : old_spans[i + size - 1][1]]
            edited = edited[: new_spans[j][0]] + kept + edited[new_spans[j + size - 1][1] :]
    return edited
