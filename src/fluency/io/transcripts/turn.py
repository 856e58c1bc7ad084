"""A turn of a dialogue, whatever file it came from."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from fluency.text.asking import starts_question, without_emphasis

_TERMINAL = re.compile(r"\x1b\[[\d;]*m|\x00")  # colours and padding in a captured log
# Only where it hides a sentence's end: elsewhere, as in "What does <b> do?", a tag is the subject.
_ELEMENT = re.compile(
    r"<(p|div|span|li|b|i|u|em|strong)(?: [^<>]{0,200})?>((?:(?!</?\1>).){0,2000}[.?!]) *</\1>"
)
_HTML_SPACE = re.compile(r"(?<=[.?!])(?:\s?(?:&nbsp;|<br ?/?>))+")
_ITEM = re.compile(r"(?:[-*\u2022>]|#+|\d{1,2}[.)]) (?=[A-Z])")
_FINISHED = re.compile(r"""[.?!]["'\u201d\u2019)]*\Z""")


class Place(NamedTuple):
    line: int  # or row
    time: str = ""


def undecorated(text: str) -> str:
    text = _TERMINAL.sub("", text)
    if "</" in text:  # from the inside out, for emphasis within a paragraph
        text = _ELEMENT.sub(r"\2 ", _ELEMENT.sub(r"\2 ", text))
    return without_emphasis(_HTML_SPACE.sub(" ", text))


@dataclass
class Turn:
    """``aliases`` are the speaker's other names, such as a role. ``starts[i]`` is where in
    ``text`` the words from ``places[i]`` begin."""

    speaker: str
    aliases: tuple[str, ...] = ()
    dialogue: str = ""
    places: list[Place] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    _pieces: list[str] = field(default_factory=list)
    _gap: bool = False

    @property
    def text(self) -> str:
        """With single spaces, and a line break only where the layout ends a sentence."""
        return "".join(self._pieces)

    @property
    def finished(self) -> bool:
        """Whether it ends with the end of a sentence."""
        return bool(self._pieces and _FINISHED.search(self._pieces[-1]))

    def add(self, said: str, place: Place) -> "Turn":
        for line in undecorated(said).splitlines() or [""]:
            line = " ".join(line.split())
            if not line:
                self._gap = True
                continue
            item = _ITEM.match(line)
            line = line[item.end() :] if item else line
            if self._pieces:
                runs_on = self._pieces[-1].endswith(",")
                apart = item or starts_question(line) or (self._gap and line[0].isupper())
                line = ("\n" if apart and not runs_on else " ") + line
            self.starts.append(self.starts[-1] + len(self._pieces[-1]) if self._pieces else 0)
            self.places.append(place)
            self._pieces.append(line)
            self._gap = False
        return self
