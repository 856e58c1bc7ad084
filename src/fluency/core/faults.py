"""What is wrong with a text, and where."""

from dataclasses import asdict, dataclass
from typing import Any

NOT_A_QUESTION = "not_a_question"  # reported beside the score, which it does not lower
KINDS = (
    "agreement",
    "verb_form",
    "missing_auxiliary",
    "uninverted_auxiliary",
    "article",
    "wh_word",
    "leftover_answer",
    "repetition",
    "truncation",
    "word_order",
    "spelling",
    "missing_word",
    "extra_word",
    "wrong_word",
    "run_on",
    "mechanics",
    "disfluency",
    "awkward",
    "not_english",
    NOT_A_QUESTION,
)


@dataclass(frozen=True)
class Fault:
    """A fault of some ``kind`` lies in ``text[start:end]``, with this ``probability``."""

    kind: str
    start: int
    end: int
    probability: float

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values."""
        return asdict(self)
