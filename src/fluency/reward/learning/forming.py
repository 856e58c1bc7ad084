"""Moves that give a clause, a title or a search query the form of a question."""

from collections.abc import Iterator

from fluency.grammar.sentence import AUXILIARIES, BE, DO, Sentence
from fluency.reward.learning.moves import Edits
from fluency.reward.learning.repairs import DETERMINERS, PREPOSITIONS
from fluency.reward.wording import LIGHT
from fluency.text.morphology import readings
from fluency.text.questions import WH_WORDS

FINITE = AUXILIARIES | {"ca", "wo"}  # as in "ca n't"
LONGEST_SUBJECT = 7  # words
LONGEST_WH_PHRASE = 4
LONGEST_LABEL = 5
FINITE_REACH = 4  # words; an auxiliary this near is the clause's own, and only out of place
_SUPPORT = (("VBZ", "does"), ("VBD", "did"), ("VB", "do"))
_LINKS = (*PREPOSITIONS, "between")
_PARTING = (":", "-", "--")


def _inversions(s: Sentence, start: int) -> Iterator[tuple[int, list[str]]]:
    """For the clause at ``start``: where its verb ends, and the words up to there, inverted."""
    for i in range(start + 1, min(start + 1 + LONGEST_SUBJECT, len(s.words))):
        word, subject = s.lower[i], s.words[start:i]
        if word in WH_WORDS or word in (*_PARTING, "?", ".", ","):
            return
        if s.lower[i - 1] in DETERMINERS - {"this", "that"} or s.lower[i - 1] in _LINKS:
            continue
        if word in FINITE:
            end = s.past(i, "n't")
            if word in ("does", "did") and s.tags[end : end + 1] in (["NNP"], ["PRP"]):
                return  # it stands before its subject already
            yield end, [*s.lower[i:end], *subject]
            if word not in ("has", "have", "had", *DO):
                return
        for tag, do in _SUPPORT:
            if (base := readings(word).get(tag)) and (word not in LIGHT or word in FINITE):
                yield i + 1, [do, *subject, base]


def _clause_starts(s: Sentence) -> Iterator[int]:
    """Where a wh-phrase may end, if no auxiliary follows it."""
    for i, word in enumerate(s.lower):
        opens = i < 2 or s.lower[i - 1] in (",", "and", "so", "?", ".", *_PARTING) or i == s.wh
        if word in WH_WORDS and opens:
            reach = 1 if word in ("why", "where", "when", "who") else LONGEST_WH_PHRASE
            for start in range(i + 1, min(i + 1 + reach, len(s.words))):
                if s.lower[start] in FINITE or s.lower[start] == "to":
                    break
                if start > i + 1 and s.lower[start - 1] in DETERMINERS:
                    break
                yield start


def invert(s: Sentence, at: range) -> Edits:
    """Why the ball is slow? -> Why is the ball slow? Why it falls? -> Why does it fall?"""
    for start in _clause_starts(s):
        yield from ((start, end, words) for end, words in _inversions(s, start))


def add_auxiliary(s: Sentence, at: range) -> Edits:
    """What the moth eat? -> What does the moth eat?"""
    for start in _clause_starts(s):
        if FINITE.isdisjoint(s.lower[start : start + FINITE_REACH]):
            yield from (
                (start, start, [word]) for word in ("is", "are", "was", "does", "do", "did")
            )


def change_auxiliary(s: Sentence, at: range) -> Edits:
    """Where does the file is stored? -> Where is the file stored?"""
    found = [i for i, word in enumerate(s.lower) if word in AUXILIARIES]
    if len(found) > 1:
        first, second = found[:2]
        yield first, second + 1, [s.lower[second], *s.words[first + 1 : second]]
    for i in found[:1]:
        if s.lower[i] in DO | BE:
            others = ("is", "are", "was") if s.lower[i] in DO else ("does", "do", "did")
            yield from ((i, i + 1, [word]) for word in others)


def support_verb(s: Sentence, at: range) -> Edits:
    """What means this word? -> What does this word mean?"""
    if s.lower[0] not in ("what", "which", "how") or DETERMINERS.intersection(s.lower[1:2]):
        return
    for i in range(1, min(LONGEST_WH_PHRASE, len(s.words) - 1)):
        for tag, do in _SUPPORT:
            if s.lower[i] not in LIGHT and (base := readings(s.lower[i]).get(tag)):
                stop = next((j for j in s.tagged("IN") if j > i + 1), len(s.words))
                yield i, stop, [do, *s.words[i + 1 : stop], base]


def _verb(word: str) -> str | None:
    found = readings(word)
    return found.get("VBG") or found.get("VB")


def add_subject(s: Sentence, at: range) -> Edits:
    """How to crop a video? -> How can I crop a video?"""
    for i, word in enumerate(s.lower[:-1]):
        if word not in WH_WORDS or not FINITE.isdisjoint(s.lower[:i]):
            continue
        modal = "can" if word in ("how", "where") else "should"
        for j in range(i + 1, min(i + LONGEST_WH_PHRASE, len(s.words) - 1)):
            if s.lower[j] == "to" and FINITE.isdisjoint(s.lower[i:j]):
                verb = s.lower[j + 1]
                yield j, j + 2, [modal, "I", _verb(verb) or s.words[j + 1]]
                break
        if word == "how" and s.lower[i + 1] not in LIGHT and (base := _verb(s.lower[i + 1])):
            yield i + 1, i + 2, [modal, "I", base]


