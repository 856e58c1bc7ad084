"""A text's capital, its final mark, and the characters that its writer chose."""

import re

from fluency.core.normalising import tidy
from fluency.grammar.sentence import AUXILIARIES
from fluency.reward.wording import LIGHT
from fluency.text.morphology import readings
from fluency.text.questions import WH_WORDS, opener

_WH = "|".join(WH_WORDS)
_OPENS = re.compile(
    rf"(?:(?:in|on|at|to|for|from|by|of|with) )?(?:{_WH})(?:'?s)?\b"
    rf"|(?:{'|'.join(sorted(AUXILIARIES))}|ca|wo)(?:n'?t)? (?!not\b)",
    re.IGNORECASE,
)
_NO_SUBJECT = re.compile(r"(?:how|where|when|what|why|who) to\b", re.IGNORECASE)
_EDGES = "?!.,;:"
LEAST_SHOUTED = 3  # words in capitals; fewer may be abbreviations


def opens_question(text: str) -> bool:
    """Whether it starts with a wh-phrase or an auxiliary."""
    return bool(_OPENS.match(text, len(opener(text))))


def lacks_subject(text: str) -> bool:
    """As "How to crop a video?" does."""
    return bool(_NO_SUBJECT.match(text))


def is_heading(text: str) -> bool:
    """Whether it is neither asked nor closed as a sentence is."""
    return "?" not in text and not opens_question(text) and text.rstrip("\"')*")[-1:] not in ".!:"


def punctuated(text: str) -> str:
    """Tidied; and, if it opens as a question does, with one's capital and mark."""
    text = tidy(text)
    shouted = re.findall("[A-Z]{2,}", text) if text.isupper() else []
    if sum(bool(readings(w.lower())) or w.lower() in LIGHT for w in shouted) >= LEAST_SHOUTED:
        text = text.capitalize()
    if not opens_question(text):
        return text
    text = re.sub(r"(?<=[a-z] )i(?= [a-z]{2}|'m\b)", _pronoun, text[0].upper() + text[1:])
    text = re.sub(r"(?:(?<=[a-z]{4})\.)?\?[?!]*$", "?", text)
    return text if "?" in text or text[-1] in ".!:" else text.rstrip(",; ") + "?"


def _pronoun(found: re.Match[str]) -> str:
    """An "i" is the pronoun after an auxiliary. Elsewhere it may be a symbol."""
    before = found.string[: found.start()].split()[-1].lower()
    return "I" if before in AUXILIARIES - {"is", "does", "has"} else "i"


def as_typed(source: str, text: str) -> str:
    """``text``, with the source's own form of each word that tidying changed, such as "x²"."""
    for word in dict.fromkeys(word.strip(_EDGES) for word in source.split()):
        if (plain := tidy(word)) and plain != word and plain not in source.split():
            literal = word.replace("\\", r"\\")
            text = re.sub(rf"(?<!\w){re.escape(plain)}(?!\w)", literal, text)
    return text
