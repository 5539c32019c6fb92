"""Workbooks that Duiyi makes itself. Text in them is always text."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from inference.core.errors import InputError
from inference.formats.tables.table import Figure
from inference.formats.tables.xlsx.cells import MAX_COLUMNS, MAX_ROWS

MAX_CELL = 32_767


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if isinstance(text, Figure):
        sheet.write_number(row, column, float(text))
    elif text.startswith("<r>") and text.endswith("</r>"):
        # The library would copy this into the file as XML of its own.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:MAX_CELL], style)
    else:
        sheet.write_string(row, column, text, style)


def rows_as_xlsx(rows: Iterable[Sequence[str]]) -> bytes:
    """A workbook of one plain sheet, of any length that a sheet can have."""
    import xlsxwriter

    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"constant_memory": True}) as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": "@"})
        for number, row in enumerate(rows):
            if number >= MAX_ROWS or len(row) > MAX_COLUMNS or any(len(text) > MAX_CELL for text in row):
                raise InputError("The table is more than a worksheet can hold.", "表格超出了工作表的容量。")
            for column, text in enumerate(row):
                if text:
                    write_text(sheet, number, column, text, style)
    return output.getvalue()


def table_as_xlsx(
    widths: Mapping[str, int],
    rows: Iterable[Sequence[str]],
    editable: Sequence[int],
    choices: Mapping[int, Sequence[str]],
) -> bytes:
    """A workbook of one sheet, whose headers are the keys of `widths`. The `editable` columns are tinted, and
    those in `choices` have a drop-down.
    """
    import xlsxwriter

    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        plain = {"num_format": "@", "text_wrap": True, "valign": "top"}
        styles = [
            book.add_format(plain | ({"bg_color": "#FFF8E1"} if at in editable else {})) for at in range(len(widths))
        ]
        for column, (name, width) in enumerate(widths.items()):
            sheet.set_column(column, column, width)
            sheet.write_string(0, column, name, book.add_format({"bold": True, "bottom": 1}))
        number = 0
        for number, row in enumerate(rows, 1):
            if number >= MAX_ROWS:
                raise InputError("There are more rows than a worksheet can hold.", "行数超过了工作表的上限。")
            for column, text in enumerate(row):
                write_text(sheet, number, column, text, styles[column])
        for column, answers in choices.items():
            # Other ways to say yes are understood too, so typing one is no error.
            rule = {"validate": "list", "source": list(answers), "show_error": False}
            sheet.data_validation(1, column, max(number, 1), column, rule)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, number, len(widths) - 1)
    return output.getvalue()
