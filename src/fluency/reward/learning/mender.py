"""What the newer policies share: which questions need mending, and which rewrites are given."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from fluency.core.faults import NOT_A_QUESTION, Fault
from fluency.core.normalising import is_blank, tidy
from fluency.core.records import LINE
from fluency.reward.learning.policy import BATCH, Rewrite
from fluency.reward.learning.typed import (
    as_typed,
    is_heading,
    lacks_subject,
    opens_question,
    punctuated,
)
from fluency.reward.reward import ParaphraseReward
from fluency.reward.wording import Wording
from fluency.scorers import load, restore
from fluency.text.tokens import words

UNASKED = 0.1  # what is left of the merit of a text that is fluent, but is no question yet
RIVAL = 0.3  # of the likeliest fault's probability; a fault with less is passed over
MARGIN = 0.2  # the merit that a repair must add; for less, the source is less likely to mislead
NEAR_TIE = 1.1  # a repair that the policy expected less of must have this many times the merit
LEAST_PARAPHRASE = 0.25  # reward
ALIKE = 0.5  # the share of its reward that a paraphrase loses if it is all but one already given


class Draft(NamedTuple):
    """``source`` is the question as it was given. ``text`` is tidy."""

    source: str
    text: str
    moves: tuple[str, ...] = ()
    faults: Sequence[Fault] = ()
    merit: float = 0.0

    def then(self, move: str, text: str) -> "Draft":
        return Draft(self.source, text, (*self.moves, move))


def _worth_mending(text: str, score: float, faults: list[Fault]) -> list[Fault]:
    """The faults that a move could mend, with those that the text's form shows."""
    if faults and faults[0].kind == "not_english":
        return []
    if lacks_subject(text) or is_heading(text):  # its other faults show once it is a question
        return [Fault(NOT_A_QUESTION, 0, len(text), 1.0)]
    slight = (NOT_A_QUESTION, "mechanics") if score >= LINE else (NOT_A_QUESTION,)
    found = [fault for fault in faults if fault.kind not in slight]
    found = [fault for fault in found if fault.probability >= RIVAL * found[0].probability]
    spoken = [fault for fault in found if fault.kind == "disfluency"]
    if spoken or (score < LINE and Wording(text).markers):  # these too hide other faults
        return spoken or [Fault("disfluency", 0, len(text), 1 - score)]
    if found and not opens_question(text) and text[-1] != ".":
        found.append(Fault(NOT_A_QUESTION, 0, len(text), found[0].probability))
    return found


