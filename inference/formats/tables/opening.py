"""Opening a file for the addresses or values in some of its columns."""

from collections.abc import Sequence
from contextlib import suppress

from inference.core.errors import InputError
from inference.formats import converted_name, extension_of, read_document
from inference.formats.encoding import decode
from inference.formats.naming import require_fitting_name
from inference.formats.tables import lines
from inference.formats.tables.columns import Columns
from inference.formats.tables.csv_syntax import DELIMITERS
from inference.formats.tables.delimited import DelimitedTable
from inference.formats.tables.document import TableDocument
from inference.formats.tables.headers import column_names, listed
from inference.formats.tables.new_table import NEW_TABLES
from inference.formats.tables.table import HeaderRow, Table

_WORKBOOKS = (".xlsx", ".xls", ".ods")


def is_table(name: str) -> bool:
    return extension_of(name) in (*DELIMITERS, *_WORKBOOKS)


def require_table(name: str, output: str = "") -> None:
    """Refuse a file that has no rows to read, or that cannot be written under the name `output`."""
    if not is_table(name) and extension_of(name) != ".txt":
        raise InputError(
            "Addresses are read from csv, tsv, txt, xlsx, xls and ods files.",
            "只能从 csv、tsv、txt、xlsx、xls 和 ods 文件读取地址。",
        )
    usual, wanted = extension_of(converted_name(name)), extension_of(output) if output else ""
    if wanted and wanted != usual and extension_of(name) in _WORKBOOKS:
        raise InputError(f"It comes back as {usual}, so the output's name has to end in {usual}.")
    if wanted not in NEW_TABLES:
        require_fitting_name(output, f"table{usual}")


def read_table(name: str, data: bytes, encoding: str = "", header_row: HeaderRow = "auto") -> Table:
    """The table in a file for which `is_table` holds."""
    document = read_document(name, data, encoding, header_row)
    assert isinstance(document, TableDocument)
    return document.table


def read_columns(
    name: str, data: bytes, columns: Sequence[str], encoding: str = "", header_row: HeaderRow = "auto"
) -> Columns:
    """The named columns. With none named, a txt file is one address a line, and a table has to have one column."""
    require_table(name)
    table: Table
    if extension_of(name) != ".txt":
        table = read_table(name, data, encoding, header_row)
    elif columns:
        table = DelimitedTable(decode(data, encoding), ".txt")
        table.header_row = header_row
    else:
        table = lines.LinesTable(decode(data, encoding))
    choices = column_names(table)
    if not columns and len(choices) != 1:
        raise InputError(
            f"Choose the column of addresses. The columns are: {listed(choices)}.",
            f"请选择地址列。现有的列：{listed(choices)}。",
        )
    return Columns(table, columns or choices)


def read_reference(
    name: str, data: bytes, columns: Sequence[str], likely: Sequence[str], encoding: str, header_row: HeaderRow
) -> Columns:
    """The named columns of a master list. With none named, the `likely` ones, or else the only one that it has.

    Its header may lie on another row than that of the table which it goes with.
    """
    tries = [(columns or likely, header_row), (columns or likely, "auto"), (columns, "auto")]
    *earlier, last = dict.fromkeys((tuple(names), row) for names, row in tries)
    for names, row in earlier:
        with suppress(InputError):
            return read_columns(name, data, names, encoding, row)
    return read_columns(name, data, last[0], encoding, last[1])
