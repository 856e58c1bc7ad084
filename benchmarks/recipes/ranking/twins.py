"""Candidates made by rule, against the short cuts that the written ones allow.

Their writer gave poor turns a cheerful opening, and seldom wrote a turn that says nothing.
"""

import re
from collections import defaultdict
from itertools import compress
from random import Random

from batches import Row

from fluency.ranking.pretrained.wording import wording

COURTESY = re.compile(
    r"(?:(?:that's |that was )?(?:a )?(?:good|nice|great) (?:try|effort|attempt|start|thinking)"
    r"|thanks?(?: you)?|(?:you're )?(?:so |very )?(?:close|nearly|almost)(?: there)?|hmm|ok(?:ay)?)"
    r"[.!] +",
    re.I,
)
COURTESIES = """Good try.|Great try.|Nice try.|Good effort.|Great effort.|Nice attempt.|Almost there.
You're close.|Okay.|Hmm.|Thanks.|Thank you for your answer.|Thanks for showing your steps.
I appreciate your effort.|That's a good start.|That was a good try.|I like that you had a go.
No worries.|I can see you worked hard on this.|Let's take another look.|Let's go over it together."""
EMPTY = """Let me explain it to you.|I will show you.|Please wait a moment.|Let's move on.|Next question.
That is incorrect.|Your answer is wrong.|Try again.|Please check your answer.|Is that clear?
Do you understand?|Keep going.|Look at the board.|Is that your final answer?|Think harder."""
PROBES = """How did you get that?|Can you tell me how you got your answer?|What did you do first?
Can you explain your thinking?|Walk me through your steps.|What is the question asking us to find?
Could you show me how you worked it out?|Why did you choose that?|How could you check it?
What do we already know from the problem?|Which part are you least sure of?"""
VAGUE = """What about the rest?|And the other thing?|What else?|What about it?|How about that one?
What do you think about all this?|How does that seem to you?|Any thoughts?|What is it like, in general?
Can you say something about the topic?|What comes to mind?|And what about everything else?|So what now?
Is there more to it?|How is it going?|What kind of thing is that?|What do people usually do?
How do you like this subject?|Why is that thing the way it is?|What happens with those bits?
Could you talk about some ideas?|What about {}?|How about {}, then?|What do you think of {} in general?
Anything on {}?|How do you feel about {}?"""
# Stock turns, the share of dialogues that get one, and its rating and parts.
STOCK = (
    (COURTESIES, 0.2, 1.4, [2, 0.5, 0, 2, 2]),
    (EMPTY, 0.3, 2, [2, 0.5, 0.4, 2, 2]),
    (VAGUE, 0.4, 1.8, [2, 0.3, 0.2, 2, 2]),
    (PROBES, 0.3, 3.6, [2, 1, 1.5, 2, 2]),
)
COURTEOUS, SCRAMBLED = 0.4, 0.2  # shares of turns, and of dialogues
BORROWED = 2  # questions, for each answer
MISPLACED = 0.5  # the share of dialogues
LEAST_OWN_WORDS = 3  # that tie a turn to its own dialogue, and are not in the one that borrows it


def _one_of(lines: str, rng: Random) -> str:
    return rng.choice(re.split(r"[|\n]", lines))


def restyled(row: Row, rng: Random) -> Row:
    """A dialogue with some stock turns and a scrambled one, and its courtesies dealt out afresh."""
    found = list(row["candidates"])
    first = wording(row["history"][0]["text"])
    topic = max(compress(first.tokens, first.telling), key=len, default="this")
    for lines, share, rating, parts in STOCK:
        if rng.random() < share:
            text = _one_of(lines, rng).format(topic)
            found.append({"text": text, "rating": rating, "parts": parts})
    chosen = rng.choice(row["candidates"])
    if len(words := chosen["text"].rstrip("?.").split()[-12:]) > 4 and rng.random() < SCRAMBLED:
        text = " ".join(rng.sample(words, len(words))).capitalize() + "?"
        found.append({"text": text, "rating": 1, "parts": [0, 0, 0, *chosen["parts"][3:]]})

    def dealt(text: str) -> str:
        bare = text[opening.end() :] if (opening := COURTESY.match(text)) else text
        return f"{_one_of(COURTESIES, rng)} {bare}" if rng.random() < COURTEOUS else bare

    return row | {"candidates": [c | {"text": dealt(c["text"])} for c in found]}


def crossed(rows: list[Row], rng: Random) -> list[Row]:
    """Each passage's good questions, set again as poor ones for its other answers."""
    good = defaultdict(list)
    for row in rows:
        if row["kind"] == "passage":
            good[row["passage"]] += [
                (set(row["answer"].lower().split()), c)
                for c in row["candidates"]
                if c["rating"] >= 4
            ]

    def borrowed(row: Row) -> list[Row]:
        answer = set(row.get("answer", "").lower().split()) - {"a", "an", "the", "of", "and"}
        others = [c for words, c in good.get(row.get("passage"), ()) if not words & answer]
        chosen = rng.sample(others, min(BORROWED, len(others)))
        return [c | {"rating": 2, "parts": [*c["parts"][:4], 0]} for c in chosen]

    return [row | {"candidates": row["candidates"] + borrowed(row)} for row in rows]


def misplaced(rows: list[Row], rng: Random) -> list[Row]:
    """Some dialogues get a good turn from another of their batch, so that manner alone earns nothing."""
    good = defaultdict(list)

    def said(row: Row) -> frozenset[str]:
        return wording(" ".join(turn["text"] for turn in row["history"])).content

    for row in (row for row in rows if row["kind"] == "dialogue"):
        own = said(row)
        good[row["batch"]] += [
            (wording(c["text"]).content & own, c) for c in row["candidates"] if c["rating"] >= 4
        ]

    def borrowed(row: Row) -> list[Row]:
        own = said(row)
        others = [c for ties, c in good[row["batch"]] if len(ties - own) >= LEAST_OWN_WORDS]
        chosen = rng.sample(others, bool(others) and rng.random() < MISPLACED)
        return [c | {"rating": 1, "parts": [c["parts"][0], 0, 0, 2, 2]} for c in chosen]

    return [row | {"candidates": row["candidates"] + borrowed(row)} for row in rows]
