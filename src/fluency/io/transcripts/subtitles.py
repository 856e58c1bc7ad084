"""SubRip (SRT) and WebVTT, parsed by webvtt-py."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any

from fluency.core.errors import FluencyError
from fluency.io.transcripts.labelled import Line
from fluency.io.transcripts.turn import Place

TIMING = re.compile(r"\s*(?:\d+:)?(\d+):(\d+)[\d.,:]*\s*-+ ?>")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s([^<>]*)>")
_WORD_TIME = re.compile(r"<\d+:[\d:.]+>")
# By name, since webvtt-py's own rule would also take the "< x >" out of "Is 3 < x > 1?".
_TAG = re.compile(
    rf"</?(?:[biuv]|rt|ruby|lang|font|c)(?:\.[\w.-]+)?>|<(?:font|lang) [^<>]*>|{_WORD_TIME.pattern}"
    r"|\{\\[^{}]*\}",
    re.I,
)
_SOUND = re.compile(r"\s*\[[^\[\]]*\]\s*")  # "[music]"
_CUE_FORM = {
    "srt": "give it a number, and times as in 00:00:01,000 --> 00:00:03,000",
    "vtt": "write its times as in 00:00:01.000 --> 00:00:03.000",
}


def lines(name: str, format: str, text: Sequence[str]) -> Iterator[Line]:
    """The lines of each cue, at the cue's start time."""
    # Captions that appear word by word scroll: each cue repeats the last one's line.
    scrolling = any(map(_WORD_TIME.search, text))
    last = None
    for number, cue in _cues(name, format, text):
        for offset, line in enumerate(cue.lines, 1):
            pieces = _VOICE.split(line)
            for voice, said in zip([None, *pieces[1::2]], pieces[::2], strict=True):
                said = html.unescape(_TAG.sub("", said)).strip()
                if _SOUND.fullmatch(said) or (scrolling and said == last):
                    said = ""
                if said or voice:
                    speaker = voice and html.unescape(voice).strip()
                    yield Line(said.removeprefix(">> "), Place(number + offset, cue.start), speaker)
                last = said or last


def _cues(name: str, format: str, text: Sequence[str]) -> Iterator[tuple[int, Any]]:
    """Each cue with the number of its timing line. webvtt-py skips a damaged cue; this refuses it."""
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    first = next((i for i, line in enumerate(text) if line.strip()), 0)
    try:
        cues = webvtt.from_buffer([text[first].strip(), *text[first + 1 :]], format)
    except (MalformedFileError, MalformedCaptionError) as error:
        start = "WEBVTT" if format == "vtt" else "a cue's number, and its times on the next line"
        raise FluencyError(
            f"{name} is not valid {format.upper()} ({error}); it should begin with {start}"
        ) from None
    parsed = (cue for cue in cues.captions if any(map(str.strip, cue.lines)))
    cue = next(parsed, None)
    for number, line in enumerate(text, 1):
        if not (timing := TIMING.match(line)):
            continue
        if cue and (cue.start_time.minutes, cue.start_time.seconds) == (
            int(timing[1]),
            int(timing[2]),
        ):
            yield number, cue
            cue = next(parsed, None)
        elif any(map(str.strip, text[number : number + 1])):
            raise FluencyError(f"{name}, line {number}: this cue is damaged; {_CUE_FORM[format]}")
    if cue:
        raise FluencyError(f"{name}: the cue at {cue.start} is damaged; {_CUE_FORM[format]}")
