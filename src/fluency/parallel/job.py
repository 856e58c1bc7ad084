"""What is done to one batch of texts, in whichever process."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fluency.core.errors import CountedWarning, EmptyTextWarning, TextError
from fluency.core.scorer import Scorer
from fluency.parallel import notes
from fluency.parallel.notes import Note
from fluency.text.cleaning import clean, count_leftovers

_LEFTOVERS = (
    "had leftovers of decoding, such as </s> or a list number, which were scored too; "
    "--clean removes them"
)


@dataclass(frozen=True)
class Options:
    faults: bool = False  # name each text's faults, where a scorer can
    clean: bool = False
    skip: bool = False  # keep a bad row with its reason, and go on


@dataclass
class Outcome:
    """By scorer, then by text. All but ``scores`` can be written as JSON."""

    scores: np.ndarray
    faults: list[list[Any] | None]
    refusals: list[list[Any]] = field(default_factory=list)  # of [scorer, text, reason]
    cleaned: list[list[Any]] = field(default_factory=list)  # of [text, its new form]
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    scorers: Sequence[Scorer]
    options: Options

    @cached_property
    def signature(self) -> str:
        """All that an outcome depends on, beside the texts. Not ``skip``: a job that stopped at
        a bad row may go on with it."""
        signatures = [scorer.signature for scorer in self.scorers]
        return json.dumps([self.options.faults, self.options.clean, signatures])

    def key(self, texts: Sequence[str]) -> bytes:
        """Equal keys mean equal outcomes."""
        digest = hashlib.sha256(self.signature.encode())
        digest.update(np.fromiter(map(len, texts), "<i8", len(texts)).tobytes())
        digest.update("".join(texts).encode(errors="surrogatepass"))
        return digest.digest()

    def diagnoses(self, scorer: Scorer) -> bool:
        return self.options.faults and scorer.diagnoses

    def run(self, given: list[str]) -> Outcome:
        texts = clean(given) if self.options.clean else given
        outcome = Outcome(
            np.full((len(self.scorers), len(texts)), np.nan),
            [[None] * len(texts) if self.diagnoses(scorer) else None for scorer in self.scorers],
        )
        empty = Counter[float]()  # an empty text counts once, however many scorers saw it
        for place in range(len(self.scorers)):
            own = Counter[float]()
            for warning in self._score(place, texts, outcome):
                if isinstance(warning, EmptyTextWarning):
                    own[float(warning.value)] += warning.count
                else:
                    outcome.notes.append(notes.note(warning))
            empty |= own
        outcome.notes += [notes.note(EmptyTextWarning(n, value)) for value, n in empty.items()]
        if self.options.clean:
            outcome.cleaned = [[i, text] for i, text in enumerate(texts) if text != given[i]]
        elif count := count_leftovers(texts):
            outcome.notes.append(notes.note(CountedWarning(count, "text", _LEFTOVERS)))
        return outcome

    def _score(self, place: int, texts: list[str], outcome: Outcome) -> list[Warning]:
        """Fill in one scorer's part. Around a refused text, the rest is tried again in halves,
        so that many refusals do not each cost the whole batch."""
        scorer, faults = self.scorers[place], outcome.faults[place]
        warned, spans = [], [(0, len(texts))]
        while spans:
            start, stop = spans.pop()
            if start == stop:
                continue
            try:
                with notes.caught() as found:
                    if faults is None:
                        scores = scorer.score(texts[start:stop])
                    else:
                        scores, named = scorer.assess(texts[start:stop])
                        faults[start:stop] = [[fault.to_dict() for fault in own] for own in named]
            except TextError as error:
                if not self.options.skip:
                    raise
                bad = start + error.index
                outcome.refusals.append([place, bad, error.reason])
                middle = (bad + 1 + stop) // 2
                spans += [(middle, stop), (bad + 1, middle), (start, bad)]
            else:
                outcome.scores[place, start:stop] = scores
                warned += found
        return warned
