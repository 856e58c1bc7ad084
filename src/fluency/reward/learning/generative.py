"""The neural policy: a sequence-to-sequence model writes candidates, beside those of the moves."""

from collections.abc import Mapping
from random import Random
from typing import Any, NoReturn

from fluency.core import shipped
from fluency.core.errors import FluencyError, require
from fluency.core.normalising import tidy
from fluency.reward.learning.directed import Directed
from fluency.reward.learning.mender import MARGIN, Draft, Mender
from fluency.reward.reward import ParaphraseReward
from fluency.reward.wording import Wording

ARCHITECTURE, MOVES_VERSION = "seq2seq-1", 2
MEND, REWORD = "mend", "reword"  # the two tasks, each a prompt's first word
BEAMS = 4
STRAYING = 0.7  # what is left of a repair's merit for each content word that it adds or drops
OVER_MOVES = 0.1  # the merit by which a written repair must beat that of the moves


def _strays(source: str, repair: str) -> int:
    """A speaker's self-correction is meant to lose words."""
    given = Wording(source)
    ours, theirs = set(given.weighty()), set(Wording(repair).weighty())
    return len(theirs - ours) + (0 if given.markers else len(ours - theirs))


class Generative(Mender):
    def __init__(
        self, state: Mapping[str, Any], reward: ParaphraseReward, options: Mapping[str, str]
    ) -> None:
        if state["architecture"] != ARCHITECTURE:
            raise FluencyError(
                f"this release does not know the architecture {state['architecture']!r}; "
                "upgrade fluency-rankstats"
            )
        require("neural", "torch", "transformers")
        from fluency.backends.seq2seq import Writer

        super().__init__(state, reward)
        self._moves = Directed(shipped.get("policy", MOVES_VERSION).model, reward)
        self._model = state["model"]
        self._writer = Writer(self._model, options.get("device", "auto"), options.get("base"))

    def stored(self) -> dict[str, Any]:
        diagnoser = self._diagnoser.stored()
        return {"architecture": ARCHITECTURE, "model": self._model, "diagnoser": diagnoser}

    def fit(self, sources: list[str], rounds: int, rng: Random) -> NoReturn:
        raise FluencyError(
            "only a policy of moves can be fitted here; "
            "train a neural one with benchmarks/recipes/learned/paraphraser.py"
        )

    def _written(self, task: str, drafts: list[Draft], beams: int) -> list[list[Draft]]:
        found = self._writer.write(task, [draft.text for draft in drafts], beams)
        return [
            [draft.then(task, tidy(text)) for text in texts if tidy(text) != draft.text]
            for draft, texts in zip(drafts, found, strict=True)
        ]

    def repaired(self, drafts: list[Draft]) -> list[Draft]:
        best, offers = self._moves.repaired(drafts), self._written(MEND, drafts, BEAMS)
        bars = [
            max(x.merit + OVER_MOVES, y.merit + MARGIN) for x, y in zip(best, drafts, strict=True)
        ]
        owners = [i for i, own in enumerate(offers) for _ in own]
        judged = self._judged([draft for own in offers for draft in own])
        for i, draft in zip(owners, judged, strict=True):
            merit = draft.merit * STRAYING ** _strays(drafts[i].text, draft.text)
            if merit > bars[i]:
                best[i], bars[i] = draft, merit
        return best

    def reworded(self, drafts: list[Draft], n: int) -> list[list[Draft]]:
        written = self._written(REWORD, drafts, max(BEAMS, 3 * n))
        return [x + y for x, y in zip(written, self._moves.reworded(drafts, n), strict=True)]
