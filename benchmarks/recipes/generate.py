"""Questions from small real generators, faults and all: python generate.py OUT.jsonl

Each line lists the questions on one of the model-written passages in passages.txt, where
square brackets mark the answers. generated.tsv holds them with a language model's labels.
"""

import json
import re
import sys
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from fluency.core.normalising import tidy

# The model, and how many questions it samples for each answer.
GENERATORS = (("google/flan-t5-small", 6), ("google/flan-t5-base", 3))
torch.manual_seed(0)

passages = Path(__file__).with_name("passages.txt").read_text().splitlines()
prompts = [
    (i, f'{re.sub(r"[][]", "", text)}\n\nWrite a question whose answer is "{answer.strip()}".')
    for i, text in enumerate(passages)
    for answer in re.findall(r"\[(.+?)\]", text)
]
prompts.sort(key=lambda prompt: len(prompt[1]))
found = [set() for _ in passages]
for name, samples in GENERATORS:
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
Path(sys.argv[1]).write_text("".join(json.dumps(sorted(own)) + "\n" for own in found))
