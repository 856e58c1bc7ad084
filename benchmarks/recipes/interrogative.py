"""Question trees from declarative ones, by rule. Treebanks hold too few real ones."""

from collections.abc import Iterator
from random import Random

from fluency.grammar.trees import Node
from fluency.text.morphology import lemma

_DO = {"VBD": "did", "VBZ": "does", "VBP": "do"}
_PUNCTUATION = {",", ".", ":", "``", "''"}


def _phrase(label: str, *children: Node) -> Node:
    return Node(label, children)


def _words(label: str, tagged: str) -> Node:
    return Node(
        label, tuple(Node(pair.split("/")[1], (), pair.split("/")[0]) for pair in tagged.split())
    )


def _shorten(node: Node, rng: Random) -> Node:
    """Drop asides, and some modifiers: questions are shorter than written statements."""
    if node.word:
        return node
    children = [child for child in node.children if child.label != "PRN"] or list(node.children)
    labels = [child.label for child in children]
    if "," in labels[1:] and "CC" not in labels and node.label in ("NP", "VP"):
        children = children[: labels.index(",", 1)]
    modified = (
        len(children) > (2 if node.label == "VP" else 1)
        and node.label in ("NP", "VP")
        and "CC" not in labels
    )
    if (
        modified
        and children[-1].label in ("PP", "SBAR", "S", "VP")
        and (node.label, children[-1].label) != ("VP", "VP")
        and rng.random() < 0.35
    ):
        children.pop()
    if len(children) == 1 and children[0].label == node.label:
        return _shorten(children[0], rng)
    return Node(node.label, tuple(_shorten(child, rng) for child in children))


def _wh_noun(phrase: Node, rng: Random) -> Node:
    """ "what", "who", "which city", "how many cats" or "what kind of cat", in place of a noun phrase."""
    first = phrase.children[0] if phrase.children else phrase
    if (
        len(phrase.children) == 2
        and first.label == "NP"
        and phrase.children[1].label == "PP"
        and rng.random() < 0.4
    ):
        inner = _wh_noun(first, rng)
        return _phrase("WHNP", inner, phrase.children[1])
    base = first if first.label == "NP" else phrase
    nouns = [child for child in base.children if child.label in ("NN", "NNS", "JJ", "NNP")][-3:]
    head = nouns[-1].label if nouns else ""
    if head not in ("NN", "NNS") or rng.random() < 0.4:
        return _words(
            "WHNP", "who/WP" if rng.random() < (0.6 if head in ("NNP", "") else 0.1) else "what/WP"
        )
    choice = rng.random()
    if choice < (0.4 if head == "NNS" else 0.08):
        return _phrase(
            "WHNP", _words("WHADJP", f"how/WRB {'many' if head == 'NNS' else 'much'}/JJ"), *nouns
        )
    if choice > 0.92:
        kind = _words("WHNP", f"what/WDT {rng.choice(['kind', 'type', 'sort'])}/NN")
        return _phrase("WHNP", kind, _phrase("PP", Node("IN", (), "of"), _phrase("NP", *nouns)))
    word = rng.choices(["what", "which", "whose"], [12, 6, 1])[0]
    return _phrase("WHNP", Node("WP$" if word == "whose" else "WDT", (), word), *nouns)


def _gaps(phrase: Node, rng: Random) -> Iterator[tuple[float, Node, Node]]:
    """Ways to take a phrase out of a VP: (weight, the wh-phrase, what is left)."""
    children = phrase.children

    def with_child(i: int, *new: Node) -> Node:
        return Node(phrase.label, (*children[:i], *new, *children[i + 1 :]))

    if any(child.label == "CC" for child in children):
        return
    for i, child in enumerate(children):
        if child.label == "VP" or (child.label == "S" and len(child.children) == 1):
            yield from ((w, wh, with_child(i, rest)) for w, wh, rest in _gaps(child, rng))
        elif i and child.label == "NP":
            yield 3, _wh_noun(child, rng), with_child(i)
        elif i and child.label == "PP" and [part.label for part in child.children][1:] == ["NP"]:
            preposition, wh = child.children[0], _wh_noun(child.children[1], rng)
            yield 1, wh, with_child(i, _phrase("PP", preposition))
            yield 0.5, _phrase("WHPP", preposition, wh), with_child(i)
            if preposition.word in ("in", "at", "on", "during", "by"):
                adverb = "how" if preposition.word == "by" else rng.choice(["where", "when"])
                yield 2, _words("WHADVP", f"{adverb}/WRB"), with_child(i)


