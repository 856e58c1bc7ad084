"""The default scorer: a small encoder that ships in the package, and needs no PyTorch."""

from typing import Any

from fluency.backends.by_sentence import Network
from fluency.backends.learned import Learned
from fluency.backends.whole_text import WholeText
from fluency.core import shipped


class Fast(Learned):
    name = "fast"
    _architectures = ("gru-over-parses", "int8-encoder")

    def _network(self, source: shipped.Shipped) -> Network:
        from fluency.backends.runtime import encoder_of

        return encoder_of(source)

    def _first_model(self, weights: dict[str, Any]) -> dict[str, Any]:
        return {**weights, "grammar": self._use("pcfg", shipped.FIRST)}

    def _first_judge(self) -> WholeText:
        from fluency.scorers.fast.over_parses import OverParses

        return OverParses(self._model)
