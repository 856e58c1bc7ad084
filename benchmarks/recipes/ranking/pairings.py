"""Contexts for the teacher to judge: each answer in a passage, with questions that it may or may not fit."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random

import asked
import numpy as np
from asked import Asked
from batches import Row
from lessons import NO_ANSWER, UNKNOWN

from fluency.ranking.pretrained.wording import wording

FITTING, NEAR, ANY = 4, 3, 2  # questions in a context, by where their own answer lies
REPEATS = {"fairytaleqa": 1}  # contexts for each answer; 2 otherwise
WIDENED = 0.25  # the share of answers that grow to their clause
OPENINGS = "What|Who|When|Where|Why|How|Which|How many".split("|")


def answered(rows: list[Row], answers: Callable[[list], list[str]]) -> Iterator[Asked]:
    """Every labelled question, good or poor, with the answer that a reader finds for it."""
    pairs = sorted({(c["text"], row["passage"]) for row in rows for c in row["candidates"]})
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for (text, passage), answer in zip(pairs, answers(pairs), strict=True):
        found[passage][text] = answer
    return (Asked("labelled", passage, questions) for passage, questions in found.items())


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
    return list(dict.fromkeys([*fitting[:FITTING], *near[:NEAR], *others[:ANY], *spoilt]))


def rows(passages: Sequence[Asked], rng: Random) -> list[Row]:
    found = []
    for own in passages:
        answers = sorted({x for x in own.questions.values() if wording(x).content})
        for answer in answers * REPEATS.get(own.batch, 2):
            blank = [
                {"text": x, "rating": np.nan, "parts": UNKNOWN} for x in _texts(own, answer, rng)
            ]
            shown = _clause(own.passage, answer) if rng.random() < WIDENED else answer
            found.append(asked.context(own, "" if rng.random() < NO_ANSWER else shown, blank))
    return found
