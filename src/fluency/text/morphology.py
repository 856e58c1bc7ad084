"""English inflections, from LemmInflect's dictionary.

Its table is read directly: importing the package also imports spaCy and PyTorch wherever
those are installed, which takes seconds.
"""

import gzip
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_COLUMNS = {
    "noun": ("NN", "NNS"),
    "verb": ("VB", "VBD", "VBN", "VBG", "VBZ"),
    "adj": ("JJ", "JJR", "JJS"),
    "adv": ("RB", "RBR", "RBS"),
}
_BE = {
    "be": "VB",
    "is": "VBZ",
    "are": "VBP",
    "am": "VBP",
    "was": "VBD",
    "were": "VBD",
    "been": "VBN",
    "being": "VBG",
}


@cache
def _dictionary() -> tuple[dict[str, str], dict[str, str]]:
    """Each form's readings, as "TAG:lemma TAG:lemma ", and each "TAG:lemma"'s usual form."""
    spec = find_spec("lemminflect")
    assert spec and spec.origin
    table = (Path(spec.origin).parent / "resources" / "infl_lu.csv.gz").read_bytes()
    readings = {form: f"{tag}:be " for form, tag in _BE.items()}
    forms: dict[str, str] = {}
    for line in gzip.decompress(table).decode().splitlines():
        base, category, *others = line.split(",")
        if not base.islower():
            continue
        if category == "verb" and len(others) > 1:
            others[1] = others[1] or others[0]  # a regular participle is left blank
        for tag, spellings in zip(_COLUMNS.get(category, ()), [base, *others], strict=False):
            for form in spellings.split("/") if spellings else ():
                forms.setdefault(f"{tag}:{base}", form)
                if form != base or tag != "NNS":
                    readings[form] = f"{readings.get(form, '')}{tag}:{base} "
    return readings, forms


def readings(word: str) -> dict[str, str]:
    """The Penn tags that a lower-case word can have, each with its lemma. VB stands for VBP too."""
    found = (entry.partition(":") for entry in reversed(_dictionary()[0].get(word, "").split()))
    return {tag: base for tag, _, base in found}


def lemma(word: str, tag: str) -> str:
    word = word.lower()
    return readings(word).get("VB" if tag == "VBP" and word not in _BE else tag, word)


def inflect(base: str, tag: str) -> str | None:
    return _dictionary()[1].get(f"{'VB' if tag == 'VBP' else tag}:{base}")
