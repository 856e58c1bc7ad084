"""Train a small language model to mend questions, with GRPO and the paraphrase reward.

pip install trl
python examples/grpo.py --steps 50
"""

import argparse
import tempfile

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import fluency

GOOD = [
    "Why does the ball slow down as it rises?",
    "What is the net force on the cart?",
    "How does the mass of the box affect its acceleration?",
    "Where does the package land?",
    "When does the stone reach its highest point?",
    "Why do the two objects hit the ground at the same time?",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--steps", type=int, default=50)
parser.add_argument("--save", metavar="FOLDER", help="where to keep the trained model")
args = parser.parse_args()


def chat(question):
    """One worked example, so that an untrained model earns some reward to learn from."""
    return [
        {"role": "user", "content": "Correct this question: Why the sky is blue?"},
        {"role": "assistant", "content": "Why is the sky blue?"},
        {"role": "user", "content": f"Correct this question: {question}"},
    ]


faulty = [
    pair["worse"]
    for pair in fluency.make_pairs(GOOD, ["uninverted_auxiliary", "agreement"], per_question=2)
]
trainer = GRPOTrainer(
    model=args.model,
    reward_funcs=fluency.ParaphraseReward("fast"),  # it reads the column "source"
    train_dataset=Dataset.from_list([{"prompt": chat(text), "source": text} for text in faulty]),
    args=GRPOConfig(
        output_dir=tempfile.mkdtemp(),
        max_steps=args.steps,
        per_device_train_batch_size=8,
        num_generations=8,
        max_completion_length=20,
        temperature=0.7,
        learning_rate=1e-5,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        use_cpu=not torch.cuda.is_available(),
        bf16=False,
        gradient_checkpointing=False,
        model_init_kwargs={"dtype": torch.float32},
    ),
)
trainer.train()
for entry in trainer.state.log_history[:-1]:
    print(f"step {entry['step']}: reward {entry['reward']:.3f}, gradient {entry['grad_norm']:.3f}")
if args.save:
    trainer.save_model(args.save)
