"""Moves that cut what a speaker took back, with the words that signalled it."""

from collections.abc import Iterator

from fluency.grammar.sentence import AUXILIARIES, Sentence, Span
from fluency.reward.learning.moves import Edits
from fluency.reward.wording import LIGHT, corrections
from fluency.text.questions import WH_WORDS

LONGEST_RETRACTION = 5  # words that a speaker takes back, short of saying one of them again
SHORT_REPAIR = 4  # words; so few at the end stand for a part of the question, not all of it
_HESITATIONS = frozenset("um umm uh uhh er erm eh ah hmm".split())


def _cues(s: Sentence) -> Iterator[Span]:
    spots = [i for i, word in enumerate(s.lower) if word[0].isalnum()]
    for first, after in corrections([s.words[i] for i in spots]):
        if after < len(spots):
            yield spots[first], spots[after]


def _widened(s: Sentence, first: int, after: int) -> Span:
    """A marker, with the punctuation round it."""
    while first and s.words[first - 1] in (",", "-", "--", "...", "?", "."):
        first -= 1
    while after < len(s.words) and s.words[after] in (",", "-", "--", "...", "?", "."):
        after += 1
    return first, after


def _kind(s: Sentence, i: int) -> str:
    """Coarse enough that a word and its correction are mostly of one kind."""
    if s.lower[i] in WH_WORDS:
        return "wh"
    return s.tags[i][:2] if s.lower[i] in LIGHT or s.tags[i][:2] in ("CD", "VB") else "content"


def _starts(s: Sentence, first: int, after: int) -> list[int]:
    """Where the words that were taken back may begin: at one like the correction's first."""
    opens = {*s.lower[after : after + 2]} & {*WH_WORDS} or s.lower[after] in AUXILIARIES
    again = (
        [0] if opens and len(s.words) - after >= max(min(SHORT_REPAIR, first), first / 2) else []
    )
    same = [i for i in range(first) if s.lower[i] == s.lower[after]][-1:]
    near = list(range(max(first - LONGEST_RETRACTION, 0), first))
    if same and (same[0] in near or s.lower[same[0]] not in LIGHT or again):
        return [*again, *same]
    near = [i for i in near if not (i > 1 and s.words[i - 1].istitle() and s.words[i].istitle())]
    near = [i for i in near if opens or {*WH_WORDS}.isdisjoint(s.lower[i:first])]
    alike = [i for i in near if _kind(s, i) == _kind(s, after)]
    return [*again, *(alike or near)]


def _cuts(s: Sentence, first: int, after: int) -> Edits:
    hesitates = all(word in _HESITATIONS for word in s.lower[first:after] if word.isalpha())
    first, after = _widened(s, first, after)
    if after < len(s.words):
        only_marker = [first] if hesitates or not first else []
        yield from ((start, after, []) for start in [*_starts(s, first, after), *only_marker])


def drop_correction(s: Sentence, at: range) -> Edits:
    """Who founded GTE, no sorry, Telnet? -> Who founded Telnet?"""
    for first, after in _cues(s):
        yield from _cuts(s, first, after)


def cut_disfluency(s: Sentence, at: range) -> Edits:
    """What port does FTP, make that SFTP, use? -> What port does SFTP, use?"""
    if at.start and not any(first < at.stop + 1 and at.start <= after for first, after in _cues(s)):
        for after in (at.stop, at.stop + 1, at.stop - 1):
            if at.start < after:
                yield from _cuts(s, at.start, after)
    for i in range(max(at.start, 1), len(s.words) - SHORT_REPAIR):
        if s.lower[i] in WH_WORDS:
            yield 0, i, []


def _answers(s: Sentence, i: int, j: int) -> bool:
    """Whether word ``j`` plainly corrects word ``i``, however far off that is."""
    if s.lower[j] in WH_WORDS:
        return s.lower[i] in WH_WORDS
    if s.lower[j] in LIGHT:
        return False
    names = i > 0 and s.words[i].istitle() and s.words[j].istitle() and not s.words[i - 1].istitle()
    return names or s.lower[i] == s.lower[j] or s.tags[i] == s.tags[j] == "CD"


def put_correction(s: Sentence, at: range) -> Edits:
    """When did the war end, no sorry, where? -> Where did the war end?"""
    for first, after in (_widened(s, *cue) for cue in _cues(s)):
        said = s.words[after:]
        if 0 < len(said) <= SHORT_REPAIR:
            for start in (i for i in range(first) if _answers(s, i, after)):
                for end in range(start + 1, min(start + len(said) + 2, first)):
                    yield start, len(s.words), [*said, *s.words[end:first]]
