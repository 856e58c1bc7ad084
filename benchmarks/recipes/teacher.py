"""Label examples with `neural`, for `fast` to learn from: python teacher.py OUT.jsonl EXAMPLES...

It appends, so a second run resumes. Each line holds a text, its score, and its tokens' faults.
"""

import json
import sys
from pathlib import Path

import numpy as np

import fluency
from fluency.backends.learned import prepared
from fluency.core.arrays import sigmoid
from fluency.grammar.trees import tokenise

KNOWN = ("good", "rated", "fragment", "statement")  # their own targets serve

out = Path(sys.argv[1])
out.touch()
done = {json.loads(line)[0] for line in out.read_text().splitlines()}
lines = (line for path in sys.argv[2:] for line in Path(path).read_text().splitlines())
examples = (example for line in lines for example in json.loads(line))
texts = dict.fromkeys(prepared(text) for text, _, kind in examples if kind not in KNOWN)
texts = [text for text in texts if text and text not in done]

encoder = fluency.load("neural")._encoder
for start in range(0, len(texts), 2000):
    batch = texts[start : start + 2000]
    logits, faults, _ = encoder.run(batch)
    offsets = encoder.tokenise(batch)["offset_mapping"]
    with out.open("a") as file:
        for text, logit, fault, pieces in zip(batch, logits, faults, offsets, strict=True):
            starts = [a for a, _ in tokenise(text)[1]]
            blame = np.zeros(len(starts))
            owners = np.searchsorted(starts, [b - 1 for _, b in pieces], "right") - 1
            np.maximum.at(blame, owners, sigmoid(fault))
            print(json.dumps([text, round(sigmoid(logit), 4), blame.round(3).tolist()]), file=file)
    print(start + len(batch), "of", len(texts), flush=True)
