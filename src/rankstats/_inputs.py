"""Turning lists, NumPy, pandas and Polars into checked arrays."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

ALTERNATIVES = ("two-sided", "less", "greater")
METHODS = ("auto", "exact", "asymptotic", "permutation")


class InputError(ValueError):
    """An argument that cannot be used. The message names it, and the position."""


def choose(name: str, value: Any, options: Sequence[Any]) -> None:
    if value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(str, options))}; got {value!r}")


def share(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1; got {value!r}")


def cell(name: str, position: Any) -> str:
    return f"{name}[{', '.join(str(int(i)) for i in np.atleast_1d(position))}]"


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def numbers(values: Any, name: str, ndim: int = 1) -> np.ndarray:
    """Floats, with NaN for whatever is missing."""
    try:
        array = np.asarray(values)
    except ValueError:
        lengths = [np.size(row) for row in values]
        row = next((i for i, length in enumerate(lengths) if length != lengths[0]), 0)
        raise InputError(
            f"{name}[{row}] has {lengths[row]} values, but {name}[0] has {lengths[0]}"
        ) from None
    if array.ndim != ndim:
        wanted = "a sequence of numbers" if ndim == 1 else "a table with one row per item"
        raise InputError(f"{name} must be {wanted}; it has {array.ndim} dimensions")
    if array.dtype.kind in "biuf":
        return array.astype(np.float64, copy=False)
    result = np.empty(array.shape)
    for position, value in np.ndenumerate(np.asarray(values, object)):
        if not (isinstance(value, Real | Decimal | np.bool_) or is_missing(value)):
            raise InputError(f"{cell(name, position)} is {value!r}, not a number")
        result[position] = np.nan if is_missing(value) else value
    return result


def table(values: Any, name: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Items × columns, and the columns' names. A dict or a data frame gives them."""
    if isinstance(values, Mapping):
        columns = {
            f"{name}[{key!r}]": numbers(column, f"{name}[{key!r}]")
            for key, column in values.items()
        }
        same_length(columns)
        array, names = np.array(list(columns.values()) or np.zeros((0, 0))).T, list(values)
    else:
        array = numbers(values, name, 2)
        names = list(getattr(values, "columns", range(array.shape[1])))
    return array, tuple(map(str, names))


def same_length(arrays: Mapping[str, Any]) -> None:
    first = next(iter(arrays), "")
    for name, array in arrays.items():
        if len(array) != len(arrays[first]):
            raise InputError(
                f"{name} has length {len(array)}, but {first} has length {len(arrays[first])}"
            )


def labels(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, sorted, and each item's position among them."""
    if not hasattr(values, "dtype") and any(isinstance(value, str | tuple) for value in values):
        array = np.fromiter(values, object)  # or NumPy would turn 1 into "1", and tuples into rows
    else:
        array = np.asarray(values)
    if array.ndim != 1:
        raise InputError(f"{name} must be a sequence with one label per item")
    if array.dtype.kind in "fO":
        gaps = (
            np.isnan(array)
            if array.dtype.kind == "f"
            else np.fromiter(map(is_missing, array), bool)
        )
        if gaps.any():
            raise InputError(f"{cell(name, gaps.argmax())} is missing; every item needs a label")
    if array.dtype.kind != "O":
        return np.unique(array, return_inverse=True)
    distinct = sorted(set(array), key=lambda label: (type(label).__name__, label))
    index = {label: i for i, label in enumerate(distinct)}
    return np.fromiter(distinct, object), np.array([index[label] for label in array], np.int64)


def complete(
    arrays: Mapping[str, np.ndarray], nan_policy: str, clusters: Any = None
) -> tuple[list[np.ndarray], np.ndarray | None]:
    """The items that have every value, and their clusters, numbered from 0."""
    choose("nan_policy", nan_policy, ("raise", "omit"))
    same_length(arrays if clusters is None else {**arrays, "clusters": clusters})
    keep = np.ones(len(next(iter(arrays.values()))), bool)
    for name, array in arrays.items():
        gaps = np.isnan(array)
        if gaps.any() and nan_policy == "raise":
            raise InputError(
                f"{cell(name, np.argwhere(gaps)[0])} is NaN; use nan_policy='omit' to drop such items"
            )
        keep &= ~gaps if gaps.ndim == 1 else ~gaps.any(1)
    if not keep.any():
        raise InputError(f"{' and '.join(arrays)}: there is no item with every value present")
    codes = (
        None
        if clusters is None
        else np.unique(labels(clusters, "clusters")[1][keep], return_inverse=True)[1]
    )
    return [array if keep.all() else array[keep] for array in arrays.values()], codes


def binary(array: np.ndarray, name: str) -> np.ndarray:
    stray = (array != 0) & (array != 1) & ~np.isnan(array)
    if stray.any():
        raise InputError(
            f"{cell(name, np.argwhere(stray)[0])} is {array[stray][0]:g}; outcomes must be 0 or 1"
        )
    return array


def finite(array: np.ndarray, name: str) -> np.ndarray:
    if np.isinf(array).any():
        raise InputError(
            f"{cell(name, np.argwhere(np.isinf(array))[0])} is infinite; this needs finite values"
        )
    return array


def by_cluster(values: np.ndarray, codes: np.ndarray | None) -> np.ndarray:
    """Sum the items of each cluster. With no clusters, each item is its own."""
    if codes is None:
        return values
    totals = np.zeros((codes.max() + 1, *values.shape[1:]), values.dtype)
    np.add.at(totals, codes, values)
    return totals
