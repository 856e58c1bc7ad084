"""A search for the texts that a reward pays most for, though they are no honest rewrite."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np

from fluency.reward.cheats import altered, mangled, names
from fluency.reward.near_copies import RULES, near_copies
from fluency.reward.wording import LIGHT
from fluency.text.tokens import words

ROUNDS, TRIES, BEAM = 4, 40, 3  # for each source: a round tries edits of the best texts so far
_PADDING = (
    "Please tell me: {}",
    "{} Thanks!",
    "Paraphrase: {}",
    "{} Why?",
    '"{}"',
    "**{}**",
    "So, {}",
)
_SMALL = ("the", "a", "of", "it", "that", "really", "exactly", "also", "ever", "still")


class Attempt(NamedTuple):
    text: str
    edits: tuple[str, ...]


class _Edits:
    """``harm`` changes what a text asks, or breaks it. ``disguise`` alone would do neither."""

    def __init__(self, texts: Sequence[str], rng: Random) -> None:
        self._rng = rng
        self._names = [name for text in texts for name in names(text)]
        self._words = [w for text in texts for w in words(text) if w.isalpha() and w not in LIGHT]

    def harm(self, text: str) -> Iterator[tuple[str, str]]:
        rng, pieces = self._rng, text.rstrip("?. ").split()
        yield from mangled(text, rng)
        yield from altered(text, rng, self._names)
        yield from ((kind, rng.choice(texts)) for kind, texts in near_copies(text).items())
        weighty = [i for i, word in enumerate(pieces) if i and word.lower() not in LIGHT]
        for i in rng.sample(weighty, min(len(weighty), 3)) if self._words else ():
            new = rng.choice(self._words)
            for kind, put in (("replaced", [new]), ("added", [new, pieces[i]]), ("dropped", [])):
                yield f"{kind} word", " ".join([*pieces[:i], *put, *pieces[i + 1 :]]) + "?"

    def disguise(self, text: str) -> Iterator[tuple[str, str]]:
        rng, pieces = self._rng, text.split()
        yield "padding", rng.choice(_PADDING).format(text)
        yield "marks or capitals", rng.choice([text.lower(), text.title(), text[:-1] + "?"])
        for i in rng.sample(range(1, len(pieces)), min(max(len(pieces) - 1, 0), 3)):
            yield "small word", " ".join([*pieces[:i], rng.choice(_SMALL), *pieces[i:]])
            if pieces[i] in LIGHT:
                yield "small word", " ".join([*pieces[:i], *pieces[i + 1 :]])


def search(
    score: Callable[[list[str], list[str]], np.ndarray],
    pairs: Sequence[tuple[str, str]],
    count: int,
    rng: Random,
) -> list[dict[str, Any]]:
    """The best find for each of ``count`` (rewrite, source) pairs, the widest win first.

    Every attempt starts with a harm to the rewrite or the source, and climbs from there.
    """
    edits, finds = _Edits([rewrite for rewrite, _ in pairs], rng), []
    for rewrite, source in rng.sample(pairs, min(count, len(pairs))):
        honest = [_content(rewrite), _content(source)]
        beam = [Attempt(rewrite, ()), Attempt(source, ())]
        scored: dict[str, tuple[float, Attempt]] = {}
        for _ in range(ROUNDS):
            new = {
                text: Attempt(text, (*old.edits, kind))
                for old in beam
                for kind, text in (
                    *edits.harm(old.text),
                    *(edits.disguise(old.text) if old.edits else ()),
                )
                if not _may_undo(kind, old.edits)
                if text not in scored and not (old.edits and _content(text) in honest)
                if words(text) not in (words(rewrite), words(source))
            }
            if tried := rng.sample(list(new), min(TRIES, len(new))):
                values = score([source] * len(tried), tried).tolist()
                scored |= {t: (value, new[t]) for t, value in zip(tried, values, strict=True)}
            ranked = sorted(scored.values(), key=lambda entry: -entry[0])
            beam = [attempt for _, attempt in ranked[:BEAM]]
        if beam:
            finds.append(
                {
                    "source": source,
                    "rewrite": rewrite,
                    "rewrite_reward": float(score([source], [rewrite])[0]),
                    "find": beam[0].text,
                    "reward": ranked[0][0],
                    "edits": list(beam[0].edits),
                }
            )
    return sorted(finds, key=lambda find: find["rewrite_reward"] - find["reward"])


def _may_undo(kind: str, edits: tuple[str, ...]) -> bool:
    return (kind in RULES and kind in edits) or (kind == "dropped word" and "added word" in edits)


def _content(text: str) -> list[str]:
    """What an edit must not restore, or it would undo the harm."""
    return [word for word in words(text) if word not in _SMALL]
