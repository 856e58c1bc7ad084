"""Loading and batching for Hugging Face models. Importing this imports PyTorch."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import torch
import transformers
from transformers.activations import NewGELUActivation

from fluency.core.errors import FluencyError, first_line

PATIENCE = 4  # seconds for the hub to answer
FULL_BATCH = 16  # rows; matrix products gain little from more, so past this padding is the cost
MOST_PADDING = 1.1  # a full batch's longest row, over its shortest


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


def _cached(name: str) -> str | None:
    """The model's folder in the hub's cache. Loading by name would go online even for these."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    return os.path.dirname(config) if isinstance(config, str) else None


def _reach_hub(name: str) -> None:
    """Fail now if the hub does not answer: its own client would retry for a minute."""
    from huggingface_hub import constants, get_session

    try:
        get_session().head(constants.ENDPOINT, timeout=PATIENCE)
    except Exception as error:  # the client's types differ by version
        raise FluencyError(
            f"the model {name} is not on this machine, and the hub cannot be reached "
            f"({first_line(error)}); connect once to download it, or name a folder that holds it"
        ) from None


def pretrained(kind: str, name: str, **config: Any) -> tuple[Any, Any]:
    """A model in float32 and its tokenizer. No code from the model's repository is run.

    A model that is in the cache is used as it is, without asking the hub for a newer one.
    """

    def load(place: str) -> tuple[Any, Any, Any]:
        options = {"trust_remote_code": False}
        with quiet():
            model, report = getattr(transformers, kind).from_pretrained(
                place, dtype=torch.float32, output_loading_info=True, **options, **config
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(place, **options)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers makes of no files
            raise OSError("its tokenizer's files are missing")
        return model, report, tokenizer

    def fetch() -> tuple[Any, Any, Any]:
        if os.path.isdir(name):
            return load(name)
        if folder := _cached(name):
            with suppress(OSError, ValueError):  # only part of it is there
                return load(folder)
        _reach_hub(name)
        return load(name)

    try:
        model, report, tokenizer = fetch()
    except FluencyError:
        raise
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


def bare(tokenizer: Any) -> Any:
    """The tokenizer's own back end, without any padding or truncation that its files set."""
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    return backend


def fingerprint(network: Any, tokenizer: Any) -> str:
    """A hash of every weight and of the vocabulary. Names and order, which libraries change, are not in it."""

    def digest(weights: Any) -> bytes:
        return hashlib.sha256(weights.detach().float().cpu().contiguous().numpy()).digest()

    with ThreadPoolExecutor(4) as pool:
        digests = sorted(pool.map(digest, network.parameters()))
    vocabulary = json.dumps(sorted(tokenizer.get_vocab().items())).encode()
    return hashlib.sha256(b"".join([*digests, vocabulary])).hexdigest()[:12]


def check(name: str, expected: str, network: Any, tokenizer: Any) -> None:
    if (found := fingerprint(network, tokenizer)) != expected:
        raise FluencyError(
            f"{name} is not the model that this one was built on (its hash is {found}, "
            f"not {expected}); download it again, or name a folder that holds the original"
        )


def device(name: str) -> Any:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise FluencyError(
            f"cannot use the device {name!r} ({first_line(error)}); try device=cpu"
        ) from None


def converted(network: Any, precision: str) -> Any:
    """The model in another precision, but for its rotary frequencies.

    Their error is multiplied by a token's position, so transformers too keeps them in float32.
    """
    exact = [
        (module, name, buffer)
        for module in network.modules()
        for name, buffer in module.named_buffers(recurse=False)
        if name.endswith("inv_freq")
    ]
    network.to(getattr(torch, precision))
    for module, name, buffer in exact:
        setattr(module, name, buffer.float())
    return network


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
        wasteful = len(batch) > FULL_BATCH and lengths[i] > MOST_PADDING * lengths[batch[0]]
        if batch and (wasteful or (len(batch) + 1) * lengths[i] > budget):
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch
