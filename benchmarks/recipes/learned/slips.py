"""Faults made by rule, in any good sentence. They are cheap, and right most of the time.

An edit gives (start, end, new words), or None where it does not apply. The fault lies on the
new words or, after a deletion, on the word that follows.
"""

import re
from collections.abc import Callable
from random import Random

from labelled import Example, example

from fluency.core import shipped
from fluency.grammar.pos import Tagger
from fluency.grammar.sentence import AUXILIARIES, DO
from fluency.text.morphology import inflect, lemma
from fluency.text.questions import WH_WORDS

Edit = tuple[int, int, list[str]] | None
TAGGER = Tagger(shipped.get("pcfg", 1), shipped.get("tags", 1))
PREPOSITIONS = "of in on at to for with by from about into as than".split()
OTHER_NUMBER = (
    "is are, was were, does do, has have, this these, those that, doesn't don't, isn't aren't"
)
AGREEING = {a: b for x in OTHER_NUMBER.split(",") for a, b in (x.split(), x.split()[::-1])}
SOUNDALIKE = "your you're, its it's, their there, than then, to too, of off, lose loose, were where, effect affect, whose who's, know no, whether weather, which witch"
CONFUSED = {a: b for x in SOUNDALIKE.split(",") for a, b in (x.split(), x.split()[::-1])}
PRONOUN_CASE = {"he": "him", "she": "her", "they": "them", "we": "us", "them": "they", "him": "he", "their": "them", "his": "he", "me": "I", "your": "you"}  # fmt: skip
FILLERS = ("um,", "uh", "er,", "um, like,", "I mean,", "no wait,", "you know, uh,", "sorry, no,")


class Line:
    """A sentence's words, with its final mark set aside."""

    def __init__(self, text: str) -> None:
        body = text.rstrip("?.!")
        self.mark, self.words = text[len(body) :], body.split(" ")
        bare = [word.strip(',;:"()') or word or "." for word in self.words]
        self.lower, self.tags = [word.lower() for word in bare], TAGGER.tag(bare)
        if self.tags[0] != "NNP" and bare[0] != "I" and bare[0][1:].islower():
            self.words[0] = self.words[0].lower()
        self.asks = self.mark == "?"

    def where(self, *wanted: str) -> list[int]:
        """The positions of plain words that are, or are tagged as, one of these."""
        pairs = enumerate(zip(self.lower, self.tags, strict=True))
        return [i for i, own in pairs if {*own} & {*wanted} and self.words[i] == own[0]]

    def inversion(self) -> tuple[int, int] | None:
        """In a wh-question, the auxiliary and the verb or predicate that follows its subject."""
        auxiliary = next(iter(self.where(*AUXILIARIES)), 0)
        if not (self.asks and auxiliary and {*self.lower[:auxiliary]} & {*WH_WORDS}):
            return None
        after = self.tags[auxiliary + 1 : auxiliary + 7]
        if not after or not after[0].startswith(("DT", "PRP", "NN", "JJ")):
            return None
        ends = [i for i in range(1, len(after)) if after[i - 1].startswith(("NN", "PRP"))]
        verbs = [i for i in ends if after[i].startswith("VB")]
        return (auxiliary, auxiliary + 1 + verbs[0]) if verbs else None


def pick(rng: Random, spots: list[int], change: Callable[[int], list[str] | None]) -> Edit:
    if spots and (new := change(i := rng.choice(spots))) is not None:
        return i, i + 1, new
    return None


def reinflected(line: Line, i: int, tag: str) -> list[str] | None:
    form = inflect(lemma(line.lower[i], line.tags[i]), tag)
    return [form] if form and form != line.lower[i] else None


def agreement(line: Line, rng: Random, other: Line) -> Edit:
    counted = line.where("many", "a", "an", "each", "these", "two", "three", "several", "every")
    nouns = [i for i in line.where("NN", "NNS") if {i - 1, i - 2} & {*counted}]
    verbs = [i for i in line.where("VBZ", "VBP") if i]
    flipped = {"VBZ": "VB", "VBP": "VBZ", "NN": "NNS", "NNS": "NN"}
    return pick(
        rng,
        line.where(*AGREEING) + verbs + nouns,
        lambda i: (
            [AGREEING[line.lower[i]]]
            if line.lower[i] in AGREEING
            else reinflected(line, i, flipped[line.tags[i]])
        ),
    )


