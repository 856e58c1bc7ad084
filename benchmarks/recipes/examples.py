"""Training examples for `neural` and `fast`: python examples.py OUT.jsonl [SEED STATEMENTS PROSE REPEATS]

Each line is a group of texts with target scores. Those of query-wellformedness are its
raters'. The rest are set by rule: good questions, their corruptions, and the bad
questions that rule-based generators make from statements. REPEATS adds that many copies
of the model-labelled questions in generated.tsv, but for every fifth passage's, which
are kept for choosing settings.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from random import Random

from interrogative import questions

from fluency.core.normalising import tidy
from fluency.corpora import catalogue
from fluency.corpora.texts import read_corpus
from fluency.grammar.corruptions import CORRUPTIONS
from fluency.grammar.parsing import sentences_of as parsed
from fluency.grammar.sentence import AUXILIARIES, Sentence
from fluency.grammar.treebank import read_treebank
from fluency.text.morphology import lemma

SEED, STATEMENTS, PROSE, REPEATS = map(int, sys.argv[2:] or (0, 2200, 500, 0))
rng = Random(SEED)
WH = ["what", "what", "who", "where", "when", "which", "why", "how many"]


def shuffled(s, rng, other):
    a, b, c = sorted(rng.choices(range(len(s.words) + 1), k=3))
    if rng.random() < 0.2:
        return rng.sample(s.words, len(s.words))
    return [*s.words[:a], *s.words[b:c], *s.words[a:b], *s.words[c:]] if c < len(s.words) else None


def odd_word(s, rng, other):
    """A verb, preposition or noun out of place: the faults of neural generators."""
    spots = [
        i
        for i in s.tagged("VB", "IN", "NN")
        if i and s.lower[i] not in AUXILIARIES and s.tags[i][:3] != "NNP"
    ]
    if not spots:
        return None
    i = rng.choice(spots)
    donor = s if s.tags[i].startswith("NN") else other
    words = [w for w, tag in zip(donor.words, donor.tags, strict=True) if tag == s.tags[i]]
    return s.spliced(i, i + 1, rng.choice(words)) if words else None


def gap(s, rng, other):
    """A phrase is missing, or stands where the wh-word should have moved from."""
    spans = [
        span
        for span in s.spans("NP")
        if span[0] and s.tags[span[0] - 1][:2] in ("IN", "VB", "TO", "MD")
    ]
    if not spans:
        return None
    start, end = rng.choice(spans)
    return s.spliced(start, end, *rng.choice([[], [], [rng.choice(WH[:6])]]))


def misspelt(s, rng, other):
    i = rng.randrange(len(s.words))
    word, at = s.words[i], rng.randrange(len(s.words[i]))
    return (
        s.spliced(i, i + 1, word[:at] + word[at + 1 :] + rng.choice("aeitn"))
        if word.islower() and len(word) > 4
        else None
    )


EDITS = {**CORRUPTIONS, **{edit.__name__: edit for edit in (shuffled, odd_word, gap, misspelt)}}
WEIGHTS = {
    "repetition": 1.6,
    "odd_word": 1.6,
    "wh_word": 1.4,
    "leftover_answer": 2,
    "verb_form": 1.5,
    "gap": 1.5,
    "misspelt": 0.3,
}
TARGETS = {
    "agreement": 0.3,
    "missing_word": 0.25,
    "odd_word": 0.35,
    "misspelt": 0.4,
    "verb_form": 0.25,
    "shuffled": 0.05,
    "run_on": 0.06,
}


def corrupt(s, pool):
    for _ in range(30):
        kind = rng.choices(list(EDITS), [WEIGHTS.get(kind, 1) for kind in EDITS])[0]
        words = EDITS[kind](s, rng, rng.choice(pool))
        if words and words != s.words:
            return s.render(words), TARGETS.get(kind, 0.15), kind
    return s.render(s.words * 2), 0.1, "repetition"


def botched(s):
    """A statement, turned into a question without the syntax that this needs."""
    wh, phrases = rng.choice(WH).split(), s.spans("NP", "PP")
    start, end = rng.choice([span for span in phrases if span[0]] or [(0, 0)])
    subject = max((b for a, b in s.spans("NP") if a == 0), default=0)
    way = rng.randrange(6)
    if way == 0:
        words = [*wh, *s.spliced(start, end)]
    elif way == 1:
        words = [*wh, rng.choice(["did", "does", "is", "was"]), *s.spliced(start, end)]
    elif way == 2:
        words = s.spliced(start, end, *wh)
    elif way == 3:
        words = [
            *wh,
            *rng.choice([[], ["is"], ["was"]]),
            *s.words[rng.randrange(1, len(s.words) - 2) :],
        ]
    elif way == 4 and 0 < subject < len(s.words) and s.tags[subject] in ("VBD", "VBZ", "VBP"):
        front = [s.words[subject]] if s.lower[subject] in AUXILIARIES else ["did"]
        verb = [lemma(s.words[subject], s.tags[subject])] * (front == ["did"])
        words = [
            rng.choice(["what", "who", "which"]),
            *front,
            *s.words[:subject],
            *verb,
            *s.words[subject + 1 :],
        ]
    else:
        words = [*s.words[start:end], *wh, *s.spliced(start, end)]
    return s.render(words, "?"), 0.3 if way == 2 else 0.08, "botched"


rated = [(tidy(row["text"]), row["rating"]) for row in catalogue.rows("query-wellformedness/train")]
groups = [[(text, rating, "rated")] for text, rating in rated if rating < 1]
best = [text for text, rating in rated if rating == 1]
edited = [tidy(t) for t in read_corpus("disfl-qa/train") + read_corpus("openstax")]
edited = [
    t
    for t in edited
    if t.endswith("?") and t[0].isupper() and 4 <= len(t.split()) <= 30 and t.isascii()
]
good = parsed(best + edited)
for i, (text, s) in enumerate(zip(best + edited, good, strict=True)):
    count = rng.choice([0, 1]) if i < len(best) else rng.choice([1, 1, 2])
    groups.append(
        [(text, 1.0 if i < len(best) else 0.93, "good"), *(corrupt(s, good) for _ in range(count))]
    )
twice = rng.sample([group for group in groups if len(group) == 2], 1500)
for group, s in zip(twice, parsed([group[1][0] for group in twice]), strict=True):
    group.append((corrupt(s, good)[0], 0.02, "twice"))

trees = [
    tree for tree in read_treebank("gum") + read_treebank("masc") if tree.children[0].label == "S"
]
prose = [
    t
    for t in map(tidy, read_corpus("openstax/sentences"))
    if re.fullmatch(r"[A-Z][A-Za-z ,'-]{40,130}\.", t)
]
statements = [
    s
    for s in map(Sentence, trees)
    if 7 <= len(s.words) <= 26 and s.mark == "." and s.render(s.words)[0].isupper()
]
for s in rng.sample(statements, STATEMENTS) + parsed(rng.sample(prose, PROSE)):
    group = [botched(s)]
    made = [Sentence(tree) for tree in questions(s.tree, rng)][:1]
    if made and len(made[0].words) > 4:
        group.insert(0, (s.render(made[0].words, "?"), 0.7, "by rule"))
    if rng.random() < 0.15:
        group = [(s.render(s.words), 0.3, "statement"), (corrupt(s, good)[0], 0.03, "twice")]
    groups.append(group)
for s in rng.sample(good, 400):  # fragments, so that being short earns nothing
    start = rng.choice([0, 0, rng.randrange(len(s.words))])
    words = s.words[start : start + rng.randint(1, 2)] * rng.choice([1, 1, 1, 5, 12])
    groups.append([(s.render(words, rng.choice(["?", "?", ""])), 0.03, "fragment")])
for row in rng.sample(list(catalogue.rows("disfl-qa/train", "pairs")), 300):
    groups.append([(tidy(row["better"]), 0.93, "good"), (tidy(row["worse"]), 0.05, "spoken")])

passages = defaultdict(list)
for line in Path(__file__).with_name("generated.tsv").read_text().splitlines()[1:]:
    passage, label, text = line.split("\t")
    if int(passage) % 5 and REPEATS:
        target = {"fluent": 0.92, "awkward": 0.42, "broken": 0.05}[label]
        passages[passage].append((text, target, "rated"))
for own in [*passages.values()] * REPEATS:
    own = sorted(own, key=lambda example: len(example[0]) + rng.gauss(0, 10))
    groups += [own[i : i + 4] for i in range(0, len(own), 4)]
fluent = [text for own in passages.values() for text, target, _ in own if target > 0.9]
for text, s in zip(fluent, parsed(fluent), strict=True):
    groups.append([(text, 0.92, "good"), corrupt(s, good)])

rng.shuffle(groups)
with open(sys.argv[1], "w") as out:
    out.writelines(json.dumps(group) + "\n" for group in groups)
