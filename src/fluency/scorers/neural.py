"""The most accurate scorer: RoBERTa from the hub, with our own adapter."""

from functools import cached_property
from typing import Any

from fluency.backends.learned import Learned, Reading
from fluency.core import modelfile
from fluency.core.errors import require

FIRST_BASE = "4732477bd0d4"  # roberta-base's hash, which version 1's file does not hold


class Neural(Learned):
    """``base`` names a local copy of the base model, for a machine with no connection."""

    name = "neural"
    defaults = {**Learned.defaults, "device": "auto", "base": None}
    uses_all_cores = True
    _architectures = ("roberta-adapter",)

    def _check(self) -> None:
        require("neural", "torch", "transformers")

    def _shipped(self) -> dict[str, Any]:
        return self._use("neural", self._settings["version"])

    @cached_property
    def _encoder(self) -> Any:
        from fluency.backends.encoder import Encoder

        return Encoder(
            {"base_hash": FIRST_BASE, **self._model},
            self._settings["device"],
            self._settings["base"],
        )

    def _digest(self) -> str:
        """The base is in it by its hash, which loading checks."""
        return modelfile.digest([self._model, self._model.get("base_hash", FIRST_BASE)])

    def _read(self, texts: list[str]) -> Reading:
        return Reading(*self._encoder.run(texts))

    def _spans(self, text: str) -> list[tuple[int, int]]:
        return self._encoder.tokenise([text])["offset_mapping"][0]
