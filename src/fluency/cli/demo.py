import argparse

from fluency.cli import common
from fluency.io.texts import read_corpus
from fluency.report import terminal
from fluency.scorers import DEFAULT, load

FAULTY = "Why the ball does slow down as it rises the?"


def configure(parser: argparse.ArgumentParser) -> None:
    """The demo takes no options."""


def run(args: argparse.Namespace) -> None:
    out = common.console()
    questions = read_corpus("starter")
    scorers = [load(spec) for spec in (DEFAULT, "llr", "length")]
    rows = sorted(
        zip(questions, *(s.score(questions).tolist() for s in scorers), strict=True),
        key=lambda row: -row[1],
    )
    out.print(f"Scored {len(questions)} model-written tutor questions. The best and the worst:\n")
    out.print(terminal.grid(["question", *(s.spec for s in scorers)], rows[:5] + rows[-5:]))
    out.print("\nA faulty question, with its weak spots marked:\n")
    out.print(terminal.explanation(scorers[0].spec, scorers[0].explain(FAULTY)))
    out.print("Score your own with: fluency score questions.csv -o scored.csv")
