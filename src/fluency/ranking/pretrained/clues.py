"""Facts about a whole candidate that no single word shows. Each is near the range 0 to 1.

Version 1 of the pretrained ranker learnt with these results, so they must not change.
"""

import math
import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from fluency.ranking.pretrained.wording import Wording, share, wording
from fluency.text.questions import WH_WORDS, sentences

_POINTERS = frozenset("it its they them their this these those he his she her".split())
_OF_A_TEST = frozenset("following passage article author".split())
# Words at the start of an answer, or just before it, that call for a kind of question.
_REASON = frozenset("because to since so due as".split())
_PLACE = frozenset("in at on from".split())
_MEANS = frozenset("by through with".split())
_COPULAS = frozenset("is are was were means refers".split())
_AUXILIARIES = frozenset("is are was were do does did has have will".split())
_COUNTS = re.compile(r"\b(when|how (many|much|long|old|far)|year|percent\w*)\b")
_AMOUNTS = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen(?:th)?|half|once|twice"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|dozen"
    r"|minute|hour|\w*day|week|month|year|century|noon|\w*night|morning|evening|dawn|dusk|spring|summer|autumn|winter"
    r"|january|february|march|april|june|july|august|september|october|november|december)s?\b"
)
TOPIC_WORDS = 6  # a passage names its subject this early
FAR = 3.5  # log of a distance in words, for a question with no word of the passage

_MOVES = tuple(
    re.compile(rf"\b(?:{pattern})(?!\w)")
    for pattern in (
        r"(?<!not )(?:correct|right[.,]|exactly|perfect|excellent)|well done|(?:good|great|nice) (?:job|work)|^yes",
        r"but|however|though|although|instead|rather than|actually|, not",
        r"not quite|incorrect|mistake|error|slip|mix(?:ed)?.up|misunderst\w+|wrong|confus\w+|overlook\w*|forgot\w*|missed|^no",
        r"remember|recall|notice|in mind|note that|consider|think about",
        r"move on|(?:another|next|new|harder) (?:one|problem|question)|ready",
        r"(?:understand|understood|make sense|clear|got it|any questions) ?\?",
        r"let's|let us|try|(?:can|could) you|shall we",
        r"again|re-?(?:visit|check|read|calculate|view|consider)|double-check|(?:another|closer) look",
        r"how (?:did )?you|why did you|explain (?:how|why|your)|(?:walk|show|tell|talk) me",
        r"you(?:'ve| have| may have| might have)? (?:\w+ed|did|took|found|got|said|wrote)",
        r"if|imagine|suppose|picture|draw|would",
        r"so|therefore|which (?:gives|is|means)|the answer is|should be",
        r"let me|i will|i'll",
    )
)
_RESULT = re.compile(
    r"(?:=|\b(?:is|are|be|gives?(?: us| you)?|equals|gets?|makes?|of)) \$?(\d[\d.,/]*\d|\d)"
)


class Place(NamedTuple):
    """Where the answer lies in a passage's words, and the sentences that hold it."""

    start: int
    first: int
    last: int
    end: int


def of_a_question(
    own: Wording, whole: Wording, others: Sequence[Wording], answer: Wording, at: Place
) -> list[float]:
    """``others`` are the passage's sentences."""
    before, after = whole[at.start : at.first], whole[at.last : at.end]
    round_it, held = before.content | after.content, whole[at.start : at.end].content
    lower = [token.lower() for token in own.tokens]
    rival = max((own.weight_in(x.content) for x in others if x.content != held), default=0)
    gaps = [
        math.log1p(min(max(at.first - i, i - at.last + 1, 0) for i in whole.places[stem]))
        for stem in sorted(own.content & whole.content - answer.content)
    ] or [FAR]
    copied = groupby(pair in whole.bigrams for pair in pairwise(own.stems))
    commonest = max(map(len, whole.places.values()), default=1)
    return [
        share(answer.content, own.content),
        bool(answer.content) and answer.content <= own.content,
        share(round_it, own.content),
        share(own.content, whole.content - round_it - answer.content),
        own.weight_in(round_it),
        own.weight_in(whole.content),
        own.weight_in(answer.content - round_it),
        own.weight_in(held) - rival,
        math.log1p(sum(own.weights.values())) - 2,
        sum(gaps) / len(gaps) - 2,
        min(gaps) - 1,
        max((len([*run]) for same, run in copied if same), default=0) / max(len(own), 1),
        not own.content.isdisjoint(before.told[-1:]),
        not own.content.isdisjoint(after.told[:1]),
        not own.content.isdisjoint(whole[:TOPIC_WORDS].content),
        max((len(whole.places.get(stem, ())) for stem in own.content), default=0) / commonest,
        not _POINTERS.isdisjoint(lower),
        not _OF_A_TEST.isdisjoint(lower),
        not len(answer),
        math.log1p(len(answer)) - 1.5,
        *_fit(own, lower, before, answer),
    ]


