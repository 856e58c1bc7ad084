"""The prose of an OpenStax module."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

GAP = "\ufffc"  # stands for a formula or cross-reference; sentences that have one are dropped
_CNXML = "{http://cnx.rice.edu/cnxml}"
_BLOCKS = {_CNXML + tag for tag in ("para", "item", "meaning", "caption")}
_APART = _BLOCKS | {
    _CNXML + tag for tag in ("title", "list", "figure", "media", "table", "footnote", "note")
}


def _inline(element: ElementTree.Element) -> str:
    pieces = [element.text or ""]
    for child in element:
        if child.tag in _APART or child.tag == _CNXML + "newline":
            pieces.append(" ")
        elif child.tag.endswith("}math"):
            plain = "".join("".join(child.itertext()).split())
            flat = not any(
                re.search(r"}m(su|frac|sqrt|over|table)", part.tag) for part in child.iter()
            )
            pieces.append(plain if flat and re.fullmatch(r"[A-Za-z]|\d+(\.\d+)?", plain) else GAP)
        else:
            pieces.append(_inline(child) or (GAP if child.tag == _CNXML + "link" else ""))
        pieces.append(child.tail or "")
    return "".join(pieces)


def paragraphs(path: Path) -> Iterator[str]:
    for element in ElementTree.parse(path).iter():
        if element.tag in _BLOCKS and (text := " ".join(_inline(element).split())):
            yield text
