"""Chat logs: a list of messages per row, as chat APIs and fine-tuning sets hold them."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from fluency.core.errors import FluencyError
from fluency.io.table import Table, cell_text, key
from fluency.io.transcripts.turn import Place, Turn

MESSAGES = ("messages", "conversations", "conversation")
UNSPOKEN = {"system", "developer", "tool", "function"}  # roles that nobody in the dialogue hears
_ROLE = ("role", "from", "speaker")
_CONTENT = ("content", "value", "text", "parts")
CALLS = ("tool_calls", "function_call")  # these stand in place of content
ASSISTANTS = {"gpt", "model", "bot", "ai"}
_UNSAID = re.compile(r"\A\s*<think>.*?</think>|^```.*?(?:^```|\Z)", re.S | re.M)  # and code


def listed(cell: Any) -> list[Any] | None:
    """The list that a cell holds: in CSV, as JSON."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            return None
    dimensions = getattr(cell, "ndim", 0)
    return list(cell) if isinstance(cell, list | tuple) or dimensions else None


def content(value: Any) -> str:
    """A message's words. Of a list of parts, images, tool calls and reasoning are left out."""
    if isinstance(value, Mapping):
        value = value.get("parts", [value])
    if not isinstance(value, list):
        return cell_text(value)
    parts = (part if isinstance(part, Mapping) else {"text": part} for part in value)
    return "\n\n".join(
        part["text"]
        for part in parts
        if isinstance(part.get("text"), str)
        and cell_text(part.get("type") or "text").endswith("text")
        and not part.get("thought")
    )


def turns(table: Table, column: str) -> Iterator[Turn]:
    for dialogue, (number, row) in enumerate(table.load(), 1):
        messages = listed(next((v for k, v in row.items() if key(k) == key(column)), None))
        if messages is None:
            raise FluencyError(f"{table.where(number)} has no list of {column!r}; add one")
        for position, message in enumerate(messages, 1):
            given = message.items() if isinstance(message, Mapping) else ()
            fields = {key(name): value for name, value in given}
            role = next((cell_text(fields[name]) for name in _ROLE if fields.get(name)), "")
            said = next((fields[name] for name in _CONTENT if fields.get(name) is not None), "")
            if not role or fields.keys().isdisjoint((*_CONTENT, *CALLS)):
                raise FluencyError(
                    f"{table.where(number)}: message {position} should be like "
                    '{"role": "assistant", "content": "..."}'
                )
            if role.lower() not in UNSPOKEN:
                aliases = (
                    cell_text(fields.get("name")),
                    "assistant" if role.lower() in ASSISTANTS else "",
                )
                turn = Turn(role, aliases, str(dialogue))
                yield turn.add(_UNSAID.sub("\n", content(said)), Place(number))
