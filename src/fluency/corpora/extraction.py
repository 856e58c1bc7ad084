"""Wilson's corpus construction: one speaker's questions, from transcripts."""

import os
import re
import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fluency.core.errors import CountedWarning, FluencyError, unknown
from fluency.corpora.catalogue import is_corpus
from fluency.corpora.sources import read
from fluency.io import folders
from fluency.io.reader import Source
from fluency.io.table import Row, Table
from fluency.io.transcripts import LAYOUTS, named_format, read_turns
from fluency.io.transcripts.turn import Turn
from fluency.text import asking
from fluency.text.questions import WH_WORDS, WILSON_WH

TUTORS = ("tutor", "teacher", "instructor", "t", "assistant")
TAKES = ("wh", "questions", "turns")
DETAILS = ("text", "kind", "speaker", "file", "line", "time", "group", "context_id")
REPEAT, OTHERS = "repeat", "others"  # reasons to leave a question out, beside its kind
_EVERYONE = "all"
_NUMBER = re.compile(r"[ _-]?\d{1,9}\Z")  # "Tutor 2" is a tutor
_LISTED_SPEAKERS = 8  # in a message, which is one line


def extract(
    transcripts: Any,
    speaker: str | Collection[str] | None = None,
    *,
    wh: Collection[str] = WILSON_WH,
    unique: bool = False,
    take: str = "wh",
) -> list[str]:
    """The wh-questions that a speaker asks, without openers such as "Now" or "So,".

    ``transcripts`` is a file ("Tutor: ..." lines, a table with ``speaker`` and ``text``, SRT,
    WebVTT, CHAT or a chat log), a folder, a corpus's name, or a list of lines or of dicts.
    ``speaker`` is one name or several, and defaults to the tutor or teacher; ``"all"`` keeps
    everyone. Text with no speakers is searched whole. ``take="questions"`` keeps every kind
    of question, and ``take="turns"`` whole turns.
    """
    rows = extract_rows(transcripts, speaker, wh=wh, unique=unique, take=take)
    return [row["text"] for row in rows]


def extract_rows(
    transcripts: Any,
    speaker: str | Collection[str] | None = None,
    *,
    wh: Collection[str] = WILSON_WH,
    unique: bool = False,
    take: str = "wh",
    history: int = 0,
) -> list[Row]:
    """``extract``, with a dict for each text, in the form that a ``Ranker`` reads.

    Each has ``text``, ``kind``, ``speaker``, ``file``, ``line``, ``time``, ``group`` (its
    dialogue) and ``context_id`` (its turn). ``history`` adds up to that many preceding turns.
    """
    extraction = Extraction(speaker, wh, unique, take, history)
    rows = extraction.rows(transcripts)
    extraction.check_speakers()
    return rows


