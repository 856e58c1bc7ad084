"""Corpora by name, each in the shapes ("views") that the commands ask for.

A name is ``corpus`` or ``corpus/part``. The views are ``texts`` (with ``rating`` where
there is one), ``pairs``, ``outputs``, ``transcript``, ``ranking`` and ``trees``.
"""

from collections.abc import Iterator
from pathlib import Path

from fluency.core.errors import FluencyError, unknown
from fluency.corpora import loaders
from fluency.corpora.registry import registry
from fluency.io.table import Row

GROUPS = {"openstax": ("openstax-college-physics", "openstax-physics-hs"), "starter": ()}
TREEBANKS = {"masc": "*.mrg", "gum": "*.ptb", "craft": "*.tree", "questionbank": "*4000qs.txt"}
_SHAPES = {
    "texts": "texts",
    "pairs": "better/worse pairs",
    "outputs": "outputs of several systems",
    "transcript": "running text",
    "ranking": "rated candidates",
}


def is_corpus(name: str) -> bool:
    base = name.partition("/")[0].lower()
    return base in GROUPS or base in registry()


def rows(name: str, view: str = "texts") -> Iterator[Row]:
    base, _, part = name.lower().partition("/")
    family = "openstax" if base.startswith("openstax") else base
    if base in TREEBANKS:
        raise FluencyError(f"{name} is a treebank; use it with: fluency train pcfg:treebank={base}")
    parts, views = loaders.loader(family).PARTS, loaders.loader(family).VIEWS
    if part and parts is not None and part not in parts:
        raise unknown(f"part of {base}", part, parts)
    if view not in views:
        usable = [other for other in loaders.NAMES if view in loaders.loader(other).VIEWS]
        raise FluencyError(f"{name} has no {_SHAPES[view]}; these corpora do: {', '.join(usable)}")
    members = [registry()[member] for member in GROUPS.get(base, (base,))]

    def files(pattern: str) -> list[Path]:
        return [path for member in members for path in member.fetch(pattern)]

    return views[view](files, part or (parts[0] if parts else ""))
