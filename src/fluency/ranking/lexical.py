"""Features of a candidate's wording, and of its overlap with what surrounds it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import pairwise
from statistics import fmean, median

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from fluency.core.normalising import tidy
from fluency.core.shipped import Shipped
from fluency.grammar.pos import Tagger
from fluency.grammar.trees import tokenise
from fluency.ranking.contexts import Context, Turn
from fluency.text.morphology import lemma
from fluency.text.questions import sentences, wh_word

Features = Iterator[tuple[str, float]]
WH = ("who", "what", "why", "where", "when", "which", "how")
_STOP = ENGLISH_STOP_WORDS | {"does", "did", "'s", "n't"}

# Stored rankers learnt with these values. Changing one changes what a feature means: see names.py.
NEARNESS = 6  # words over which nearness to the answer falls by e: about a clause
SHORT_ANSWER = 5  # words; a longer one is a clause, whatever its last word
RECENT_TURNS, MOST_RIVALS = 20, 50  # these keep a candidate's cost flat in a huge context
# These bring the unstandardised columns near the scale of the standardised ones.
TAG_SCALE, GRAM_SCALE = 0.5, 4


@dataclass(frozen=True)
class Analysis:
    words: tuple[str, ...]  # lower case, without punctuation
    lemmas: tuple[str, ...]
    tags: tuple[str, ...]
    grams: dict[str, frozenset[object]]  # "word bigrams" and so on
    content: frozenset[str]
    numbers: frozenset[str]


Analyser = Callable[[str], Analysis]


@cache
def analyser(pcfg: Shipped, tags: Shipped) -> Analyser:
    """The features rest on these two models, so a stored ranker asks for the ones it learnt with."""
    return lru_cache(4096)(partial(_analyse, Tagger(pcfg, tags)))


def _analyse(tagger: Tagger, text: str) -> Analysis:
    tokens = tokenise(tidy(text))[0]
    kept = [
        (w.lower(), t) for w, t in zip(tokens, tagger.tag(tokens), strict=True) if w[-1].isalnum()
    ]
    words, tags = tuple(w for w, _ in kept), tuple(t for _, t in kept)
    lemmas = tuple(lemma(w, t) for w, t in kept)
    grams: dict[str, frozenset[object]] = {}
    for name, items in (("word", words), ("lemma", lemmas), ("POS", tags)):
        grams |= {f"{name}s": frozenset(items), f"{name} bigrams": frozenset(pairwise(items))}
    content = frozenset(x for w, x in zip(words, lemmas, strict=True) if w not in _STOP)
    return Analysis(
        words, lemmas, tags, grams, content, frozenset(w for w in words if w[0].isdigit())
    )


def _share(part: frozenset[object], other: frozenset[object]) -> float:
    return len(part & other) / len(part) if part else 0.0


def length(analyse: Analyser, context: Context, candidate: Turn) -> Features:
    yield "words", len(analyse(candidate.text).words)


def wh(analyse: Analyser, context: Context, candidate: Turn) -> Features:
    return ((word, 1.0) for word in WH if word in analyse(candidate.text).words)


def pos(analyse: Analyser, context: Context, candidate: Turn) -> Features:
    tags = analyse(candidate.text).tags
    return ((name, TAG_SCALE * math.sqrt(tags.count(name))) for name in sorted(set(tags)))


def overlap(analyse: Analyser, context: Context, candidate: Turn) -> Features:
    """The share of the candidate's unigrams and bigrams that each neighbouring text has too."""
    others = {
        "the student's turn": context.last("student").text,
        "the tutor's turn": context.last("tutor").text,
        "the goal": context.goal,
        "the other goals": " . ".join(context.other_goals),
    }
    for name, text in others.items():
        for kind, grams in analyse(candidate.text).grams.items() if text else ():
            yield f"{kind} in {name}", _share(grams, analyse(text).grams[kind])


