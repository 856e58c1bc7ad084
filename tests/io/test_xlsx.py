import random
import zipfile
from datetime import datetime

import openpyxl
import pytest

from fluency import FluencyError
from fluency.corpora.texts import read_corpus
from fluency.io import streams, writer
from fluency.io.reader import read

SHEET = "xl/worksheets/sheet1.xml"


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def edited(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    change(parts)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("value", "stored", "kind"),
    [
        (1234567890123456789, "1234567890123456789", "s"),
        (10**15 - 1, 10**15 - 1, "n"),
        (0.1 + 0.2, 0.1 + 0.2, "n"),
        ("=1+1", "=1+1", "s"),
        ("#N/A", "#N/A", "s"),
        ("a\rb\x01\ufffe_x0041_", "a_x000D_b_x0001__xFFFE__x005F_x0041_", "s"),
        (datetime(2024, 1, 2, 3, 4, 5), datetime(2024, 1, 2, 3, 4, 5), "d"),
        (datetime(2024, 1, 2, 3, 4, 5, 6), "2024-01-02 03:04:05.000006", "s"),
    ],
)
def test_what_a_cell_holds(tmp_path, value, stored, kind):
    writer.write(tmp_path / "a.xlsx", ["x"], [[{"x": value}]])
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == (stored, kind)


def test_escapes_in_shared_strings_are_read_as_excel_writes_them(tmp_path):
    def share(parts):
        parts[SHEET] = parts[SHEET].replace(b't="n"', b't="s"')
        parts["xl/sharedStrings.xml"] = (
            b'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
            b"<si><t>Why_x000D_ _x005F_x0041_ x005F_?</t></si></sst>"
        )
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
            b"</Types>",
            b'<Override PartName="/xl/sharedStrings.xml" ContentType="application/'
            b'vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/></Types>',
        )

    path = edited(workbook(tmp_path / "a.xlsx", ["text"], [0]), share)
    assert read_corpus(path) == ["Why\r _x0041_ x005F_?"]


def test_a_formula_with_no_saved_result_is_pointed_out(tmp_path):
    path = workbook(tmp_path / "a.xlsx", ["text", "mean"], ["Why?", None], ["How?", "=1+1"])
    with pytest.warns(match="cell B3 has a formula with no saved result"):
        assert [row["mean"] for _, row in read(path).load()] == [None, None]


def test_damage_anywhere_gets_a_message(tmp_path):
    path = workbook(tmp_path / "a.xlsx", ["text"], *([f"Why {i}?"] for i in range(300)))
    whole, expected, refused = path.read_bytes(), read_corpus(path), 0
    for at in random.Random(0).sample(range(len(whole) - 8), 25):
        path.write_bytes(whole[:at] + b"\xff" * 8 + whole[at + 8 :])
        try:
            assert read_corpus(path) == expected  # the damage was to a part that is not read
        except FluencyError:
            refused += 1
    assert refused > 5
    path.write_bytes(whole)
    with pytest.raises(FluencyError, match="damaged"):
        read_corpus(edited(path, lambda parts: parts.update({SHEET: parts[SHEET][:-200]})))


def test_a_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "FREE_EXPANSION", 1_000_000)
    path = workbook(tmp_path / "a.xlsx", ["text"], ["Why?"])
    with pytest.raises(FluencyError, match="expands"):
        read(edited(path, lambda parts: parts.update({SHEET: parts[SHEET] + b" " * 5_000_000})))
