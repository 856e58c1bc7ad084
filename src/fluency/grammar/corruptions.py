"""The ways in which generated questions go wrong, as edits of a good question.

Each takes the question, a seeded generator, and another question to borrow words from.
It returns the new words, or None where it does not apply.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

from fluency.grammar.sentence import DO, MODALS, Sentence
from fluency.text.morphology import inflect, lemma

T = TypeVar("T")
Words = list[str] | None
Corruption = Callable[[Sentence, Random, Sentence], Words]

_NUMBER = {"is": "are", "was": "were", "does": "do", "has": "have"}
_NUMBER |= {plural: singular for singular, plural in _NUMBER.items()}
_PREPOSITIONS = ("of", "to", "in", "on", "at", "by", "for", "with", "from", "as")
_ARTICLES = ("the", "a", "an")

# Borrowed and repeated phrases are short, as a generator's are, so that length gives little away.
LONGEST_ANSWER, LONGEST_REPEAT = 5, 6  # words
RUN_ON_WORDS = (3, 9)
# Each fault's forms are mixed, so that no one pattern can be learnt in place of the fault.
ANSWER_AFTER_VERB = 0.7  # or else at the end
REPLACES_PHRASE, ADDS_PHRASE = 0.3, 0.7  # cumulative chances; or else a few words loop
LOOPS = (1, 1, 1, 2, 4)  # most loops go round once
COMMA_SPLICE = 0.3
ATTEMPTS = 3  # at each kind, since a random edit may change nothing


def _pick(rng: Random, options: Sequence[T]) -> T | None:
    return rng.choice(options) if options else None


def missing_auxiliary(s: Sentence, rng: Random, other: Sentence) -> Words:
    """Why the ball fall?"""
    if s.auxiliary is None or s.subject is None:
        return None
    return s.spliced(s.auxiliary, s.subject[0])


def uninverted_auxiliary(s: Sentence, rng: Random, other: Sentence) -> Words:
    """Why the ball does fall?"""
    if s.auxiliary is None or s.subject is None or s.wh is None or s.wh > s.auxiliary:
        return None
    start, end = s.subject
    return s.spliced(s.auxiliary, end, *s.words[start:end], *s.words[s.auxiliary : start])


def agreement(s: Sentence, rng: Random, other: Sentence) -> Words:
    """Why do the ball fall?"""
    i = s.auxiliary
    if (
        i is None
        or s.lower[i] not in _NUMBER
        or (s.subject is None and s.lower[i - 1] in ("what", "who"))
    ):
        return None
    return s.spliced(i, i + 1, _NUMBER[s.lower[i]])


def verb_form(s: Sentence, rng: Random, other: Sentence) -> Words:
    """Why does the ball falls?"""
    if s.auxiliary is None:
        return None
    bare = s.lower[s.auxiliary] in DO | MODALS
    i = next((i for i in s.tagged("VB") if i > s.auxiliary and (s.tags[i] == "VB") == bare), None)
    if i is None or s.tags[i] not in ("VB", "VBN", "VBG"):
        return None
    base = lemma(s.words[i], s.tags[i])
    form = inflect(base, rng.choice(["VBD", "VBZ", "VBG"] if bare else ["VB", "VBZ"]))
    return s.spliced(i, i + 1, "is" if base == "be" else form) if form else None


def wh_word(s: Sentence, rng: Random, other: Sentence) -> Words:
    """Why is the ball made of? Only swaps that leave a gap unfilled or a filler without a gap."""
    i = s.wh
    if i is None or i + 1 == len(s.words):
        return None
    if s.lower[i + 1] not in DO | MODALS | _NUMBER.keys():  # "what force", "how many", "who threw"
        wrong = ["what", "who", "where"] if s.lower[i] == "how" else ["why", "when", "where"]
    elif s.lower[i] in ("what", "who", "which"):
        wrong = ["why", "when"] if s.lower[i + 1] in DO | MODALS else ["why", "how many", "whose"]
    else:
        wrong = ["what", "who", "which"]
    return s.spliced(i, i + 1, *rng.choice(wrong).split())


def leftover_answer(s: Sentence, rng: Random, other: Sentence) -> Words:
    """What does the ball hit the floor?"""
    span = _pick(rng, [(a, b) for a, b in other.spans("NP") if 1 < b - a <= LONGEST_ANSWER])
    if span is None or s.wh is None or s.lower[s.wh] not in ("what", "who", "which"):
        return None
    verbs = [i for i in s.tagged("VB") if s.subject and i >= s.subject[1]]
    at = verbs[-1] + 1 if verbs and rng.random() < ANSWER_AFTER_VERB else len(s.words)
    return s.spliced(at, at, *other.words[span[0] : span[1]])


def repetition(s: Sentence, rng: Random, other: Sentence) -> Words:
    """What is the mass of the mass of the ball?"""
    phrases = [(a, b) for a, b in s.spans("NP", "PP") if b - a <= LONGEST_REPEAT]
    first, second = _pick(rng, phrases), _pick(rng, s.spans("NP"))
    choice = rng.random()
    if (
        first
        and second
        and choice < REPLACES_PHRASE
        and first in s.spans("NP")
        and (first[1] <= second[0] or second[1] <= first[0])
    ):
        return (
            s.spliced(*second, *s.words[first[0] : first[1]]) if s.tags[first[0]] != "PRP" else None
        )
    if first and choice < ADDS_PHRASE:
        link = [rng.choice(["and", "of", "in"])] if first in s.spans("NP") else []
        at = rng.choice([first[1], len(s.words)])
        return s.spliced(at, at, *link, *s.words[first[0] : first[1]])
    start = rng.randrange(len(s.words))
    return s.spliced(start, start, *s.words[start : start + rng.randint(1, 3)] * rng.choice(LOOPS))


def truncation(s: Sentence, rng: Random, other: Sentence) -> Words:
    """What is the force on the?"""
    ends = [
        i + 1
        for i in range(len(s.words) - 1)
        if s.lower[i] in (*_ARTICLES, "of", "and", "or", "if") or s.tags[i] == "PRP$"
    ]
    ends += [i + 1 for i in s.tagged("JJ") if i + 1 < len(s.words) and s.lower[i - 1] in _ARTICLES]
    if s.auxiliary is not None and s.subject:
        ends.append(s.subject[0])
        if s.lower[s.auxiliary] in DO | MODALS:  # these need a verb after the subject
            ends.append(s.subject[1])
    end = _pick(rng, ends)
    return s.words[:end] if end else None


def word_order(s: Sentence, rng: Random, other: Sentence) -> Words:
    """What is force the on the ball?"""
    open_ended = ("RB", "JJ", "NNP", "CC", "RP")  # these often read well in either order
    spots = [
        i
        for i in range(len(s.words) - 1)
        if s.tags[i][:2] != s.tags[i + 1][:2] and all(w.isalnum() for w in s.words[i : i + 2])
    ]
    i = _pick(
        rng,
        [
            i
            for i in spots
            if not s.tags[i].startswith(open_ended) and not s.tags[i + 1].startswith("R")
        ],
    )
    return None if i is None else s.spliced(i, i + 2, s.words[i + 1], s.words[i])


def missing_word(s: Sentence, rng: Random, other: Sentence) -> Words:
    """What is the force the ball?"""
    spots = [i for i, word in enumerate(s.lower) if i and word in _PREPOSITIONS]
    spots += [
        i for i in s.tagged("NN") if s.lower[i - 1] in _ARTICLES and i + 1 not in s.tagged("NN")
    ]
    spots += [i for i in s.tagged("VB") if s.tags[i] == "VB"]
    spots += [
        i - 1 for i in s.tagged("NN") if s.tags[i] == "NN" and i > 1 and s.lower[i - 1] in _ARTICLES
    ]
    i = _pick(rng, spots)
    return None if i is None else s.spliced(i, i + 1)


def extra_word(s: Sentence, rng: Random, other: Sentence) -> Words:
    """What is the force on of the ball?"""
    at = _pick(rng, [i for i in s.tagged("IN", "DT", "VB", "TO") if i] + [len(s.words)])
    stray = [*_ARTICLES, "is", "was", "did", "that", "it", "and", "what", "of", "be"]
    if at == len(s.words) and s.tags[-1].startswith("NN"):
        stray += _PREPOSITIONS
    return None if at is None else s.spliced(at, at, rng.choice(stray))


def run_on(s: Sentence, rng: Random, other: Sentence) -> Words:
    """What is the force on the ball does the cart move?"""
    starts = [i for i in other.tagged("VBZ", "VBD", "VBP", "MD") if i]
    start = _pick(rng, starts)
    if start is None or s.auxiliary is None:
        return None
    comma = [","] if rng.random() < COMMA_SPLICE else []
    return [*s.words, *comma, *other.words[start : start + rng.randint(*RUN_ON_WORDS)]]


def corrupt(
    s: Sentence, rng: Random, others: Sequence[Sentence], kinds: Sequence[str] = ()
) -> tuple[str, str] | None:
    """The question with one fault and the fault's kind, or None if no kind applies."""
    for kind in rng.sample(list(kinds or CORRUPTIONS), len(kinds or CORRUPTIONS)):
        for _ in range(ATTEMPTS):
            words = CORRUPTIONS[kind](s, rng, rng.choice(others))
            if words and [word.lower() for word in words] != s.lower:
                return s.render(words), kind
    return None


CORRUPTIONS: dict[str, Corruption] = {
    edit.__name__: edit
    for edit in (
        missing_auxiliary,
        uninverted_auxiliary,
        agreement,
        verb_form,
        wh_word,
        leftover_answer,
        repetition,
        truncation,
        word_order,
        missing_word,
        extra_word,
        run_on,
    )
}
