"""The most accurate scorer: an encoder from the hub, with our own adapter."""

from fluency.backends.by_sentence import Network
from fluency.backends.learned import Learned
from fluency.backends.whole_text import WholeText
from fluency.core import modelfile, shipped
from fluency.core.errors import FluencyError, require, unknown

PRECISIONS = ("float32", "bfloat16")
FIRST_BASE = "4732477bd0d4"  # roberta-base's hash, which version 1's file does not hold


class Neural(Learned):
    """``base`` names a local copy of the base model, for a machine with no connection.

    ``precision="bfloat16"`` is quicker on processors that have instructions for it.
    """

    name = "neural"
    defaults = {**Learned.defaults, "device": "auto", "base": None, "precision": None}
    uses_all_cores = True
    _architectures = ("roberta-adapter", "adapter-by-sentence")

    def _check(self) -> None:
        require("neural", "torch", "transformers")
        if (precision := self._settings["precision"]) not in (None, *PRECISIONS):
            raise unknown("precision", str(precision), PRECISIONS)

    def _network(self, source: shipped.Shipped) -> Network:
        from fluency.backends.encoder import Encoder

        device, base, precision = (self._settings[key] for key in ("device", "base", "precision"))
        return Encoder(source.model, device, base, precision or PRECISIONS[0])

    def _first_judge(self) -> WholeText:
        from fluency.scorers.neural.two_heads import TwoHeads

        if self._settings["precision"] not in (None, PRECISIONS[0]):
            raise FluencyError("version 1 of neural runs in float32 only; leave precision out")
        model = {**self._model, "base_hash": FIRST_BASE}
        return TwoHeads(model, self._settings["device"], self._settings["base"])

    def _digest(self) -> str:
        """The base is in it by its hash, which loading checks."""
        return super()._digest() if self.diagnoses else modelfile.digest([self._model, FIRST_BASE])
