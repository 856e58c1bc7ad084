"""Good sentences beside their rule-made twins, in any number."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

import labelled
import slips
import sources
from labelled import Example

PRESUMED = 0.94  # the score of a sentence that nobody has read


def good_sentences(work: Path) -> list[str]:
    """None of them is in the dev or test split."""
    path = work / "good.json"
    if not path.exists():
        own = [x.text for x in labelled.examples() if x.score == labelled.WORTH[5]]
        barred = labelled.held_out_sentences()
        found = dict.fromkeys(sources.good(Random(0)) + own)
        path.write_text(json.dumps([text for text in found if text not in barred]))
    return [text for text in json.loads(path.read_text()) if text.rstrip("?.! ")]


def twins(good: list[str], rng: Random) -> Iterator[Example]:
    """Each time round the sentences, with new faults."""
    lines: dict[str, slips.Line] = {}
    other = slips.Line(good[0])
    while True:
        for text in rng.sample(good, len(good)):
            line = lines[text] = lines.get(text) or slips.Line(text)
            yield labelled.example(text, PRESUMED, {}, line.asks)
            if made := slips.slipped(line, rng, other):
                yield made
            other = line
