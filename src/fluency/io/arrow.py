"""Python's values and Arrow's, converted without loss. Imported only for Parquet: Arrow is slow to load."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Any

import pyarrow as pa

from fluency.core.errors import first_line
from fluency.io.cells import HALF_A_CHARACTER, Unfit

MAX_DEPTH = 30  # a list is three levels of a Parquet schema, and readers stop at 100
MAX_KEYS = 1_000  # each key of an object is a column, which every row pays for
REMEDY = "write to a .jsonl file"
_PLAIN = {str: pa.string(), bool: pa.bool_(), float: pa.float64(), bytes: pa.binary()}
_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)


class Nanoseconds(str):
    """The text of a time that is finer than Python's own, and the number that Arrow stores."""

    stored: int


def _without_nanoseconds(kind: Any, leaf: Any = None) -> Any:
    """The type, with ``leaf`` for each time in nanoseconds; by default, the same in microseconds."""

    def inner(field: Any) -> Any:
        return field.with_type(_without_nanoseconds(field.type, leaf))

    if pa.types.is_struct(kind):
        return pa.struct([inner(field) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field), kind.keys_sorted)
    if pa.types.is_large_list(kind):
        return pa.large_list(inner(kind.value_field))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(inner(kind.value_field), getattr(kind, "list_size", -1))
    if getattr(kind, "unit", None) != "ns":
        return kind
    if leaf is not None:
        return leaf
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.time64("us") if pa.types.is_time(kind) else pa.duration("us")


def _paired(text: Any, stored: Any) -> Any:
    if isinstance(text, dict):
        return {name: _paired(text[name], stored[name]) for name in text}
    if isinstance(text, list | tuple):
        return type(text)(map(_paired, text, stored))
    if not (isinstance(text, str) and isinstance(stored, int)):
        return text
    time = Nanoseconds(f"{text} ns" if text == str(stored) else text)
    time.stored = stored
    return time


def _stored(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _stored(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_stored, value))
    return value.stored if isinstance(value, Nanoseconds) else value


def to_cells(array: Any) -> list[Any]:
    coarse = _without_nanoseconds(array.type)
    if coarse == array.type:
        return array.to_pylist()
    try:
        return array.cast(coarse).to_pylist()
    except pa.ArrowInvalid:  # digits would be lost
        texts = array.cast(_without_nanoseconds(array.type, pa.string())).to_pylist()
        return _paired(texts, array.cast(_without_nanoseconds(array.type, pa.int64())).to_pylist())


def to_array(cells: Sequence[Any], kind: Any) -> Any:
    if _without_nanoseconds(kind) != kind:
        cells = _stored(cells)
    try:
        if isinstance(kind, pa.BaseExtensionType) and kind.extension_name != "arrow.uuid":
            return pa.ExtensionArray.from_storage(kind, pa.array(cells, kind.storage_type))
        return pa.array(cells, kind)
    except UnicodeError:
        raise Unfit(f"{HALF_A_CHARACTER}; remove it, or {REMEDY}") from None
    except _ERRORS as error:
        raise Unfit(f"does not fit its column's type ({first_line(error)}); {REMEDY}") from None


def widened(kind: Any, cells: Sequence[Any], depth: int = 0) -> Any:
    """The type that holds both ``kind`` and the cells. Arrow's own choice reads True as 1.0."""
    if depth > MAX_DEPTH:
        raise Unfit(f"is nested more than {MAX_DEPTH} deep, the limit for Parquet; {REMEDY}")
    types = dict.fromkeys(map(type, cells))
    for python in types:
        if python is type(None):
            continue
        own: Any = cells if len(types) == 1 else [cell for cell in cells if type(cell) is python]
        if issubclass(python, list | tuple):
            kind = _joined(kind, kind if pa.types.is_list(kind) else pa.list_(pa.null()))
            kind = pa.list_(widened(kind.value_type, list(chain.from_iterable(own)), depth + 1))
        elif issubclass(python, dict):
            kind = _joined(kind, kind if pa.types.is_struct(kind) else pa.struct([]))
            kind = _struct(kind, own, depth + 1)
        else:
            kind = _joined(kind, _scalar(python, own))
    return kind


def _struct(kind: Any, objects: Sequence[dict[str, Any]], depth: int) -> Any:
    fields = {field.name: field.type for field in kind}
    values: dict[str, list[Any]] = {}
    for name, value in chain.from_iterable(map(dict.items, objects)):
        values.setdefault(name, []).append(value)
    if len(fields | values) > MAX_KEYS:
        raise Unfit(f"brings the keys of the column's objects to over {MAX_KEYS:,}; {REMEDY}")
    to_array(list(values), pa.string())  # a key can be bad text too
    for name, own in values.items():
        fields[name] = widened(fields.get(name, pa.null()), own, depth)
    return pa.struct(fields)


def _scalar(python: type, cells: Sequence[Any]) -> Any:
    if python is int:
        return pa.int64() if max(cells) < 2**63 else pa.uint64()
    if python is datetime and len({cell.tzinfo is None for cell in cells}) > 1:
        raise Unfit(f"mixes times with and without a zone; {REMEDY}")
    try:
        return _PLAIN.get(python) or pa.infer_type(cells)
    except _ERRORS:
        raise Unfit(f"holds a {python.__name__}, which Parquet cannot; {REMEDY}") from None


def _joined(old: Any, new: Any) -> Any:
    """Numbers widen, and ``to_array`` refuses any that the wider type would round."""
    if pa.types.is_null(old) or old == new:
        return new
    numbers = [pa.int64(), pa.uint64(), pa.float64()]
    if old in numbers and new in numbers:
        return max(old, new, key=numbers.index)
    if pa.types.is_decimal(old) and pa.types.is_decimal(new):
        return pa.decimal128(38, max(old.scale, new.scale))
    raise Unfit(
        f"holds {_described(new)} where the column has {_described(old)}, "
        f"and a Parquet column has one type; {REMEDY}"
    )


def _described(kind: Any) -> str:
    words = {"string": "text", "list": "a list", "struct": "an object", "bool": "true or false"}
    name = str(kind).partition("<")[0]
    return "a number" if name in ("int64", "uint64", "double") else words.get(name, f"a {name}")


def has_empty_object(kind: Any) -> bool:
    if pa.types.is_struct(kind) and not kind.num_fields:
        return True
    return any(has_empty_object(kind.field(i).type) for i in range(kind.num_fields))
