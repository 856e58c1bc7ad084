"""Spec strings: ``name:option=value,option=value``."""

import json
import math
import os
import re
from collections.abc import Mapping
from typing import Any

from fluency.core.errors import FluencyError

# A comma ends a value only before the next "name=", so most paths need no quotes.
_OPTION = re.compile(r'\s*([\w-]+)\s*=\s*("(?:[^"\\]|\\.)*"|.*?)\s*(?:,(?=\s*[\w-]+\s*=)|$)', re.S)
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def parse_options(text: str) -> dict[str, str]:
    """The options of a spec, as text."""
    options: dict[str, str] = {}
    position = 0
    while text[position:].strip():
        match = _OPTION.match(text, position)
        if not match:
            raise FluencyError(f"cannot read the options {text!r}; write option=value,option=value")
        key, value = match[1].lower().replace("-", "_"), match[2]
        if key in options:
            raise FluencyError(f"the option {key} is given twice; keep one")
        if len(value) > 1 and value[0] == value[-1] == '"':
            value = re.sub(r'\\(["\\])', r"\1", value[1:-1])
        options[key] = value
        position = match.end()
    return options


def format_value(value: Any) -> str:
    """An option's value as ``parse_options`` reads it back."""
    if not isinstance(value, str):
        return json.dumps(value)
    if re.search(r'^[\s"]|\s$|,\s*[\w-]+\s*=', value):
        return '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'
    return value


def format_spec(name: str, options: Mapping[str, Any]) -> str:
    listed = ",".join(f"{key}={format_value(value)}" for key, value in options.items())
    return f"{name}:{listed}" if listed else name


def coerce(key: str, value: Any, default: Any) -> Any:
    """Give a value the type of its option's default. A default of None admits anything."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if default is None:
        return value
    try:
        if isinstance(default, bool):
            return _TRUTH[str(value).lower()]
        result = type(default)(str(value))
        if isinstance(result, float) and not math.isfinite(result):
            raise ValueError
        return result
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number"}.get(type(default), "a number")
        raise FluencyError(f"the option {key} must be {wanted}, not {value!r}") from None
