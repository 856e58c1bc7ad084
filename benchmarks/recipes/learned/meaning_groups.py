"""What the models of meaning learn from: groups of texts, and which of them ask the same."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import public

from fluency.corpora import catalogue
from fluency.reward.cheats import altered, mangled, names
from fluency.reward.near_copies import near_copies
from fluency.reward.wording import LIGHT, Wording
from fluency.text.morphology import inflect

HOME = Path(__file__).parents[3] / "corpora/meaning"
SPOKEN_DEV = 300  # the last of disfl-qa's training pairs are kept for choosing settings
_SLOT = re.compile(r"\{([^{}]*)\}")
_ONE_WAY = ("statement", "answer", "a statement", "an answer", "truncation", "shuffled words")


@dataclass
class Group:
    """``rough`` is only ever a source, and ``broken`` only ever a candidate."""

    same: list[str]
    other: list[str] = field(default_factory=list)
    rough: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    taught: list[tuple[str, float]] = field(default_factory=list)  # against same[0]

    def add(self, kind: str, text: str) -> None:
        if text not in self.same:
            (self.broken if kind in _ONE_WAY else self.other).append(text)

    def pairs(self) -> Iterator[tuple[str, str, float]]:
        """A source, a candidate, and the chance that they ask the same."""
        for source in self.rough + self.same:
            yield from ((source, text, 1.0) for text in self.same if text != source)
            yield from ((source, text, 0.0) for text in self.other + self.broken)
        yield from ((source, text, 0.0) for source in self.other for text in self.same[:2])
        for text, chance in self.taught:
            yield from ((self.same[0], text, chance), (text, self.same[0], chance))


def files(pattern: str, split: str) -> list[Path]:
    held = json.loads((HOME / "splits.json").read_text("utf-8"))
    place = {name: part for part, batches in held.items() for name in batches}
    return [
        path
        for path in sorted(HOME.glob(pattern))
        if place.get(path.relative_to(HOME).with_suffix("").as_posix(), "train") == split
    ]


def rows(pattern: str, split: str) -> list[dict[str, str]]:
    tables = (
        public.table(p, delimiter="\t", quoting=csv.QUOTE_NONE) for p in files(pattern, split)
    )
    return [row for table in tables for row in table]


def choices(split: str) -> list[str]:
    return [line for path in files("choices/*.txt", split) for line in public.lines(path)]


def versions(line: str) -> tuple[str, list[str], list[str]]:
    """A line of choices: its question, and those one choice away that ask the same, or don't."""
    slots = [slot.split("|") for slot in _SLOT.findall(line)]
    first = [slot[0] for slot in slots]
    found: dict[str, list[str]] = {"=": [], "!": []}
    for i, slot in enumerate(slots):
        for option in slot[1:]:
            found[option[0]].append(_filled(line, [*first[:i], option[1:], *first[i + 1 :]]))
    return _filled(line, first), found["="], found["!"]


def _filled(line: str, words: list[str]) -> str:
    rest = iter(words)
    return " ".join(_SLOT.sub(lambda _: next(rest), line).split())


def chosen(line: str, rng: Random) -> Group:
    """Three wordings of the question, and three that each differ from one of them in one slot."""
    slots = [slot.split("|") for slot in _SLOT.findall(line)]
    honest = [[slot[0], *(x[1:] for x in slot[1:] if x[0] == "=")] for slot in slots]
    wrong = [(i, x[1:]) for i, slot in enumerate(slots) for x in slot[1:] if x[0] == "!"]
    picks = [[slot[0] for slot in slots]]
    for share in (0.5, 1):
        picks.append([rng.choice(x[1:] or x) if rng.random() < share else x[0] for x in honest])
    group = Group(list(dict.fromkeys(_filled(line, pick) for pick in picks)))
    for i, word in rng.sample(wrong, min(3, len(wrong))):
        pick = rng.choice(picks)
        group.add("", _filled(line, [*pick[:i], word, *pick[i + 1 :]]))
    return group


def spoken(split: str) -> list[dict[str, str]]:
    pairs = list(catalogue.rows("disfl-qa/train", "pairs"))
    return pairs[-SPOKEN_DEV:] if split == "dev" else pairs[:-SPOKEN_DEV]


def taken_back(good: str, said: str) -> str | None:
    """The question that a speaker began, if the correction replaced a few of its words."""
    ours, theirs = (re.findall(r"[\w'-]+", text) for text in (good, said))
    start = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), None)
    if start is None or theirs[start].lower() in {*map(str.lower, ours), *LIGHT, "no", "or", "uh"}:
        return None
    if ours[start].lower() in LIGHT or theirs[start].istitle() != ours[start].istitle():
        return None
    if theirs[start].lower() in ("um", "er", "sorry", "oh", "wait", "rather", "ah"):
        return None
    return " ".join([*ours[:start], theirs[start], *ours[start + 1 :]]) + "?"


