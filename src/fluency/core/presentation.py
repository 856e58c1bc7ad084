"""How a result reaches its report, although ``report`` lies above every folder that makes results.

This module says what a result needs of a presenter. The package's ``__init__``, which stands
above all the folders and runs before any of them, says where one is to be had.
"""

from collections.abc import Callable
from typing import Any, Protocol


class Presenter(Protocol):
    """Lays results out."""

    def frame(self, result: Any) -> Any:
        """The result's main table, as a pandas DataFrame."""

    def fragment(self, result: Any) -> str | None:
        """The result's report as HTML to put in another page, or None if it has no report."""


_provider: Callable[[], Presenter]


def provide(provider: Callable[[], Any]) -> None:
    """Name the function that gives the presenter. It is not called until a result is shown."""
    global _provider
    _provider = provider


def presenter() -> Presenter:
    """The presenter that was provided."""
    return _provider()