@lru_cache(256)
def _around_answer(
    analyse: Analyser, passage: str, answer: str
) -> tuple[frozenset[str], list[frozenset[str]], dict[str, float]]:
    """The content of the answer's sentence and of the others, and each lemma's nearness to the answer."""
    wanted, whole = analyse(answer), analyse(passage)
    found = [analyse(sentence) for sentence in sentences(passage)] or [whole]
    own = max(
        found,
        key=lambda s: (
            len(s.grams["words"] & wanted.grams["words"])
            + len(s.grams["word bigrams"] & wanted.grams["word bigrams"])
        ),
    )
    size = len(wanted.words)
    start = next(
        (i for i in range(len(whole.words)) if whole.words[i : i + size] == wanted.words), None
    )
    nearness: dict[str, float] = {}
    for i, item in enumerate(whole.lemmas):
        gap = 0 if start is None else max(start - i, i - start - size + 1)
        if gap > 0:
            nearness[item] = max(nearness.get(item, 0), math.exp(-gap / NEARNESS))
    return own.content - wanted.content, [s.content for s in found if s is not own], nearness


def _kind(answer: Analysis) -> str:
    if len(answer.words) > SHORT_ANSWER:
        return "long answer"
    if answer.numbers:
        return "number"
    return "name" if answer.tags[-1].startswith("NNP") else "phrase"


def passage(analyse: Analyser, context: Context, candidate: Turn) -> Features:
    own = analyse(candidate.text)
    for name, text in (("the passage", context.passage), ("the answer", context.answer)):
        if text:
            other = analyse(text)
            yield (
                f"word bigrams in {name}",
                _share(own.grams["word bigrams"], other.grams["word bigrams"]),
            )
            yield f"content in {name}", _share(own.content, other.content)
            yield f"content not in {name}", math.log1p(len(own.content - other.content))
            yield f"share of {name} repeated", _share(other.content, own.content)
    if context.passage and context.answer:
        sentence, others, nearness = _around_answer(analyse, context.passage, context.answer)
        yield "content in the answer's sentence", _share(own.content, sentence)
        yield "share of the answer's sentence repeated", _share(sentence, own.content)
        yield (
            "content from another sentence",
            max(
                (_share(own.content - sentence, s) * len(own.content - sentence) for s in others),
                default=0,
            ),
        )
        near = [nearness.get(item, 0.0) for item in sorted(own.content)] or [0.0]
        yield "nearest word to the answer", max(near)
        yield "mean nearness to the answer", fmean(near)
    if context.answer and (answer := analyse(context.answer)).words:
        yield f"{wh_word(candidate.text)} with a {_kind(answer)}", 1.0


def novelty(analyse: Analyser, context: Context, candidate: Turn) -> Features:
    """What a candidate adds to the whole dialogue. A new number may give the answer away."""
    if context.history:
        own, turns = (
            analyse(candidate.text),
            [analyse(turn.text) for turn in context.history[-RECENT_TURNS:]],
        )
        said = frozenset[str]().union(*(turn.content for turn in turns))
        yield "content already said", math.log1p(len(own.content & said))
        yield "new content", math.log1p(len(own.content - said))
        yield "numbers already said", math.log1p(len(own.numbers & said))
        yield "new numbers", math.log1p(len(own.numbers - said))
        yield (
            "the student's numbers",
            _share(own.numbers, analyse(context.last("student").text).numbers),
        )


def peers(analyse: Analyser, context: Context, candidate: Turn) -> Features:
    """How typical a candidate is of its rivals: generators agree more when they are right."""
    own = analyse(candidate.text)
    others = [analyse(c.text) for c in context.candidates[:MOST_RIVALS] if c is not candidate]
    if others:
        yield "content that rivals have", fmean(_share(own.content, x.content) for x in others)
        yield "rivals' content covered", fmean(_share(x.content, own.content) for x in others)
        yield (
            "bigrams that rivals have",
            fmean(_share(own.grams["word bigrams"], x.grams["word bigrams"]) for x in others),
        )
        yield "same first word as rivals", fmean(own.words[:1] == x.words[:1] for x in others)
        yield (
            "unusual length",
            abs(math.log((1 + len(own.words)) / (1 + median(len(x.words) for x in others)))),
        )


def words(analyse: Analyser, context: Context, candidate: Turn) -> Features:
    own, text = analyse(candidate.text), tidy(candidate.text)
    items = ["<s>", *("0" if word[0].isdigit() else word for word in own.words)]
    grams = dict.fromkeys([*items[1:], *map(" ".join, pairwise(items))])
    yield from ((f'"{gram}"', GRAM_SCALE / math.sqrt(len(grams))) for gram in grams)
    yield "ends with a question mark", text.endswith("?")
    yield "has a question mark", "?" in text
    yield "has an exclamation mark", "!" in text
    yield (
        "repeats its content",
        math.log1p(sum(x in own.content for x in own.lemmas) - len(own.content)),
    )
