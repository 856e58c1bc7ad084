"""The questions that the paraphrasers practise on. None comes with a rewrite."""

import re
from random import Random

import labelled
import meaning_groups

from fluency.core.normalising import tidy
from fluency.corpora import catalogue
from fluency.text.morphology import inflect
from fluency.text.turns import split

LONGEST = 18  # words


def _short(texts):
    found = dict.fromkeys(map(tidy, texts))
    return [text for text in found if 2 < len(text.split()) <= LONGEST and len(split(text)) == 1]


def _meaning(pattern: str, column: str) -> list[str]:
    """One column of the training split's tables."""
    return _short(row[column] for row in meaning_groups.rows(pattern, "train"))


def _as_title(question: str, rng: Random) -> str | None:
    """As someone might type it into a forum or a search box."""
    if how := re.fullmatch(r"How (?:do|can|should|would) (?:I|you|we) (\w+) (.*)\?", question):
        verb, rest = how.groups()
        gerund = inflect(verb, "VBG") or verb
        text = f"{rng.choice([gerund, gerund, gerund, verb, f'how to {verb}'])} {rest}"
    elif what := re.fullmatch(r"What (?:is|are) the (.* (?:of|between|for) .*)\?", question):
        text = what[1]
    else:
        return None
    if rng.random() < 0.6:
        text = re.sub(r"\b(?:an?|the|my) ", "", text)
    return (text[0].upper() + text[1:] if rng.random() < 0.7 else text) + "?" * (rng.random() < 0.2)


def sound(size: int, rng: Random) -> list[str]:
    queries = catalogue.rows("query-wellformedness/train")
    pool = (
        _meaning("*.tsv", "source") + _short(r["text"] for r in queries if r["rating"] == 1)[:800]
    )
    return rng.sample(pool, size)


def faulty(size: int, rng: Random) -> list[str]:
    queries = list(catalogue.rows("query-wellformedness/train"))
    asked = _meaning("*.tsv", "source") + _meaning("*.tsv", "near_copy")
    asked += _short(row["text"] for row in queries if row["rating"] > 0.7)
    marked = (r["text"] for r in labelled.rows("train") if r["question"] and r["rating"] <= 3)
    shares = (
        (_meaning("mended/*.tsv", "source"), 0.1),
        ([title for text in asked if (title := _as_title(text, rng))], 0.25),
        (_short(marked), 0.3),
        (_short(row["text"] for row in queries if row["rating"] < 0.3), 0.1),
        (_short(row["worse"] for row in catalogue.rows("disfl-qa/train", "pairs")), 0.25),
    )
    found = [
        x for pool, share in shares for x in rng.sample(pool, min(int(share * size), len(pool)))
    ]
    return rng.sample(found, len(found))
