"""Physics textbooks."""

from collections.abc import Iterator

from fluency.corpora.loaders.common import Files, Loader
from fluency.io import cnxml
from fluency.io.table import Row
from fluency.text.questions import sentences, wh_questions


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


PARTS = ("questions", "sentences")
VIEWS: dict[str, Loader] = {"texts": _openstax, "transcript": _openstax_prose}
