"""A text file with one address a line, as a table of one column."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import IO

from inference.core.segment import Note, Segment
from inference.formats.spliced import lines_of
from inference.formats.tables.csv_syntax import as_text
from inference.formats.tables.new_table import NEW_TABLES, write_new_table
from inference.formats.tables.table import RowEdit, SheetEdit, Table, TableRow, plain_text

COLUMN = "address"


class LinesTable(Table):
    """Lines as a table.

    It has no header, and gets none unless it is written as another kind of table. Every line is a row.
    """

    def __init__(self, text: str) -> None:
        self._lines = [line for _, line in lines_of(text)]

    def top(self, sheet: int) -> list[TableRow]:
        return [TableRow(0, {0: COLUMN})]

    def rows(self, sheet: int) -> Iterator[TableRow]:
        yield from self.top(sheet)
        yield from (TableRow(number, {0: line}) for number, line in enumerate(self._lines, 1))

    def texts_in(self, sheet: int, row: TableRow, column: int) -> Sequence[Segment]:
        return (Segment(f"line {row.number}", row.cells[column]),)

    def write(self, output: IO[bytes], edits: Mapping[int, SheetEdit], extension: str = "") -> list[Note]:
        rows = self._edited(edits[0])
        if extension in NEW_TABLES:
            write_new_table(output, (((), texts) for texts in rows), extension)
        else:
            below_header = islice(rows, 1, None)
            output.writelines(
                ("\t".join((line, *map(as_text, added))) + "\n").encode() for line, *added in below_header
            )
        return []

    def _edited(self, edit: SheetEdit) -> Iterator[list[str]]:
        for row in self.rows(0):
            change = edit.edit_row(row) or RowEdit()
            if not change.is_left_out:
                yield [plain_text(change.replaced.get(0, row.cells[0])), *map(plain_text, change.added.get(0, ()))]
