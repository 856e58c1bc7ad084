"""Rules that make a question ask something else, in nearly the same words.

Each takes the question's words and yields every way in which it applies. They use no parser,
so a few of their results are ungrammatical, and a few mean what the question meant.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import combinations

from fluency.grammar.sentence import AUXILIARIES, DO
from fluency.reward import contrasts
from fluency.reward.wording import LIGHT
from fluency.text.morphology import inflect, readings
from fluency.text.questions import WH_WORDS

Versions = Iterator[list[str]]
_DETERMINERS = frozenset("a an the my your his her its our their".split())
_PRONOUNS = frozenset("i you he she it we they there".split())
_PREPOSITIONS = frozenset("in on at for from during after before without under when if".split())
_SYMMETRIC = frozenset(
    "and or between vs versus same as differ different equal separate separates".split()
)
_ANSWERS = {"why": "because of the weather", "when": "in 1850", "where": "in the north"}
_ANSWERS |= {"how": "with great care"}
LONGEST = 60  # words that are searched for roles to swap


def _put(words: list[str], i: int, new: str) -> list[str]:
    before = words[:i]
    if i and before[-1] in ("a", "an"):
        before[-1] = "an" if new[0].lower() in "aeiou" else "a"
    return [*before, new.capitalize() if words[i].istitle() else new, *words[i + 1 :]]


def _replaced(table: Mapping[str, list[str]], words: list[str]) -> Versions:
    for i, word in enumerate(words):
        yield from (_put(words, i, new) for new in table.get(word.lower(), ()))


def _opposed(graded: bool, words: list[str]) -> Versions:
    """Opposites, either of the comparatives and superlatives, or of all other words."""
    for i, word in enumerate(map(str.lower, words)):
        for tag, base in (readings(word) or {"": word}).items():
            if (tag in ("JJR", "JJS", "RBR", "RBS")) == graded:
                for other in contrasts.OPPOSITES.get(base, ()):
                    if new := other if base == word else inflect(other, tag):
                        yield _put(words, i, new)


def _comparison(words: list[str]) -> Versions:
    yield from _replaced(contrasts.COMPARISONS, words)
    yield from _opposed(True, words)


def _first_auxiliary(table: Mapping[str, list[str]], words: list[str]) -> Versions:
    for i in [i for i, word in enumerate(words) if word.lower() in AUXILIARIES][:1]:
        yield from (_put(words, i, new) for new in table.get(words[i].lower(), ()))


def _is_name(word: str) -> bool:
    return word.istitle() and word.isalpha() and word.lower() not in LIGHT


def _roles(words: list[str]) -> Versions:
    """Two names, or two nouns that are each a whole phrase, trade places."""
    padded = [*words[:LONGEST], "of"]
    names, nouns = [], []
    for i in range(1, len(padded) - 1):
        before, word, after = padded[i - 1 : i + 2]
        if _is_name(word) and not _is_name(after) and (i == 1 or not _is_name(before)):
            names.append(i)
        tags = readings(word).keys()
        ends = after in LIGHT or ("JJ" not in tags and "VB" in readings(after))
        if before in _DETERMINERS and tags & {"NN", "NNS"} and ends:
            nouns.append(i)
    for i, j in (*combinations(names, 2), *combinations(nouns, 2)):
        if words[i] != words[j] and _SYMMETRIC.isdisjoint(words[i:j]):
            yield _put(_put(words, i, words[j]), j, words[i])


def _narrower(words: list[str]) -> Versions:
    yield from ([*words, *more.split()] for more in contrasts.RESTRICTIONS)


def _wider(words: list[str]) -> Versions:
    """Without its last phrase, or without a word that describes a noun."""
    for i in range(3, len(words) - 1):
        if words[i] in _PREPOSITIONS and words[i - 1] not in LIGHT and words[-1] not in LIGHT:
            yield [*words[: i - 1], words[i - 1].rstrip(",")]
    for i in range(2, len(words) - 1):
        describes = readings(words[i]).keys() == {"JJ"} and words[i] not in _SYMMETRIC
        if describes and words[i - 1] in LIGHT and {"NN", "NNS"} & readings(words[i + 1]).keys():
            yield _put(words[:i] + words[i + 1 :], i, words[i + 1])


def _asserted(words: list[str]) -> list[str]:
    """What follows the first auxiliary, in a statement's order; nothing if that is not found."""
    at = next((i for i, word in enumerate(words[:4]) if word.lower() in AUXILIARIES), len(words))
    if len(rest := words[at + 1 :]) < 2:
        return []
    auxiliary = words[at].lower()
    wanted = {"VBN", "VBG", "JJ"} if auxiliary in ("is", "are", "was", "were") else {"VB", "VBN"}
    verbs = [
        i
        for i in range(1, len(rest))
        if rest[i - 1].lower() in _PRONOUNS
        or (rest[i - 1].lower() not in LIGHT and wanted & readings(rest[i]).keys())
    ]
    if not verbs:
        return [*rest, auxiliary] if at and "JJ" in wanted else []
    i = verbs[0]
    if auxiliary in DO:
        form = inflect(rest[i], {"did": "VBD", "does": "VBZ"}.get(auxiliary, "VB"))
        return [*rest[:i], form or rest[i], *rest[i + 1 :]]
    return [*rest[:i], auxiliary, *rest[i:]]


def _statement(words: list[str]) -> Versions:
    if said := _asserted(words):
        wh = words[0].lower()
        if wh in AUXILIARIES or wh in _ANSWERS and words[1] in AUXILIARIES:
            yield said
        if wh in WH_WORDS and words[1] in AUXILIARIES:
            yield ["that", "is", wh, *said]


def _answer(words: list[str]) -> Versions:
    wh = words[0].lower()
    verb = readings(words[1]).keys() if words[1:] and words[1] not in DO else set()
    if wh in ("who", "what") and verb & {"VBZ", "VBD"}:
        yield ["Maria" if wh == "who" else "water", *words[1:]]
    if said := _asserted(words):
        if wh in AUXILIARIES:
            yield ["yes,", *said]
        elif wh in _ANSWERS and words[1] in AUXILIARIES:
            yield [*said, _ANSWERS[wh]]


RULES: dict[str, Callable[[list[str]], Versions]] = {
    "antonym": partial(_opposed, False),
    "changed tense": partial(_first_auxiliary, contrasts.TENSES),
    "changed modal": partial(_first_auxiliary, contrasts.MODALS),
    "changed quantity": partial(_replaced, contrasts.QUANTITIES),
    "changed unit": partial(_replaced, contrasts.UNITS),
    "changed comparison": _comparison,
    "swapped roles": _roles,
    "narrower question": _narrower,
    "wider question": _wider,
    "an answer": _answer,
    "a statement": _statement,
}


def near_copies(question: str) -> dict[str, list[str]]:
    """For each kind of change that applies, the texts that it makes."""
    words, found = question.rstrip("?.! ").split(), {}
    for kind, rule in RULES.items() if words else ():
        end = "." if rule in (_answer, _statement) else "?"
        if texts := dict.fromkeys(" ".join(version) for version in rule(words)):
            found[kind] = [text[0].upper() + text[1:] + end for text in texts]
    return found
