"""Removing what a generator's decoding leaves around a text. The English is never mended."""

import re
from collections.abc import Iterable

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


def clean(texts: Iterable[str]) -> list[str]:
    """Each text without what decoding left behind.

    That is control tokens such as ``</s>``, a ``<think>`` block, a "question:" or list number
    in front, and a tokenizer's spelling (``-lrb-``, a space before "?"). Words, their order
    and their capitals stay as they are, and ordinary text comes back unchanged.
    """
    return [_cleaned(text) if _suspect(text) else text for text in as_texts(texts)]


def count_leftovers(texts: Iterable[str]) -> int:
    """How many of the texts ``clean`` would change. Ordinary ones cost almost nothing."""
    return sum(_cleaned(text) != text for text in filter(_suspect, texts))


def _suspect(text: str) -> bool:
    """A quick test, which every text with a leftover passes."""
    return (
        "<" in text
        or "[" in text
        or ":" in text
        or "-" in text
        or not text[:2].isalpha()
        or not text[-2:-1].isalnum()
        or text[-1].isspace()
        or text.startswith(("Question", "question", "QUESTION"))
    )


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
