"""Contexts for the teacher to judge: each answer in a passage, with questions that it may or may not fit."""

import re
from collections.abc import Iterable
from random import Random

import asked
import numpy as np
from asked import Asked
from batches import Row
from lessons import NO_ANSWER, UNKNOWN

from fluency.ranking.pretrained.wording import wording

FITTING, NEAR, ANY = 4, 3, 2  # questions in a context, by where their own answer lies
WIDENED = 0.25  # the share of answers that grow to their clause
OPENINGS = "What|Who|When|Where|Why|How|Which|How many".split("|")


def _clause(passage: str, answer: str) -> str:
    found = re.search(rf"[^,.;:]*{re.escape(answer)}[^,.;:]*", passage)
    return found[0].strip() if found else answer


def _spoilt(text: str, passage: str, answer: str, rng: Random) -> str:
    """As a weak generator might have had it. The teacher says what harm was done."""
    words, source = text.rstrip("?").split(), wording(passage)
    telling = [x for x, tells in zip(source.tokens, source.telling, strict=True) if tells]
    own = [i for i, word in enumerate(words) if i and wording(word).content & source.content]
    if len(words) < 4 or not own:
        return text
    at = rng.choice(own)
    changes = (
        [rng.choice(OPENINGS), *words[1:]],
        [*words[:at], rng.choice(telling), *words[at + 1 :]],
        [*words[:at], *answer.split()[:4], *words[at + 1 :]],
        words[: at + 1],
        words + words[max(at - 1, 1) :],
    )
    return " ".join(rng.choice(changes)) + "?"


def _texts(own: Asked, answer: str, rng: Random) -> list[str]:
    at, texts = own.passage.find(answer), rng.sample(list(own.questions), len(own.questions))
    fitting = [text for text in texts if asked.overlap(own.questions[text], answer)]
    fitting.sort(key=lambda text: own.questions[text] != answer)
    others = [text for text in texts if text not in fitting]
    near = sorted(others[ANY:], key=lambda text: abs(own.passage.find(own.questions[text]) - at))
    spoilt = [_spoilt(rng.choice(fitting), own.passage, answer, rng)] if fitting else []
    return [*fitting[:FITTING], *near[:NEAR], *others[:ANY], *spoilt]


def _known(its: str | None, answer: str) -> Row:
    """The labels that follow from a question's own answer, if it has one on record."""
    if its == asked.NONE:
        return asked.UNANSWERED
    if its == answer:
        return asked.OWN
    if its and answer and not asked.overlap(its, answer):
        return asked.OTHERS
    return {"rating": np.nan, "parts": UNKNOWN}


def contexts(passages: Iterable[Asked], rng: Random) -> list[Row]:
    found = []
    for own in passages:
        for answer in sorted({x for x in own.questions.values() if wording(x).content}):
            texts = dict.fromkeys(_texts(own, answer, rng))
            shown = _clause(own.passage, answer) if rng.random() < WIDENED else answer
            shown = "" if rng.random() < NO_ANSWER else shown
            candidates = [{"text": x, **_known(own.questions.get(x), shown)} for x in texts]
            found.append(asked.context(own, shown, candidates))
    return found