def _question(clause: Node, rng: Random) -> Node | None:
    parts = [child for child in clause.children if child.label not in _PUNCTUATION]
    labels = [child.label for child in parts]
    if labels[-2:] != ["NP", "VP"]:
        return None
    subject, predicate = _shorten(parts[-2], rng), _shorten(parts[-1], rng)
    verb, *rest = predicate.children
    if (
        verb.label not in (*_DO, "MD")
        or verb.word.startswith("'")
        or any(child.label == "CC" for child in rest)
    ):
        return None
    start = next(subject.leaves())
    if not start.label.startswith("NNP") and start.word != "I":
        subject = _recased(subject, start)
    base = lemma(verb.word, verb.label)
    options: list[tuple[float, Node | None, tuple[Node, ...]]] = []
    asked = _wh_noun(subject, rng)
    if start.label != "EX" and (verb.label != "VBP" or len(asked.children) > 1):  # not "who know"
        options.append((2.2, asked, (predicate,)))
    if (
        verb.label == "MD"
        or base == "be"
        or (base in ("have", "do") and any(child.label == "VP" for child in rest))
    ):
        front = (verb, rest.pop(0), subject) if rest and rest[0].word == "n't" else (verb, subject)
    else:
        front = (Node(verb.label, (), _DO[verb.label]), subject)
        rest = [_phrase("VP", Node("VB", (), base), *rest)]
    adverb = rng.choices(
        [
            "why/WRB",
            "how/WRB",
            "when/WRB",
            "where/WRB",
            "how/WRB long/RB",
            "how/WRB often/RB",
            "how/WRB far/RB",
        ],
        [8, 8, 5, 4, 1, 0.5, 0.5],
    )[0]
    options += [(2.2, _words("WHADVP", adverb), (*front, *rest)), (1, None, (*front, *rest))]
    for weight, wh, left in _gaps(_phrase("VP", verb, *rest), rng):
        if base != "be" or len(left.children) > 1 or start.label != "PRP":
            options.append((weight, wh, (*front, *left.children[1:])))
    if base == "be" and rest and rest[0].label == "NP":
        options.append(
            (9, _words("WHNP", rng.choice(["what/WP"] * 4 + ["who/WP"])), (verb, rest[0]))
        )
        options.append(
            (1, _words("WHADVP", rng.choice(["where/WRB", "when/WRB"])), (verb, rest[0]))
        )
    if base == "be" and rest and [leaf.label for leaf in rest[0].leaves()][-1:] == ["JJ"]:
        options.append(
            (3, _phrase("WHADJP", Node("WRB", (), "how"), list(rest[0].leaves())[-1]), front)
        )
    _, chosen, body = rng.choices(options, [option[0] for option in options])[0]
    opening = (
        (parts[-3], Node(",", (), ","))
        if labels[-3:-2] in (["PP"], ["SBAR"]) and rng.random() < 0.4
        else ()
    )
    mark = Node(".", (), "?")
    if chosen is None:
        return _phrase("SQ", *opening, *body, mark)
    return _phrase("SBARQ", *opening, chosen, Node("SQ", body), mark)


def _recased(node: Node, leaf: Node) -> Node:
    if node is leaf:
        return node._replace(word=node.word.lower())
    return node._replace(children=(_recased(node.children[0], leaf), *node.children[1:]))


def questions(tree: Node, rng: Random) -> Iterator[Node]:
    """A question for each finite clause of the tree that the rules can handle."""
    if tree.label == "S" and (question := _question(tree, rng)):
        yield _phrase("ROOT", question)
    for child in tree.children:
        if not (
            child.label == "SBAR" and child.children and child.children[0].label.startswith("WH")
        ):
            yield from questions(child, rng)
