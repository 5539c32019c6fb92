"""The workbooks of Excel 97 to 2003, as xlsx: values, number formats, fonts, fills, borders, widths and merges."""

import io
from functools import cache
from typing import Any

import xlrd
import xlsxwriter

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.package import OLD_OFFICE, damaged, has_password
from inference.formats.tables.xlsx.new_workbook import write_text

_CONVERTED = Message(
    "Converted from xls: formulas became their values, and pictures, charts, comments and macros are not carried over. "
    "To keep them, save it as xlsx in Excel first.",
    "已从 xls 转换：公式变为其计算值，图片、图表、批注和宏未保留。如需保留，请先在 Excel 中另存为 xlsx。",
)
_SIDES = ("left", "right", "top", "bottom")


def xls_to_xlsx(data: bytes) -> tuple[bytes, list[Note]]:
    if data.startswith(b"PK\x03\x04"):
        return data, []  # only its name is old
    if not data.startswith((OLD_OFFICE, b"\x09")):
        raise InputError(
            "This is a web page or text under the name .xls. Open it in Excel and save it as xlsx, "
            "or give it the extension .html, .csv or .tsv.",
            "这是扩展名为 .xls 的网页或文本。请用 Excel 打开后另存为 xlsx，或把扩展名改为 .html、.csv 或 .tsv。",
        )
    output = io.BytesIO()
    try:
        old = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
        with xlsxwriter.Workbook(output, {"in_memory": True, "date_1904": bool(old.datemode)}) as new:
            _copy(old, new)
    except Exception as error:  # on damage, xlrd raises whatever it happens to meet
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in data:
            raise has_password() from error
        raise damaged(str(error)[:100] or type(error).__name__) from error
    return output.getvalue(), [Note("workbook", "", _CONVERTED)]


def _copy(old: Any, new: Any) -> None:
    @cache
    def style(index: int) -> Any:
        return new.add_format(_style(old, old.xf_list[index]))

    for source in old.sheets():
        sheet = new.add_worksheet(source.name)
        if source.visibility:
            sheet.hide()
        for column, info in source.colinfo_map.items():
            sheet.set_column_pixels(column, column, round(info.width * 7 / 256), None, {"hidden": bool(info.hidden)})
        for row, info in source.rowinfo_map.items():
            if info.height_mismatch or info.hidden:
                sheet.set_row(row, info.height / 20, None, {"hidden": bool(info.hidden)})
        for top, bottom, left, right in source.merged_cells:
            # Not merge_range, which writes every cell of the area.
            sheet.merge.append([top, left, bottom - 1, right - 1])
        for row in range(source.nrows):
            for column, cell in enumerate(source.row(row)):
                if cell.ctype != xlrd.XL_CELL_EMPTY:
                    _write(sheet, (row, column), cell, style(cell.xf_index))


def _write(sheet: Any, at: tuple[int, int], cell: Any, style: Any) -> None:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        sheet.write_number(*at, cell.value, style)
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        sheet.write_boolean(*at, bool(cell.value), style)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        sheet.write_string(*at, xlrd.error_text_from_code.get(cell.value, "#N/A"), style)
    elif cell.value:
        write_text(sheet, *at, cell.value, style)
    else:
        sheet.write_blank(*at, None, style)


def _style(book: Any, style: Any) -> dict[str, Any]:
    def colour(index: int) -> str | None:
        shade = book.colour_map.get(index)
        return "#{:02X}{:02X}{:02X}".format(*shade) if shade else None

    font, layout, number = book.font_list[style.font_index], style.alignment, book.format_map.get(style.format_key)
    properties = {
        "font_name": font.name,
        "font_size": font.height / 20,
        "font_color": colour(font.colour_index),
        "bold": font.weight >= 700,
        "italic": font.italic,
        "underline": font.underline_type,
        # Formats below 164 are built in, and some of them differ from country to country.
        "num_format": number.format_str if number and style.format_key >= 164 else style.format_key,
        "text_h_align": layout.hor_align,
        "text_v_align": {0: 1, 1: 2}.get(layout.vert_align),
        "text_wrap": layout.text_wrapped,
        "bg_color": colour(style.background.pattern_colour_index) if style.background.fill_pattern else None,
        **{side: getattr(style.border, f"{side}_line_style") for side in _SIDES},
    }
    return {name: value for name, value in properties.items() if value}
