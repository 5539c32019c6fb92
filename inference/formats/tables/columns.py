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

    def names_in_order(self) -> list[str]:
        """The chosen names, from left to right."""
        positions = [header.in_order(self._names) for header in self.headers.values()]
        first = [next(found[at] for found in positions if found[at] is not None) for at in range(len(self._names))]
        return [name for _, name in sorted(zip(first, self._names, strict=True))]

    def records(self, names: Sequence[str] = ()) -> Iterator[Record]:
        """A record for each row of data, whether or not its cells show anything. A merged cell holds for all its rows.

        It has the chosen columns, unless others are named.
        """
        table, names = self.table.unfolded(), names or self._names
        present = {fold(name) for header in self.headers.values() for name in header.row.cells.values()}
        if missing := [name for name in names if fold(name) not in present]:
            raise no_such_column(missing[0], column_names(table))
        for sheet, header in self.headers.items():
            prefix = f"{table.sheet_names[sheet]}!" if len(self.headers) > 1 else ""
            columns, merged = header.choosing(names).in_order(names), table.merged_down(sheet)
            # By column: the text of its latest merged cell, and the last row of that.
            above: dict[int, tuple[str, int]] = {}
            for row in table.rows(sheet):
                if not self.is_data(sheet, row):
                    continue
                cells = row.cells
                if merged:
                    above |= {at: (cells[at], merged[row.number, at]) for at in cells if (row.number, at) in merged}
                    cells = {**cells, **{at: text for at, (text, last) in above.items() if row.number <= last}}
                yield Record(f"{prefix}{row.number}", ["" if at is None else cells.get(at, "") for at in columns])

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
