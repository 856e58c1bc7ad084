"""Each public corpus's own files, as rows. In every ``rating``, higher is more fluent."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from itertools import groupby, permutations
from pathlib import Path
from statistics import fmean
from typing import Any
from xml.etree import ElementTree

from fluency.errors import FluencyError
from fluency.io import cnxml
from fluency.io.registry import HOME
from fluency.io.table import Row
from fluency.questions import sentences, wh_questions
from fluency.text import tidy

Files = Callable[[str], list[Path]]
Loader = Callable[[Files, str], Iterator[Row]]


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").rstrip("\n").split("\n")


def _objects(path: Path) -> Iterator[Any]:
    return map(json.loads, _lines(path))


def _tsv(path: Path) -> Iterator[Row]:
    return csv.DictReader(_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)


def _better(pairs: Loader) -> Loader:
    """The fluent side of a corpus of pairs."""
    return lambda files, part: (
        {"text": t} for t in dict.fromkeys(r["better"] for r in pairs(files, part))
    )


def _tutor_questions(transcript: Loader) -> Loader:
    def load(files: Files, part: str) -> Iterator[Row]:
        said = (turn["text"] for turn in transcript(files, part) if turn["speaker"] == "tutor")
        return ({"text": question} for text in said for question in wh_questions(text))

    return load


def _starter(files: Files, part: str) -> Iterator[Row]:
    return ({"text": line} for line in _lines(HOME / "starter" / "questions.txt"))


def _starter_pairs(files: Files, part: str) -> Iterator[Row]:
    return _tsv(HOME / "starter" / "pairs.tsv")


def _starter_contexts(files: Files, part: str) -> Iterator[Row]:
    return _objects(HOME / "starter" / "tutoring.jsonl")


def _wellformedness(files: Files, part: str) -> Iterator[Row]:
    for line in _lines(files(f"{part}.tsv")[0]):
        text, rating = line.split("\t")
        yield {"text": text, "rating": float(rating)}


def _disfl(files: Files, part: str) -> Iterator[Row]:
    for entry in json.loads(files(f"{part}.json")[0].read_bytes()).values():
        yield {"better": entry["original"], "worse": entry["disfluent"]}


def _mqr(files: Files, part: str) -> Iterator[Row]:
    for row in _tsv(files("data/dev.tsv")[0]):
        yield {"better": row["well formed"], "worse": row["ill formed"]}


def _jfleg(files: Files, part: str) -> Iterator[Row]:
    columns = [_lines(path) for path in files("*.src") + files("*.ref?")]
    for source, *corrections in zip(*columns, strict=True):
        for correction in dict.fromkeys(map(tidy, corrections)):
            if correction != tidy(source):
                yield {"better": correction, "worse": tidy(source)}


def _blimp(files: Files, part: str) -> Iterator[Row]:
    paths = [path for path in files("data/*.jsonl") if part in ("", path.stem.lower())]
    if not paths:
        raise FluencyError(f"blimp has no paradigm {part!r}; name one such as blimp/wh_island")
    for entry in (entry for path in paths for entry in _objects(path)):
        yield {
            "better": entry["sentence_good"],
            "worse": entry["sentence_bad"],
            "kind": entry["linguistics_term"],
        }


def _stec(files: Files, part: str) -> Iterator[Row]:
    for instance in ElementTree.parse(files("*.xml")[0]).iter("instance"):
        for submission in instance.iter("submission"):
            for question in submission.iter("question"):
                # The judges gave 1 to the best and 4 to the worst.
                ratings = {
                    f"rating_{r.attrib['rater']}": 5 - int(r.attrib["correctness"])
                    for r in question
                }
                yield {
                    "text": (question.text or "").strip(),
                    "rating": fmean(ratings.values()),
                    **dict(sorted(ratings.items())),
                    "group": instance.attrib["id"],
                    "type": question.attrib["type"],
                    "system": submission.attrib["id"],
                    "passage": instance.findtext("text", "").strip(),
                }


def _stec_pairs(files: Files, part: str) -> Iterator[Row]:
    for group, rows in groupby(_stec(files, part), lambda row: row["group"]):
        for a, b in permutations(rows, 2):
            comparable = a["type"] == b["type"] != "yes/no" and a["text"] != b["text"]
            if comparable and a["rating"] - b["rating"] > 1 - 1e-9:
                yield {"better": a["text"], "worse": b["text"], "group": group}


def _stec_contexts(files: Files, part: str) -> Iterator[Row]:
    contexts: dict[str, Row] = {}
    for row in _stec(files, part):
        name = f"{row['group']} {row['type']}"
        new = {"id": name, "group": row["group"], "passage": row["passage"], "candidates": []}
        ratings = {key[7:]: value for key, value in row.items() if key.startswith("rating_")}
        contexts.setdefault(name, new)["candidates"].append(
            {"text": row["text"], "ratings": ratings}
        )
    return iter(contexts.values())


def _quiz_contexts(files: Files, part: str) -> Iterator[Row]:
    for group in _objects(files("*.jsonl")[0]):
        questions = sorted(group["questions"], key=lambda question: question["question"])
        yield {
            "id": group["group_id"],
            "group": group["doc_id"],
            "passage": group["context"],
            "answer": group["answer_span"],
            "candidates": [
                {"text": q["question"], "ratings": {"teacher": q["label"]}} for q in questions
            ],
        }


def _quiz(files: Files, part: str) -> Iterator[Row]:
    for group in _objects(files("*.jsonl")[0]):
        for question in group["questions"]:
            yield {
                "text": question["question"],
                "rating": float(question["reason"] != "disfluent"),
                "accepted": question["label"],
                "reason": question["reason"],
                "group": group["group_id"],
                "document": group["doc_id"],
            }


def _quiz_pairs(files: Files, part: str) -> Iterator[Row]:
    for group, rows in groupby(_quiz(files, part), lambda row: row["group"]):
        for a, b in permutations(rows, 2):
            if (a["reason"], b["reason"]) == ("No error", "disfluent"):
                yield {"better": a["text"], "worse": b["text"], "group": group}


def _openstax_prose(files: Files, part: str) -> Iterator[Row]:
    for path in files("modules/*.cnxml"):
        for paragraph in cnxml.paragraphs(path):
            for sentence in sentences(paragraph):
                if cnxml.GAP not in sentence:
                    yield {"speaker": "", "text": sentence}


def _openstax(files: Files, part: str) -> Iterator[Row]:
    texts = [row["text"] for row in _openstax_prose(files, part)]
    if part == "questions":
        texts = [question for text in texts for question in wh_questions(text)]
    return ({"text": text} for text in dict.fromkeys(texts))


def _mathdial(files: Files, part: str) -> Iterator[Row]:
    for number, dialogue in enumerate(_objects(files("data/test.jsonl")[0])):
        for turn in dialogue["conversation"].split("|EOM|"):
            speaker, _, said = turn.partition(":")
            move = re.match(r"\s*\((\w+)\)", said) if speaker == "Teacher" else None
            yield {
                "dialogue": number,
                "group": dialogue["qid"],
                "speaker": "tutor" if speaker == "Teacher" else "student",
                "text": said[move.end() if move else 0 :].strip(),
                "acts": [move[1]] if move else [],
            }


def _cima_contexts(files: Files, part: str) -> Iterator[Row]:
    tutor_acts = ("Question", "Hint", "Correction", "Confirmation", "Other")
    student_acts = ("Guess", "Question", "Affirmation", "Other")

    def acts(names: tuple[str, ...], flags: list[Any]) -> list[str]:
        return [name for name, flag in zip(names, flags, strict=True) if str(flag) == "True"]

    for number, entry in json.loads(files("dataset.json")[0].read_bytes())["prepDataset"].items():
        history = [
            {"speaker": ("tutor", "student")[i % 2], "text": t}
            for i, t in enumerate(entry["past_convo"])
        ]
        history[-1]["acts"] = acts(student_acts, entry["studentActions"])
        replies = zip(entry["tutorResponses"], entry["tutorActions"], strict=True)
        yield {
            "id": number,
            "group": entry["img"].strip('"'),  # the exercise: its histories extend one another
            "history": history,
            "candidates": [
                {"text": text, "acts": acts(tutor_acts, flags)} for text, flags in replies
            ],
        }


def _mrbench_contexts(files: Files, part: str) -> Iterator[Row]:
    worth = {"Yes": 1.0, "To some extent": 0.5, "No": 0.0}
    problems: dict[str, int] = {}
    for entry in json.loads(files("*.json")[0].read_bytes()):
        pieces = re.split(r"(?:^|\n)\s*(Tutor|Student):", entry["conversation_history"])[1:]
        history = [
            {"speaker": who.lower(), "text": said.strip()}
            for who, said in zip(pieces[::2], pieces[1::2], strict=True)
        ]
        opening = history[0]["text"]
        problem = opening.partition("The question is:")[2] or " ".join(
            turn["text"] for turn in history[:3]
        )
        # Sorted by text, so that a reply's position does not give its tutor away.
        replies = sorted(entry["tutor_responses"].values(), key=lambda reply: reply["response"])
        yield {
            "id": entry["conversation_id"],
            "group": problems.setdefault(" ".join(problem.split()), len(problems)),
            "history": history,
            "candidates": [
                {
                    "text": r["response"],
                    "ratings": {"sum": sum(worth[v] for v in r["annotation"].values())},
                }
                for r in replies
            ],
        }


def _replies(contexts: Loader) -> Loader:
    def load(files: Files, part: str) -> Iterator[Row]:
        candidates = (c for context in contexts(files, part) for c in context["candidates"])
        return ({"speaker": "tutor", "text": candidate["text"]} for candidate in candidates)

    return load


def _dialogue(transcript: Loader) -> dict[str, Loader]:
    return {"transcript": transcript, "texts": _tutor_questions(transcript)}


# name -> its parts (the first is the default; None admits any), and its views
LOADERS: dict[str, tuple[tuple[str, ...] | None, dict[str, Loader]]] = {
    "starter": ((), {"texts": _starter, "pairs": _starter_pairs, "ranking": _starter_contexts}),
    "query-wellformedness": (("dev", "train"), {"texts": _wellformedness}),
    "disfl-qa": (("dev", "train"), {"pairs": _disfl, "texts": _better(_disfl)}),
    "mqr": (("dev",), {"pairs": _mqr, "texts": _better(_mqr)}),
    "jfleg": (("dev",), {"pairs": _jfleg, "texts": _better(_jfleg)}),
    "blimp": (None, {"pairs": _blimp, "texts": _better(_blimp)}),
    "qg-stec-plus": ((), {"texts": _stec, "pairs": _stec_pairs, "ranking": _stec_contexts}),
    "quiz-design": ((), {"texts": _quiz, "pairs": _quiz_pairs, "ranking": _quiz_contexts}),
    "openstax": (("questions", "sentences"), {"texts": _openstax, "transcript": _openstax_prose}),
    "mathdial": ((), _dialogue(_mathdial)),
    "cima": ((), {**_dialogue(_replies(_cima_contexts)), "ranking": _cima_contexts}),
    "mrbench": ((), {**_dialogue(_replies(_mrbench_contexts)), "ranking": _mrbench_contexts}),
}
