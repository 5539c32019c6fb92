"""Some columns of a table, chosen by name: their cells row by row, and the table again with more columns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

from inference.formats.tables.headers import column_names, find_header, fold, no_such_column
from inference.formats.tables.table import RowEdit, SheetEdit, Table, TableRow

# The new cells of each record. None leaves the record out.
Values = Iterable[Sequence[str] | None]


class Record(NamedTuple):
    """The chosen cells of one row."""

    # Its number as a spreadsheet shows it, after the sheet's name where there are several.
    place: str
    texts: list[str]


class Columns:
    def __init__(self, table: Table, names: Sequence[str]) -> None:
        """Each name has to be on some sheet."""
        found = {sheet: find_header(table, sheet, names) for sheet in range(len(table.sheet_names))}
        # Of the sheets that have any of the columns.
        self.headers = {sheet: header for sheet, header in found.items() if header}
        present = {fold(header.name_of(column)) for header in self.headers.values() for column in header.chosen}
        missing = [name for name in names if fold(name) not in present]
        if missing:
            raise no_such_column(missing[0], column_names(table))
        for header in self.headers.values():
            table = table.under(header.row)
        self.table, self._names = table, names

    def is_header(self, sheet: int, row: TableRow) -> bool:
        return row.number >= self.headers[sheet].row.number and not self.is_data(sheet, row)

    def is_data(self, sheet: int, row: TableRow) -> bool:
        """Whether a row lies below the header, and does not repeat it."""
        header = self.headers[sheet]
        return row.number > header.row.number and not (self.table.may_repeat_header and header.is_repeated_by(row))

    def records(self) -> Iterator[Record]:
        """A record for each row of data, whether or not its chosen cells show anything."""
        table = self.table.unfolded()
        for sheet, header in self.headers.items():
            prefix = f"{table.sheet_names[sheet]}!" if len(self.headers) > 1 else ""
            columns = header.in_order(self._names)
            for row in table.rows(sheet):
                if self.is_data(sheet, row):
                    texts = ["" if column is None else row.cells.get(column, "") for column in columns]
                    yield Record(f"{prefix}{row.number}", texts)

    def write_with(self, output: IO[bytes], names: Sequence[str], values: Values, extension: str) -> None:
        """Write the file with new columns after its last, given a value for each of `records`."""
        unread = iter(values)
        edits = {sheet: self._adding(sheet, names, unread) for sheet in self.headers}
        self.table.unfolded().write(output, edits, extension)

    def _adding(self, sheet: int, names: Sequence[str], values: Iterator[Sequence[str] | None]) -> SheetEdit:
        header = self.headers[sheet]
        # The new cells look like those of the first chosen column.
        source = header.chosen[0]
        new_columns = {source: header.unused_names(names)}

        def edit_row(row: TableRow) -> RowEdit | None:
            if not self.is_data(sheet, row):
                return RowEdit(added=new_columns) if self.is_header(sheet, row) else None
            cells = next(values)
            return RowEdit(is_left_out=True) if cells is None else RowEdit(added={source: cells})

        return SheetEdit(edit_row, new_columns)
