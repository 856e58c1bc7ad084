import argparse

from fluency.cli import common
from fluency.core.files import write_text
from fluency.corpora.texts import read_corpus
from fluency.report import blocks, terminal
from fluency.report.views import document, render
from fluency.scorers import DEFAULT, load
from fluency.study.comparison import compare

FAULTY = "Why does the ball slows down as it rises?"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", metavar="OUT", help="also write the whole study as a page")


def run(args: argparse.Namespace) -> None:
    out = common.console()
    questions = read_corpus("starter")
    scorers = [load(spec) for spec in (DEFAULT, "llr", "pcfg")]
    out.print(
        f"Scoring {len(questions)} model-written tutor questions. A first run also compiles the parser."
    )
    rows = sorted(
        zip(questions, scorers[0].score(questions).tolist(), strict=True), key=lambda row: -row[1]
    )
    out.print("The best and the worst:\n")
    out.print(terminal.grid(["question", DEFAULT], rows[:3] + rows[-3:]))
    out.print("\nA faulty question, with its weak spots marked:\n")
    out.print(terminal.explanation(DEFAULT, scorers[0].explain(FAULTY)))

    result = compare("starter", scorers)
    whole = document(result).blocks
    summary = whole[: next(i for i, block in enumerate(whole) if isinstance(block, blocks.Plot))]
    title = "Wilson's study, on model-written pairs: an illustration, not evidence"
    out.print(terminal.report(blocks.Document(title, [*summary, str(result.overall.cochran_q)])))
    if args.html:
        write_text(args.html, render(result, "html"))
    out.print(
        "\nThe whole study:  fluency compare starter -s fast -s llr -s pcfg --html study.html"
    )
    out.print("Score your own:   fluency score questions.csv -o scored.csv")
