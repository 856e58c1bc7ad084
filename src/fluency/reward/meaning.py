"""How far a candidate keeps its source's meaning, and whether it says it anew. Each is 0 to 1."""

import re
from difflib import get_close_matches
from itertools import pairwise
from os.path import commonprefix

from wordfreq import zipf_frequency

from fluency.grammar.sentence import AUXILIARIES
from fluency.reward.contrasts import COMPARISONS, OPPOSITES, QUANTITIES, UNITS
from fluency.reward.wording import (
    ARTICLES,
    FILLERS,
    HEAVIEST,
    LIGHT,
    LONGEST_WORD,
    NEGATIONS,
    Wording,
    entry,
)
from fluency.text.morphology import readings

_RELATIONS = frozenset(["to", "from", "by", "on", "than", "into", "before", "after"])
_ROLELESS = LIGHT - _RELATIONS
_CONTRASTS = (OPPOSITES, COMPARISONS, QUANTITIES, UNITS)
_LABEL = re.compile(r"\W*((?:[A-Za-z']+ ){0,4}[A-Za-z]+)\W*:\W*\s")
_FRAME = re.compile(
    r"(?i)(?:please )?(?:(?:can|could|would|will) you (?:please )?(?:tell me|explain|say)|tell me"
    r"|(?:do you|does anyone) know|is it (?:true|the case) that|i wonder|i(?:'d| would) like to know)\b"
)
_WORDY = re.compile(r"(?i)\bwhether it(?: is|['’]s) (?:true|the case) that\b")
_SLIP = re.compile(
    r"\b(?:a (?!one|once|eu|and\b|or\b|is\b|in\b)[aeio][a-z]+|an [b-df-gj-np-tv-z][aeiouylrh][a-z]+"
    r"|(?:does|is|was|has) (?:you|we|they)|(?:are|were) (?:it|he|she))\b"
)

# Two stems are one word if they begin alike (derivation), or are spelt nearly alike (a mended typo).
LEAST_STEM = 4  # letters; shorter words begin alike by chance
SHARED_START = 0.7  # of the shorter stem
NEAR_SPELLING = 0.8  # difflib's ratio: about one letter in five may differ
NO_WORD, COMMON_WORD = 1.3, 3.0  # Zipf frequencies

# How much a word counts that the speaker may have taken back.
BEFORE_RESTART = 0.1  # the whole question began again, so it is almost surely not meant
BEFORE_CORRECTION = 0.4  # only the last few words were taken back, and we don't know which

# What is left of the meaning after each change.
ADDED_FACT = 0.35  # a new number or name makes it a question about something else
LOST_FACT = 0.55  # milder: the question is only vaguer
CHANGED_NEGATION = 0.1  # it asks the opposite
CHANGED_ANSWER_KIND = 0.15  # "when" for "where"
CHANGED_WH_WORD = 0.7  # "what time" for "when": probably the same question
SWAPPED_ROLES = 0.25  # not lower, as a symmetric relation may be turned round
# A source that is only a phrase, such as "Cropping a video", most often asks how.
PHRASE_AS_WHAT = 0.8  # the next likeliest reading
PHRASE_AS_OTHER = 0.5
PHRASE_AS_NO_QUESTION = 0.5  # it is still not mended

# Moving one phrase breaks a pair or two of neighbours, and a longer question has room for more.
FREE_BREAKS, FREE_SHARE = 1.5, 0.25
BROKEN_PAIR = 0.6  # for each beyond those: a shuffle soon nears 0

WASTE = 0.5  # for each loop, stutter, stray symbol or correction marker
MOST_STRAY, MOST_MARKERS = 3, 2  # one run of symbols, or one long marker, is a single fault
_REPEATABLE, FREE_REPEATS = ",'\"-", 3  # a rewrite may well need a few more of these
_ORDINARY = "?.,'\"-()/:"
ENDINGLESS = 3  # letters that are compared, to tell a changed ending from another word


def _begin_alike(a: str, b: str) -> bool:
    return len(commonprefix([a, b])) >= max(LEAST_STEM, SHARED_START * min(len(a), len(b)))


def _misspelt(stem: str) -> bool:
    """Whether it is rare enough to be a typo."""
    return entry(stem)[1] == HEAVIEST


def _shared(source: Wording, candidate: Wording) -> set[str]:
    """The stems that both have, allowing for derived words and mended spellings."""
    ours, theirs = set(source.stems), set(candidate.stems)
    found = ours & theirs
    for one, other in ((source, theirs), (candidate, ours)):  # "data base" and "database"
        for a, b in pairwise(one.words):
            if (whole := a + b) in other:
                found |= {entry(a)[0], entry(b)[0], whole}
    lost = sorted(stem for stem in ours - found if stem.isalpha() and len(stem) >= LEAST_STEM)
    for stem in sorted(theirs - found) if lost else ():
        close = [s for s in lost if _begin_alike(s, stem)]
        close = close or list(filter(_misspelt, get_close_matches(stem, lost, 1, NEAR_SPELLING)))
        if close and (stem not in candidate.names or _misspelt(close[0])):
            found |= {stem, close[0]}
    return found