def _fit(own: Wording, lower: list[str], before: Wording, answer: Wording) -> list[float]:
    """The kind of question, beside the kind of answer."""
    wh = next((word for word in lower if word in WH_WORDS), "")
    lead = {token.lower() for token in before.tokens[-2:]}
    cues = lead | {token.lower() for token in answer.tokens[:2]}
    told = [token for token, telling in zip(answer.tokens, answer.telling, strict=True) if telling]
    kinds = (
        (bool(_COUNTS.search(" ".join(lower))), len(told) < 5 and bool(_AMOUNTS.search(" ".join(answer.tokens).lower()))),
        (wh == "who", bool(told) and all(x[0].isupper() for x in told)),
        (wh == "why", bool(cues & _REASON)),
        (wh == "where", bool(cues & _PLACE)),
        (wh == "how", bool(cues & _MEANS)),
        (wh == "what" and len(own.content) < 4 and bool(own.content & before.content), bool(lead & _COPULAS)),
        ("name" in lower or "called" in lower, len(told) < 4),
    )  # fmt: skip
    found = [(asks and has, asks and not has, has and not asks) for asks, has in kinds]
    return [wh == "what", not wh, *(x and bool(len(answer)) for row in found for x in row)]


def of_a_turn(
    text: str,
    problem: Wording,
    replies: Sequence[Wording],
    said: frozenset[str],
    asked: Sequence[Wording],
) -> list[float]:
    """``replies`` are the student's, ``said`` every content word so far, and ``asked`` the tutor's closing sentences."""
    student = replies[-1] if replies else wording("")
    own, found = wording(text), list(sentences(text))
    questions = wording(" ".join(x for x in found if "?" in x))
    last, stated = wording(["", *found][-1]), " ".join(x for x in found if "?" not in x)
    lower, total = " ".join(text.lower().replace("’", "'").split()), sum(own.weights.values())
    opening = "".join(last.tokens[:1]).lower()
    numbers = frozenset(stem for stem in own.content if stem[0].isdigit())
    results = wording(" ".join(_RESULT.findall(stated))).content
    sources = problem.content, student.content, student.content - problem.content, said
    return [
        *(math.log1p(own.weight_in(source) * total) - 1 for source in sources),
        *(math.log1p(len(numbers & source)) for source in sources[:3]),
        own.weight_in(said),
        math.log1p((1 - own.weight_in(said)) * total) - 2,
        share(student.content, own.content),
        max((min(share(last.content, x.content), share(x.content, last.content)) for x in asked), default=0),
        max((share(last.bigrams, x.bigrams) for x in asked), default=0),
        math.log1p(len(questions.content)) - 1,
        math.log1p(len(questions.content & said)),
        math.log1p(len(last.content & said)),
        any(token.lower() in WH_WORDS for token in questions.tokens),
        math.log1p(len(results - said)),
        math.log1p(len(found)) - 1,
        math.log1p(len(student)) / 2 - 1,
        math.log1p(len(said)) - 3,
        share(last.content, student.content),
        share(last.bigrams, student.bigrams),
        max((share(last.content, x.content) for x in replies), default=0),
        last.content <= said,
        opening in _AUXILIARIES,
        opening.endswith("n't"),
        opening in ("why", "how"),
        *(bool(move.search(lower)) for move in _MOVES),
    ]  # fmt: skip
