"""Sentences from people's corpora: good ones, faulty ones, and those that people have marked."""

import json
import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from random import Random

import labelled
import meaning_groups
import numpy as np
import public
from labelled import Example

from fluency.corpora import catalogue
from fluency.corpora.texts import read_corpus
from fluency.grammar.sentence import AUXILIARIES
from fluency.grammar.treebank import read_treebank
from fluency.grammar.trees import detokenise
from fluency.text.questions import WH_WORDS
from fluency.text.turns import split

LONGEST = 32  # words
QUERIES = 5000
# A query's score, by how many of five raters passed it.
BY_VOTES = (0.04, 0.15, 0.4, 0.7, 0.9, 0.97)


def sentences(texts: Iterable[str]) -> list[str]:
    found = (s.text for text in texts for s in split(text) if len(s.words) <= LONGEST)
    return list(dict.fromkeys(found))


def _whole(texts: Iterable[str]) -> list[str]:
    return [
        text
        for text in sentences(texts)
        if re.fullmatch(r"[A-Z][^\[\]<>]* [^\[\]<>]*\w[.?!]", text)
    ]


def good(rng: Random) -> list[str]:
    """Presumed good: a few hold real slips. No one corpus may set the register."""
    path = public.folder("gsm8k") / "grade_school_math/data/train.jsonl"
    problems = [json.loads(line) for line in public.lines(path)]
    steps = (re.sub("<<.*?>>", "", step) for p in problems for step in p["answer"].splitlines())
    trivia = public.document("strategyqa", "data/strategyqa/train.json")
    trees = read_treebank("masc") + read_treebank("gum")
    triples = (x for path in meaning_groups.files("*.tsv", "train") for x in public.lines(path)[1:])
    shares = (
        (public.texts("dcqa"), 14_000),
        (public.texts("fairytaleqa"), 6000),
        (public.texts("canard"), 5000),
        (public.texts("spider-syn"), 1500),
        (public.texts("qsalience"), 1700),
        (public.texts("strategyqa"), 1500),
        ((fact for row in trivia for fact in row["facts"]), 3500),
        ((problem["question"] for problem in problems), 12_000),
        (steps, 4000),
        ((after for _, after in public.corrections()), 3000),
        (public.texts("ncte-uptake"), 2500),
        ((x.text for x in queries("train") if x.score == BY_VOTES[-1]), 4000),
        (read_corpus("disfl-qa/train"), 4000),
        (read_corpus("openstax"), 2800),
        (read_corpus("openstax/sentences"), 9000),
        ((detokenise([leaf.word for leaf in tree.leaves()]) for tree in trees), 6000),
        ((text for line in triples for text in line.split("\t")[1:3]), 12_000),
    )
    pools = ((_whole(texts), most) for texts, most in shares)
    return [text for pool, most in pools for text in rng.sample(pool, min(most, len(pool)))]


def doubtful(rng: Random) -> list[str]:
    """Machines' and learners' English, and search queries: many have natural faults."""
    shares = (
        (public.texts("query-wellformedness"), 7000),
        (public.texts("tpme"), 1500),
        (public.texts("wmt-mqm"), 1500),
        (public.texts("eracond"), 2000),
        (public.texts("ncte-uptake"), 2000),
        ((public.detokenised(machine) for machine, _ in public.post_edits()), 5000),
    )
    pools = ((sentences(texts), most) for texts, most in shares)
    return [text for pool, most in pools for text in rng.sample(pool, min(most, len(pool)))]


def queries(part: str) -> list[Example]:
    """Those that open as a question does. Raters marked the others down for not being one."""
    return [
        Example(split(row["text"])[0].text, BY_VOTES[round(5 * row["rating"])])
        for row in catalogue.rows(f"query-wellformedness/{part}")
        if row["text"].split()[0].lower() in (*WH_WORDS, *AUXILIARIES)
    ]


def marked(rng: Random) -> list[Example]:
    """People's own verdicts. Their kinds of error are not ours, so only the score is known."""
    barred = labelled.held_out_sentences()
    return [example for example in _marked(rng) if example.text not in barred]


def _marked(rng: Random) -> Iterator[Example]:
    yield from rng.sample(queries("train"), QUERIES)
    for before, after in public.corrections():
        old, new = (re.findall(r"[\w']+", text.lower()) for text in (before, after))
        if old != new and len(split(before)) == len(split(after)) == 1 and len(old) < 20:
            near = SequenceMatcher(None, old, new).ratio() > 0.7
            if near and after.endswith((".", "?", "!")):
                yield Example(split(before.rstrip(".?! ") + after[-1])[0].text, 0.2)
                yield Example(split(after)[0].text, 0.9)
    errors = {
        re.sub("</?v>", "", row["target"])
        for row in public.marked_translations()
        if (row["category"], row["severity"]) == ("Fluency/Grammar", "Major")
    }
    yield from (
        Example(s[0].text, 0.25)
        for s in map(split, sorted(errors))
        if len(s) == 1 and len(s[0].words) < 20
    )
    for row in rng.sample(list(catalogue.rows("disfl-qa/train", "pairs")), 150):
        kinds = np.array([kind == "disfluency" for kind in labelled.KINDS], np.float16)
        if len(found := split(row["worse"])) == 1:
            yield Example(found[0].text, 0.06, kinds)
