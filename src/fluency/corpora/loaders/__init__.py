"""Each corpus's own files, as rows. In every ``rating``, higher is more fluent.

A loader's ``PARTS`` are its splits (the first is the default; None admits any), and its
``VIEWS`` are the shapes that it can give.
"""

from importlib import import_module
from types import ModuleType

NAMES = (
    "starter",
    "query-wellformedness",
    "disfl-qa",
    "mqr",
    "jfleg",
    "blimp",
    "qg-stec-plus",
    "quiz-design",
    "openstax",
    "mathdial",
    "cima",
    "mrbench",
)


def loader(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name.replace('-', '_')}")