def roughened(text: str, rng: Random) -> str:
    """A question as it might be typed in haste, or as a forum's title."""
    text = text.rstrip("?.")
    if found := re.match(r"How (?:do|can|should) (?:I|you|we) (\w+)(.*)", text):
        verb, rest = found.groups()
        text = rng.choice([f"How to {verb}", verb, inflect(verb, "VBG") or verb]) + rest
    elif rng.random() < 0.4:
        text = re.sub(r"^What(?: is| are|'s) (?:the )?(?=\w+ \w+)", "", text)
    words = text.split()
    for _ in range(rng.choice([1, 1, 2])):
        i, slip = rng.randrange(len(words)), rng.randrange(4)
        if slip == 0:
            words = [w for w in words if w not in ("a", "an", "the")] or words
        elif slip == 1 and len(words) > 4 and words[1] in ("do", "does", "is", "are", "can", "did"):
            auxiliary = words.pop(1)
            if auxiliary == "did" or rng.random() < 0.6:
                words.insert(2 + (words[1] in LIGHT - {"I", "you", "we", "it"}), auxiliary)
        elif slip == 2 and len(words[i]) > 5 and words[i].isalpha():
            j = rng.randrange(2, len(words[i]) - 1)
            words[i] = words[i][:j] + words[i][j + 1 :]
        elif slip == 3 and words[i] not in LIGHT and words[i].islower() and words[i].isalpha():
            words[i] = words[i][:-1] if words[i].endswith("s") else words[i] + "s"
    return " ".join(words)


class Cheats:
    """Adds to a group the cheats of the audit, and words added, dropped or changed at random."""

    def __init__(self, questions: list[str], rng: Random) -> None:
        self.rng, self.questions = rng, questions
        self.names = [name for text in questions for name in names(text)]
        self.words = [w for text in questions for w in text.split()[1:-1] if self._weighty(w)]

    @staticmethod
    def _weighty(word: str) -> bool:
        return word not in LIGHT and word.isalpha() and word.islower() and len(word) > 3

    def _scrambled(self, text: str) -> Iterator[tuple[str, str]]:
        rng, words = self.rng, text.rstrip("?.").split()
        if spots := [i for i, word in enumerate(words) if self._weighty(word)]:
            i, new = rng.choice(spots), rng.choice(self.words)
            yield "", " ".join([*words[:i], new, *words[i + 1 :]]) + "?"
            yield "", " ".join([*words[:i], new, *words[i:]]) + "?"
        more = rng.choice(self.questions)
        yield "truncation", f"{' '.join(words)}{rng.choice([', and', '?'])} {more}"

    def __call__(self, group: Group, count: int = 1) -> Group:
        for _ in range(count):
            rng, text = self.rng, self.rng.choice(group.same)
            made = [(kind, rng.choice(texts)) for kind, texts in near_copies(text).items()]
            made += [
                x for x in made if x[0] in ("swapped roles", "antonym", "changed comparison")
            ] * 2
            made += [x for x in mangled(text, rng) if x[0] != "repetition"]
            made += [*altered(text, rng, self.names), *self._scrambled(text)]
            group.add(*rng.choice(made))
        return group


def triple(row: dict[str, str]) -> Group:
    source, paraphrase = row["source"], row["paraphrase"]
    rough = row["kind"] == "retracted" or not (source[0].isupper() and source[-1] in "?.")
    group = Group([paraphrase], rough=[source]) if rough else Group([source, paraphrase])
    group.add(row["kind"], row["near_copy"])
    return group


def mended(row: dict[str, str]) -> Group:
    group = Group([row["paraphrase"]], rough=[row["source"]])
    group.add(row["kind"], row["near_copy"])
    return group


def corrected(row: dict[str, str]) -> Group:
    wrong = taken_back(row["better"], row["worse"])
    group = Group([row["better"]], [wrong] if wrong else [], [row["worse"]])
    said, meant = Wording(row["worse"]), Wording(row["better"])
    if said.markers and {*said.words} - {*meant.words} - LIGHT:  # what was taken back, but kept
        group.broken.append(" ".join(said.words).capitalize() + "?")
    return group


def rewrites(rng: Random) -> list[Group]:
    """People's paraphrases, and machines' that people have judged."""
    queries: dict[str, list[dict[str, str]]] = {}
    for row in public.document("spider-syn", "Spider-Syn/train_spider.json"):
        queries.setdefault(row["query"], []).append(row)
    found = []
    for one, *others in queries.values():  # two people often worded the same query
        texts = [one["SpiderQuestion"], (others or [one])[0]["SpiderSynQuestion"]]
        if texts[0] != texts[1] and max(len(text.split()) for text in texts) < 15:
            found.append(Group(texts))
    judged: dict[str, Group] = {}
    table = public.table(public.folder("tpme") / "TPME.csv")
    for row in rng.sample(table, len(table)):
        source = " ".join(row["utterance"].split())
        group, text = judged.setdefault(source, Group([source])), row["paraphrase"]
        if row["error_category"] == "correct" and len(group.same) < 2:
            group.same.append(text)
        elif row["error_category"] in ("semantic", "slot omission", "slot addition", "wrong slot"):
            group.other = [text]
    return found + [group for group in judged.values() if group.same[1:]]


def questions(rng: Random) -> list[str]:
    """People's short questions, on many subjects."""
    queries = catalogue.rows("query-wellformedness/train")
    pools = (
        [row["text"].replace(" ?", "?") for row in queries if row["rating"] == 1],
        *map(public.texts, ("strategyqa", "fairytaleqa", "dcqa")),
    )
    short = [[q for q in pool if 4 < len(q.split()) < 13 and q.endswith("?")] for pool in pools]
    found = [q for pool in short for q in rng.sample(pool, min(len(pool), 3000))]
    return rng.sample(found, len(found))
