"""A table that Duiyi reads for its contents, such as a glossary: csv, tsv or a workbook's sheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from inference.core.errors import InputError
from inference.formats import extension_of, read_document
from inference.formats.tables.delimited import DelimitedFile, as_text
from inference.formats.tables.xlsx.workbook import Workbook

# A row's number, and its cells that show something.
Row = tuple[int, dict[int, str]]

_GUARDED = re.compile(r"'(?='*\s*[=+\-@])")


def read_grids(name: str, data: bytes) -> list[list[Row]]:
    document = read_document(name, data) if extension_of(name) in (".csv", ".tsv", ".xlsx", ".xls") else None
    if isinstance(document, Workbook):
        return [[(number, sheet.shown(number)) for number in sheet.rows] for sheet in document.sheets if sheet.rows]
    if isinstance(document, DelimitedFile):
        rows = enumerate((document.row(map(_unguard, cells)) for cells, _ in document.records()), 1)
        return [[row for row in rows if row[1]]]
    raise InputError("This is not a csv, tsv or xlsx file.", "这不是 csv、tsv 或 xlsx 文件。")


def _unguard(cell: str) -> str:
    return cell.replace("'", "", 1) if "'" in cell and _GUARDED.match(cell, cell[0] == '"') else cell


def write_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """Text that a spreadsheet would run gets an apostrophe, which `read_grids` takes off again."""
    output = io.StringIO()
    csv.writer(output).writerows(
        [f"'{text}" if _GUARDED.match(text) else as_text(text) for text in row] for row in rows
    )
    return output.getvalue().encode("utf-8-sig")
