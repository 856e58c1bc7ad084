"""Any text as LaTeX that compiles under pdfLaTeX, XeLaTeX and LuaLaTeX, with no package."""

import re
import unicodedata
from functools import cache

from fluency.report.terminal import safe

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi".split()
_MATHS = {
    **dict(zip("αβγδεζηθικλμνξ", _GREEK, strict=True)),
    **dict(zip("πρστυφχψω", "pi rho sigma tau upsilon phi chi psi omega".split(), strict=True)),
    **dict(zip("ΓΔΘΛΞΠΣΦΨΩ", "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(), strict=True)),
    "≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "±": "pm", "×": "times", "÷": "div",
    "·": "cdot", "→": "rightarrow", "←": "leftarrow", "↑": "uparrow", "↓": "downarrow",
    "∞": "infty", "√": "surd", "µ": "mu", "†": "dagger", "‡": "ddagger",
}  # fmt: skip
_COMMANDS = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\, these would be read as its options
    **{c: f"$\\{name}$" for c, name in _MATHS.items()},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}\allowbreak{}", "`": r"\textasciigrave{}",
    "²": "$^2$", "³": "$^3$", "°": r"$^\circ$", "−": "$-$", "\u00a0": "~",
}  # fmt: skip
# What LaTeX's oldest font encoding, OT1, can set: these, and these accents on any plain letter.
_LETTERS = "ßæÆœŒøØłŁı¿¡–—‘’“”…"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENT_COMMANDS = dict(zip(_ACCENTS, "`'^~=u.\"rHvc", strict=True))

# \fluencychar{character}{code point}{1 if Chinese} sets a character where the document has a font
# for it. Elsewhere it prints the code point: pdfLaTeX would stop, and XeLaTeX would print nothing.
FALLBACK = r"""% Chinese needs \usepackage{CJKutf8} (pdfLaTeX) or ctex; with no font, a character prints as [U+...].
\providecommand{\fluencychar}[3]{{\def\shown{{\scriptsize[U+#2]}\allowbreak}%
  \ifdefined\Umathcode \iffontchar\font"#2 \def\shown{#1}\fi
    \ifnum#3=1 \ifdefined\setCJKmainfont \def\shown{#1}\fi\fi
  \else \ifnum#3=1 \ifdefined\CJKfamily \def\shown{\begin{CJK}{UTF8}{gbsn}#1\end{CJK}}\fi\fi
  \fi \shown}}"""


@cache
def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character.isascii() or character in _LETTERS:
        return character
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENT_COMMANDS[accents[0]]}{{{letter}}}"
    # CJKutf8's font, gbsn, has the characters of GB 2312.
    wide = unicodedata.east_asian_width(character) in "WF"
    chinese = wide and bool(character.encode("gb2312", "ignore"))
    return f"\\fluencychar{{{character}}}{{{ord(character):04X}}}{{{chinese:d}}}"


def escape(text: str) -> str:
    """The text, to be set as it reads. If it uses ``\\fluencychar``, put ``FALLBACK`` before it."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", safe(text))))
    return re.sub("-(?=-)", "-{}", escaped)  # a flag's two hyphens are not a dash
