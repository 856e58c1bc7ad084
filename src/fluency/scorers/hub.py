"""Loading and batching for Hugging Face models. Importing this imports PyTorch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers.activations import NewGELUActivation

from fluency.errors import FluencyError, first_line


@contextmanager
def quiet() -> Iterator[None]:
    """Without the progress bars, and the reports of weights that we leave unused on purpose."""
    log = transformers.utils.logging
    level, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(level)
        if bars:
            log.enable_progress_bar()


def pretrained(kind: str, name: str, **config: Any) -> tuple[Any, Any]:
    """A model in float32 and its tokenizer. No code from the model's repository is run."""
    try:
        with quiet():
            model, report = getattr(transformers, kind).from_pretrained(
                name,
                dtype=torch.float32,
                trust_remote_code=False,
                output_loading_info=True,
                **config,
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # the hub, safetensors and torch each raise types of their own
        raise FluencyError(
            f"cannot load the model {name} ({first_line(error)}); check its name or folder, its kind, and the connection"
        ) from error
    if report["missing_keys"]:
        raise FluencyError(
            f"{name} lacks the weights {min(report['missing_keys'])}; choose a model that was trained for this task"
        )
    for module in list(model.modules()):  # GPT-2's GELU, as one kernel in place of eight
        if isinstance(getattr(module, "act", None), NewGELUActivation):
            module.act = torch.nn.GELU("tanh")
    return model.eval(), tokenizer


def device(name: str) -> Any:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise FluencyError(
            f"cannot use the device {name!r} ({first_line(error)}); try device=cpu"
        ) from None


def padded(rows: Sequence[Sequence[int]], pad: int | None, device: Any) -> tuple[Any, Any]:
    """Ids padded on the right, and their mask."""
    width = max(map(len, rows))
    ids = torch.tensor([[*row, *[pad or 0] * (width - len(row))] for row in rows], device=device)
    lengths = torch.tensor([len(row) for row in rows], device=device)
    return ids, (torch.arange(width, device=device) < lengths[:, None]).long()


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Batches of indices, of nearly equal lengths, with at most ``budget`` padded tokens."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        wasteful = len(batch) > 16 and lengths[i] > 1.1 * lengths[batch[0]]
        if batch and (wasteful or (len(batch) + 1) * lengths[i] > budget):
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch
