"""The measures, and the way from a spec to one of them."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from fluency.core import modelfile
from fluency.core.errors import FluencyError, unknown
from fluency.core.scorer import Scorer
from fluency.core.spec import format_spec, parse_options
from fluency.scorers.function import Function

DEFAULT = "fast"
ENTRY_POINTS = "fluency.scorers"
BUILT_IN = {
    "length": "length.Length",
    "llr": "llr.Llr",
    "ngram": "ngram.Ngram",
    "kenlm": "kenlm.KenLm",
    "pcfg": "pcfg.Pcfg",
    "bllip": "bllip.Bllip",
    "benepar": "benepar.Benepar",
    "lm": "lm.Lm",
    "mlm": "mlm.Mlm",
    "fast": "fast.Fast",
    "neural": "neural.Neural",
    "judge": "judge.Judge",
    "combined": "combined.Combined",
}

ScorerLike = str | os.PathLike[str] | Scorer | Callable[[list[str]], Any]


def load(spec: ScorerLike = DEFAULT, /, **options: Any) -> Scorer:
    """The scorer that a spec names: ``"llr:corpus=questions.txt"``, or a saved model's path.

    Keywords are options too, and may be objects: ``load("llr", corpus=["Why?", ...])``.
    A function from a list of texts to their scores becomes a scorer.
    """
    if isinstance(spec, Scorer):
        return spec.with_options(**options) if options else spec
    if callable(spec):
        return Function(spec, **options)
    if isinstance(spec, os.PathLike):
        return _open(os.fspath(spec), options)
    if not isinstance(spec, str):
        raise FluencyError(f"a scorer is a spec, a path or a function, not {spec!r}")
    name, _, listed = spec.strip().partition(":")
    if name.lower() in BUILT_IN:
        return _class(name.lower())(**{**parse_options(listed), **options})
    if found := entry_points(group=ENTRY_POINTS, name=name):
        target = found[name].load()
        options = {**parse_options(listed), **options}
        if isinstance(target, type) and issubclass(target, Scorer):
            return target(**options)
        return Function(target, name, **options)
    if os.path.isfile(spec):
        return _open(spec, options)
    path, _, listed = spec.rpartition(":")
    if os.path.isfile(path):
        return _open(path, {**parse_options(listed), **options})
    if re.search(r"[./\\]", name):
        raise FluencyError(
            f"there is no model file {name}; check the path, or make one with: fluency train"
        )
    raise unknown("scorer", name, [*BUILT_IN, *entry_points(group=ENTRY_POINTS).names])


def score(texts: Iterable[str], scorer: ScorerLike | None = None) -> np.ndarray:
    """Score texts with the default scorer, or with the one named."""
    return (_default() if scorer is None else load(scorer)).score(texts)


def load_all(
    specs: Iterable[ScorerLike] | Mapping[str, ScorerLike] | ScorerLike,
) -> dict[str, Scorer]:
    """Scorers by name: a dict's own names, or else their specs."""
    if isinstance(specs, Mapping):
        return {str(name): load(spec) for name, spec in specs.items()}
    named: dict[str, Scorer] = {}
    for spec in [specs] if isinstance(specs, str) or not isinstance(specs, Iterable) else specs:
        scorer = load(spec)
        name, copy = scorer.spec, 1
        while name in named:
            copy += 1
            name = f"{scorer.spec}_{copy}"
        named[name] = scorer
    return named


def restore(state: Mapping[str, Any], options: Mapping[str, Any] | None = None) -> Scorer:
    """A scorer from its ``stored()``. Only installed scorers can be named, so no file runs code."""
    name = state["name"]
    if name in BUILT_IN:
        return _class(name).restore(state, options)
    if found := entry_points(group=ENTRY_POINTS, name=name):
        target = found[name].load()
        if isinstance(target, type) and issubclass(target, Scorer):
            return target.restore(state, options)
        return Function(target, name, **options or {})
    raise FluencyError(f"the model needs the scorer {name!r}; install the package that provides it")


@cache
def _default() -> Scorer:
    return load(DEFAULT)


def _class(name: str) -> type[Scorer]:
    module, _, attribute = BUILT_IN[name].partition(".")
    return getattr(import_module(f"fluency.scorers.{module}"), attribute)


def _open(path: str, options: Mapping[str, Any]) -> Scorer:
    scorer = restore(modelfile.read(path, "scorer"), options)
    scorer.label = format_spec(path, options)
    return scorer
