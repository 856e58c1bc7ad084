"""Elementary lexical and syntactic moves on a question.

Each yields every way in which it applies, good or bad. Telling which is the policy's job.
Stored policies rest on what each yields, so a better move gets a new function.
"""

from collections.abc import Callable, Iterator

from fluency.grammar.sentence import AUXILIARIES, DO, MODALS, Sentence
from fluency.reward.wording import FILLERS, SYNONYMS, corrections
from fluency.text.morphology import inflect, lemma, readings
from fluency.text.questions import WH_WORDS

Edits = Iterator[tuple[int, int, list[str]]]  # these words take the place of words[start:end]
_PARTNER = {a: b for pair in SYNONYMS for a, b in (pair, pair[::-1])}
AGREEING = {
    a: b
    for pair in [("is", "are"), ("was", "were"), ("does", "do"), ("has", "have"), ("a", "an")]
    for a, b in (pair, pair[::-1])
}
SUBORDINATORS = ("when", "if", "after", "before", "while", "as", "once", "because")
# Bounds on each move's reach. Past them it is seldom right, and only crowds out the others.
LONGEST_RETRACTION = 5  # words that a speaker takes back, short of starting again
MOST_VERBS = 3  # tried as the main one
LONGEST_SUBJECT = 4  # words
LONGEST_POSSESSIVE = 5  # words in the whole phrase


def drop_correction(s: Sentence) -> Edits:
    """Who founded GTE, no sorry, Telnet? -> Who founded Telnet?"""
    spots = [i for i, word in enumerate(s.lower) if word[0].isalnum()]
    for first, after in corrections([s.words[i] for i in spots]):
        if after < len(spots):
            for start in sorted({0, *spots[max(first - LONGEST_RETRACTION, 0) : first + 1]}):
                yield start, spots[after], []


def drop_word(s: Sentence) -> Edits:
    """So what is the the force? -> What is the force?"""
    for i, word in enumerate(s.lower):
        if word in FILLERS or word in s.lower[:i] or s.tags[i] in ("DT", "RB", "JJ", "IN", "UH"):
            yield i, s.past(i, ","), []


def add_article(s: Sentence) -> Edits:
    """What is force on ball? -> What is the force on ball?"""
    for start, end in s.spans("NP"):
        bare = all(tag in ("NN", "JJ") for tag in s.tags[start:end])
        if start and bare and s.words[end - 1].islower() and "NN" in readings(s.lower[end - 1]):
            yield start, start, ["the"]
            yield start, start, ["an" if s.lower[start][0] in "aeiou" else "a"]


def agree(s: Sentence) -> Edits:
    """Why do the ball falls? -> Why does the ball falls? -> Why does the ball fall?"""
    for i, word in enumerate(s.lower):
        if word in AGREEING:
            yield i, i + 1, [AGREEING[word]]
        elif word not in AUXILIARIES and {*s.lower[:i]} & (DO | MODALS):
            found = readings(word)
            if base := found.get("VBZ") or found.get("VBD"):
                yield i, i + 1, [base]


def invert(s: Sentence) -> Edits:
    """Why the ball is slow? -> Why is the ball slow? Why it falls? -> Why does it fall?"""
    if s.wh is None or AUXILIARIES.intersection(s.lower[s.wh + 1 : s.wh + 2]):
        return
    for start in sorted(
        {s.wh + 1, *(end for a, end in s.spans("WHNP", "WHADJP", "WHADVP") if a == s.wh)}
    ):
        for i in [i for i in s.tagged("VB", "MD", "NNS") if i > start][:MOST_VERBS]:
            if s.lower[i] in AUXILIARIES:
                end = s.past(i, "n't")
                yield start, end, [*s.words[i:end], *s.words[start:i]]
                continue
            for tag, do in (("VBZ", "does"), ("VBD", "did"), ("VB", "do")):
                if base := readings(s.lower[i]).get(tag):
                    yield start, i + 1, [do, *s.words[start:i], base]


def make_question(s: Sentence) -> Edits:
    """Cropping a video -> How do I crop a video?"""
    found = readings(s.lower[0])
    if s.lower[0] in WH_WORDS and s.lower[1:2] == ["to"]:
        for modal in ("do", "can"):
            yield 1, 2, [modal, "I"]
    elif s.lower[0] not in (*WH_WORDS, *AUXILIARIES):
        if base := found.get("VBG") or found.get("VB"):
            for modal in ("do", "can"):
                yield 0, 1, ["how", modal, "I", base]
        verbs = [i for i, word in enumerate(s.lower) if word in AUXILIARIES]
        if verbs and verbs[0] <= LONGEST_SUBJECT and s.wh is None:
            yield 0, verbs[0] + 1, [s.words[verbs[0]], *s.words[: verbs[0]]]
        elif "NN" in found and s.lower[1:2] in (["of"], ["between"], ["for"]):
            yield 0, 0, ["what", "is", "the"]


def move_clause(s: Sentence) -> Edits:
    """If it falls, what changes? <-> What changes if it falls?"""
    n = len(s.words)
    if s.wh and s.words[s.wh - 1] == ",":
        yield 0, n, s.words[s.wh :] + s.words[: s.wh - 1]
    for start, end in s.spans("SBAR"):
        if start > 1 and end == n and s.lower[start] in SUBORDINATORS:
            main = s.words[: start - 1] if s.words[start - 1] == "," else s.words[:start]
            yield 0, n, [*s.words[start:], ",", *main]


def move_preposition(s: Sentence) -> Edits:
    """On what does it depend? <-> What does it depend on?"""
    if s.wh == 1 and s.tags[0] in ("IN", "TO"):
        yield 0, len(s.words), s.words[1:] + s.words[:1]
    if s.wh == 0 and s.tags[-1] in ("IN", "TO"):
        yield 0, len(s.words), s.words[-1:] + s.words[:-1]


def possessive(s: Sentence) -> Edits:
    """the mass of the ball <-> the ball's mass"""
    for start, end in s.spans("NP"):
        words = s.words[start:end]
        if (
            3 < len(words) <= LONGEST_POSSESSIVE
            and words[0] == "the"
            and words[2] == "of"
            and s.tags[end - 1] in ("NN", "NNP")
        ):
            yield start, end, [*words[3:], "'s", words[1]]
        elif "'s" in words[1:-1] and len(words) <= LONGEST_POSSESSIVE:
            at = words.index("'s")
            yield start, end, ["the", *words[at + 1 :], "of", *words[:at]]


def synonym(s: Sentence) -> Edits:
    """What happens? -> What occurs?"""
    for i, (word, tag) in enumerate(zip(s.words, s.tags, strict=True)):
        partner = _PARTNER.get(lemma(word, tag))
        if partner and (form := inflect(partner, tag)):
            yield i, i + 1, [form]


def change_wh_word(s: Sentence) -> Edits:
    """What force acts? -> Which force acts?"""
    if s.wh is not None and s.lower[s.wh + 1 : s.wh + 2] not in (["is"], ["are"]):
        for word in ("what", "which", "how", "why"):
            yield s.wh, s.wh + 1, [word]


MOVES: dict[str, Callable[[Sentence], Edits]] = {
    move.__name__: move
    for move in (
        drop_correction, drop_word, add_article, agree, invert, make_question, move_clause,
        move_preposition, possessive, synonym, change_wh_word,
    )
}  # fmt: skip
