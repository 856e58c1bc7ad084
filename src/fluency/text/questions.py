"""Finding wh-questions in running text, as in Wilson's corpus construction."""

import re
from collections.abc import Collection, Iterator

from fluency.text.tokens import words

WILSON_WH = ("what", "when", "where", "why", "how")
WH_WORDS = (*WILSON_WH, "which", "who", "whom", "whose")

_BOUNDARY = re.compile(r"""[.?!]+["'\u201d\u2019)]*\s+|\?(?=[A-Z])|(?<=[a-z]{2})\.(?=[A-Z][a-z])""")
_ABBREVIATION = re.compile(r"\b(?:(?:Mrs?|Ms|Dr|St|Prof|Fig|Eq|vs|e\.g|i\.e|U\.S|[ap]\.m)\.)\s*$")
_OPENERS = (
    "now|so|ok|okay|well|and|but|or|then|alright|all right|right|good|great|yes|yeah|yep|no|"
    "also|next|first|firstly|second|finally|lastly|again|hmm+|um+|uh|oh|ah|therefore|thus|"
    "however|correct|exactly|excellent|perfect|nice|fine|sure|thanks|thank you|hi|hello|please|"
    "good job|great job|well done|very good|that['\u2019]s right|in that case|if so|for example|"
    "tell me(?=\\s*[,:])"
)
_OPENER = re.compile(
    rf"(?:(?:{_OPENERS})(?![\w'\u2019])|\(?[a-h1-9]\)|[\s,;:.!*\u2026\u2013\u2014-])+",
    re.IGNORECASE,
)


def sentences(text: str) -> Iterator[str]:
    """Split at sentence-final punctuation, but not after common abbreviations."""
    text = " ".join(text.split())
    start = 0
    for match in _BOUNDARY.finditer(text):
        end = match.end()
        quoted = match.group().strip()[-1] not in ".?!" and text[end : end + 1].islower()
        if not quoted and not _ABBREVIATION.search(text, max(start, end - 8), end):
            yield text[start:end].strip()
            start = end
    if text[start:]:
        yield text[start:]


def wh_word(text: str) -> str:
    """The first wh-word of a text, or "other"."""
    stems = (word.partition("'")[0] for word in words(text))
    return next((stem for stem in stems if stem in WH_WORDS), "other")


def opener(sentence: str) -> str:
    """The words and marks, such as "Good, so", that stand before what a sentence says."""
    found = _OPENER.match(sentence)
    return found[0] if found else ""


def wh_questions(text: str, wh: Collection[str] = WILSON_WH) -> Iterator[str]:
    """The sentences that end in "?" and, once openers are dropped, begin with a wh-word."""
    for sentence in sentences(text):
        if not sentence.rstrip("!").endswith("?"):
            continue
        question = sentence.removeprefix(opener(sentence))
        head = re.match(r"[A-Za-z]+", question)
        if head and head.group().lower() in wh:
            yield question[0].upper() + question[1:]
