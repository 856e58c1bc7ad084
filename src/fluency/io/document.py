"""One JSON document of any size, read a value at a time by the standard decoder."""

import json
import pickle
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from fluency.core.errors import FluencyError
from fluency.io.table import key

MAX_DEPTH = 100  # real data nests under 20 deep; Python's own limit is near 1,000
MAX_VALUE = 100_000_000  # characters of one row, which is held whole
TOO_DEEP = f"is nested more than {MAX_DEPTH} deep, the limit"
_TOKEN = 16  # characters: more than a cut "-Infinity", "\\u00e9" or "1e-" leaves at the end
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nests = [item for item in level if isinstance(item, dict | list)]
        if not nests:
            return False
        level = [i for nest in nests for i in (nest.values() if isinstance(nest, dict) else nest)]
    return True


def complaint(error: Exception) -> str:
    """Why the decoder failed, reading on from the place."""
    if isinstance(error, RecursionError):
        return TOO_DEEP
    return f"is not valid JSON ({getattr(error, 'msg', 'a number has too many digits')})"


class Document:
    def __init__(self, name: str, chunks: Iterable[str]) -> None:
        self._name = name
        self._chunks = iter(chunks)
        self._text, self._at = "", 0
        self._lines = 1  # that of the start of ``_text``

    def rows(self, lists: Collection[str]) -> Iterator[Any]:
        """The items of a list, or else objects, one after another.

        An object's member that ``lists`` names may be most of the file, so the object is given
        once for each of that member's items.
        """
        while mark := self._peek():
            if mark == "[":
                yield from (self._value() for _ in self._between("[", "]"))
            elif mark == "{" and lists:
                yield from self._object(lists)
            else:
                yield self._value()

    def _object(self, lists: Collection[str]) -> Iterator[dict[str, Any]]:
        members: dict[str, Any] = {}
        long, count = None, 0
        with tempfile.TemporaryFile() as items:  # members that follow the list belong in every row
            for _ in self._between("{", "}"):
                if self._peek() != '"':
                    raise self._refusal("is not valid JSON (Expecting a name in double quotes)")
                name = self._value()
                self._take(":")
                if long is None and key(name) in lists and self._peek() == "[":
                    long, members[name] = name, []
                    for _ in self._between("[", "]"):
                        pickle.dump(self._value(), items)
                        count += 1
                else:
                    members[name] = self._value()
            if long is None or not count:
                yield members
                return
            items.seek(0)
            for _ in range(count):
                yield {**members, long: [pickle.load(items)]}

    def _between(self, opening: str, closing: str) -> Iterator[None]:
        """Stop before each item."""
        self._take(opening)
        if self._peek() != closing:
            yield
            while self._peek() == ",":
                self._take(",")
                yield
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._refusal(f"is not valid JSON (Expecting {mark!r})")
        self._at += 1

    def _peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos + _TOKEN > len(self._text)
                if cut and self._more():
                    continue
                raise self._refusal(complaint(error), error.pos) from None
            except (ValueError, RecursionError) as error:
                raise self._refusal(complaint(error)) from None
            if end + _TOKEN > len(self._text) and self._more():  # a number may go on
                continue
            if end - self._at > 2 * MAX_DEPTH and too_deep(value):
                raise self._refusal(TOO_DEEP)
            self._at = end
            return value

    def _more(self) -> bool:
        """Double what is held, so that a long value is decoded only a few times."""
        held = len(self._text) - self._at
        if held > MAX_VALUE:
            raise self._refusal(
                f"starts a value of over {MAX_VALUE:,} characters, the limit for a row",
                remedy="name a list in it, as in --column data.question",
            )
        fresh, length = [], 0
        for chunk in self._chunks:
            fresh.append(chunk)
            length += len(chunk)
            if length > min(held, MAX_VALUE - held):
                break
        if length:
            self._lines += self._text.count("\n", 0, self._at)
            self._text, self._at = "".join([self._text[self._at :], *fresh]), 0
        return bool(length)

    def _refusal(
        self, problem: str, at: int | None = None, remedy: str = "mend it, or export it again"
    ) -> FluencyError:
        line = self._lines + self._text.count("\n", 0, self._at if at is None else at)
        return FluencyError(f"{self._name}, line {line} {problem}; {remedy}")
