"""From a trained network to a model file."""

from pathlib import Path
from random import Random
from typing import Any

import graphs
import labelled
import numpy as np
import progress
from lowrank import adapter_of
from network import Network
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from fluency.backends.trained import training_record
from fluency.core import modelfile
from fluency.text.tokens import fingerprints

ANCHORS = 300


def calibrated(network: Network) -> dict[str, np.ndarray]:
    """The heads, with the score's logit scaled to fit the dev split. The line does not move."""
    rows = labelled.rows("dev")
    scores = logit(progress.predictions(network, rows)[0].clip(1e-6, 1 - 1e-6))
    sent = [row["rating"] > 3 for row in rows]
    slope = LogisticRegression(fit_intercept=False).fit(scores[:, None], sent).coef_[0, 0]
    heads = network.heads()
    heads["sentence"][:, 0] *= slope
    print(f"the logit is scaled by {slope:.2f}")
    return heads


def _write(path: Path, name: str, network: Network, seen: list[str], own: dict[str, Any]) -> None:
    written = [row for row in labelled.rows("train") if "ref" not in row and row["rating"] <= 3]
    faulty = [x.text for row in written for x in labelled.sentences(row) if x.score < 0.5]
    record = training_record(fingerprints(list(dict.fromkeys(seen))))
    model = {
        **own,
        "heads": calibrated(network),
        "anchors": Random(0).sample([text for text in faulty if len(text) < 80], ANCHORS),
        "seen": record["seen"],
        "copies": record["copies"].clip(max=255).astype(np.uint8),
    }
    modelfile.write(path, "scorer", {"name": name, "settings": {}, "model": model})


def neural(path: Path, network: Network, seen: list[str]) -> None:
    adapter = adapter_of(network.encoder)
    own = {"base": network.base, "base_hash": network.base_hash, "config": network.config}
    _write(
        path,
        "neural",
        network,
        seen,
        {"architecture": "adapter-by-sentence", **own, "adapter": adapter},
    )


def fast(path: Path, network: Network, seen: list[str]) -> None:
    own = {"graph": graphs.deberta(network.encoder), "tokenizer": network.tokenizer.to_str()}
    _write(path, "fast", network, seen, {"architecture": "int8-encoder", **own})
