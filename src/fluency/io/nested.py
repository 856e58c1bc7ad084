"""Reaching into nested rows by a dotted path, such as ``data.paragraphs.qas.question``.

A list on the path gives a row per item, which also holds all that stood around the list.
An object on the path stays as it is, and the value is copied into a column of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from fluency.core.errors import FluencyError
from fluency.io.table import BadRow, Record, Row, Table, match, unused

SAMPLE = 100  # rows that show where the lists are
_ABSENT: Any = object()


def reach(table: Table, paths: Sequence[str]) -> Table:
    """The table, with a column that ``Table.find`` finds by each path that leads anywhere."""
    opened = ""  # the path of the innermost list that has given its rows
    for path in dict.fromkeys(paths):
        while found := _start(table, path):
            prefix, column, steps = found
            sample = _sample(table)
            if not any(_has_list(row.get(column), steps) for _, row in sample):
                table = _copied(table, sample, column, steps, path) if steps else table
                break
            if opened and not prefix.startswith(opened + "."):
                raise FluencyError(
                    f"{opened} and {prefix} are separate lists in {table.name}; score one at a time"
                )
            table, opened = _spread(table, prefix, column, steps), prefix
            if not steps:
                break
    return table


def _start(table: Table, path: str) -> tuple[str, str, list[str]] | None:
    """The longest start of the path that names a column, that column, and the steps after it."""
    steps = path.split(".")
    for length in range(len(steps), 0, -1):
        prefix = ".".join(steps[:length])
        if column := table.find([prefix]):
            return prefix, column, steps[length:]
    return None


def _sample(table: Table) -> list[Record]:
    if isinstance(table.records, list):
        return table.records[:SAMPLE]
    records = iter(table.records)
    sample = list(islice(records, SAMPLE))
    table.records = chain(iter(sample), records)
    return sample


def _step(value: Any, step: str) -> Any:
    if isinstance(value, dict):
        name = step if step in value else match(list(value), [step])
        return _ABSENT if name is None else value[name]
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        return value[int(step)]
    return None if value is None else _ABSENT


def _has_list(value: Any, steps: Sequence[str]) -> bool:
    """Whether the path meets a list without picking one item, as ``choices.0.text`` does."""
    for step in steps:
        if isinstance(value, list) and not step.isdecimal():
            return True
        value = _step(value, step)
    return isinstance(value, list)


def _copied(
    table: Table, sample: Sequence[Record], column: str, steps: Sequence[str], path: str
) -> Table:
    def dig(row: Row) -> Any:
        value = row.get(column, _ABSENT)
        for step in steps:
            value = _step(value, step)
        return value

    def generate() -> Iterator[Record]:
        for number, row in table.records:
            value = dig(row)
            plain = value is _ABSENT or isinstance(row, BadRow)
            yield number, row if plain else {**row, path: value}

    if all(dig(row) is _ABSENT for _, row in sample):
        return table
    return replace(table, columns=[*table.columns, path], records=generate())


def _spread(table: Table, prefix: str, column: str, steps: Sequence[str]) -> Table:
    """A row per item of the column. An item's key takes the path in front if its name is taken."""
    around = {name for name in table.columns if name != column}
    names: dict[str, str] = {}

    def rows(number: int, row: Row) -> Iterator[Row]:
        held = row[column]
        items = held if isinstance(held, list) else [held]
        if steps and steps[0].isdecimal() and isinstance(held, list):
            items = [{str(i): item for i, item in enumerate(held)}]
        for item in items or [None]:  # with no items, what stands around them still has a row
            if item is None and steps:
                item = {steps[0]: None}
            if not isinstance(item, dict):
                yield {**row, column: item}
                continue
            spread = {name: cell for name, cell in row.items() if name != column}
            for name, cell in item.items():
                if name not in names:
                    taken = {*around, *names.values()}
                    names[name] = unused(f"{prefix}.{name}", taken) if name in taken else name
                if names[name] in spread:
                    raise FluencyError(
                        f"{table.where(number)} has {name!r} both in and beside {column!r}; rename one"
                    )
                spread[names[name]] = cell
            yield spread

    def generate() -> Iterator[Record]:
        for number, row in table.records:
            if column in row and not isinstance(row, BadRow):
                yield from ((number, own) for own in rows(number, row))
            else:
                yield number, row

    peeked = Table.peeking(table.name, table.format, generate(), table.unit)
    aliases = {**table.aliases, **{f"{prefix}.{old}": new for old, new in names.items()}}
    if steps and (spelt := match(list(names), steps[:1])):
        aliases[f"{prefix}.{steps[0]}"] = names[spelt]
    elif steps and names:
        listed = ", ".join(map(repr, islice(names, 12)))
        raise FluencyError(
            f"{table.name} has no {steps[0]!r} in {prefix!r}; its keys are {listed}; name one of them"
        )
    elif steps:
        raise FluencyError(f"{prefix!r} in {table.name} holds no objects; end the name there")
    elif names:
        raise FluencyError(
            f"{prefix!r} in {table.name} holds objects; name one of their keys, "
            f"as in --column {prefix}.{next(iter(names))}"
        )
    schema = table.schema and _schema(table.schema, column, names)
    return replace(
        table,
        columns=peeked.columns,
        records=peeked.records,
        schema=schema,
        whole=False,
        aliases=aliases,
    )


def _schema(schema: Any, column: str, names: dict[str, str]) -> Any:
    """Arrow's types, for the columns around a list and those that come out of it."""
    import pyarrow as pa

    fields = [field for field in schema if field.name != column]
    if column in schema.names:
        held = schema.field(column).type
        item = getattr(held, "value_type", held)
        if pa.types.is_struct(item):
            fields += [pa.field(names[f.name], f.type) for f in item if f.name in names]
        else:
            fields.append(pa.field(column, item))
    return pa.schema(fields)
