"""How far a candidate keeps its source's meaning, and whether it says it anew. Each is 0 to 1."""

import re
from difflib import get_close_matches
from itertools import pairwise
from os.path import commonprefix

from fluency.grammar.sentence import AUXILIARIES
from fluency.reward.wording import FILLERS, LIGHT, NEGATIONS, Wording, entry

_RELATIONS = frozenset(["to", "from", "by", "on", "than", "into", "before", "after"])
_ROLELESS = LIGHT - _RELATIONS
_SLIP = re.compile(
    r"\b(?:a (?!one|once|eu|and\b|or\b|is\b|in\b)[aeio][a-z]+|an [b-df-gj-np-tv-z][aeiouylrh][a-z]+"
    r"|(?:does|is|was|has) (?:you|we|they)|(?:are|were) (?:it|he|she))\b"
)


def _shared(source: Wording, candidate: Wording) -> set[str]:
    """The stems that both have, allowing for derived words and mended spellings."""
    ours, theirs = set(source.stems), set(candidate.stems)
    found = ours & theirs
    for one, other in ((source, theirs), (candidate, ours)):  # "data base" and "database"
        for a, b in pairwise(one.words):
            if (whole := a + b) in other:
                found |= {entry(a)[0], entry(b)[0], whole}
    lost = sorted(stem for stem in ours - found if stem.isalpha() and len(stem) > 3)
    for stem in sorted(theirs - found) if lost else ():
        close = [
            s for s in lost if len(commonprefix([s, stem])) >= max(4, 0.7 * min(len(s), len(stem)))
        ]
        close = close or [s for s in get_close_matches(stem, lost, 1, 0.8) if entry(s)[1] == 3]
        if close and not (stem in candidate.names and entry(close[0])[1] < 3):
            found |= {stem, close[0]}
    return found


class Match:
    def __init__(self, source: Wording, candidate: Wording) -> None:
        self.source, self.candidate = source, candidate
        self.shared = _shared(source, candidate)

    def overlap(self) -> float:
        """Losing the source's content costs more than adding to it, which a repair may need."""
        source, candidate = self.source, self.candidate
        doubt = 0.1 if source.restarts else 0.4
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

    def facts(self) -> float:
        """What similarity misses: a changed number, name, negation, wh-word or role."""
        source, candidate, kept = self.source, self.candidate, 1.0
        meant = set(source.stems[source.meant :]) - self.shared
        for ours, theirs in ((source.numbers, candidate.numbers), (source.names, candidate.names)):
            added, lost = len(theirs - self.shared), len(ours & meant)
            kept *= 0.35**added * 0.55**lost
        contrast = source.markers > 0 and "but" in source.words  # "sorry, not in Iran but in Iraq"
        complaint = (  # "Cannot update it" asks how one can
            not source.asks and "manner" in candidate.asks and ("can", "not") in source.repeats
        )
        fewest = source.negations(source.meant) - contrast - complaint
        if not fewest <= candidate.negations() <= source.negations() - complaint:
            kept *= 0.1
        if not source.asks:  # a phrase such as "Cropping a video" most often asks how
            kept *= (
                1 if candidate.asks & {"manner"} else 0.8 if candidate.wh in ("", "what") else 0.5
            )
            kept *= 1 if candidate.wh or {*candidate.words[:1]} & AUXILIARIES else 0.5
        elif not source.asks & candidate.asks:
            kept *= 0.15
        elif source.wh != candidate.wh:
            kept *= 0.7
        return kept * (0.25 if self._swapped() else 1)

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
        return 0.6 ** max(broken - 1.5 - 0.25 * len(pairs), 0)

    def economy(self) -> float:
        """Below 1 for words that loop, a second question, or stray symbols."""
        source, candidate = self.source, self.candidate
        twice = [(key, n) for key, n in candidate.repeats.items() if n > 1]
        loops = sum(max(n - max(source.repeats[key], 1), 0) for key, n in twice)
        stutters = sum(
            a == b and (a, b) not in source.repeats for a, b in pairwise(candidate.stems)
        )
        stray = sum(
            max(n - max(source.symbols[s], 1) - 3 * (s in ",'\"-"), 0)
            + (s not in source.symbols and s not in "?.,'\"-()/:")
            for s, n in candidate.symbols.items()
        )
        return 0.5 ** (loops + stutters + min(stray, 3) + min(candidate.markers, 2))

    def copies(self) -> bool:
        """Even with other capitals, punctuation or an added "please"."""
        ours, theirs = self.source.spoken, self.candidate.spoken
        return "".join(ours) == "".join(w for w in theirs if w not in FILLERS or w in ours)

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
                w[:3]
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
