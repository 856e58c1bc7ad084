"""The questions in what someone said, each with its kind."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fluency.text.morphology import readings
from fluency.text.questions import WH_WORDS, opener, sentences

YES_NO = "yes/no"
OTHER = "other"  # a statement or a fragment, asked: "It floats?", "And the mass is what?"
UNMARKED = "unmarked"  # worded as a wh-question, but with no question mark

_WH = "|".join(WH_WORDS)
_AUXILIARY = (
    r"(?:(?:am|is|are|was|were|do|does|did|have|has|had|could|would|should|might|must)"
    r"(?:n['\u2019]t)?|can(?:['\u2019]t)?|will|won['\u2019]t|shall|may)(?![\w'\u2019])"
)
_PREPOSITION = "in|on|at|to|of|by|for|from|with|about|under|into|during|after|between|through"
_CONJUNCTION = (
    "if|when|whenever|once|since|because|as|while|although|though|unless|before|given|"
    "suppose|assuming|knowing|using|looking|based|now that"
)
_SUBJECT = "i|you|he|she|it|we|they|the|an?|this|that|these|those|there|your|our|his|her|their"

_FRONTED = re.compile(rf"(?:(?:{_PREPOSITION}) )?({_WH})(?![a-z])", re.I)
_INVERTED = re.compile(
    rf"\b({_WH})(?:['\u2019]s|(?: (?!(?:{_SUBJECT})\b)\w+){{0,3}} {_AUXILIARY}| happen(?:s|ed)\b)",
    re.I,
)
_POLAR = re.compile(_AUXILIARY, re.I)
_POLAR_SUBJECT = re.compile(rf"{_AUXILIARY} (?:{_SUBJECT})\b", re.I)
_DEPENDENT = re.compile(rf"(?:{_CONJUNCTION}|{_PREPOSITION}|where)\b", re.I)
_ADVERBIAL = re.compile(rf"(?:when|where) (?:{_SUBJECT})\b", re.I)  # "When you push it, ..."
_TEMPORAL = re.compile(  # "When water boils, ...", if another clause follows
    rf"when (?!{_AUXILIARY}|(?:exactly|else|{_PREPOSITION})\b)", re.I
)
_CLAUSE_END = re.compile(
    r"[,;:\u2026] |\.\.\. ?| ?(?:[\u2013\u2014]|--) ?| - | so (?=what|how|why)"
)
_ASKED = re.compile(r"""\?!*["'\u201d\u2019)]*\Z""")
# "Right" and "next" may begin the question itself ("Next to it, what ...?"); these never do.
_SURE_OPENER = re.compile(
    r".*(?:[,;:!)*\u2013\u2014-]|\b(?:so|now|and|but|ok|okay|well|um|uh|alright|then)) ", re.I
)
_PHRASE = re.compile(rf"\b(?:(?:now|so) that (?:{_SUBJECT})|so far|so long as)\b", re.I)
_NAME = re.compile(
    r"(?:(?:Mrs?|Ms|Miss|Dr)\.? )?((?:O['\u2019])?(?:-?[A-Z\xc0-\xde][a-z\xdf-\u017f]+){1,3})"
    r"(?: [A-Z\d](?=,))?(,?) "
)
_NOT_NAMES = re.compile(rf"{_SUBJECT}|{_WH}|today|yesterday|tomorrow|tonight|anyone|anybody", re.I)
_MODIFIERS = {"RB", "JJ", "VBG", "VBN"}  # "Here, ...", "Heated, ...": part of the question
_EMOJI = "[\U0001f000-\U0001faff\u2600-\u27bf\u2b50\ufe0f]"
_BREAK = re.compile(rf"\n|(?<=\?) ?{_EMOJI}+|{_EMOJI} ?(?=[A-Z])")
# Emphasis hugs the outside of a word, so "3*4", "2 ** 3" and "x_1" are left alone.
_EMPHASIS = re.compile(
    r"(?<![\w*)\]])(([*_])(?:(?<=\*)\*{0,2})?)(?!\s|\2)"
    r"((?:(?!\s\1).){1,1000}?)(?<=\S)(?<!\2)\1(?![\w*])",
    re.S,
)


