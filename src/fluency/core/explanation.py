"""Why a text got its score."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from fluency.core.faults import Fault


@dataclass(frozen=True)
class Part:
    """What a token, bigram or feature contributed. ``span`` locates it in the text."""

    label: str
    value: float
    span: tuple[int, int] | None = None
    weak: bool = False


@dataclass(frozen=True)
class Explanation:
    """A score and its parts. ``text`` is the text as the scorer saw it."""

    text: str
    score: float
    parts: tuple[Part, ...]
    faults: tuple[Fault, ...] = ()

    def __iter__(self) -> Iterator[Part]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def weak_spans(self) -> list[tuple[int, int]]:
        """The weak stretches of the text, in order, with neighbours merged."""
        merged: list[tuple[int, int]] = []
        for start, end in sorted(part.span for part in self.parts if part.weak and part.span):
            if merged and not self.text[merged[-1][1] : start].strip():
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def __str__(self) -> str:
        """The text with its weak spots in [brackets]."""
        text = self.text
        for start, end in reversed(self.weak_spans()):
            text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
        return text

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values."""
        return asdict(self)


def locate(text: str, pieces: Iterable[str]) -> list[tuple[int, int] | None]:
    """Where each piece lies in the text, in order and ignoring case."""
    lowered = "".join(c.lower()[0] for c in text)
    spans: list[tuple[int, int] | None] = []
    position = 0
    for piece in pieces:
        start = lowered.find(piece.lower(), position)
        if start >= 0:
            position = start + len(piece)
        spans.append((start, position) if start >= 0 else None)
    return spans
