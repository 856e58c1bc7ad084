"""LLR beside NLTK and a plain loop; `fluency score` on millions of lines; `fluency --help`."""

import re
import tempfile
from itertools import cycle, islice, pairwise
from pathlib import Path

from timing import beside, process

import fluency
from fluency.corpora.texts import read_corpus

WORD = re.compile(r"\w+(?:'\w+)?")


def nltk_table(texts):
    from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder

    finder = BigramCollocationFinder.from_documents(WORD.findall(text.lower()) for text in texts)
    return dict(finder.score_ngrams(BigramAssocMeasures.likelihood_ratio))


def loop(table, texts):
    return [sum(table.get(pair, 0.0) for pair in pairwise(WORD.findall(t.lower()))) for t in texts]


questions = read_corpus("query-wellformedness/train") + read_corpus("disfl-qa/train")
print(f"fluency --help: {process('fluency', '--help')[0]:.2f} s")
with tempfile.TemporaryDirectory() as folder:
    for count in (500_000, 5_000_000):
        path = Path(folder, "questions.txt")
        with path.open("w") as out:
            out.writelines(f"{q} {i}\n" for i, q in enumerate(islice(cycle(questions), count)))
        seconds, memory = process(
            "fluency", "score", path, "-s", "llr", "-o", Path(folder, "o.tsv")
        )
        print(f"fluency score, {count:,} distinct lines: {seconds:.1f} s, {memory:.0f} MB")

prose = read_corpus("openstax/sentences")
size = sum(len(text.split()) for text in prose)
beside(
    f"train on {size:,} words, beside NLTK",
    size,
    "words",
    lambda: fluency.load("llr", corpus=prose).score(["a b"]),
    lambda: nltk_table(prose),
)
scorer, table = fluency.load("llr", corpus=prose), nltk_table(prose)
beside(
    "score, beside a regex-and-dict loop",
    len(questions),
    "questions",
    lambda: scorer.score(questions),
    lambda: loop(table, questions),
    7,
)