class Mender:
    """A subclass proposes repairs and rewordings. The reward picks among them."""

    def __init__(self, state: Mapping[str, Any], reward: ParaphraseReward) -> None:
        self._reward, given = reward, state["diagnoser"]
        if reward.scorer.diagnoses:
            self._diagnoser = reward.scorer
        else:
            self._diagnoser = load(given) if isinstance(given, str) else restore(given)

    def repaired(self, drafts: list[Draft]) -> list[Draft]:
        """For each faulty draft, one of more merit, or itself."""
        raise NotImplementedError

    def reworded(self, drafts: list[Draft], n: int) -> list[list[Draft]]:
        """For each draft, other wordings, from which ``n`` are to be picked."""
        raise NotImplementedError

    def mend(self, sources: list[str]) -> list[Rewrite]:
        return self._paid(self._mended(sources))

    def paraphrase(self, sources: list[str]) -> list[Rewrite]:
        drafts = self._mended(sources)
        found = self._paid(drafts)
        sound = [i for i, draft in enumerate(drafts) if not draft.moves and not draft.faults]
        for i, own in zip(sound, self._several([drafts[i] for i in sound], 1), strict=True):
            found[i] = own[0] if own else found[i]
        return found

    def paraphrases(self, sources: list[str], n: int) -> list[list[Rewrite]]:
        return self._several(self._mended(sources), n)

    def _mended(self, sources: list[str]) -> list[Draft]:
        drafts = self._begun(sources)
        faulty = [i for i, draft in enumerate(drafts) if draft.faults]
        for start in range(0, len(faulty), BATCH):
            batch = faulty[start : start + BATCH]
            for i, draft in zip(batch, self.repaired([drafts[i] for i in batch]), strict=True):
                drafts[i] = draft
        return drafts

    def _begun(self, sources: list[str]) -> list[Draft]:
        drafts = [Draft(source, tidy(source)) for source in sources]
        for i, draft in enumerate(drafts):
            if (text := punctuated(draft.text)) != draft.text:
                drafts[i] = draft.then("punctuate", text)
        worded = [i for i, draft in enumerate(drafts) if len("".join(words(draft.text))) > 1]
        for i, draft in zip(worded, self._diagnosed([drafts[i] for i in worded]), strict=True):
            drafts[i] = draft
        faulty = [i for i, draft in enumerate(drafts) if draft.faults]
        for i, draft in zip(faulty, self._judged([drafts[i] for i in faulty]), strict=True):
            drafts[i] = draft
        return drafts

    def _diagnosed(self, drafts: list[Draft]) -> list[Draft]:
        scores, faults = self._diagnoser.assess([draft.text for draft in drafts])
        return [
            draft._replace(faults=_worth_mending(draft.text, score, own))
            for draft, score, own in zip(drafts, scores, faults, strict=True)
        ]

    def _judged(self, drafts: list[Draft]) -> list[Draft]:
        """With their merit: the reward but for its novelty, as a repair should change little."""
        parts = self._reward.parts([d.source for d in drafts], [d.text for d in drafts])
        merits = parts["fluency"] * parts["meaning"] * parts["economy"]
        for i, draft in enumerate(drafts):
            unasked = not opens_question(draft.text) and is_heading(tidy(draft.source))
            if unasked or lacks_subject(draft.text):
                merits[i] *= UNASKED
        return [d._replace(merit=merit) for d, merit in zip(drafts, merits.tolist(), strict=True)]

    def _paid(self, drafts: list[Draft]) -> list[Rewrite]:
        texts = [as_typed(d.source, d.text) if d.moves else d.source for d in drafts]
        moved = [i for i, draft in enumerate(drafts) if draft.moves]
        rewards = np.zeros(len(drafts))
        rewards[moved] = self._reward.score(
            [drafts[i].source for i in moved], [texts[i] for i in moved]
        )
        return [
            Rewrite(draft.source, text, draft.moves, reward)
            for draft, text, reward in zip(drafts, texts, rewards.tolist(), strict=True)
        ]

    def _several(self, drafts: list[Draft], n: int) -> list[list[Rewrite]]:
        found: list[list[Rewrite]] = [[] for _ in drafts]
        asked = [i for i, d in enumerate(drafts) if not is_blank(d.text) and "?" in d.text]
        for start in range(0, len(asked), BATCH):
            batch = asked[start : start + BATCH]
            offers = self.reworded([drafts[i] for i in batch], n)
            offers = [[drafts[i], *own] for i, own in zip(batch, offers, strict=True)]
            paid = iter(self._paid([draft for own in offers for draft in own]))
            for i, own in zip(batch, offers, strict=True):
                found[i] = _distinct([next(paid) for _ in own], n)
        return found


def _distinct(offers: list[Rewrite], n: int) -> list[Rewrite]:
    """The best paid, each less what it shares with those before it. No two have the same words."""
    left = {tuple(words(x.text)): x for x in reversed(offers) if x.reward >= LEAST_PARAPHRASE}
    likeness, given = dict.fromkeys(left, 0.0), set(words(offers[0].source))
    chosen: list[Rewrite] = []
    while left and len(chosen) < n:
        best = max(left, key=lambda key: left[key].reward * (1 - ALIKE * likeness[key]))
        chosen.append(left.pop(best))
        for key in left:
            changes = [[word for word in text if word not in given] for text in (best, key)]
            ratios = [SequenceMatcher(None, *pair).ratio() for pair in ((best, key), changes)]
            likeness[key] = max(likeness[key], sum(ratios) / 2)
    return chosen
