"""Every feature that this release can compute, so that a stored ranker never loses one unseen."""

import re
from collections.abc import Collection, Iterable

from fluency.core.errors import FluencyError
from fluency.core.faults import KINDS

FEATURE_SET = 1  # rises if a name comes to mean something else; adding names leaves it as it is

_SOURCE = "the (passage|answer)"
_TURN = "the (student|tutor)'s turn"
_PARTS = "score|fluency|clarity|relevance|answerable|intended|uptake|progress|novelty|restraint"
NAMES = {  # each group, in order, and the names of its features
    "length": "words",
    "wh": "who|what|why|where|when|which|how",
    "pos": r"\S+",
    "overlap": f"(word|lemma|POS)(s| bigrams) in ({_TURN}|the goal|the other goals)",
    "da": ".+",
    "rf": ".+",
    "pt": ".+",
    "match": "(DA|RF|PT) matches the (student|tutor)'s",
    "passage": f"(word bigrams|content|content not) in {_SOURCE}|share of {_SOURCE} repeated"
    "|content in the answer's sentence|share of the answer's sentence repeated"
    "|content from another sentence|nearest word to the answer|mean nearness to the answer"
    r"|\w+ with a (long answer|number|name|phrase)",
    "novelty": "(content|numbers) already said|new (content|numbers)|the student's numbers",
    "peers": "(content|bigrams) that rivals have|rivals' content covered"
    "|same first word as rivals|unusual length",
    "words": '".+"|(ends with|has) a question mark|has an exclamation mark|repeats its content',
    "transitions": "(move|DA and RF|PT) given the student's( move)?|move given progress",
    "fluency": ".+",
    "faults": f"({'|'.join(KINDS)}), by .+",
    "parts": _PARTS,
    "semantic": f"close to (its rivals|{_SOURCE}|the answer's sentence|the goal|{_TURN})",
    "answered": "the reader's (answer matches|confidence)|(log of )?expected match",
    "neural_parts": _PARTS,
}


def check(features: Iterable[str], feature_set: int, scorers: Collection[str]) -> None:
    """Refuse a model with a feature that would never be filled in."""
    if feature_set > FEATURE_SET:
        raise FluencyError(
            f"the ranker uses feature set {feature_set}, newer than this release's; "
            "upgrade fluency-rankstats"
        )
    for feature in features:
        group, _, name = feature.partition(": ")
        known = group in NAMES and re.fullmatch(NAMES[group], name, re.DOTALL)
        scorer = {"fluency": name, "faults": name.partition(", by ")[2]}.get(group)
        if not known or (scorer is not None and scorer not in scorers):
            raise FluencyError(
                f"the ranker uses the feature {feature!r}, which this release does not know; "
                "upgrade fluency-rankstats, or train the ranker again"
            )
