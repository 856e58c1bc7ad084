"""Moves that mend words at or beside a fault. ``at`` holds the positions of the fault's words."""

import re
from collections import defaultdict
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import product

from wordfreq import top_n_list, zipf_frequency

from fluency.grammar.sentence import AUXILIARIES, DO, MODALS, Sentence
from fluency.reward.learning.moves import AGREEING, Edits
from fluency.reward.wording import ARTICLES, LIGHT, LONGEST_WORD, NEGATIONS
from fluency.text.morphology import inflect, readings
from fluency.text.questions import WH_WORDS

DETERMINERS = frozenset(
    "a an the this that these those my your his her its our their some any each every no".split()
)
PREPOSITIONS = ("of", "to", "in", "on", "for", "with", "from", "at", "by", "about")
_CONFUSED = [
    group.split()
    for group in (
        "their there they're", "its it's", "your you're", "then than", "were where", "to too",
        "affect effect", "affects effects", "much many", "less fewer", "lose loose", "who whom whose",
        "weather whether", "witch which", "make do", "made did", "say tell", "good well", "this these",
        "that those", "since for", "borrow lend", "learn teach",
    )
]  # fmt: skip
_JOINED = {
    whole.replace("'", ""): whole
    for whole in """can't won't don't doesn't didn't isn't aren't wasn't weren't hasn't haven't
    shouldn't wouldn't couldn't what's who's where's how's that's there's I'm""".split()
}
_AFFIX = re.compile("^(?:re|un|non|pre|bi|sub|anti|multi)(?=...)|s$")  # "repot" is no typo
SPELT_WORDS = 50_000  # the commonest English words; past them, wordfreq's list is full of typos
COMMON, COMMONER = 3.3, 1.0  # Zipf: no typo is this common, and its word is ten times commoner
SPELLINGS, NEAR_SPELLING = 3, 0.75  # how many are offered, and their least ratio by difflib
LONGEST_CUT = 12  # words
MOST_MOVED, FARTHEST = 2, 4  # words that move together, and words that they pass


def beside(s: Sentence, at: range, by: int = 1) -> range:
    return range(max(at.start - by, 0), min(at.stop + by, len(s.words)))


def article_for(word: str) -> str:
    word = word.lower()
    vowel = word[0] in "aeiou" and not word.startswith(("uni", "use", "usu", "eu", "one", "ub"))
    return "an" if vowel or word.startswith(("hour", "honest", "heir")) else "a"


def _like(old: str, new: str) -> str:
    return new.capitalize() if old.istitle() else new


def _verb_forms(s: Sentence, i: int) -> tuple[str, ...]:
    """The forms that the auxiliaries before a verb leave open."""
    before = AUXILIARIES.intersection(s.lower[:i])
    if not before:
        return ("VB", "VBZ", "VBD")
    if before <= DO | MODALS and s.tags[i - 1][0] in "NP":
        return ("VB",)
    return ("VB", "VBZ", "VBD", "VBN", "VBG")


def inflect_word(s: Sentence, at: range) -> Edits:
    """Where did the river began? -> Where did the river begin?"""
    for i, word in enumerate(s.lower):
        if word in AGREEING and word not in ARTICLES:
            yield i, i + 1, [AGREEING[word]]
        elif word not in LIGHT and i in beside(s, at, 2):
            for tag, base in readings(word).items():
                verb = _verb_forms(s, i)
                for other in {"VB": verb, "NN": ("NN", "NNS") if i in at else ()}.get(tag[:2], ()):
                    if form := inflect(base, other):
                        yield i, i + 1, [_like(s.words[i], form)]
            for ending in ("ed", "d", "s"):  # "builded", "childs"
                if not readings(word) and readings(base := word.removesuffix(ending)):
                    forms = (inflect(base, t) for t in (["NNS"] if ending == "s" else ["VBD"]))
                    yield from ((i, i + 1, [form]) for form in (base, *forms) if form)


def add_article(s: Sentence, at: range) -> Edits:
    """What is force on ball? -> What is the force on ball?"""
    for i in range(1, len(s.words)):
        before = s.lower[i - 1]
        opens = before in AUXILIARIES or s.tags[i - 1].startswith(("VB", "IN", "TO"))
        if opens and s.lower[i] not in LIGHT and s.tags[i].startswith(("NN", "JJ", "VBN", "CD")):
            yield i, i, ["the"]
            yield i, i, [article_for(s.lower[i])]


def change_article(s: Sentence, at: range) -> Edits:
    """What is an magnet? -> What is a magnet?"""
    for i, word in enumerate(s.lower[:-1]):
        if word in ARTICLES and i in beside(s, at):
            if word != (fitting := article_for(s.lower[i + 1])):
                yield i, i + 1, [fitting]
            if word == fitting or word == "the":
                yield i, i + 1, []
                yield i, i + 1, ["the"]


