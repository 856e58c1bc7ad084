"""Making the arguments that hold a value per item line up, whatever holds them."""

import functools
import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping, Set, ValuesView
from typing import Any, ParamSpec, TypeVar

import numpy as np

from rankstats._inputs import InputError

P = ParamSpec("P")
R = TypeVar("R")
_NEED_SETTLING = (Iterator, ValuesView, np.ma.MaskedArray)
_BY_POSITION = "to pair by position, pass .to_numpy()"


def _unmasked(values: np.ma.MaskedArray) -> Any:
    if not np.ma.is_masked(values):
        return values.data
    if values.ndim == 0:
        return None
    if values.dtype.kind == "f":
        return values.filled(np.nan)
    if values.dtype.kind in "biu":
        return np.ma.filled(values.astype(float), np.nan)
    return np.where(values.mask, np.array(None), values.data.astype(object))


def _settled(values: Any) -> Any:
    """The values in a form that can be read twice, with masked ones missing."""
    if isinstance(values, np.ma.MaskedArray):
        return _unmasked(values)
    if isinstance(values, Mapping):
        return {name: _settled(column) for name, column in values.items()}
    if isinstance(values, Iterator | ValuesView):
        values = list(values)
    if isinstance(values, list | tuple):
        kinds = set(map(type, values))
        if any(issubclass(kind, _NEED_SETTLING) for kind in kinds):
            return [_settled(value) for value in values]
    return values


def _indexed(values: Any) -> bool:
    """Whether this is a pandas Series or data frame. pandas itself is never imported."""
    return hasattr(values, "iloc")


def _in_order_of(first: str, columns: Mapping[str, Any], name: str) -> Any:
    wanted, values = columns[first].index, columns[name]
    if len(values) != len(wanted) or values.index.equals(wanted):
        return values
    if values.index.nlevels != wanted.nlevels:
        return values
    shared = values.index.isin(wanted)
    if not (shared.all() and wanted.isin(values.index).all()):
        # Two slices of one table share no label, and are meant to pair by position.
        if shared.any():
            warnings.warn(
                f"the indexes of {first} and {name} share only some labels, so they are paired "
                "by position; to pair by label, join them first",
                stacklevel=2,
            )
        return values
    mismatch = f"the indexes of {first} and {name} hold the same labels in another order"
    if not wanted.is_unique:
        raise InputError(f"{mismatch}, and some repeat; sort them alike or, {_BY_POSITION}")
    if bare := [other for other, column in columns.items() if not _indexed(column)]:
        raise InputError(
            f"{mismatch}, and {bare[0]} has no index to say which it follows; "
            f"make it a Series or, {_BY_POSITION}"
        )
    return values.reindex(wanted)


def align(columns: Mapping[str, Any]) -> dict[str, Any]:
    """The columns, with those that have a pandas index put in the order of the first such."""
    indexed = [name for name, values in columns.items() if _indexed(values)]
    return {**columns, **{name: _in_order_of(indexed[0], columns, name) for name in indexed[1:]}}


def _lined_up(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A dict among the arguments is a table, whose columns line up with all the rest."""
    columns = {}
    arguments = {name: _settled(values) for name, values in arguments.items()}
    for name, values in arguments.items():
        if isinstance(values, set | frozenset):
            raise InputError(f"{name} is a set, which has no order; pass a list")
        if isinstance(values, Mapping):
            columns.update({f"{name}[{key!r}]": column for key, column in values.items()})
        else:
            columns[name] = list(values) if isinstance(values, Set) else values
    columns = align(columns)
    return {
        name: {key: columns[f"{name}[{key!r}]"] for key in values}
        if isinstance(values, Mapping)
        else columns[name]
        for name, values in arguments.items()
    }


def per_item(*names: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Name the arguments of a function that hold one value, or one row, for each item."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def lined_up(*args: P.args, **kwargs: P.kwargs) -> R:
            call = signature.bind(*args, **kwargs)
            given = {n: call.arguments[n] for n in names if call.arguments.get(n) is not None}
            starred = [
                n for n in given if signature.parameters[n].kind is inspect.Parameter.VAR_POSITIONAL
            ]
            given.update({name: dict(enumerate(given[name])) for name in starred})
            found = _lined_up(given)
            found.update({name: tuple(found[name].values()) for name in starred})
            call.arguments.update(found)
            return function(*call.args, **call.kwargs)

        return lined_up

    return decorate
