"""Good sentences beside their rule-made twins, in any number."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from random import Random

import labelled
import slips
import sources
from labelled import Example
from wordfreq import get_frequency_dict

PRESUMED = 0.95  # the score of a sentence that nobody has read
CARELESS = 0.9  # and of a good one with slips of mechanics
LOWER_CASE, UNMARKED, FOREIGN = 0.1, 0.03, 0.02  # shares of the sentences
USUAL_LENGTH = 9  # words
LANGUAGES = (
    "es es fr fr de de it pt nl sv da pl cs ro tr id fi hu vi fil ru ar hi el ja zh ko".split()
)


def good_sentences(work: Path) -> list[str]:
    """None of them is in the dev or test split."""
    path = work / "good.json"
    if not path.exists():
        own = [x.text for x in labelled.examples([1]) if x.score == labelled.WORTH[5]]
        barred = labelled.held_out_sentences()
        found = dict.fromkeys(sources.good(Random(0)) + own)
        path.write_text(json.dumps([text for text in found if text not in barred]))
    return [text for text in json.loads(path.read_text()) if text.rstrip("?.! ")]


def careless(example: Example, rng: Random) -> Example:
    """Now and then without its capitals or its last mark, which costs a good sentence little."""
    text, way = example.text, rng.random()
    if way < LOWER_CASE:
        text = text[0] + text[1:].lower()
    elif way < LOWER_CASE + UNMARKED:
        text = text.rstrip("?.!") or text
    words = enumerate(zip(text.split(" "), example.text.split(" "), strict=True))
    changed = {i: "mechanics" for i, (new, old) in words if new != old}
    if example.score < PRESUMED or not changed or example.kinds is None:
        return replace(example, text=text)
    return labelled.example(text, CARELESS, changed, not example.kinds[labelled.SOUND])


def foreign(rng: Random) -> Example:
    """Another language's words, drawn by their frequency."""
    vocabulary, totals = _vocabulary(rng.choice(LANGUAGES))
    words = rng.choices(vocabulary, cum_weights=totals, k=rng.randint(3, 10))
    text = " ".join(words).capitalize() + rng.choice("??.")
    faults = dict.fromkeys(range(len(words)), "not_english")
    return labelled.example(text, labelled.WORTH[1], faults, text.endswith("?"))


@cache
def _vocabulary(language: str) -> tuple[list[str], list[float]]:
    known = get_frequency_dict(language, "small")
    words = [word for word in islice(known, 8000) if word.isalpha()]
    return words, list(accumulate(known[word] for word in words))


def twins(good: list[str], rng: Random) -> Iterator[Example]:
    """Each time round the sentences, with new faults."""
    line_of, other = cache(slips.Line), slips.Line(good[0])
    while True:
        for text in rng.sample(good, len(good)):
            if rng.random() > USUAL_LENGTH / (text.count(" ") + 1):
                continue  # a long sentence costs more, and has only one fault to teach
            line = line_of(text)
            yield careless(labelled.example(text, PRESUMED, {}, line.asks), rng)
            if made := slips.slipped(line, rng, other):
                yield careless(made, rng)
            if rng.random() < FOREIGN:
                yield foreign(rng)
            other = line