def _bare(s: Sentence) -> bool:
    """Whether nothing at its start makes it a question."""
    return s.lower[0] not in WH_WORDS and s.lower[0] not in FINITE


def ask_how(s: Sentence, at: range) -> Edits:
    """Cropping a video -> How can I crop a video?"""
    negative = s.lower[1:2] in (["not"], ["n't"])
    if (s.lower[0] in ("can", "ca") and negative) or s.lower[:2] == ["unable", "to"]:
        yield 0, 2, ["why", "can't", "I"]
    if not _bare(s) or s.lower[0] in LIGHT:
        return
    second = "".join(s.lower[1:2])
    if base := _verb(s.lower[0]):
        if second in ("and", "or") and len(s.words) > 2 and (also := _verb(s.lower[2])):
            yield 0, 3, ["how", "can", "I", base, second, also]
        elif second not in (*FINITE, "of", "not") and not second.endswith("ing"):
            yield 0, 1, ["how", "can", "I", base]
    elif s.lower[0].endswith("ly") and len(s.words) > 2 and (base := _verb(s.lower[1])):
        yield 0, 2, ["how", "can", "I", s.lower[0], base]
    if s.lower[:2] == ["way", "to"] or s.lower[:2] == ["trying", "to"]:
        yield 0, 2, ["how", "can", "I"]


def ask_what(s: Sentence, at: range) -> Edits:
    """Boiling point of ethanol -> What is the boiling point of ethanol?"""
    if not _bare(s) or s.wh is not None or not FINITE.isdisjoint(s.lower):
        return
    if not s.words[0][0].isalnum() or len(s.words) < 2:
        return
    if s.lower[0].endswith("ing") and "of" not in s.lower[1:3]:
        return
    head = next((i for i, word in enumerate(s.lower) if word in _LINKS), len(s.words)) - 1
    found = readings(s.lower[head])
    if head >= 0 and ("NN" in found or "NNS" in found or not found):
        be = "are" if "NNS" in found and "NN" not in found else "is"
        yield 0, 0, ["what", be, *([] if s.lower[0] in DETERMINERS else ["the"])]


def _clauses(s: Sentence) -> Iterator[tuple[int, list[str]]]:
    """``_inversions`` of the whole text, and of a headline such as "Printer not working"."""
    if "VBG" in readings(s.lower[0]) and FINITE.isdisjoint(s.lower):
        return
    yield from ((end, new) for end, new in _inversions(s, 0) if s.words[end - 1].islower())
    for i in range(1, min(LONGEST_SUBJECT, len(s.words))) if FINITE.isdisjoint(s.lower) else ():
        base = readings(s.lower[i]).get("VBG")
        if not s.words[i - 1][0].isalnum():
            return
        if s.lower[i] == "not" or (base and i + 1 < len(s.words) and s.lower[i - 1] not in LIGHT):
            plural = "NN" not in readings(s.lower[i - 1]) and "NNS" in readings(s.lower[i - 1])
            yield i, ["are" if plural else "is", *s.words[:i]]


def ask_whether(s: Sentence, at: range) -> Edits:
    """Every basis is a subbasis? -> Is every basis a subbasis?"""
    if _bare(s) and s.wh is None and s.mark == "?":
        yield from ((0, end, words) for end, words in _clauses(s))


def ask_why(s: Sentence, at: range) -> Edits:
    """The door won't close -> Why won't the door close?"""
    if _bare(s) and s.wh is None:
        yield from ((0, end, ["why", *words]) for end, words in _clauses(s))


def front_wh_word(s: Sentence, at: range) -> Edits:
    """The cake sank why? -> Why did the cake sink?"""
    if _bare(s):
        for i in range(max(len(s.words) - 2, 2), len(s.words)):
            if s.lower[i] in WH_WORDS:
                stop = i - (not s.words[i - 1][0].isalnum())
                for end, words in _inversions(s, 0):
                    if end <= stop:
                        yield 0, len(s.words), [*s.lower[i:], *words, *s.words[end:stop]]


def move_label(s: Sentence, at: range) -> Edits:
    """Excel: counting cells -> How can I count cells in Excel?"""
    for i in range(1, min(LONGEST_LABEL + 1, len(s.words) - 2)) if _bare(s) else ():
        if s.words[i] in _PARTING:
            rest, base = s.words[i + 1 :], _verb(s.lower[i + 1])
            if s.lower[i + 1] in WH_WORDS or s.lower[i + 1] in FINITE:
                return
            opening = ["how", "can", "I", base, *rest[1:]] if base else ["what", "is", "the", *rest]
            for link in ("in", "on") if base else ("in", "of"):
                yield 0, len(s.words), [*opening, link, *s.words[:i]]