class Question(NamedTuple):
    """``kind`` is a wh-word, YES_NO, OTHER or UNMARKED. Its sentence starts at ``start``."""

    text: str
    kind: str
    start: int


def without_emphasis(text: str) -> str:
    """Markdown's bold and italics, and one inside the other."""
    if "*" not in text and "_" not in text:
        return text
    return _EMPHASIS.sub(r"\3", _EMPHASIS.sub(r"\3", text))


def starts_question(line: str) -> bool:
    """Whether a line opens as a question does, with a capital."""
    return line[:1].isupper() and bool(_FRONTED.match(line) or _POLAR.match(line))


def questions(text: str) -> Iterator[Question]:
    """Each question, without the opener, name or label before it. A leading clause stays.

    The text has single spaces, and a line break ends a sentence.
    """
    start = 0
    for sentence in (s for block in _BREAK.split(text) for s in sentences(block)):
        start = text.find(sentence, start)
        if _ASKED.search(sentence):
            asked = _bare(sentence)
            yield Question(asked, _kind(asked), start)
        elif _INVERTED.match(sentence, len(opener(sentence))):
            yield Question(sentence, UNMARKED, start)
        start += len(sentence)


def _bare(sentence: str) -> str:
    found = _unopened(sentence)
    label, colon, rest = found.partition(": ")
    if colon and not (_asks(label) or _DEPENDENT.match(label)) and _asks(_unopened(rest)):
        found = _unopened(rest)
    if (name := _NAME.match(found, len(opener(found)))) and not _asks(found):
        rest = _unopened(found[name.end() :])
        if (_asks(rest) or _DEPENDENT.match(rest)) and _is_name(name[1], bool(name[2])):
            found = rest
    capital = _asks(found) or re.match("[a-z]{2}", found)  # but "x is what?" keeps its x
    return found[0].upper() + found[1:] if capital else found


def _unopened(sentence: str) -> str:
    lead = opener(sentence)
    head = _FRONTED.match(sentence, len(lead))
    if (head and head.start(1) == len(lead)) or _POLAR_SUBJECT.match(sentence, len(lead)):
        return sentence[len(lead) :]
    if (phrase := _PHRASE.search(sentence)) and phrase.start() < len(lead):
        return sentence[phrase.start() :]
    sure = _SURE_OPENER.match(lead)
    return sentence[sure.end() :] if sure and sentence[len(lead) :][:1].isalnum() else sentence


def _asks(clause: str) -> bool:
    return bool(_FRONTED.match(clause) or _POLAR.match(clause))


def _is_name(word: str, comma: bool) -> bool:
    """Without a comma after it, a name must be no English word: "Guess what it is?" has none."""
    if _NOT_NAMES.fullmatch(word) or _DEPENDENT.match(word):
        return False
    tags = readings(word.lower())
    return _MODIFIERS.isdisjoint(tags) if comma else not tags


def _kind(question: str) -> str:
    """That of the first clause that asks something."""
    clauses = _CLAUSE_END.split(question)
    for place, clause in enumerate(clauses):
        clause = _unopened(clause)
        if _POLAR.match(clause):
            return YES_NO
        head = _FRONTED.match(clause)
        # "The cart, which is red, moves?"
        aside = head and 0 < place < len(clauses) - 1 and head[1].lower().startswith(("whi", "who"))
        temporal = place < len(clauses) - 1 and _TEMPORAL.match(clause)
        if head and not (aside or temporal or _ADVERBIAL.match(clause)):
            return head[1].lower()
    if _DEPENDENT.match(question) and (inner := _INVERTED.search(clauses[-1], 1)):
        return inner[1].lower()  # speech is often written down without commas
    head = _FRONTED.match(question)
    return head[1].lower() if head else OTHER
