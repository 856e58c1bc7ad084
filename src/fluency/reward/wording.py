"""What the reward reads off one text: its words, what it asks for, and what it takes back."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from wordfreq import zipf_frequency

from fluency.core.normalising import tidy
from fluency.grammar.sentence import AUXILIARIES
from fluency.text.morphology import readings
from fluency.text.questions import WH_WORDS
from fluency.text.tokens import WORD

FILLERS = frozenset(
    "please exactly precisely really actually just so well now then okay ok".split()
)
NEGATIONS = frozenset("not no never without neither nor none nothing nobody".split())
_GRAMMATICAL = frozenset(
    """a an the this that these those some any i me my we us our you your it its one he him his she
    her they them their there of to in on at by for with from as into about and or if be been being
    's""".split()
)
LIGHT = _GRAMMATICAL | AUXILIARIES | FILLERS | {*WH_WORDS}
SYNONYMS = (
    ("begin", "start"), ("happen", "occur"), ("find", "determine"), ("need", "require"),
    ("buy", "purchase"), ("choose", "select"), ("stay", "remain"), ("get", "obtain"),
    ("kind", "type"), ("large", "big"), ("fast", "quickly"), ("calculate", "compute"),
)  # fmt: skip
_NUMERALS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_SAME = {b: a for a, b in SYNONYMS} | {w: str(n) for n, w in enumerate(_NUMERALS) if n != 1}
_SHORT = {"ca": "can", "wo": "will", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am"}
_SHORT |= {"n't": "not", "'d": "would"}
_CLITIC = re.compile(r"(?i)(?<=\w)(?=n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=\bcan)(?=not\b)")
_PIECE = re.compile(rf"(?<=\w )'(?i:s|re|ve|ll|d|m)\b|{WORD.pattern}")
_SYMBOL = re.compile(r"[^\w\s]")

# A speaker's self-correction: "Who founded GTE, no sorry, Telnet?"
_SURE = (
    r"sorry|oops|uh+|um+|er+m?|eh|ah+|oh|hmm+|i meant?(?: to say)?|scratch that|change that to|hold up|pardon me|excuse me"
    r"|or (?:rather|actually|better yet|make that|maybe)|rather(?! than)(?= (?:wh|how|the|tell))"
    rf"|no(?= (?:{'|'.join(WH_WORDS)}|the|an?|in|of|to|is|did|not|no|wait|rather|make that|\d+)\b)"
    r"|wait(?= (?:wh|how|no))|instead(?= (?:wh|how))"
)
_ALSO = r"no|not that|or|wait|rather|actually|instead|maybe|make that|tell me|i want to know"
_CORRECTION = re.compile(rf"\b(?:(?:{_ALSO}) ){{0,4}}(?:{_SURE})(?: (?:{_SURE}|{_ALSO})\b)*\b")

_ASKS = {"when": "time", "where": "place", "why": "reason", "how": "manner", "who": "person"}
_ASKS |= {"whom": "person", "whose": "person", "what": "thing", "which": "thing"}
_KINDS = {
    "time": "year time day date month century decade period moment point",
    "place": "place location city country region point position",
    "reason": "reason cause purpose",
    "manner": "way method",
    "person": "person people",
    "amount": "amount number speed distance height length size mass age percentage",
}
_NOUNS = {kind: frozenset(nouns.split()) for kind, nouns in _KINDS.items()}
ARTICLES = ("a", "an", "the")
_REQUESTS = frozenset(
    """calculate compare compute count define describe determine estimate evaluate explain find give
    identify list name outline say show simplify solve state summarise summarize tell""".split()
)
KIND_REACH = 4  # words after "what" in which such a noun counts: "what is the main reason"

# A word's weight is how far its Zipf frequency lies below that of the commonest content words.
COMMONEST = 6.8
LIGHTEST, HEAVIEST = 1.0, 3.0  # so that no one rare word outweighs the rest of a question
LIGHT_WEIGHT = 0.1  # a grammatical word: a repair must be free to change these
LONGEST_WORD = 40  # letters that are looked up; no English word has more


@lru_cache(65_536)
def entry(word: str) -> tuple[str, float]:
    """A word's stem, and how much of a question's meaning it carries: more if it is rare."""
    stem = min(readings(word).values(), key=len, default=word)
    if word in LIGHT:
        weight = LIGHT_WEIGHT
    else:
        rarity = COMMONEST - zipf_frequency(word[:LONGEST_WORD], "en")
        weight = min(max(rarity, LIGHTEST), HEAVIEST)
    return _SAME.get(stem, stem), weight


def _retracts(before: str, after: str) -> bool:
    """Whether a bare "no" between two words takes one back. In "does no work" it negates."""
    verbs = [{tag for tag in readings(w.lower()) if tag[:2] == "VB"} for w in (before, after)]
    if before.lower() in LIGHT or before.lower() in ("but", "almost", "because", "while", "why"):
        return False
    noun = {"NN", "NNS", "JJ", "JJR"} & readings(after).keys()
    if after.istitle():
        return True
    return not noun and (not verbs[0] or not verbs[0].isdisjoint(verbs[1]))


def corrections(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where, in words without punctuation, a speaker signals a self-correction."""
    line = " ".join(
        "oh"
        if w == "no" and 0 < i < len(words) - 1 and _retracts(words[i - 1], words[i + 1])
        else w.lower()
        for i, w in enumerate(words)
    )
    for found in _CORRECTION.finditer(line):
        start = line.count(" ", 0, found.start())
        yield start, start + found[0].count(" ") + 1


class Wording:
    """``words`` are in lower case, with contractions spelt out and correction markers left out."""

    def __init__(self, text: str) -> None:
        self.text = tidy(text)
        joined = "'" in self.text or "cannot" in self.text.lower()  # _CLITIC is slow
        parted = _CLITIC.sub(" ", self.text) if joined else self.text
        written = _PIECE.findall(parted.replace("-", " "))
        self.spoken = [word.lower() for word in written]
        words = [_SHORT.get(word, word) for word in self.spoken]
        words = [
            "is" if w == "'s" and i and words[i - 1] in LIGHT else w for i, w in enumerate(words)
        ]
        markers = {i for span in corrections(written) for i in range(*span)}
        kept = [i for i in range(len(words)) if i not in markers]
        self.markers = len(markers)
        self.words = [words[i] for i in kept]
        self.stems = [entry(word)[0] for word in self.words]
        # Words from here on are certainly meant; earlier ones may have been taken back.
        self.meant = bisect(kept, max((m for m in markers if kept and m < kept[-1]), default=-1))
        self.broke_off = bisect(kept, min(markers, default=len(words)))
        self.names = {
            entry(words[i])[0]
            for i in kept
            if written[i][0].isupper() and words[i] not in LIGHT and (i or not readings(words[i]))
        }
        self.numbers = {stem for stem in self.stems if stem[0].isdigit()}
        self.symbols = Counter(_SYMBOL.findall(self.text))
        self.repeats = Counter([*self.weighty(), *pairwise(self.stems)])
        self.restarts = self.meant > 0 and any(w in WH_WORDS for w in self.words[self.meant :][:2])
        self.wh, self.asks = self._asks()

    def _asks(self) -> tuple[str, set[str]]:
        """The main wh-word, and the kinds of answer that it may be after."""
        spots = [i for i, word in enumerate(self.words) if word in WH_WORDS]
        spots = [i for i in spots if i >= self.meant] if self.restarts else spots
        if not spots:
            return "", set()
        # "When it falls, what changes?" asks what. "When does it fall?" asks when.
        links = ("when", "where", "which", "who")
        following = [*self.words[1:], ""]
        main = (i for i in spots if self.words[i] not in links or following[i] in AUXILIARIES)
        opens = spots[0] == (self.meant if self.restarts else 0) and self.words[spots[0]] != "when"
        i = spots[0] if opens else next(main, spots[0])
        word, after = self.words[i], following[i]
        if word == "how" and after and after not in LIGHT | NEGATIONS:
            return word, {"reason" if after == "come" else "amount"}
        near = self.stems[i + 1 : i + 1 + KIND_REACH] if word in ("what", "which") else []
        return word, {
            _ASKS[word],
            *(kind for kind, nouns in _NOUNS.items() if not nouns.isdisjoint(near)),
        }

    @property
    def requests(self) -> bool:
        """Whether it opens like an instruction that wants an answer: "Explain why ice floats"."""
        return next((word for word in self.words if word not in FILLERS), "") in _REQUESTS

    def weighty(self, start: int = 0, end: int | None = None) -> list[str]:
        """The stems of the content words in a stretch."""
        both = zip(self.stems[start:end], self.words[start:end], strict=True)
        return [stem for stem, word in both if word not in LIGHT]

    def negations(self, start: int = 0) -> int:
        return sum(word in NEGATIONS for word in self.words[start:])