def verb_form(line: Line, rng: Random, other: Line) -> Edit:
    wrong = {"VB": ["VBD", "VBZ", "VBG", "VBN"], "VBN": ["VB", "VBZ"], "VBG": ["VB", "VBZ"], "VBD": ["VBG"]}  # fmt: skip
    if (found := line.inversion()) and rng.random() < 0.25:
        auxiliary = found[0]
        choices = ["is", "was", "has"] if line.lower[auxiliary] in DO else ["does", "did"]
        return auxiliary, auxiliary + 1, [rng.choice(choices)]
    return pick(
        rng, line.where(*wrong), lambda i: reinflected(line, i, rng.choice(wrong[line.tags[i]]))
    )


def missing_auxiliary(line: Line, rng: Random, other: Line) -> Edit:
    if not (found := line.inversion()):
        return pick(
            rng, [i for i in line.where("is", "are", "was", "were", "be") if i], lambda i: []
        )
    auxiliary, verb = found
    tense = {"does": "VBZ", "did": "VBD"}.get(line.lower[auxiliary])
    tensed = tense and rng.random() < 0.6 and reinflected(line, verb, tense)
    return auxiliary, verb + 1, [*line.words[auxiliary + 1 : verb], *(tensed or [line.words[verb]])]


def uninverted_auxiliary(line: Line, rng: Random, other: Line) -> Edit:
    if found := line.inversion():
        return found[0], found[1], [*line.words[found[0] + 1 : found[1]], line.words[found[0]]]
    return None


def article(line: Line, rng: Random, other: Line) -> Edit:
    single = [i for i in line.where("a", "an", "the") if "NN" in line.tags[i + 1 : i + 3]]
    way = rng.random()
    if way < 0.3:
        return pick(rng, line.where("a", "an"), lambda i: ["a" if line.lower[i] == "an" else "an"])
    if way < 0.8:
        return pick(rng, single, lambda i: [])
    plural = [i for i in line.where("NNS") if line.tags[i - 1].startswith(("IN", "VB"))]
    return pick(
        rng, plural + line.where("PRP$"), lambda i: [rng.choice(["a", "a", "an"]), line.words[i]]
    )


def wh_word(line: Line, rng: Random, other: Line) -> Edit:
    def change(i: int) -> list[str] | None:
        word, after = line.lower[i], "".join(line.tags[i + 1 : i + 2])
        if word in ("many", "much"):
            return ["much" if word == "many" else "many"]
        if word in ("what", "which") and after.startswith("NN"):
            return [rng.choice(["who", "where", "when", "why", "how"])]
        if word in ("why", "how", "when", "where"):
            return [rng.choice(["what", "who", "which"])]
        return [rng.choice(["where", "when", "why", "which", "how many"])]

    return pick(rng, line.where(*WH_WORDS, "many", "much"), change) if line.asks else None


def leftover_answer(line: Line, rng: Random, other: Line) -> Edit:
    found = line.inversion()
    if not found or line.lower[0] not in ("what", "who", "which"):
        return None
    noun = rng.choice(other.where("NN", "NNS") or [None])
    at = len(line.words) if line.tags[-1] in ("IN", "TO") else found[1] + 1
    return None if noun is None else (at, at, ["the", other.words[noun]])


def repetition(line: Line, rng: Random, other: Line) -> Edit:
    end = rng.randint(1, len(line.words))
    again = line.words[max(end - rng.choice([1, 1, 2, 2, 3, 5]), 0) : end]
    nouns = line.where("NN", "NNS")
    if len(nouns) > 1 and rng.random() < 0.4:
        first, second = sorted(rng.sample(nouns, 2))
        return second, second + 1, [line.words[first]]
    return end, end, again * rng.choice([1, 1, 1, 2, 3])


def truncation(line: Line, rng: Random, other: Line) -> Edit:
    spots = [
        i for i in line.where("the", "a", "an", "CC", "PRP$", "because", "if", "than") if i > 1
    ]
    return (i := rng.choice(spots), len(line.words), [line.words[i]]) if spots else None


def word_order(line: Line, rng: Random, other: Line) -> Edit:
    if len(line.words) < 4:
        return None
    start = rng.randrange(1, len(line.words) - 1)
    middle = min(start + rng.choice([1, 1, 2]), len(line.words) - 1)
    end = min(middle + rng.choice([1, 1, 2, 3]), len(line.words))
    if {"RB", "CD"} & {*line.tags[start:end]} or len({*line.tags[start:end]}) == 1:
        return None
    return start, end, line.words[middle:end] + line.words[start:middle]


