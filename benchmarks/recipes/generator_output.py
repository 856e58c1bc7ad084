"""Real generators' output, faults and all: python generator_output.py PASSAGES OUT.jsonl [GENERATOR...]

PASSAGES has a passage on each line, with its answers in square brackets. Nothing is
filtered or mended, beyond taking the first line of what a model wrote.
"""

import json
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random

import torch
from interrogative import questions
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from fluency.grammar.parsing import sentences_of
from fluency.grammar.sentence import Sentence

DECODING = {
    "greedy": {"do_sample": False},
    "beams": {"do_sample": False, "num_beams": 3},
    "nucleus": {"do_sample": True, "top_p": 0.9, "top_k": 0},
    "cool": {"do_sample": True, "temperature": 0.7, "top_k": 20},
    "hot": {"do_sample": True, "temperature": 1.2, "top_k": 40},
}
ASK = (
    '{passage}\n\nWrite a question whose answer is "{answer}".',
    "Generate a question about this passage: {passage}",
    '{passage}\n\nAsk a why or how question about "{answer}".',
)
CHAT = (
    '{passage}\n\nWrite one short question about this text whose answer is "{answer}".',
    '{passage}\n\nYou are a tutor. The student said: "{answer}". Reply in two short sentences, '
    "and end with a question.",
)
CONTINUE = tuple(
    "Text: Bees dance to show where flowers are.\nQuestion: Why do bees dance?\n\n"
    "Text: {passage}\nQuestion:" + opening
    for opening in ("", " Which", " How", " Where")
)
# The model, its prompts, its decodings, and how many texts it writes on each passage.
GENERATORS = {
    "flan-t5-small": ("google/flan-t5-small", ASK, list(DECODING), 4),
    "flan-t5-base": ("google/flan-t5-base", ASK, list(DECODING), 4),
    "smollm2-135m": ("HuggingFaceTB/SmolLM2-135M-Instruct", CHAT, ["nucleus", "hot"], 1),
    "smollm2-360m": ("HuggingFaceTB/SmolLM2-360M-Instruct", CHAT, ["cool", "hot"], 1),
    "distilgpt2": ("distilbert/distilgpt2", CONTINUE, ["nucleus", "cool"], 1),
}
BATCH = 48
rng = Random(0)


def plain(passage: str) -> str:
    return re.sub(r"[][]", "", passage)


def by_model(name: str, passages: list[str]) -> Iterator[tuple[str, str, str]]:
    checkpoint, prompts, decodings, count = GENERATORS[name]
    causal = prompts is not ASK
    tokenizer = AutoTokenizer.from_pretrained(
        checkpoint, padding_side="left" if causal else "right"
    )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    kind = AutoModelForCausalLM if causal else AutoModelForSeq2SeqLM
    model = kind.from_pretrained(checkpoint, dtype=torch.bfloat16)
    jobs: dict[str, list[tuple[str, str]]] = {decoding: [] for decoding in decodings}
    for passage in passages:
        for decoding in rng.sample(decodings, count):
            answer = rng.choice(re.findall(r"\[(.+?)\]", passage) or [plain(passage)])
            prompt = rng.choice(prompts).format(passage=plain(passage), answer=answer)
            if prompts is CHAT:
                prompt = tokenizer.apply_chat_template(
                    [{"role": "user", "content": prompt}],
                    tokenize=False,
                    add_generation_prompt=True,
                )
            jobs[decoding].append((prompt, passage))
    for decoding, own in jobs.items():
        own.sort(key=lambda job: len(job[0]))
        for start in range(0, len(own), BATCH):
            asked, sources = zip(*own[start : start + BATCH], strict=True)
            batch = tokenizer(list(asked), padding=True, return_tensors="pt")
            longest = 56 if prompts is CHAT else 36
            ids = model.generate(**batch, **DECODING[decoding], max_new_tokens=longest)
            skip = batch["input_ids"].shape[1] if causal else 0
            written = tokenizer.batch_decode(ids[:, skip:], skip_special_tokens=True)
            for prompt, passage, text in zip(asked, sources, written, strict=True):
                opening = prompt.rpartition("Question:")[2] if prompts is CONTINUE else ""
                yield passage, f"{name}/{decoding}", (opening + text).strip().partition("\n")[0]


def by_rule(passages: list[str]) -> Iterator[tuple[str, str, str]]:
    """Wh-movement on our own parses, mistakes included, as generators worked before 2017."""
    statements = [(p, text) for p in passages for text in re.split(r"(?<=\.) ", plain(p))]
    parses = sentences_of([text for _, text in statements])
    for (passage, _), parse in zip(statements, parses, strict=True):
        for tree in list(questions(parse.tree, rng))[:2]:
            yield passage, "wh-movement", parse.render(Sentence(tree).words, "?")


def main(source: str, out: str, *names: str) -> None:
    torch.manual_seed(0)
    passages = [line for line in Path(source).read_text("utf-8").splitlines() if line]
    with open(out, "a", encoding="utf-8") as file:
        for name in names or ("wh-movement", *GENERATORS):
            made = by_rule(passages) if name == "wh-movement" else by_model(name, passages)
            for passage, generator, text in made:
                key = f"passage-{zlib.crc32(passage.encode()):08x}"
                row = {"source": key, "generator": generator, "text": text}
                print(json.dumps(row), file=file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
