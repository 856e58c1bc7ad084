"""A text as words that can be matched with another's.

Version 1 of the pretrained ranker learnt with these results, so they must not change.
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress, pairwise

from wordfreq import zipf_frequency

from fluency.core.normalising import fold, tidy

_TOKEN = re.compile(r"\d+(?:[.,/:]\d+)*|[^\W\d_]+(?:'[^\W\d_]+)?|\S")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|es|ed|s|e|y)$")
_STEM = 6  # letters, so that "evaporates" meets "evaporation"
_LONGEST = 40  # letters that are looked up
_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS, 2)}
_FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both but
    by can can't could did didn't do does doesn't don't during each for from had has have he her
    here him his how i i'm if in into is isn't it its just let many may me might much must my no
    not now of on one or other our she should so some such than that the their them then there
    these they this those to up us very was we were what when where which while who whom whose
    why will with would yes you you're you've your""".split()
)


def _rarity(token: str) -> float:
    return min(max(7 - zipf_frequency(token, "en"), 0.5), 5)


def _stem(token: str) -> str:
    word = token.lower().removesuffix("'s")
    if word[0].isdigit():
        return re.sub(r",|\.0+$", "", word)
    if word in _FUNCTION_WORDS:
        return word
    return _DIGITS.get(word) or _ENDING.sub("", word)[:_STEM]


@dataclass(frozen=True)
class Wording:
    tokens: tuple[str, ...]  # words and punctuation marks
    stems: tuple[str, ...]
    telling: tuple[bool, ...]  # whether each is a content word or a number

    @cached_property
    def told(self) -> list[str]:
        return list(compress(self.stems, self.telling))

    @cached_property
    def content(self) -> frozenset[str]:
        return frozenset(self.told)

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Where each content word occurs."""
        found: dict[str, list[int]] = {}
        for i in compress(range(len(self)), self.telling):
            found.setdefault(self.stems[i], []).append(i)
        return found

    @cached_property
    def weights(self) -> dict[str, float]:
        """How much each content word says: more if it is rare."""
        return {stem: _rarity(self.tokens[at[0]][:_LONGEST]) for stem, at in self.places.items()}

    def weight_in(self, stems: frozenset[str]) -> float:
        """The share of its weight that lies in these words."""
        found = sum(weight for stem, weight in self.weights.items() if stem in stems)
        return found / (sum(self.weights.values()) or 1)

    @cached_property
    def bigrams(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(self.stems))

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, at: slice) -> "Wording":
        return Wording(self.tokens[at], self.stems[at], self.telling[at])


@lru_cache(1024)
def wording(text: str) -> Wording:
    tokens = tuple(_TOKEN.findall(fold(tidy(text))))
    telling = (
        t[0].isalnum() and t.lower().removesuffix("'s") not in _FUNCTION_WORDS for t in tokens
    )
    return Wording(tokens, tuple(map(_stem, tokens)), tuple(telling))


def spaced(tokens: tuple[str, ...], previous: str = "") -> tuple[str, ...]:
    """Each token with the space, if any, that a writer would put before it."""
    return tuple(
        token if token in "-,.;:?!%)]" or before in "-([$" else f" {token}"
        for before, token in zip((previous, *tokens), tokens, strict=False)
    )


def share(part: frozenset[object], other: frozenset[object]) -> float:
    """How much of ``part`` is in ``other``."""
    return len(part & other) / len(part) if part else 0.0
