"""One spelling for typography. Every scorer but ``lm`` and ``mlm`` sees text through this."""

import re
import unicodedata

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FOLDS = (
    (re.compile("[\u2018\u2019\u201a\u201b\u2032\u02bc\u00b4]"), "'"),
    (re.compile("[\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb]"), '"'),
    (re.compile("[\u2010\u2011\u2212]"), "-"),
    (re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]"), ""),
    (re.compile("[\ud800-\udfff]"), "\ufffd"),
)
_LOOSE = re.compile(r" (?=[?!,;:.]+(?: |$)|\?|(?:n't|'(?:s|re|ve|ll|d|m))(?![\w']))")


def fold(text: str) -> str:
    """``normalise``, but with the spacing and line ends left as they are."""
    if not text.isascii():
        for pattern, plain in _FOLDS:
            text = pattern.sub(plain, text)
        text = unicodedata.normalize("NFKC", text)
    return _CONTROL.sub(" ", text)


def normalise(text: str) -> str:
    """NFKC, straight quotes, single spaces, and no control or zero-width characters."""
    return " ".join(fold(text).split())


def tidy(text: str) -> str:
    """``normalise``, and close up pre-tokenised text: "Why do n't you ?" -> "Why don't you?"."""
    return _LOOSE.sub("", normalise(text))


def is_blank(text: str) -> bool:
    """Whether nothing is left of the text once it is normalised."""
    return not text[:1].isalnum() and not normalise(text)
