"""Blind sheets for raters, and the key that says what each of their rows is."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fluency.core.errors import FluencyError
from fluency.core.files import new_folder
from fluency.core.records import Record, counted
from fluency.core.rubric import RUBRIC, SCALE
from fluency.corpora.judgement_rows import SYSTEM
from fluency.corpora.judgements import rating_columns
from fluency.io import writer
from fluency.io.table import Row, key, unused
from fluency.study.rating import workbook
from fluency.study.rating.assignment import arrange, assign
from fluency.study.rating.material import Material, read_material
from fluency.study.rating.workbook import CODE, COMMENT, RATING, TEXT

KEY, SHEETS = "key.xlsx", "sheets"
OVERLAP = 0.1  # enough to link every two raters, at little cost
REPEATS = 0.05
MAX_RATERS = 1000
MAX_ROWS = 1_000_000  # over all the sheets
_OWN_COLUMNS = (CODE, "rater", "repeat", "low", "high", "item", TEXT, RATING, COMMENT)
# With no digit or vowel, no spreadsheet takes a code for a number or a date, and none is a word.
_LETTERS, _CODE_LENGTH = list("BCDFGHJKLMNPQRSTVWXZ"), 6


@dataclass(frozen=True, eq=False)
class Sheet(Record):
    """``rows`` includes the ``repeats``."""

    file: str
    items: int
    rows: int
    repeats: int


@dataclass(frozen=True, eq=False)
class Handout(Record):
    """``sheets`` is by rater. ``common`` counts the items that all of them have."""

    folder: str
    key: str
    items: int
    texts: int
    common: int
    sheets: dict[str, Sheet]

    @property
    def verdict(self) -> str:
        return (
            f"Wrote {counted(len(self.sheets), 'sheet')} for {counted(self.texts, 'text')} on "
            f"{counted(self.items, 'item')}, {self.common:,} of which every rater has. "
            f"Keep {self.key} from the raters."
        )

    def __str__(self) -> str:
        return self.verdict


def _names(raters: int | str | Sequence[str]) -> list[str]:
    if isinstance(raters, str):
        raters = int(raters) if raters.strip().isdecimal() else raters.split(",")
    if not 1 <= (raters if isinstance(raters, int) else len(raters)) <= MAX_RATERS:
        raise FluencyError(f"a study has from 1 to {MAX_RATERS:,} raters")
    if isinstance(raters, int):
        return [f"rater{i}" for i in range(1, raters + 1)]
    names = [str(name).strip() for name in raters]
    for name in names:
        if not re.fullmatch(r"\w[\w .'@-]{0,59}", name):
            raise FluencyError(f"{name!r} cannot name a rater's file; use letters and digits")
    if len({name.casefold() for name in names}) < len(names):
        raise FluencyError("two raters have the same name; give each their own")
    return names


def _codes(generator: np.random.Generator) -> Iterator[str]:
    used = set()
    while True:
        code = "".join(generator.choice(_LETTERS, _CODE_LENGTH))
        if code not in used:
            used.add(code)
            yield code


def _carried(material: Material) -> dict[str, str]:
    """What the key calls each other column. One that a study would misread is renamed."""
    table, names = material.table, {}
    old_ratings = rating_columns(table)
    for column in table.columns:
        taken = key(column) in _OWN_COLUMNS or column in old_ratings
        if column == material.text_column or (taken and column == material.item_column):
            continue
        names[column] = unused(f"source_{column}", table.columns) if taken else column
    return names


def _shown(material: Material, show: str | Sequence[str]) -> list[str]:
    table = material.table
    columns = [
        table.column([x], "check the name") for x in ([show] if isinstance(show, str) else show)
    ]
    if (system := table.find(SYSTEM)) in columns:
        raise FluencyError(f"showing {system!r} would tell raters whose text it is; leave it out")
    return [column for column in columns if column in _carried(material)]


def write_sheets(
    outputs: Any,
    folder: str | os.PathLike[str],
    raters: int | str | Sequence[str],
    *,
    per_item: int | None = None,
    overlap: float = OVERLAP,
    repeats: float = REPEATS,
    scale: tuple[int, int] = SCALE,
    instructions: str | None = None,
    show: str | Sequence[str] = (),
    together: bool = False,
    column: str | None = None,
    item: str | None = None,
    rng: int = 0,
) -> Handout:
    """Make a new ``folder`` with an xlsx workbook for each rater, and a key.

    ``raters`` is a number, or names. Each item goes, with all its outputs, to ``per_item`` of
    them (default 2), and the share ``overlap`` of the items goes to all. The share ``repeats``
    of each sheet comes twice. Raters see a code, the text and the columns ``show``. ``together``
    keeps an item's outputs side by side. ``instructions`` replaces the fluency rubric.
    """
    names, (low, high) = _names(raters), scale
    per_item = min(2, len(names)) if per_item is None else per_item
    if not 1 <= per_item <= len(names):
        raise FluencyError(f"with {counted(len(names), 'rater')}, an item can have 1 to that many")
    if not (0 <= overlap <= 1 and 0 <= repeats <= 1):
        raise FluencyError("overlap and repeats are shares from 0 to 1, as in 0.1")
    if low >= high or ((low, high) != SCALE and instructions is None):
        raise FluencyError(
            "a scale runs from low to high, and one but 1-5 needs your own instructions"
        )
    material = read_material(outputs, column, item)
    records, texts = material.table.load(), material.texts
    if len(texts) * max(per_item, overlap * len(names)) > MAX_ROWS:
        raise FluencyError(f"the sheets would hold over {MAX_ROWS:,} rows; draw a sample first")
    carried, shown = _carried(material), _shown(material, show)

    # The design is part of the seed, so that another study's sheets do not fit this one's key.
    design = repr([texts, names, per_item, overlap, repeats, together])
    generator = np.random.default_rng([rng, zlib.crc32(design.encode())])
    given = assign([len(rows) for rows in material.items], len(names), per_item, overlap, generator)
    if not all(given):
        raise FluencyError(f"there are too few items for {len(names):,} raters; raise the overlap")
    codes, entries, sheets = _codes(generator), list[Row](), {}
    with new_folder(folder) as building:
        (building / SHEETS).mkdir()
        for name, items in zip(names, given, strict=True):
            blocks = [material.items[i] for i in items]
            if not together:
                blocks = list(np.concatenate(blocks)[:, None])
            order = arrange(blocks, repeats, generator)
            own = [
                {CODE: next(codes), "rater": name, "repeat": int(repeat), "low": low, "high": high}
                | {"item": material.labels[row], TEXT: texts[row]}
                | {new: records[row][1].get(old) for old, new in carried.items()}
                for row, repeat in order
            ]
            visible = [CODE, *(carried[column] for column in shown), TEXT]
            file = Path(SHEETS, f"{name}.xlsx")
            rows = [{column: entry[column] for column in visible} for entry in own]
            workbook.write(building / file, rows, (low, high), instructions or RUBRIC)
            again = sum(repeat for _, repeat in order)
            sheets[name] = Sheet(str(Path(folder) / file), len(items), len(own), again)
            entries += own
        writer.write(building / KEY, list(entries[0]), [entries])
    return Handout(
        folder=os.fspath(folder),
        key=str(Path(folder, KEY)),
        items=len(material.items),
        texts=len(texts),
        common=len(set(given[0]).intersection(*given)),
        sheets=sheets,
    )
