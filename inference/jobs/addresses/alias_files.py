"""Aliases in a table of two columns, with or without a header."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from inference.core.errors import InputError
from inference.core.message import Message, prefixed
from inference.formats.tables.headers import fold
from inference.formats.tables.table import TableRow
from inference.jobs.paths import naming, read_file
from inference.matching.aliases import Alias, checked

_HEADERS = (
    *(
        "name",
        "alias",
        "same_as",
        "same as",
        "address",
        "canonical",
        "a",
        "b",
        "from",
        "to",
        "place",
        "source",
        "target",
    ),
    *("名称", "别名", "地址", "等同于", "标准地址", "标准名称", "地点"),
)


def read_aliases(path: Path, max_file_mb: int, header_row: int | str = "auto") -> list[Alias]:
    from inference.formats.tables.contents import read_sheets

    with naming(path.name):
        sheets = read_sheets(path.name, read_file(path, max_file_mb))
        if isinstance(header_row, int):
            sheets = [
                [row for row in rows if row.number > header_row or _names_columns(row, header_row)] for rows in sheets
            ]
        aliases = [alias for rows in sheets for alias in _aliases_in(rows)]
        if not aliases and any(len(rows) > 1 for rows in sheets):
            raise InputError("It has no row with two names.", "其中没有含两个名称的行。")
    return aliases


def _names_columns(row: TableRow, header_row: int) -> bool:
    return row.number == header_row and any(fold(text) in _HEADERS for text in row.cells.values())


def _aliases_in(rows: Sequence[TableRow]) -> Iterator[Alias]:
    """A column of notes must not be taken for names, so a wider table has to say which two are meant."""
    columns: list[int] = []
    has_begun = False
    for number, cells, _ in rows:
        named = [column for column, text in cells.items() if fold(text) in _HEADERS]
        if named:
            columns = named if len(named) == 2 else []
        elif len(cells) > 1 or has_begun:  # or else a title
            has_begun, texts = True, [cells[column] for column in columns or cells if column in cells]
            try:
                if len(texts) != 2:
                    raise InputError(
                        "An alias is two names. Where there are more columns, call those two name and same_as.",
                        "别名需要两个名称。若有更多列，请把这两列命名为“名称”和“等同于”。",
                    )
                yield checked(Alias(*texts))
            except InputError as error:
                raise InputError(prefixed(Message(f"Row {number}", f"第 {number} 行"), error.message)) from error


def aliases_as_csv(aliases: Sequence[tuple[str, str]]) -> bytes:
    from inference.formats.tables.contents import write_csv

    return write_csv([Alias._fields, *aliases])
