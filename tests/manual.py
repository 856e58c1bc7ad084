"""Run the manual's examples, and rewrite the output that the named pages show.

    python tests/manual.py docs/rank.md README.md

A page's examples run in one empty folder: its sh blocks in one shell, then its python blocks in
one interpreter. A text block directly under an example shows its output: what a terminal shows
for sh, and what is printed for python. A line of "..." stands for any lines.

An example after the comment <!-- needs: a, b --> runs only where those are installed, and one
after <!-- not run --> is a sketch.
"""

import argparse
import contextlib
import math
import os
import pty
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from difflib import SequenceMatcher
from importlib.util import find_spec
from pathlib import Path

from support import BLLIP, DATA

EXAMPLE = re.compile(
    r"(?:<!-- (?P<note>[^\n]*) -->\n)?```(?P<language>sh|python)\n(?P<code>.*?)```\n"
    r"(?:\n*```text\n(?P<shown>.*?)```)?",
    re.S,
)
DECIMAL = re.compile(r"(?<![\w.])([-−]?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]\d+))(?!\.?\d)")
ELLIPSIS = "..."
BOUNDARY = "\x1e"  # printed after each example, to tell their outputs apart
RELATIVE_TOLERANCE = 1e-3  # float32 sums differ between processors in about the fourth digit
# That can tip a rounding to 8 bits, which moves a score further.
EIGHT_BITS, SMALLEST_SCORE = 0.02, 0.03
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "FLUENCY_DATA": str(DATA),
    "FLUENCY_BLLIP": str(BLLIP),
    "FLUENCY_MIRROR": "unset:",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "PYTHONUTF8": "1",
    "TERM": "dumb",  # no colour, and no moving progress bar
    "COLUMNS": "100",
    "LINES": "50",
}


class ExampleFailed(Exception):
    pass


@dataclass(frozen=True)
class Example:
    note: str
    language: str
    code: str
    shown: str | None
    span: tuple[int, int]  # of `shown`, in the page

    @property
    def sketch(self):
        return self.note == "not run"

    @property
    def lacking(self):
        needs = self.note.removeprefix("needs: ").split(", ")
        return {need for need in needs if need and not present(need)}


def present(need):
    folder = {"corpora": DATA / "questionbank", "bllip model": BLLIP}.get(need)
    return folder.is_dir() if folder else find_spec(need) is not None


def examples(text):
    return [
        Example(m["note"] or "", m["language"], m["code"], m["shown"], m.span("shown"))
        for m in EXAMPLE.finditer(text)
    ]


def in_shell(blocks, folder):
    script = "set -eo pipefail\n" + "".join(f"{code}printf '{BOUNDARY}'\n" for code in blocks)
    screen, terminal = pty.openpty()
    output = b""
    with subprocess.Popen(
        ["bash", "-c", script],
        cwd=folder,
        env=os.environ | ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
    ) as shell:
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 65_536):
                output += chunk
    os.close(screen)
    if shell.returncode:
        raise ExampleFailed(output.decode()[-3000:])
    return output.decode().split(BOUNDARY)[:-1]


def in_python(blocks, folder):
    script = "".join(f"{code}print({BOUNDARY!r}, end='')\n" for code in blocks)
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=folder,
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise ExampleFailed(done.stderr[-3000:])
    return done.stdout.split(BOUNDARY)[:-1]


def run(text, folder):
    """The lines that each example prints, for those that can run here."""
    runnable = [e for e in examples(text) if not e.sketch and not e.lacking]
    printed = {}
    for language, interpreter in (("sh", in_shell), ("python", in_python)):
        own = [example for example in runnable if example.language == language]
        outputs = interpreter([example.code for example in own], folder)
        printed.update(zip(own, map(lines, outputs), strict=True))
    return printed


def lines(output):
    return "\n".join(line.rstrip() for line in output.splitlines()).strip("\n").splitlines()


def same_number(shown, printed):
    """Equal but for round-off, which may also tip the last digit that is shown."""
    shown, printed = (Decimal(number.replace("−", "-")) for number in (shown, printed))
    last_digit = 10.0 ** min(shown.as_tuple().exponent, printed.as_tuple().exponent)
    slack = max(1.5 * last_digit, EIGHT_BITS if abs(shown) >= SMALLEST_SCORE else 0)
    return math.isclose(shown, printed, rel_tol=RELATIVE_TOLERANCE, abs_tol=slack)


def same_line(shown, printed):
    """Equal but for round-off, and the widths of a table's columns, which follow from it."""
    a, b = (DECIMAL.split(re.sub("─+", "─", " ".join(line.split()))) for line in (shown, printed))
    return a[::2] == b[::2] and all(map(same_number, a[1::2], b[1::2]))


def matches(shown, printed):
    reached = {0}  # how many printed lines the shown ones so far can stand for
    for line in shown:
        if line == ELLIPSIS and reached:
            reached = set(range(min(reached), len(printed) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(printed) and same_line(line, printed[n])}
    return len(printed) in reached


def refreshed(shown, printed):
    """The printed lines, cut as the shown ones were: each stretch gives way to its nearest."""
    if ELLIPSIS not in shown:
        return printed
    stretches = [[]]
    for line in shown:
        if line == ELLIPSIS:
            stretches.append([])
        else:
            stretches[-1].append(line)
    head, *middle, tail = stretches
    if sum(map(len, stretches)) >= len(printed):
        return printed
    kept, position, end = printed[: len(head)], len(head), len(printed) - len(tail)
    for number, stretch in enumerate(middle):
        room = end - sum(map(len, middle[number:]))  # for this stretch and those after it
        windows = {at: printed[at : at + len(stretch)] for at in range(position, room + 1)}
        start = max(windows, key=lambda at: likeness(stretch, windows[at]))
        kept += [ELLIPSIS, *windows[start]]
        position = start + len(stretch)
    return [*kept, ELLIPSIS, *printed[end:]]


def likeness(shown, printed):
    return sum(
        SequenceMatcher(None, a.split(), b.split()).ratio()
        for a, b in zip(shown, printed, strict=True)
    )


def rewritten(text, folder):
    """The page, with each output that is no longer true replaced."""
    printed = run(text, folder)
    for example in reversed(examples(text)):
        if example.shown is None or example not in printed:
            continue
        shown = lines(example.shown)
        if not matches(shown, printed[example]):
            start, end = example.span
            fresh = "".join(f"{line}\n" for line in refreshed(shown, printed[example]))
            text = text[:start] + fresh + text[end:]
    return text


def lacking(text):
    """What the page's examples need, and this machine does not have."""
    return sorted({need for e in examples(text) if not e.sketch for need in e.lacking})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="+", type=Path, metavar="PAGE")
    for page in parser.parse_args().pages:
        old = page.read_text(encoding="utf-8")
        try:
            with tempfile.TemporaryDirectory() as folder:
                new = rewritten(old, folder)
        except ExampleFailed as failure:
            sys.exit(f"{page}: an example failed\n{failure}")
        if new != old:
            page.write_text(new, encoding="utf-8")
        print(f"{page}: {'up to date' if new == old else 'rewritten'}")
        if missing := lacking(old):
            print(f"{page}: left alone the examples that need {', '.join(missing)}")


if __name__ == "__main__":
    main()
