"""Finding the rating in a model's reply. A reply that could mean two ratings means none."""

import re

_NUMBER = r"(-?\d+(?:\.\d+)?)(?!\.?\d)"
_OUT_OF = rf"\s*(?:/|out of)\s*{_NUMBER}"
_NOT_A_RANGE = r"(?!\s*(?:[-–/]|to|or|out of)\s*\d)"
_RATING = rf"{_NUMBER}(?:{_OUT_OF})?{_NOT_A_RANGE}"
_THOUGHT = re.compile(r"\A.*</think>|<think>.*", re.S)
_DECORATION = re.compile(r"[*_`#\"'\[\]{}]|</?\w+>")
_LIST = re.compile(r"^\s*2[.)] ", re.M)
_LABELLED = re.compile(rf"\b(?:rating|score|answer)(?: is| of)?[\s:=]+(?:an? )?{_RATING}", re.I)
_OPENING = re.compile(rf"\A\s*{_RATING}[ \t]*(?:[-–—.:,;(\r\n]|\Z)")
_CLOSING = re.compile(rf"\n[ \t]*{_RATING}\.?\s*\Z")
_FRACTION = re.compile(rf"(?<![\w./]){_NUMBER}{_OUT_OF}")


def rating_in(reply: str, text: str, low: int, high: int) -> float | None:
    """The rating that the reply gives ``text``, or None if it has no single one on the scale."""
    reply = _THOUGHT.sub("", reply)
    if not text.replace(".", "").isdecimal():  # a number in a quotation of the text is no rating
        reply = reply.replace(text, " ")
    reply = _DECORATION.sub("", reply)
    bare = _CLOSING.findall(reply)
    if not (_LIST.search(reply) and reply.lstrip().startswith(("1.", "1)"))):
        bare += _OPENING.findall(reply)
    found = _LABELLED.findall(reply) + bare
    found = found or [x for x in _FRACTION.findall(reply) if float(x[1]) == high]
    ratings = {float(rating) for rating, _ in found}
    if len(ratings) != 1 or any(top and float(top) != high for _, top in found):
        return None
    (rating,) = ratings
    return rating if low <= rating <= high else None
