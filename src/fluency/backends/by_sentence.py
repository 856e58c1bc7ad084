"""How ``fast`` and ``neural`` judge: sentence by sentence, and a turn is as good as its weakest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from fluency.backends.heads import SOUND, Judgement, Tokens, judge, tokenise
from fluency.core.arrays import sigmoid
from fluency.core.explanation import Part
from fluency.core.faults import KINDS, NOT_A_QUESTION, Fault
from fluency.text.articles import misused
from fluency.text.turns import Sentence, split

CHUNK = 512  # sentences whose states are held at once
MOST_KINDS = 3  # named in one sentence, as in the rubric
# A sentence that fails has some fault, so even unlikely kinds are worth naming. One that
# passes is blamed only for what is likelier than not.
DOUBTFUL, LIKELY = 0.05, 0.5
SPREAD = 0.5  # a span takes in the neighbours that have this share of its worst word's blame
SURE, SLIGHT = 3.0, -1.5  # log-odds: of a fault that a rule finds, and of its sentence's passing
_EDGES = "?!.,;:*_`"
_ERRORS = [kind not in ("awkward", "mechanics", NOT_A_QUESTION) for kind in KINDS]  # not taste
_ARTICLE = KINDS.index("article")


class Network(Protocol):
    tokenizer: Any

    def states(self, sentences: Sequence[Tokens]) -> list[np.ndarray]:
        """Each sentence's last hidden states, tokens × width."""


def corrected(logits: Any, states: np.ndarray, room: Any, weights: np.ndarray) -> Any:
    """Adapting raises a score only so far as no error was found, so the model keeps what it knew."""
    change = states @ weights[:-1] + weights[-1]
    return logits + np.where(change > 0, change * room, change)


def _judged(heads: Mapping[str, np.ndarray], tokens: Tokens, states: np.ndarray) -> Judgement:
    found = judge(heads, states)
    if (word := misused(tokens.text.split(" "))) is not None:
        found.logits[0] = min(found.logits[0], SLIGHT)
        found.logits[1 + _ARTICLE] = max(found.logits[1 + _ARTICLE], SURE)
        found.odds[tokens.words == word, _ARTICLE] = found.odds.max(initial=0) + SURE
    return found


class _Read(NamedTuple):
    sentence: Sentence
    tokens: Tokens
    judgement: Judgement

    def logit(self, adapted: Mapping[str, Any]) -> float:
        own, state = self.judgement.logits[0], self.judgement.state
        if "correction" not in adapted:
            return own
        return float(corrected(own, state, self.room(), adapted["correction"]))

    def room(self) -> float:
        """The chance that its likeliest outright error is none."""
        return float(sigmoid(-self.judgement.logits[1:][_ERRORS].max()))

    def blame(self) -> np.ndarray:
        """Words × kinds of fault: the probability that each lies at each word."""
        odds = np.exp(self.judgement.odds.astype(np.float64))
        chances = (odds / odds.sum(1, keepdims=True))[:, :SOUND]
        words = self.sentence.words
        owner = np.repeat(np.arange(len(words)), [word.count(" ") + 1 for word in words])
        table, inside = np.zeros((len(words), SOUND)), self.tokens.words >= 0
        np.maximum.at(table, owner[self.tokens.words[inside]], chances[inside])
        return table


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """A span without the punctuation round it, unless that is all it holds."""
    piece = text[start:end]
    if not piece.strip(_EDGES):
        return start, end
    return end - len(piece.lstrip(_EDGES)), start + len(piece.rstrip(_EDGES))


def _faults(text: str, read: _Read, fails: bool) -> Iterator[Fault]:
    chances = sigmoid(read.judgement.logits[1 : 1 + SOUND])
    floor = min(DOUBTFUL, chances.max()) if fails else LIKELY
    named = [kind for kind in np.argsort(-chances)[:MOST_KINDS] if chances[kind] >= floor]
    spans = read.sentence.spans
    for kind, blame in zip(named, read.blame().T[named] if named else (), strict=True):
        first = last = int(blame.argmax())
        while first > 0 and blame[first - 1] > SPREAD * blame.max():
            first -= 1
        while last + 1 < len(blame) and blame[last + 1] > SPREAD * blame.max():
            last += 1
        start, end = _trimmed(text, spans[first][0], spans[last][1])
        yield Fault(KINDS[kind], start, end, float(chances[kind]))


class BySentence:
    """``adapted`` is what ``adapt`` gave, or holds nothing of it."""

    def __init__(self, network: Network, model: Mapping[str, Any]) -> None:
        self._network, self._heads, self._anchors = network, model["heads"], model["anchors"]

    def _read(self, texts: Sequence[str]) -> list[list[_Read]]:
        turns = [[(sentence, sentence.text) for sentence in split(text)] for text in texts]
        distinct = sorted({line for turn in turns for _, line in turn}, key=lambda s: (len(s), s))
        found = {}
        for start in range(0, len(distinct), CHUNK):
            batch = tokenise(self._network.tokenizer, distinct[start : start + CHUNK])
            for tokens, states in zip(batch, self._network.states(batch), strict=True):
                found[tokens.text] = tokens, _judged(self._heads, tokens, states)
        return [[_Read(sentence, *found[line]) for sentence, line in turn] for turn in turns]

    def score(self, texts: list[str], adapted: Mapping[str, Any]) -> np.ndarray:
        weakest = [min(read.logit(adapted) for read in turn) for turn in self._read(texts)]
        return sigmoid(np.array(weakest))

    def assess(
        self, texts: list[str], adapted: Mapping[str, Any]
    ) -> tuple[np.ndarray, list[list[Fault]]]:
        weakest, faults = [], []
        for text, turn in zip(texts, self._read(texts), strict=True):
            logits = [read.logit(adapted) for read in turn]
            pairs = zip(turn, logits, strict=True)
            found = [fault for read, logit in pairs for fault in _faults(text, read, logit < 0)]
            asks_nothing = float(sigmoid(min(read.judgement.logits[1 + SOUND] for read in turn)))
            if asks_nothing >= LIKELY:
                found.append(Fault(NOT_A_QUESTION, 0, len(text), asks_nothing))
            weakest.append(min(logits))
            faults.append(sorted(found, key=lambda fault: -fault.probability))
        return sigmoid(np.array(weakest)), faults

    def explain(self, text: str, adapted: Mapping[str, Any]) -> list[Part]:
        parts = []
        for read in self._read([text])[0]:
            worst = next(_faults(text, read, read.logit(adapted) < 0), None)
            blame = read.blame().sum(1).clip(max=1).tolist()
            for span, value in zip(read.sentence.spans, blame, strict=True):
                start, end = _trimmed(text, *span)
                weak = worst is not None and start < worst.end and worst.start < end
                parts.append(Part(text[start:end], -value, (start, end), weak))
        return parts

    def adapt(self, texts: list[str], targets: np.ndarray) -> dict[str, Any]:
        from fluency.backends import correction

        def weakest(batch: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            chunks = (self._read(batch[i : i + CHUNK]) for i in range(0, len(batch), CHUNK))
            worst = (min(t, key=lambda read: read.logit({})) for turns in chunks for t in turns)
            found = ((read.logit({}), read.judgement.state, read.room()) for read in worst)
            logits, states, room = map(np.array, zip(*found, strict=True))
            return logits, states, room

        return correction.fit(*weakest(texts), targets, weakest(self._anchors)[1])
