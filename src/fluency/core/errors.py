"""What the library raises and warns about."""

import difflib
import re
from collections.abc import Iterable
from importlib.util import find_spec

_NO_MEMORY = re.compile(r"out of memory|(?:can't|cannot|failed to) allocate memory|bad_alloc", re.I)


class FluencyError(ValueError):
    """A mistake that the user can mend. The message is one line: the cause, then the remedy."""


class TextError(FluencyError):
    """One text of a batch was refused. ``index`` is its position, counted from 0."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(index, reason)
        self.index = index
        self.reason = reason

    def __str__(self) -> str:
        return f"texts[{self.index}] {self.reason}"


class MissingExtraError(FluencyError, ImportError):
    """An optional back end is not installed."""


class FluencyWarning(UserWarning):
    """Something in the input was handled by a stated rule."""


class EmptyTextWarning(FluencyWarning):
    """``count`` texts were empty, and scored ``value``."""

    def __init__(self, count: int, value: float) -> None:
        super().__init__(count, value)
        self.count = count
        self.value = value

    def __str__(self) -> str:
        return f"{self.count} empty text{'' if self.count == 1 else 's'} scored {self.value:g}"


class CountedWarning(FluencyWarning):
    """``count`` of something, such as a "row", and ``what`` is to be said of them."""

    def __init__(self, count: int, noun: str, what: str) -> None:
        super().__init__(count, noun, what)
        self.count = count
        self.noun = noun
        self.what = what

    def __str__(self) -> str:
        return f"{self.count:,} {self.noun}{'s' * (self.count != 1)} {self.what}"


def out_of_memory(error: BaseException) -> bool:
    """PyTorch and ONNX Runtime have no MemoryError; they say so in other errors' words."""
    if isinstance(error, FluencyError):
        return False
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))


def require(extra: str, *modules: str) -> None:
    """Check, without importing them, that an extra's modules are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"the package {module} is missing; install the {extra} extra, "
                f'fluency-rankstats[{extra}], with: pip install ".[{extra}]" (in a clone)'
            )


def unknown(what: str, name: str, known: Iterable[str]) -> FluencyError:
    """The error for a misspelt name, with the nearest right one."""
    known = list(known)
    close = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    choices = f"choose from: {', '.join(known)}" if known else "there are none"
    return FluencyError(f"unknown {what} {name!r}; {hint}{choices}")


def first_line(error: BaseException) -> str:
    """A third party's message, cut to fit in ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