@cache
def _by_initial() -> dict[str, list[str]]:
    found = defaultdict(list)
    for word in filter(str.isalpha, top_n_list("en", SPELT_WORDS)):
        found[word[0]].append(word)
    return dict(found)


@lru_cache(4096)
def spellings(word: str) -> list[str]:
    """The common words that a rare one may be a typo of, commonest first."""
    if not (word.isascii() and word.isalpha() and 2 < len(word) <= LONGEST_WORD):
        return []
    own = zipf_frequency(word, "en")
    if own >= COMMON or readings(word) or readings(_AFFIX.sub("", word, count=1)):
        return []
    swaps = [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)]
    alike = [other for other in _by_initial()[word[0]] if abs(len(other) - len(word)) <= 2]
    near = [*swaps, *get_close_matches(word, alike, SPELLINGS, NEAR_SPELLING)]
    least = max(own + COMMONER, 2 * COMMONER)
    return [other for other in dict.fromkeys(near) if zipf_frequency(other, "en") >= least]


def respell(s: Sentence, at: range) -> Edits:
    """What is frction? -> What is friction?"""
    for i, word in enumerate(s.lower):
        if word in _JOINED:
            yield i, i + 1, [_JOINED[word]]
        elif i in beside(s, at) and s.words[i][1:].islower():
            yield from ((i, i + 1, [_like(s.words[i], other)]) for other in spellings(word))


def change_word(s: Sentence, at: range) -> Edits:
    """How much words are there? -> How many words are there?"""
    for i in beside(s, at):
        for group in [*_CONFUSED, *([PREPOSITIONS] if i in at else [])]:
            if s.lower[i] in group:
                yield from ((i, i + 1, [other]) for other in group)


def change_wh_word(s: Sentence, at: range) -> Edits:
    """Who year did the war end? -> What year did the war end?"""
    for i in beside(s, at):
        if s.lower[i] in WH_WORDS:
            yield from ((i, i + 1, [word]) for word in WH_WORDS)


def add_word(s: Sentence, at: range) -> Edits:
    """What does the speed depend? -> What does the speed depend on?"""
    for i in range(max(at.start, 1), min(at.stop, at.start + 2) + 1):
        last_verb = i == len(s.words) - 1 and "NN" not in readings(s.lower[i])
        if not last_verb and NEGATIONS.isdisjoint(s.lower[i - 1 : i + 1]):  # "no" may correct
            yield from ((i, i, [word]) for word in PREPOSITIONS)
    for i, word in enumerate(s.lower[:3], 1):
        if word in AUXILIARIES:
            yield from ((i, i, [subject]) for subject in ("I", "it", "there"))


def drop_word(s: Sentence, at: range) -> Edits:
    """Why does it to sink? -> Why does it sink?"""
    for i, word in enumerate(s.lower):
        second = word in AUXILIARIES and not AUXILIARIES.isdisjoint(s.lower[:i])
        if second or (i in beside(s, at) and word in LIGHT and word not in WH_WORDS):
            yield i, s.past(i, ","), []


def drop_repeat(s: Sentence, at: range) -> Edits:
    """What is the unit the unit of work? -> What is the unit of work?"""
    for i, size in product(range(1, len(s.words)), range(1, LONGEST_CUT)):
        again = s.lower[i : i + size]
        if again == s.lower[max(i - size, 0) : i] or (
            i in at
            and i + size <= len(s.words)
            and any(s.lower[j : j + size] == again for j in range(i - size + 1))
        ):
            yield i, i + size, []


def drop_span(s: Sentence, at: range) -> Edits:
    """When did the war end in 1945? -> When did the war end?"""
    for start, end in product((at.start, at.start - 1), (at.stop, at.stop + 1, len(s.words))):
        if start > 0 and end <= len(s.words) and NEGATIONS.isdisjoint(s.lower[start:end]):
            yield start - (s.words[start - 1] == ","), end, []


def move_words(s: Sentence, at: range) -> Edits:
    """How does work a lever? -> How does a lever work?"""
    n = len(s.words)
    for start, size in product(beside(s, at)[:FARTHEST], range(1, MOST_MOVED + 1)):
        end = start + size
        if start and end < n:
            for stop in sorted({*range(end + 1, min(end + FARTHEST, n) + 1), n}):
                yield start, stop, [*s.words[end:stop], *s.words[start:end]]


def part_questions(s: Sentence, at: range) -> Edits:
    """What is heat how is it measured? -> What is heat, and how is it measured?"""
    for i in range(2, len(s.words) - 1):
        opens = s.lower[i] in WH_WORDS or (i in beside(s, at) and s.lower[i] in AUXILIARIES)
        if opens and s.lower[i - 1] not in ("and", "or", "?", "."):
            yield i - (s.words[i - 1] == ","), i + 1, [",", "and", s.lower[i]]


def drop_comma(s: Sentence, at: range) -> Edits:
    """What port does SFTP, use? -> What port does SFTP use?"""
    if s.words.count(",") == 1:
        yield s.words.index(","), s.words.index(",") + 1, []