def spelling(line: Line, rng: Random, other: Line) -> Edit:
    def misspelt(i: int) -> list[str]:
        word, at = line.words[i], rng.randrange(1, len(line.words[i]) - 1)
        rests = (word[at + 1 :], word[at] + word[at:], word[at + 1] + word[at] + word[at + 2 :])
        return [word[:at] + rng.choice([*rests, rng.choice("aeiou") + word[at + 1 :]])]

    if rng.random() < 0.3:
        return pick(rng, line.where(*CONFUSED), lambda i: [CONFUSED[line.lower[i]]])
    return pick(
        rng, [i for i, w in enumerate(line.words) if re.fullmatch("[a-z]{4,}", w)], misspelt
    )


def missing_word(line: Line, rng: Random, other: Line) -> Edit:
    heads = [
        i
        for i in line.where("NN")
        if line.tags[i - 1] == "DT" and "NN" not in line.tags[i + 1 : i + 2]
    ]
    return pick(rng, [i for i in line.where(*PREPOSITIONS, "PRP", "VB") if i] + heads, lambda i: [])


def extra_word(line: Line, rng: Random, other: Line) -> Edit:
    at = rng.randint(1, len(line.words))
    return (
        at,
        at,
        [
            rng.choice(
                [*PREPOSITIONS[:9], "to", "is", "it", "that", "be", "does", "was", "and", "they"]
            )
        ],
    )


def wrong_word(line: Line, rng: Random, other: Line) -> Edit:
    def change(i: int) -> list[str] | None:
        word = line.lower[i]
        if word in PRONOUN_CASE:
            return [PRONOUN_CASE[word]]
        if word in PREPOSITIONS:
            return [rng.choice(PREPOSITIONS)]
        if line.tags[i] in ("RB", "JJ"):
            return [word.removesuffix("ly") if word.endswith("ly") else word + "ly"]
        return [other.words[j] for j in other.where("NN", "JJ")[:1]] or None

    adverbs = [i for i in line.where("RB") if line.lower[i].endswith("ly")]
    adjectives = [i for i in line.where("JJ") if line.lower[i].endswith(("al", "ive", "ous", "nt"))]
    return pick(rng, line.where(*PREPOSITIONS, *PRONOUN_CASE, "VB") + adverbs + adjectives, change)


def run_on(line: Line, rng: Random, other: Line) -> Edit:
    if len(line.words) + len(other.words) > 26:
        return None
    return len(line.words), len(line.words), other.words


def disfluency(line: Line, rng: Random, other: Line) -> Edit:
    at = rng.randint(1, len(line.words))
    restart = line.words[max(at - rng.choice([0, 1, 2, 3]), 0) : at]
    return at, at, [*rng.choice(FILLERS).split(), *restart]


# Each edit's share, and the score that its result should get: more where the rule often errs.
EDITS = {
    agreement: (12, 0.15), verb_form: (12, 0.13), missing_auxiliary: (10, 0.1),
    uninverted_auxiliary: (12, 0.1), article: (9, 0.25), wh_word: (8, 0.2),
    leftover_answer: (12, 0.12), repetition: (4, 0.12), truncation: (3, 0.05),
    word_order: (7, 0.1), spelling: (5, 0.18), missing_word: (8, 0.17), extra_word: (8, 0.15),
    wrong_word: (8, 0.25), run_on: (2, 0.1), disfluency: (1, 0.12),
}  # fmt: skip


def slipped(line: Line, rng: Random, other: Line) -> Example | None:
    """The line with one fault, or None if no edit that was tried applies."""
    for edit in rng.choices(list(EDITS), [share for share, _ in EDITS.values()], k=12):
        if not (made := edit(line, rng, other)):
            continue
        start, end, new = made
        new = " ".join(new).split()
        words = [*line.words[:start], *new, *line.words[end:]]
        if not words or words == line.words or "" in words:
            continue
        size = 1 if edit in (run_on, missing_auxiliary) else max(len(new), 1)
        spots = {min(i, len(words) - 1) for i in range(start, start + size)}
        text = " ".join(words) + ("" if edit is truncation and rng.random() < 0.5 else line.mark)
        faults = dict.fromkeys(spots, edit.__name__)
        return example(text[0].upper() + text[1:], EDITS[edit][1], faults, line.asks)
    return None