class Extraction:
    """Takes texts from one transcript after another, and counts what it leaves.

    Attributes:
        left_out: The number of questions for each reason: a kind, REPEAT or OTHERS.
        others: The speakers of the questions counted under OTHERS.
        problems: Why each transcript that was passed over could not be used.
    """

    def __init__(
        self,
        speaker: str | Collection[str] | None,
        wh: Collection[str],
        unique: bool,
        take: str,
        history: int,
    ) -> None:
        self._wh = [word.strip().lower() for word in (wh.split(",") if isinstance(wh, str) else wh)]
        for word in self._wh:
            if word not in WH_WORDS:
                raise unknown("wh-word", word, WH_WORDS)
        if take not in TAKES:
            raise unknown("thing to take", take, TAKES)
        if history < 0:
            raise FluencyError(f"history is {history}; give a number of turns, 0 or more")
        names = [speaker] if isinstance(speaker, str) else speaker or []
        self._wanted = {name.strip().lower(): name for name in names if name}
        self._unique, self._take, self._history = unique, take, history
        self._unmet = set(self._wanted) - {_EVERYONE}
        self._speakers = Counter[str]()
        self._seen: set[str] = set()
        self.left_out = Counter[str]()
        self.others = Counter[str]()
        self.problems: list[str] = []

    def rows(self, transcripts: Any, skip: bool = False) -> list[Row]:
        """Of a transcript, or of each in a folder. With ``skip``, a bad one is passed over."""
        rows = []
        for transcript in _each(transcripts):
            try:
                rows += self._rows(_open(transcript))
            except (FluencyError, OSError) as error:
                if not skip:
                    raise
                self.problems.append(str(error))
        return rows

    def _rows(self, table: Table) -> list[Row]:
        turns = read_turns(table, self._wanted)
        chosen = self._choose(table.name, turns)
        tutors = _called(turns, TUTORS) or chosen
        rows = []
        for index, turn in enumerate(turns):
            if turn.speaker not in chosen:
                self._pass_over(turn)
                continue
            group = f"{table.name}#{turn.dialogue}" if turn.dialogue else table.name
            shared: Row = {"group": group, "context_id": f"{table.name}:{index + 1}"}
            if self._history:
                before = turns[max(index - self._history, 0) : index]
                shared["history"] = [
                    {
                        "speaker": "tutor" if earlier.speaker in tutors else "student",
                        "text": earlier.text,
                    }
                    for earlier in before
                    if earlier.dialogue == turn.dialogue
                ]
            for text, kind, start in self._taken(turn):
                place = turn.places[bisect_right(turn.starts, start) - 1]
                own = {"text": text, "kind": kind, "speaker": turn.speaker, "file": table.name}
                rows.append({**own, **place._asdict(), **shared})
        return rows

    def check_speakers(self) -> None:
        """After the last transcript: a speaker who was in none of them is a slip."""
        if self._unmet and self._speakers:
            raise _no_speaker("the input", [self._wanted[min(self._unmet)]], self._speakers)

    def _taken(self, turn: Turn) -> Iterator[asking.Question]:
        whole = [asking.Question(turn.text.replace("\n", " "), "turn", 0)]
        for found in whole if self._take == "turns" else asking.questions(turn.text):
            if not self._fits(found.kind):
                self.left_out[found.kind] += 1
            elif found.text in self._seen:
                self.left_out[REPEAT] += 1
            else:
                if self._unique:
                    self._seen.add(found.text)
                yield found

    def _fits(self, kind: str) -> bool:
        return kind in self._wh if self._take == "wh" else kind != asking.UNMARKED

    def _pass_over(self, turn: Turn) -> None:
        asked = (question.kind != asking.UNMARKED for question in asking.questions(turn.text))
        if count := 1 if self._take == "turns" else "?" in turn.text and sum(asked):
            self.left_out[OTHERS] += count
            self.others[turn.speaker.lower() or "unnamed"] += count

    def _choose(self, name: str, turns: Sequence[Turn]) -> set[str]:
        speakers = {turn.speaker for turn in turns}
        counts = Counter(turn.speaker.lower() for turn in turns)
        chosen = set() if self._wanted else _called(turns, TUTORS)
        for wanted in self._wanted:
            exact = {speaker for speaker in speakers if speaker.lower() == wanted}
            if found := exact or _called(turns, [wanted]):
                chosen |= found
                self._unmet.discard(wanted)
        if _EVERYONE in self._wanted or (not self._wanted and speakers <= {""}):
            chosen = speakers
        elif not chosen:
            raise _no_speaker(name, list(self._wanted.values()) or ["Tutor"], counts)
        self._speakers += counts
        return chosen


def _each(source: Any) -> list[Any]:
    """A folder's files are separate transcripts. Recordings often lie beside them."""
    if isinstance(source, str | os.PathLike):
        source = Source(os.fspath(source))
    if not isinstance(source, Source) or not os.path.isdir(source.path) or is_corpus(source.path):
        return [source]
    files = [os.fspath(path) for path in folders.files_in(Path(source.path))]
    usable = [
        file for file in files if source.format or named_format(file) or folders.is_table(file)
    ]
    if not usable:
        raise FluencyError(f"the folder {source.path} holds no transcripts; name one that does")
    if len(usable) < len(files):
        what = f"in {source.path} had no transcript's ending, and went unread"
        warnings.warn(CountedWarning(len(files) - len(usable), "file", what), stacklevel=2)
    return [replace(source, path=file) for file in usable]


def _open(source: Any) -> Table:
    """Blank lines are kept, since they end a cue or a paragraph."""
    if isinstance(source, Source):
        format = source.format or ("text" if named_format(source.path) else None)
        source = replace(source, format=format, keep_blank=True)
    return read(source, LAYOUTS, "transcript")


def _called(turns: Sequence[Turn], names: Collection[str]) -> set[str]:
    """The speakers who go by one of the names, with or without a number."""
    return {
        speaker
        for speaker, aliases in {(turn.speaker, turn.aliases) for turn in turns}
        for alias in (speaker, *aliases)
        if alias and (alias.lower() in names or _NUMBER.sub("", alias.lower()) in names)
    }


def _no_speaker(name: str, wanted: list[str], speakers: Counter[str]) -> FluencyError:
    listed = ", ".join(who for who, _ in speakers.most_common(_LISTED_SPEAKERS) if who) or "none"
    return FluencyError(
        f"{name} has no speaker {' or '.join(map(repr, wanted))} (its speakers: {listed}); "
        "name one with --speaker, or use --speaker all"
    )
