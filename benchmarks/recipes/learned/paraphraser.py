"""Train the neural paraphraser, by the reward alone: python paraphraser.py WORK_FOLDER OUT.fluency

First it imitates the proposals of the policy of moves that the reward ranks best. Then it learns
from its own samples, by GRPO. The learning curve is drawn in WORK_FOLDER/curve.png.
"""

import json
import sys
from pathlib import Path
from random import Random

import grpo
import loop
import pandas as pd
import rewrite_sources
from matplotlib.figure import Figure
from paraphraser_network import Network
from policy import MEANING, RESTS_ON, SCORER

from fluency import Paraphraser, ParaphraseReward
from fluency.backends.seq2seq import prompt, spelt
from fluency.core import modelfile
from fluency.core.files import write_text
from fluency.report.plots import BLUE, ORANGE
from fluency.reward.learning.generative import ARCHITECTURE, MEND, REWORD
from fluency.reward.learning.typed import punctuated

FAULTY, SOUND = 3500, 600  # questions for which moves are proposed
WELL_PAID = 0.35  # the least reward of a proposal that is imitated
IMITATED, IMITATION_RATE = 16, 1.5e-3  # proposals a step
STEPS, PROMPTS = 200, 3  # of GRPO; a step has prompts of one task
TASKS = (MEND, REWORD)
SMOOTHING = 20  # steps of a task


def proposals(path: Path) -> list[list[str]]:
    """Rows of a task, a source, and a rewrite."""
    if not path.exists():
        rng, moves = Random(1), Paraphraser.load("moves:version=2")
        mended = moves.mend(rewrite_sources.faulty(FAULTY, rng))
        reworded = moves.paraphrases(rewrite_sources.sound(SOUND, rng), 2)
        found = [(MEND, x) for x in mended] + [(REWORD, x) for own in reworded for x in own]
        kept = [(task, punctuated(x.source), x.text) for task, x in found if x.reward >= WELL_PAID]
        write_text(path, json.dumps(kept))
    return json.loads(path.read_text("utf-8"))


def batches(rows: list, size: int, length, rng: Random) -> list[list]:
    """In random order, each of nearly one length."""
    rows = sorted(rng.sample(rows, len(rows)), key=length)
    found = [rows[start : start + size] for start in range(0, len(rows), size)]
    return rng.sample(found, len(found))


def imitate(network: Network, rows: list[list[str]], checkpoint: Path) -> None:
    encode = network.tokenizer.encode
    rows = [row for row in rows if spelt(network.tokenizer, row[1])]
    pairs = [(prompt(task, source), encode(text)) for task, source, text in rows]
    steps = batches(pairs, IMITATED, lambda pair: len(pair[1]), Random(2))

    def loss(batch):
        return -network.log_probabilities(*zip(*batch, strict=True)).sum()

    loop.optimise(network, steps, loss, checkpoint, lambda _: IMITATION_RATE)


def practice(network: Network) -> list[list[tuple[str, str]]]:
    """GRPO's batches: the tasks in turn, and no source twice."""
    rng, tokenizer, by_task = Random(3), network.tokenizer, []
    size = STEPS * PROMPTS // len(TASKS)
    for task, draw in ((MEND, rewrite_sources.faulty), (REWORD, rewrite_sources.sound)):
        texts = dict.fromkeys(map(punctuated, draw(2 * size, rng)))
        asked = [(task, text) for text in texts if spelt(tokenizer, text)][:size]
        by_task.append(batches(asked, PROMPTS, lambda pair: len(tokenizer.encode(pair[1])), rng))
    return [batch for turn in zip(*by_task, strict=True) for batch in turn]


def draw_curve(samples: list[dict], path: Path) -> None:
    figure = Figure((9, 2.8), layout="constrained")
    means = pd.DataFrame(samples).groupby(["task", "step"]).mean(numeric_only=True)
    panels = figure.subplots(1, 4, sharey=True)
    for axes, part in zip(panels, ("reward", "fluency", "meaning", "novelty"), strict=True):
        for task, colour in zip(TASKS, (BLUE, ORANGE), strict=True):
            values = means.loc[task][part]
            axes.plot(values, ".", color=colour, alpha=0.2, markersize=3)
            axes.plot(values.rolling(SMOOTHING, center=True).mean(), color=colour, label=task)
        axes.set(title=part, xlabel="GRPO step", ylim=(0, 1))
    panels[0].legend(frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    work, out = map(Path, sys.argv[1:])
    work.mkdir(exist_ok=True)
    reward, network = ParaphraseReward(SCORER, meaning=MEANING), Network()
    imitate(network, proposals(work / "proposals.json"), work / "imitation.pt")
    draw_curve(grpo.train(network, reward, practice(network), work), work / "curve.png")
    state = {"architecture": ARCHITECTURE, "model": network.exported(), **RESTS_ON}
    modelfile.write(out, "policy", state)
