"""A table that Duiyi reads and writes for its contents alone, such as a glossary or a review sheet."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence

from inference.core.errors import InputError
from inference.formats import extension_of
from inference.formats.tables.csv_syntax import DELIMITERS, as_text
from inference.formats.tables.headers import find_header
from inference.formats.tables.opening import is_table, read_table
from inference.formats.tables.table import TableRow

_GUARDED = re.compile(r"'(?='*\s*[=+\-@])")


def read_sheets(name: str, data: bytes, header_names: Collection[str] = ()) -> list[list[TableRow]]:
    """The rows that show anything, for each sheet that has some. A header is known by any of `header_names`."""
    if not is_table(name):
        raise InputError("This is not a csv, tsv or xlsx file.", "这不是 csv、tsv 或 xlsx 文件。")
    table, sheets = read_table(name, data), []
    for sheet in range(len(table.sheet_names)):
        header = find_header(table, sheet, header_names)
        rows = [row for row in (table.under(header.row) if header else table).rows(sheet) if row.cells]
        if rows:
            sheets.append(list(map(_unguarded, rows)) if extension_of(name) in DELIMITERS else rows)
    return sheets


def _unguarded(row: TableRow) -> TableRow:
    cells = {column: text[1:] if _GUARDED.match(text) else text for column, text in row.cells.items()}
    return TableRow(row.number, cells)


def write_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """A csv file. Text that a spreadsheet would run gets an apostrophe, which `read_sheets` takes off again."""
    output = io.StringIO()
    csv.writer(output).writerows(
        [f"'{text}" if _GUARDED.match(text) else as_text(text) for text in row] for row in rows
    )
    return output.getvalue().encode("utf-8-sig")
