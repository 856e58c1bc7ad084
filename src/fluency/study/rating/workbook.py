"""A rater's workbook: the instructions, and a sheet to fill in."""

from collections.abc import Sequence
from pathlib import Path

from fluency.io import writer
from fluency.io.table import Row

CODE, TEXT, RATING, COMMENT = "code", "text", "rating", "comment"
_WIDTHS = {CODE: 11, RATING: 9, COMMENT: 30}  # in characters
_WIDE = 70
_TO_FILL = "FFF8DC"


def write(path: Path, rows: Sequence[Row], scale: tuple[int, int], instructions: str) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    columns = [*rows[0], RATING, COMMENT]
    writer.write(path, columns, [rows])  # which keeps every text from being taken for a formula
    book = openpyxl.load_workbook(path)
    sheet, wrapped = book.worksheets[0], Alignment(wrap_text=True, vertical="top")
    sheet.title, sheet.freeze_panes = "Ratings", "A2"
    for name, cells in zip(columns, sheet.iter_cols(), strict=True):
        sheet.column_dimensions[cells[0].column_letter].width = _WIDTHS.get(name, _WIDE)
        cells[0].font = Font(bold=True)
        for cell in cells:
            cell.alignment = wrapped

    wanted = f"a whole number from {scale[0]} to {scale[1]}"
    check = DataValidation(
        "whole", *scale, operator="between", showErrorMessage=True, error=f"Enter {wanted}."
    )
    (blanks,) = sheet.iter_cols(len(columns) - 1, len(columns) - 1, 2)
    for cell in blanks:
        cell.fill = PatternFill("solid", _TO_FILL)
    check.add(f"{blanks[0].coordinate}:{blanks[-1].coordinate}")
    sheet.add_data_validation(check)

    guide = book.create_sheet("Instructions", 0)
    guide.column_dimensions["A"].width = 110
    task = (
        f"On the sheet named Ratings, give each of the {len(rows):,} texts {wanted}. Work alone, "
        "from the top down, and change nothing but your ratings and comments."
    )
    for number, line in enumerate([task, "", *instructions.splitlines()], 1):
        cell = guide.cell(number, 1, ILLEGAL_CHARACTERS_RE.sub(" ", line))
        cell.data_type, cell.alignment = "s", wrapped
    guide["A1"].font = Font(bold=True)
    sheet.sheet_view.tabSelected = False  # or what is typed would go to both sheets
    book.active = guide
    book.save(path)
