"""Questions from small real generators, faults and all: python generate.py OUT.jsonl [SENTENCES]

Each line holds the questions on one passage, as examples with no target. The passages are
the model-written ones of passages.txt, where square brackets mark the answers, or else a
seeded sample of that many sentences from GUM, MASC and OpenStax. generated.tsv holds the
first kind, with a language model's labels.
"""

import json
import re
import sys
from pathlib import Path
from random import Random

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from fluency.grammar.sentence import Sentence
from fluency.grammar.treebank import read_treebank
from fluency.io.texts import read_corpus
from fluency.scorers.pcfg import sentences_of
from fluency.text import tidy

# The model, and how many questions it samples for each answer.
GENERATORS = (("google/flan-t5-small", 6), ("google/flan-t5-base", 3))
rng = Random(0)
torch.manual_seed(0)


def marked(count):
    prose = [t for t in read_corpus("openstax/sentences") if re.fullmatch(r"[\w ,'-]{70,170}\.", t)]
    pool = [Sentence(tree) for tree in read_treebank("gum") + read_treebank("masc")]
    pool = [s for s in pool if 14 <= len(s.words) <= 32 and s.mark == "." and s.spans("NP")]
    for s in rng.sample(pool, count * 3 // 4) + sentences_of(rng.sample(prose, count // 4)):
        start, end = rng.choice(s.spans("NP", "PP", "VP") or [(0, 1)])
        yield s.render(s.spliced(start, end, "[", *s.words[start:end], "]"))


passages = (
    list(marked(int(sys.argv[2])))
    if sys.argv[2:]
    else Path(__file__).with_name("passages.txt").read_text().splitlines()
)
prompts = [
    (i, f'{re.sub(r"[][]", "", text)}\n\nWrite a question whose answer is "{answer.strip()}".')
    for i, text in enumerate(passages)
    for answer in re.findall(r"\[(.+?)\]", text)
]
prompts.sort(key=lambda prompt: len(prompt[1]))
found = [set() for _ in passages]
for name, samples in GENERATORS[: 1 if sys.argv[2:] else None]:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.bfloat16)
    for start in range(0, len(prompts), 24):
        owners, texts = zip(*prompts[start : start + 24], strict=True)
        written = model.generate(
            **tokenizer(list(texts), padding=True, return_tensors="pt"),
            do_sample=True,
            temperature=0.8,
            top_k=20,
            num_return_sequences=samples,
            max_new_tokens=26,
        )
        for k, text in enumerate(tokenizer.batch_decode(written, skip_special_tokens=True)):
            if text.endswith("?"):
                found[owners[k // samples]].add(tidy(text))
groups = ([(text, None, "generated") for text in sorted(own)] for own in found)
Path(sys.argv[1]).write_text("".join(json.dumps(group) + "\n" for group in groups))
