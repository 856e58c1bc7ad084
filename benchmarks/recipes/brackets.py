"""Labelled bracket F1, with EVALB's usual settings."""

from collections import Counter
from collections.abc import Sequence

from fluency.grammar.trees import Node

_PUNCTUATION = {",", ":", ".", "``", "''"}


def _brackets(tree: Node, counted: Sequence[bool]) -> Counter[tuple[str, int, int]]:
    found = Counter[tuple[str, int, int]]()

    def visit(node: Node, start: int) -> int:
        end = start + bool(node.word)
        for child in node.children:
            end = visit(child, end)
        if node.children and node is not tree and any(counted[start:end]):
            found[
                "ADVP" if node.label == "PRT" else node.label,
                sum(counted[:start]),
                sum(counted[:end]),
            ] += 1
        return end

    visit(tree, 0)
    return found


def bracket_f1(gold: Sequence[Node], guesses: Sequence[Node]) -> float:
    """The root and punctuation don't count, and PRT equals ADVP."""
    matched = total = 0
    for truth, guess in zip(gold, guesses, strict=True):
        counted = [leaf.label not in _PUNCTUATION for leaf in truth.leaves()]
        a, b = _brackets(truth, counted), _brackets(guess, counted)
        matched += (a & b).total()
        total += a.total() + b.total()
    return 2 * matched / total
