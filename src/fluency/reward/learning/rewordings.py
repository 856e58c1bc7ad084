"""Moves that say a sound question in another way."""

from collections.abc import Iterator

from fluency.grammar.sentence import BE, DO, Sentence
from fluency.reward.learning.moves import Edits
from fluency.text.morphology import inflect, lemma, readings

_OPENINGS = [
    [opening.split() for opening in group.split("|")]
    for group in (
        "how do I|how can I|how should I|what is the way to|how does one",
        "how do you|how can you|how does one|what is the way to",
        "how do we|how can we|what is the way to",
        "where can I|where do I|where is it possible to",
        "can I|is it possible to|am I able to",
        "do I need to|do I have to|must I|is it necessary to",
        "should I|is it a good idea to",
        "why|for what reason",
        "what happens|what will happen",
        "what causes|what is the cause of|what brings about",
        "what is the purpose of|what is the point of",
        "what is the meaning of|what is meant by",
        "what is the difference between|what distinction is there between",
        "what kind of|what type of|what sort of",
        "what year|in what year|in which year",
        "how many|what number of",
        "who was|which person was",
        "who is|which person is",
    )
]
_MEASURES = {
    "tall": "height", "high": "height", "wide": "width", "deep": "depth", "heavy": "weight",
    "old": "age", "big": "size", "large": "size", "fast": "speed", "hot": "temperature",
}  # fmt: skip
_SYNONYMS = [
    group.split()
    for group in """begin start, happen occur, need require, buy purchase,
    choose select pick, stay remain, get obtain, kind type sort, large big, calculate compute,
    fix repair mend, change alter, show indicate, try attempt, stop halt, affect influence,
    build construct, help assist, allow permit, explain describe, end finish, main chief,
    important significant, difficult hard, quickly rapidly, often frequently, usually normally,
    largest biggest, correct right, increase rise, create produce, reduce lower, keep retain,
    seem appear, answer solution, method technique, part portion, aim goal, mistake error,
    country nation, area region, film movie, child kid, enough sufficient, whole entire""".split(
        ","
    )
]
_TENSES = {"does": "VBZ", "did": "VBD", "do": "VB"}


def change_opening(s: Sentence) -> Edits:
    """Can I freeze it? -> Is it possible to freeze it?"""
    for group in _OPENINGS:
        for old in group:
            if s.lower[: len(old)] == [word.lower() for word in old]:
                yield from ((0, len(old), new) for new in group)
    if s.wh is not None and s.wh + 1 < len(s.words) and s.tags[s.wh + 1].startswith(("NN", "JJ")):
        for word, other in (("what", "which"), ("which", "what")):
            if s.lower[s.wh] == word:
                yield s.wh, s.wh + 1, [other]
    if s.lower[:1] == ["how"] and s.auxiliary == 1:
        yield 0, 1, ["in", "what", "way"]
    if (
        s.lower[:3] in (["what", "is", "a"], ["what", "is", "an"])
        and not s.tagged("IN", "TO", "W")[1:]
    ):
        yield 1, 2, ["is", "meant", "by"]
    measured = s.lower[0] == "how" and s.auxiliary == 2 and s.lower[1] in _MEASURES
    if measured and s.lower[2] in BE and s.subject == (3, len(s.words)):
        be = "was" if s.lower[2] in ("was", "were") else "is"
        yield 0, 3, ["what", be, "the", _MEASURES[s.lower[1]], "of"]


def _stated(s: Sentence) -> Iterator[list[str]]:
    """The main clause from its auxiliary on, in the order of a statement."""
    if s.auxiliary is None or s.subject is None:
        return
    (start, end), auxiliary = s.subject, s.lower[s.auxiliary]
    subject, rest = s.words[start:end], s.words[end:]
    if not rest and s.auxiliary == 0:  # the parser took the predicate for part of the subject
        return
    if auxiliary not in DO or start > s.auxiliary + 1 or rest[:1] == ["not"]:
        yield [*subject, *s.lower[s.auxiliary : start], *rest]
        return
    for i, word in enumerate(rest[:2]):
        if "VB" in readings(word) and (form := inflect(word, _TENSES[auxiliary])):
            yield [*subject, *rest[:i], form, *rest[i + 1 :]]
            return


def recast(s: Sentence) -> Edits:
    """Why does it fall? -> What is the reason that it falls?"""
    for clause in _stated(s):
        if s.lower[0] == "why" and s.auxiliary == 1:
            for opening in ("how come", "what is the reason that", "why is it that"):
                yield 0, len(s.words), [*opening.split(), *clause]


def passive(s: Sentence) -> Edits:
    """Who wrote Emma? -> Who was Emma written by?"""
    n = len(s.words)
    if n > 2 and s.lower[0] in ("who", "what") and s.auxiliary is None and (2, n) in s.spans("NP"):
        base, plural = lemma(s.lower[1], s.tags[1]), s.tags[-1] in ("NNS", "NNPS")
        be = {"VBD": ("was", "were"), "VBZ": ("is", "are")}.get(s.tags[1])
        if be and base not in ("be", "have") and (done := inflect(base, "VBN")):
            yield 1, n, [be[plural], *s.words[2:], done, "by"]


def synonym(s: Sentence) -> Edits:
    """What happens? -> What occurs?"""
    for i, (word, tag) in enumerate(zip(s.words, s.tags, strict=True)):
        base = lemma(word, tag) if word.islower() else ""
        for group in _SYNONYMS:
            for other in group if base in group else ():
                if form := inflect(other, tag):
                    yield i, i + 1, [form]
