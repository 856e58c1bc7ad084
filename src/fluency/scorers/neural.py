"""The most accurate scorer: RoBERTa from the hub, with our own adapter."""

from functools import cached_property
from typing import Any

from fluency.errors import require
from fluency.io import modelfile
from fluency.scorers.learned import Learned, Reading


class Neural(Learned):
    """``base`` names a local copy of the base model, for a machine with no connection."""

    name = "neural"
    defaults = {**Learned.defaults, "device": "auto", "base": None}
    _uses_all_cores = True

    def _check(self) -> None:
        require("neural", "torch", "transformers")

    def _shipped(self) -> dict[str, Any]:
        return modelfile.shipped("neural")

    @cached_property
    def _encoder(self) -> Any:
        from fluency.scorers.encoder import Encoder

        return Encoder(self._model, self._settings["device"], self._settings["base"])

    def _read(self, texts: list[str]) -> Reading:
        return Reading(*self._encoder.run(texts))

    def _spans(self, text: str) -> list[tuple[int, int]]:
        return self._encoder.tokenise([text])["offset_mapping"][0]
