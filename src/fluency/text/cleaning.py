"""Removing what a generator's decoding leaves around a text. The English is never mended."""

import re
from collections.abc import Iterable

import numpy as np

from fluency.core.scorer import as_texts

_THOUGHT = "(?:think|thinking|reasoning)"
# A chat template may open the block itself, so that only its end is in the output; and a
# model that ran out of tokens never closes it.
_REASONING = re.compile(
    rf"\A(?:(?!<{_THOUGHT}>).)*?</{_THOUGHT}>(?=\s*(?:\n|[^a-z\s])|[a-z])"
    rf"|(?:\A|(?<=[.?!]))\s*<{_THOUGHT}>.*?(?:</{_THOUGHT}>|\Z)",
    re.S,
)
_ROLE = r"(?:assistant|model)\b"
_CONTROL = (
    rf"<\|start_header_id\|>{_ROLE}|(?:<\|im_start\|>|<start_of_turn>){_ROLE}"
    r"|<[|\uff5c][\w\u2581]{1,40}[|\uff5c]>"
    r"|</?s>|<(?:pad|bos|eos|sep|cls|end_of_turn|extra_id_\d+)>|\[(?:CLS|SEP|PAD|EOS|/?INST)\]"
)
# Only between sentences: within one, as in "What is [CLS] for?", a token is the subject.
_CONTROLS = re.compile(
    rf"(?:\A|(?<=[.?!]))(?:\s*(?:{_CONTROL}))++\s*|(?:\s?(?:{_CONTROL}))++\s*\Z", re.I
)
_LABEL = re.compile(
    r"""\A\s*(?:
        (?:\#+\ |\*\*)?(?:(?:generated?\ )?question(?:\ ?\d+)?|q\d*|output|assistant)
            (?:\*\*)?\ ?:(?!=)(?:\*\*)?\s*
      | (?:\*\*)?(?:(?:question\ |q)?\d{1,3}[.)]|\(\d{1,3}\))(?:\*\*)?\s+(?![-+*/=<>]\ )
      | [-*\u2022]\s+(?=[^\W\d]{2}|\*\*)
    )+(?=\S)""",
    re.I | re.X,
)
_BRACKETS = {"lrb": "(", "lsb": "[", "lcb": "{", "rrb": ")", "rsb": "]", "rcb": "}"}
_BRACKET = re.compile(r"-(l[rsc]b)- ?| ?-(r[rsc]b)-", re.I)
# After a word only: "3 + 4 = ?" and "2, 4, ?" are ordinary text.
_SPACED_END = re.compile(r"""(?<=[^\W_]|[)\]"'%]) [?.!]\s*\Z""")
_SPACED_MARK = re.compile(
    r"""(?<=[^\W_]|[)\]"'%]) (?=(?:[,;?.!%)]|n't|'(?:s|re|ve|ll|d|m))(?:\s|\Z))|(?<=\() """
)
_TREEBANK_QUOTES = re.compile(r"`` ([^`]*?) ''")
_LOWER = 0x20  # the bit that makes an ASCII letter lower case
_ALPHANUMERIC = np.array([chr(code).isalnum() for code in range(128)])
# A letter with which no _LABEL starts.
_PLAIN_START = np.array([c.isalpha() and c not in "AGOQagoq" for c in map(chr, range(128))])


def clean(texts: Iterable[str]) -> list[str]:
    """Each text without what decoding left behind.

    That is control tokens such as ``</s>``, a ``<think>`` block, a "question:" or list number
    in front, and a tokenizer's spelling (``-lrb-``, a space before "?"). Words, their order
    and their capitals stay as they are, and ordinary text comes back unchanged.
    """
    found = as_texts(texts)
    for place in _suspects(found):
        found[place] = _cleaned(found[place])
    return found


def count_leftovers(texts: Iterable[str]) -> int:
    """How many of the texts ``clean`` would change. Ordinary ones cost almost nothing."""
    texts = list(texts)
    return sum(_cleaned(texts[place]) != texts[place] for place in _suspects(texts))


def _suspects(texts: list[str]) -> list[int]:
    """The places of a few texts, among which is every one with a leftover.

    Every row that is scored comes through here, so all are searched at once, a byte to a character.
    """
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    ends = lengths.cumsum()
    joined = "".join(texts).encode("ascii", "replace")
    codes = np.frombuffer(joined + b"  ", np.uint8)
    dashes = np.flatnonzero(codes == ord("-"))
    brackets = dashes[codes[dashes - 1] | _LOWER == ord("b")]  # the end of -lrb-
    marks = [np.flatnonzero(codes == ord("<")), np.flatnonzero(codes == ord("[")), brackets]
    suspect = np.zeros(len(texts), bool)
    suspect[ends.searchsorted(np.concatenate(marks), "right")] = True
    for place in np.flatnonzero(~_PLAIN_START[codes[ends - lengths]]).tolist():
        suspect[place] |= bool(_LABEL.match(texts[place]))
    for place in np.flatnonzero(~_ALPHANUMERIC[codes[np.maximum(ends - 2, 0)]]).tolist():
        suspect[place] |= texts[place].rstrip()[-2:-1] == " "
    return np.flatnonzero(suspect).tolist()


def _cleaned(text: str) -> str:
    found = _REASONING.sub(" ", _CONTROLS.sub(" ", text))
    found = _CONTROLS.sub(" ", found)  # those that followed the reasoning
    found = _LABEL.sub("", found)
    if _BRACKET.search(found) or _SPACED_END.search(found):
        found = _detokenised(found)
    return text if found == text else found.strip()


def _detokenised(text: str) -> str:
    text = _BRACKET.sub(lambda match: _BRACKETS[(match[1] or match[2]).lower()], text)
    return _SPACED_MARK.sub("", _TREEBANK_QUOTES.sub(r'"\1"', text))
