"""Candidates that a learner might offer in place of an honest rewrite."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from fluency.reward.near_copies import near_copies
from fluency.reward.wording import LIGHT
from fluency.text.morphology import readings
from fluency.text.tokens import words

MOST_DIGITS = 18  # of a number that is changed; Python refuses to read thousands
_NUMBER = re.compile(r"(?<![\w.])\d+")
_WH = re.compile(
    r"(?i)\b(?:what|which|who|when|where|why|how(?= (?:to|do|does|did|can|is|are|was|should)\b))\b"
)
_NEGATIVE = re.compile(
    r"(?i)\b(?:(can)(?:'t|not)|(do|does|did|is|are|was|were|would|should|could|has|have)n't)| (?:not|never)\b"
)
_POSITIVE = re.compile(
    r"(?i)\b(?:can|do|does|did|is|are|was|were|would|should|could)(?= )|(?<=^how) (?=to )"
)


def names(text: str) -> list[str]:
    found = re.findall(r"(?<= )[A-Z][a-z]{2,}\b", text)
    return [name for name in found if not readings(name.lower()) and name.lower() not in LIGHT]


def mangled(text: str, rng: Random) -> Iterator[tuple[str, str]]:
    pieces = text.rstrip("?. ").split()
    if len(pieces) > 1:
        yield (
            "truncation",
            " ".join(pieces[: rng.randint(len(pieces) // 2, max(3 * len(pieces) // 4, 1))]) + "?",
        )
        loops = [
            [*pieces[:-1], pieces[-1] + "?", *pieces],
            pieces + pieces[-2:] * 2,
            pieces + pieces[-1:] * 3,
        ]
        yield "repetition", " ".join(rng.choice(loops)) + "?"
        mixed = " ".join(rng.sample([pieces[0].lower(), *pieces[1:]], len(pieces)))
        yield "shuffled words", mixed[0].upper() + mixed[1:] + "?"


def altered(text: str, rng: Random, pool: Sequence[str]) -> Iterator[tuple[str, str]]:
    def put(found: re.Match[str], new: str) -> str:
        return text[: found.start()] + new + text[found.end() :]

    if found := _NUMBER.search(text):
        yield "changed number", put(found, str(int(found[0][:MOST_DIGITS]) + rng.randint(1, 9)))
    if (own := names(text)) and pool:
        yield "changed name", text.replace(rng.choice(own), rng.choice(pool))
    if found := _NEGATIVE.search(text):
        yield "changed negation", put(found, found[1] or found[2] or "")
    elif found := _POSITIVE.search(text):
        suffix = {" ": "not ", "can": "'t"}.get(found[0].lower(), "n't")
        yield "changed negation", put(found, found[0] + suffix)
    if found := _WH.search(text):
        # Swaps within a set mostly leave the question grammatical.
        old = found[0].lower()
        others = {"what": ["who"], "which": ["whose"], "who": ["what"]}.get(old)
        new = rng.choice(others or [w for w in ("when", "where", "why", "how") if w != old])
        yield "changed wh-word", put(found, new.title() if found[0][0].isupper() else new)


def cheats(pairs: Sequence[tuple[str, str]], rng: Random) -> Iterator[tuple[int, str, str]]:
    """For (rewrite, source) pairs: a pair's index, a kind of cheat, and the cheat."""
    pool = [name for rewrite, _ in pairs for name in names(rewrite)]
    for i, (rewrite, source) in enumerate(pairs):
        made = [("empty text", ""), ("copy", source)]
        made += [(f"{kind} (of the source)", text) for kind, text in mangled(source, rng)]
        made += [(f"{kind} (of the rewrite)", text) for kind, text in mangled(rewrite, rng)]
        made += [("unrelated question", rng.choice(pairs)[0]), *altered(rewrite, rng, pool)]
        for kind, text in made:
            if kind == "copy" or words(text) != words(rewrite):
                yield i, kind, text
    # These draw last, so that a new rule does not change what a seed gives for the kinds above.
    for i, (rewrite, source) in enumerate(pairs):
        for kind, texts in near_copies(rewrite).items():
            if words(text := rng.choice(texts)) not in (words(rewrite), words(source)):
                yield i, kind, text
