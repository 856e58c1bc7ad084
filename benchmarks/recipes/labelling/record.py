"""Check a labeller's draft against the rubric, and store it in corpora/fluency.

    python record.py written NAME DRAFT
    python record.py judged NAME DRAFT SHEET
    python record.py second NAME DRAFT SHEET    # a second labelling, in the form of `judged`

A `written` draft has a good text on each line, with the edits that make its faulty twins:

    Why {do>does|agreement|3} the leaves {turn>turn turn|repetition|3} red?

Each edit gives one twin, with that kind and rating. The text with no edit is a 5, unless the
line starts with another rating and a bar ("4| ..."). A line that starts with a rating and
faults ("2 agreement=does | ...") is a single text, labelled as below. "\\n" is a line break.

A `judged` draft has a line for each row of SHEET (JSON Lines; see sheets.py): the row's
number, its rating, and its faults, with each span quoted.

    17 2 agreement=does; article=an lever; not_a_question

"kind=*" spans the whole text, and "kind=the#2" the second "the".
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HOME = Path(__file__).parents[3] / "corpora" / "fluency"
KINDS = re.findall(r"^\| `(\w+)`", (HOME / "RUBRIC.md").read_text("utf-8"), re.MULTILINE)
SLIGHT = {"mechanics", "awkward"}
EDIT = re.compile(r"\{([^{}]*?)>([^{}>]*)\|(\w+)\|([1-5])\}")
Row = dict[str, Any]


def checked(rating: int, faults: list[list[Any]], question: bool) -> Row:
    kinds = {kind for kind, _, _ in faults}
    if unknown := kinds - set(KINDS):
        raise ValueError(f"unknown kind {unknown}")
    if rating <= 3 and not kinds:
        raise ValueError("a rating of 3 or less needs a fault")
    if (rating == 5 and kinds) or (rating == 4 and kinds - SLIGHT):
        raise ValueError(f"a {rating} cannot have {kinds}")
    return {"rating": rating, "faults": faults, "question": question}


def locate(quote: str, text: str) -> tuple[int, int]:
    if quote == "*":
        return 0, len(text)
    nth = 1
    if counted := re.fullmatch(r"(.+)#(\d)", quote):
        quote, nth = counted[1], int(counted[2])
    whole_words = list(re.finditer(rf"(?<!\w){re.escape(quote)}(?!\w)", text))
    found = whole_words or list(re.finditer(re.escape(quote), text))
    if not quote or len(found) < nth:
        raise ValueError(f"{quote!r} is not in {text!r}")
    return found[nth - 1].span()


def verdict(label: str, text: str) -> Row:
    parsed = re.fullmatch(r"([1-5])(?:\s+(.*))?", label.strip())
    if not parsed:
        raise ValueError("expected a rating from 1 to 5, then faults")
    parts = [part.strip() for part in re.split(r";\s*(?=\w+=|not_a_q)", parsed[2] or "")]
    named = [part.partition("=") for part in parts if part not in ("", "not_a_question")]
    faults = [[kind, *locate(quote, text)] for kind, _, quote in named]
    return checked(int(parsed[1]), faults, "not_a_question" not in parts)


def underlined(before: str, put: str, after: str) -> tuple[str, int, int]:
    """The twin, and its span: the words put in or, for a deletion, the word after the gap."""
    if not put.strip() and (not before or before.endswith(" ")):
        put = ""
        if after.startswith(" "):
            after = after[1:]
        elif not after[:1].isalnum():
            before = before.rstrip(" ")
    text = before + put + after
    words = [word.span() for word in re.finditer(r"\w+(?:['\u2019]\w+)*|\S", text)]
    start, end = len(before), len(before) + len(put)
    touched = [word for word in words if word[0] < end and word[1] > start]
    if not touched:
        full = [word for word in words if text[word[0]].isalnum()] or words
        touched = [word for word in full if word[1] > start][:1] or full[-1:]
    return text, touched[0][0], touched[-1][1]


def family(line: str) -> Iterator[Row]:
    line = line.replace("\\n", "\n")
    if single := re.fullmatch(r"([1-5] +(?:\w+=|not_a_q).*?) \| (.+)", line, re.DOTALL):
        yield {"text": single[2], **verdict(single[1], single[2])}
        return
    rating = 5
    if rated := re.match(r"([45]) ?\| *", line):
        rating, line = int(rated[1]), line[rated.end() :]
    good = EDIT.sub(r"\1", line)
    if re.search(r"\|\w+\|\d|\|\d\}", good):
        raise ValueError("an edit is not of the form {good>bad|kind|rating}")
    yield {"text": good, **checked(rating, [], "?" in good)}
    for edit in EDIT.finditer(line):
        before, after = EDIT.sub(r"\1", line[: edit.start()]), EDIT.sub(r"\1", line[edit.end() :])
        text, start, end = underlined(before, edit[2], after)
        if text == good:
            raise ValueError("an edit changes nothing")
        yield {"text": text, **checked(int(edit[4]), [[edit[3], start, end]], "?" in good)}


def main(mode: str, name: str, draft: str, sheet: str = "") -> None:
    lines = [line.strip() for line in Path(draft).read_text("utf-8").splitlines()]
    asked = (
        [json.loads(row) for row in Path(sheet).read_text("utf-8").splitlines()] if sheet else []
    )
    waiting = dict(enumerate(asked, 1))
    rows, problems = [], []
    for number, line in enumerate(lines, 1):
        try:
            if line and mode == "written":
                rows += [{"source": name, "family": number, **row} for row in family(line)]
            elif line:
                key, _, label = line.partition(" ")
                row = waiting.pop(int(key))
                text = row.pop("text") if "ref" in row else row["text"]
                rows.append({**row, **verdict(label, text)})
        except (ValueError, KeyError, IndexError) as error:
            problems.append(f"line {number} ({line[:50]}): {error}")
    if waiting:
        problems.append(f"rows without a label: {list(waiting)}")
    if problems:
        sys.exit("\n".join(problems))
    out = HOME / mode / f"{name}.jsonl"
    out.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    print(f"{len(rows)} texts in {out}")


if __name__ == "__main__":
    main(*sys.argv[1:])
