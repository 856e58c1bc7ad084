"""Reading bracketed treebanks, and bringing their conventions together."""

import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from fluency.core.errors import FluencyError, FluencyWarning
from fluency.core.normalising import normalise
from fluency.corpora.catalogue import TREEBANKS
from fluency.corpora.registry import registry
from fluency.grammar.trees import ESCAPES, Node
from fluency.io.reader import Source, lines

MAX_DEPTH = 150  # far over any real tree, and within Python's limit on recursion
_WRAPPERS = {"", "ROOT", "TOP", "S1", "TITLE", "HEADING", "CAPTION", "CIT"}
_DROPPED = {"-NONE-", "CODE", "EDITED"}
_FLATTENED = {"NML", "NX", ""}
_ENDINGS = (".mrg", ".ptb", ".tree", ".trees", ".txt", ".penn")


def read_treebank(source: str) -> list[Node]:
    """The trees of a file, a folder or a public treebank, each under ROOT."""
    path = Path(source)
    if path.is_file():
        paths = [path]
    elif path.is_dir():
        paths = sorted(file for file in path.rglob("*") if file.suffix.lower() in _ENDINGS)
    elif source in TREEBANKS:
        paths = registry()[source].fetch(TREEBANKS[source])
    else:
        raise FluencyError(
            f"there is no treebank {source!r}; name a file, a folder, or one of: {', '.join(TREEBANKS)}"
        )
    trees = []
    faults: list[str] = []
    for file in paths:
        text: Iterable[str] = lines(Source(str(file)))
        if source == "questionbank":
            text = (line.replace("<", "'") for line in text)
        for raw in _brackets(text, file.name, faults):
            if children := _clean(raw):
                trees.append(Node("ROOT", tuple(children)))
    if not trees:
        raise FluencyError(
            f"{source} holds no trees; they should look like (S (NP (PRP It)) (VP (VBZ falls)))"
        )
    if faults and source not in TREEBANKS:
        raise FluencyError(f"{faults[0]}; mend it")
    if faults:
        warnings.warn(
            f"{source}: passed over {len(faults)} faults; the first: {faults[0]}",
            FluencyWarning,
            stacklevel=2,
        )
    return trees


def _brackets(text: Iterable[str], name: str, faults: list[str]) -> Iterator[Node]:
    stack: list[list[str | Node]] = []
    opened = 0
    for number, line in enumerate(text, 1):
        if not stack and not line.lstrip().startswith(("(", ")")):
            continue  # a title or a comment
        if stack and re.match(r"\((?: ?\(|ROOT\b)", line):
            faults.append(f"{name}, line {opened}: a bracket is never closed")
            stack.clear()
        for piece in re.findall(r"[()]|[^\s()]+", line):
            if piece == "(":
                opened = opened if stack else number
                stack.append([])
                if len(stack) > MAX_DEPTH:
                    raise FluencyError(
                        f"{name}, line {opened}: a tree is over {MAX_DEPTH} levels deep; check its brackets"
                    )
            elif not stack:
                faults.append(f"{name}, line {number}: {piece!r} is outside any tree")
            elif piece != ")":
                stack[-1].append(piece)
            else:
                parts = stack.pop()
                label = parts.pop(0) if parts and isinstance(parts[0], str) else ""
                if all(isinstance(part, str) for part in parts):
                    node = Node(str(label), (), "_".join(map(str, parts)))
                else:
                    node = Node(
                        str(label),
                        tuple(p if isinstance(p, Node) else Node("X", (), p) for p in parts),
                    )
                if stack:
                    stack[-1].append(node)
                else:
                    yield node
    if stack:
        faults.append(f"{name}, line {opened}: a bracket is never closed")


def _clean(node: Node) -> list[Node]:
    """Drop traces and function tags, flatten noun compounds, and rejoin hyphenated words."""
    label = node.label if node.label.startswith("-") else re.split(r"[-=|]", node.label)[0]
    if label in _DROPPED or not (node.children or node.word):
        return []
    if node.word:
        word = normalise(node.word.replace("\\/", "/")) or node.word
        word = label if label in ("``", "''") and word == '"' else ESCAPES.get(word, word)
        word, label = (re.sub(r"^-([LR])[SC]B-$", r"-\1RB-", name) for name in (word, label))
        return [Node("TO" if word.lower() == "to" and label == "IN" else label, (), word)]
    children = [cleaned for child in node.children for cleaned in _clean(child)]
    for i in range(len(children) - 2, 0, -1):
        if i + 1 < len(children) and children[i][::2] == ("HYPH", "-"):
            first, last = (list(children[i + step].leaves()) for step in (-1, 1))
            if len(first) == len(last) == 1:
                tag = last[0].label if label in ("NP", "VP") and i + 2 == len(children) else "JJ"
                tag = "NNP" if last[0].label == "NNP" else tag
                children[i - 1 : i + 2] = [Node(tag, (), f"{first[0].word}-{last[0].word}")]
    only = children[0] if len(children) == 1 else None
    if label in _WRAPPERS | _FLATTENED or not children:
        return children
    if only and (
        only.label == label or (label == "ADJP" and "-" in only.word and len(node.children) > 1)
    ):
        return children
    return [Node(label, tuple(children))]