class Match:
    def __init__(self, source: Wording, candidate: Wording) -> None:
        self.source, self.candidate = source, candidate
        self.shared = _shared(source, candidate)

    def overlap(self) -> float:
        """Losing the source's content costs more than adding to it, which a repair may need."""
        source, candidate = self.source, self.candidate
        doubt = BEFORE_RESTART if source.restarts else BEFORE_CORRECTION
        wanted = {
            stem: entry(word)[1] * (1 if i >= source.meant else doubt)
            for i, (word, stem) in enumerate(zip(source.words, source.stems, strict=True))
        }
        given = {
            stem: entry(word)[1]
            for word, stem in zip(candidate.words, candidate.stems, strict=True)
        }
        recall, precision = (
            sum(weight for stem, weight in side.items() if stem in self.shared)
            / (sum(side.values()) or 1)
            for side in (wanted, given)
        )
        return recall**2 * precision

    def cut_short(self) -> bool:
        """Whether the source's last weighty word is gone, and no new one could stand for it.

        A question may also end where its speaker broke off, to take back some earlier word.
        """
        source, theirs = self.source, self.candidate.weighty()
        if not self.shared.issuperset(theirs):
            return False
        endings = source.weighty()[-1:]
        first, correction = source.weighty(0, source.broke_off), source.weighty(source.broke_off)
        lost = set(first) - self.shared
        if len(lost) > len(correction) and set(theirs[-1:]).isdisjoint(correction):
            endings += first[-1:]
        return not self.shared.issuperset(endings)

    def replaces_fact(self) -> bool:
        """Whether a new name or number stands where another stood. Initials may stand for a name."""
        source, candidate = self.source, self.candidate
        for ours, theirs in ((source.numbers, candidate.numbers), (source.names, candidate.names)):
            lost, new = (
                {
                    before
                    for before, stem in pairwise(text.stems)
                    if stem in facts - self.shared
                    and not (stem.isalpha() and stem.upper() in text.text)
                }
                for text, facts in ((source, ours), (candidate, theirs))
            )
            if lost & new:
                return True
        return False

    def contrasts(self) -> bool:
        """Whether a word gave way to a listed opposite or another unit, and nothing moved.

        Moving things may undo it: "Is Ann younger than Tom?" for "Is Tom older than Ann?".
        """
        source, candidate = self.source, self.candidate
        ours, theirs = ({*text.words, *text.stems} for text in (source, candidate))
        opposed = (
            other for word in ours - theirs for table in _CONTRASTS for other in table.get(word, ())
        )
        kept = [[s for s in t.weighty() if s in ours and s in theirs] for t in (source, candidate)]
        return kept[0] == kept[1] and not (theirs - ours).isdisjoint(opposed)

    def reorders(self) -> bool:
        """Whether it only moves an auxiliary or changes articles, and so makes a question."""
        ours, theirs = (
            sorted((w for w in t.words if w not in ARTICLES), key=AUXILIARIES.__contains__)
            for t in (self.source, self.candidate)
        )
        first = self.candidate.words[0]
        return ours == theirs and (first in AUXILIARIES or first == self.candidate.wh)

    def respells(self) -> bool:
        """Whether it only puts a common word for one that is spelt nearly alike, and is no word."""
        ours, theirs = self.source.words, self.candidate.words
        changed = [(a, b) for a, b in zip(ours, theirs, strict=False) if a != b]
        if len(ours) != len(theirs) or len(changed) != 1:
            return False
        ((typed, mended),) = changed
        return (
            typed.isalpha()
            and typed in self.source.text  # as it is, in lower case: a name may be rare
            and len(typed) <= LONGEST_WORD
            and abs(len(typed) - len(mended)) <= 1
            and zipf_frequency(typed, "en") < NO_WORD
            and zipf_frequency(mended, "en") > COMMON_WORD
            and bool(get_close_matches(typed, [mended], cutoff=NEAR_SPELLING))
        )

    def facts(self) -> float:
        """What similarity misses: a changed number, name, negation, wh-word or role."""
        source, candidate, kept = self.source, self.candidate, 1.0
        meant = set(source.stems[source.meant :]) - self.shared
        for ours, theirs in ((source.numbers, candidate.numbers), (source.names, candidate.names)):
            added, lost = len(theirs - self.shared), len(ours & meant)
            kept *= ADDED_FACT**added * LOST_FACT**lost
        if self._negation_changed():
            kept *= CHANGED_NEGATION
        if not source.asks:
            if "manner" not in candidate.asks:
                kept *= PHRASE_AS_WHAT if candidate.wh in ("", "what") else PHRASE_AS_OTHER
            if not candidate.wh and AUXILIARIES.isdisjoint(candidate.words[:1]):
                kept *= PHRASE_AS_NO_QUESTION
        elif not source.asks & candidate.asks:
            kept *= CHANGED_ANSWER_KIND
        elif source.wh != candidate.wh:
            kept *= CHANGED_WH_WORD
        if self._swapped():
            kept *= SWAPPED_ROLES
        return kept

    def _negation_changed(self) -> bool:
        source, candidate = self.source, self.candidate
        fewest, most = source.negations(source.meant), source.negations()
        if source.markers and "but" in source.words:  # "sorry, not in Iran but in Iraq"
            fewest -= 1
        if not source.asks and "manner" in candidate.asks and ("can", "not") in source.repeats:
            fewest, most = fewest - 1, most - 1  # "Cannot update it" asks how one can
        return not fewest <= candidate.negations() <= most

    def _swapped(self) -> bool:
        """Whether two things traded places: "of the ball on the floor", "of the floor on the ball"."""
        ours, theirs = (
            [s for s, w in zip(t.stems, t.words, strict=True) if w not in _ROLELESS]
            for t in (self.source, self.candidate)
        )
        if sorted(ours) != sorted(theirs):
            return False
        moved = [i for i, (a, b) in enumerate(zip(ours, theirs, strict=True)) if a != b]
        return len(moved) == 2 and moved[1] - moved[0] > 1

    def order(self) -> float:
        """Moving a phrase breaks a few of the source's word pairs; a shuffle breaks nearly all."""
        ours, theirs = self.source.stems, self.candidate.stems
        known, near = set(ours), set(pairwise(ours))
        pairs = [pair for pair in pairwise(theirs) if known.issuperset(pair)]
        broken = sum(pair not in near for pair in pairs)
        return BROKEN_PAIR ** max(broken - FREE_BREAKS - FREE_SHARE * len(pairs), 0)

    def economy(self) -> float:
        """Below 1 for words that loop, a second question, or stray symbols."""
        source, candidate = self.source, self.candidate
        twice = [(key, n) for key, n in candidate.repeats.items() if n > 1]
        loops = sum(max(n - max(source.repeats[key], 1), 0) for key, n in twice)
        stutters = sum(
            a == b and (a, b) not in source.repeats for a, b in pairwise(candidate.stems)
        )
        stray = 0
        for symbol, n in candidate.symbols.items():
            spare = FREE_REPEATS if symbol in _REPEATABLE else 0
            stray += max(n - max(source.symbols[symbol], 1) - spare, 0)
            if symbol not in source.symbols and symbol not in _ORDINARY:
                stray += 1
        markers = min(candidate.markers, MOST_MARKERS)
        return WASTE ** (loops + stutters + min(stray, MOST_STRAY) + markers)

    def copies(self) -> bool:
        """Even with other capitals, punctuation or an added "please"."""
        ours, theirs = self.source.spoken, self.candidate.spoken
        return "".join(ours) == "".join(w for w in theirs if w not in FILLERS or w in ours)

    def pads(self) -> bool:
        """Whether it only adds words to the source, or wraps it in a frame that fits any question."""
        if (frame := _FRAME.match(self.candidate.text)) and not _FRAME.match(self.source.text):
            inside = Wording(self.candidate.text[frame.end() :])
            known = {*self.source.words, *self.source.stems, *LIGHT, "whether"}
            return all(known & {word, *readings(word).values()} for word in inside.words)
        rest = iter(self.candidate.spoken)
        return all(word in rest for word in self.source.spoken)

    def frames(self) -> int:
        """How many empty phrases it brings in: "Can you tell me", "whether it is true that"."""
        ours, theirs = self.source.text, self.candidate.text
        return sum(bool(find(theirs) and not find(ours)) for find in (_FRAME.match, _WORDY.search))

    def labels(self) -> bool:
        """Whether it opens with a label of its own: "Paraphrase: ..."."""
        found = _LABEL.match(self.candidate.text)
        return found is not None and found[1].lower() not in self.source.text.lower()

    def tinkers(self) -> bool:
        """Whether it only drops words, or fiddles with endings and small words.

        That is no paraphrase, though it may be a repair. A self-correction plainly needs one.
        """
        source, candidate = self.source, self.candidate
        if source.markers or sorted(source.words) == sorted(candidate.words):
            return False
        if candidate.wh and not source.wh:
            return False
        facts = candidate.numbers | candidate.names | NEGATIONS  # changing one is no way round this
        ours, theirs = (
            [
                w[:ENDINGLESS]
                for w, s in zip(t.words, t.stems, strict=True)
                if w not in LIGHT and s not in facts
            ]
            for t in (source, candidate)
        )
        rest = iter(ours)
        return all(word in rest for word in theirs)

    def slips(self) -> int:
        """New faults that a scorer may miss: "an force", "does you"."""
        theirs = set(_SLIP.findall(self.candidate.text))
        return len(theirs.difference(_SLIP.findall(self.source.text))) if theirs else 0
