"""Better/worse pairs, made by corrupting good questions."""

import os
import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError, FluencyWarning, TextError, unknown
from fluency.core.normalising import tidy
from fluency.corpora.texts import read_corpus
from fluency.grammar.corruptions import CORRUPTIONS, corrupt
from fluency.grammar.parsing import sentences_of
from fluency.grammar.trees import as_written
from fluency.scorers import load
from fluency.text.tokens import WORD, words

LF = "LF"
KINDS = (LF, *CORRUPTIONS)


def _strongest_bigram(questions: list[str]) -> Callable[[str], int | None]:
    """Finds the first word of a question's content bigram with the highest LLR in the corpus."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop = ENGLISH_STOP_WORDS | {"does", "did"}
    if not any(len(words(question)) > 1 for question in questions):
        return lambda question: None
    llr: Any = load("llr:signed=true", corpus=questions)

    def find(question: str) -> int | None:
        content = [word.isalpha() and word not in stop for word in words(question)]
        ratios = np.where([a and b for a, b in pairwise(content)], llr.bigram_ratios(question), 0)
        return int(np.argmax(ratios)) if (ratios > 0).any() else None

    return find


def _listed_bigram(terms: Any) -> Callable[[str], int | None]:
    """Finds the first word of the earliest-listed term that a question has."""
    listed = [words(term) for term in read_corpus(terms)]
    place = {tuple(term): i for i, term in reversed(list(enumerate(listed))) if len(term) > 1}
    if not place:
        raise FluencyError(
            'no term has two words or more; list terms such as "net force", one per line'
        )
    sizes = set(map(len, place))

    def find(question: str) -> int | None:
        found = words(question)
        grams = ((tuple(found[i : i + size]), i) for size in sizes for i in range(len(found)))
        return min(((place[gram], i) for gram, i in grams if gram in place), default=(0, None))[1]

    return find


def _without(question: str, index: int | None) -> str | None:
    spans = [match.span() for match in WORD.finditer(question)]
    if index is None or index + 1 >= len(spans):
        return None
    before, after = question[: spans[index][0]], question[spans[index + 1][0] :]
    return before + (after[0].upper() + after[1:] if not index and question[0].isupper() else after)


def make_pairs(
    questions: Any,
    kinds: Sequence[str] = (),
    *,
    terms: str | os.PathLike[str] | Sequence[str] | None = None,
    per_question: int = 1,
    equal_length: bool = False,
    rng: int = 0,
) -> list[dict[str, str]]:
    """Rows of better, worse and kind, with each question's kinds drawn from those that apply.

    "LF" is Wilson's: it deletes the first word of an important bigram, found in ``terms``
    or else by LLR. It is the default if ``terms`` is given; otherwise every kind is.
    """
    spelt = {kind.lower(): kind for kind in KINDS}
    wanted = []
    for kind in [kinds] if isinstance(kinds, str) else kinds or (KINDS if terms is None else [LF]):
        if kind.lower().replace("-", "_") not in spelt:
            raise unknown("kind", kind, KINDS)
        wanted.append(spelt[kind.lower().replace("-", "_")])
    wanted = list(dict.fromkeys(wanted))
    if per_question < 1:
        raise FluencyError("the number of pairs per question must be 1 or more")
    corpus = [tidy(text) for text in read_corpus(questions)]
    texts = list(dict.fromkeys(corpus))
    important = _strongest_bigram(corpus) if terms is None else _listed_bigram(terms)
    try:
        parsed = sentences_of(texts) if wanted != [LF] else []
    except TextError as error:
        raise FluencyError(f"the text {texts[error.index][:50]!r}… {error.reason}") from None

    rows, barren = [], 0
    for i, text in enumerate(texts):
        generator, made = Random(f"{rng}:{text}"), dict[str, str]()
        for kind in generator.sample(wanted, len(wanted)):
            if kind == LF:
                worse = _without(text, important(text))
            else:
                edited = corrupt(parsed[i], generator, parsed, [kind])
                worse = as_written(text, edited[0]) if edited else None
            if (
                worse
                and worse != text
                and (not equal_length or len(words(worse)) == len(words(text)))
            ):
                made.setdefault(worse, kind)
            if len(made) == per_question:
                break
        rows += [{"better": text, "worse": worse, "kind": kind} for worse, kind in made.items()]
        barren += not made
    if not rows:
        raise FluencyError("no chosen kind applies to these questions; choose other kinds or terms")
    notes = []
    if barren:
        notes.append(f"{barren:,} of {len(texts):,} questions gave no pair: no chosen kind applies")
    if len(corpus) > len(texts):
        notes.append(f"{len(corpus) - len(texts):,} repeated questions were used once")
    for note in notes:
        warnings.warn(note, FluencyWarning, stacklevel=2)
    return rows
