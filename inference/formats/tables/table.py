"""`Table`: rows and cells to read, set and add. Each format implements it once, and knows nothing of column names."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import IO, Any, NamedTuple

from inference.core.languages import Language
from inference.core.message import Message
from inference.core.segment import Note, Segment
from inference.formats.document import Selection
from inference.formats.tables.header_guess import guess_header

# How far down a header may lie, below titles and notes.
HEADER_DEPTH = 30
# The number of a row, 0 for none, or "auto".
HeaderRow = int | str


class Figure(str):
    """A number that Duiyi has worked out, which a workbook stores as one. What a user wrote is always text."""


class TableRow(NamedTuple):
    # As a spreadsheet shows it. A header that the file only implies is row 0.
    number: int
    # The text of each cell that shows something, by column.
    cells: Mapping[int, str]
    # The row as its format holds it. Only that format looks inside.
    stored: Any = None


class Chosen(NamedTuple):
    """The cells that are to be translated."""

    # From a sheet and a row of it, their columns. None for all.
    columns: Callable[[int, TableRow], Iterable[int]] | None = None
    # From a cell's sheet, row number, column and text, what the model is shown beside it.
    context: Callable[[int, int, int, str], str] = lambda *_: ""
    # The text outside the cells is wanted too.
    is_whole: bool = True


class TranslatedCell(NamedTuple):
    """The translation of each segment of a cell."""

    language: Language
    texts: Sequence[str]


def plain_text(cell: str | TranslatedCell) -> str:
    """The text of a new cell, for a format in which a cell is at most one segment."""
    return cell if isinstance(cell, str) else "".join(cell.texts)


class RowEdit(NamedTuple):
    # By column.
    replaced: Mapping[int, TranslatedCell] = {}
    # The cells of the new columns, by the column that they are made from.
    added: Mapping[int, Sequence[str | TranslatedCell]] = {}
    # A workbook only hides such a row, so that no formula has to move.
    is_left_out: bool = False


class SheetEdit(NamedTuple):
    # It is called for each row in order. None leaves the row as it is.
    edit_row: Callable[[TableRow], RowEdit | None]
    # The names of the new columns, by the column that they are made from.
    new_columns: Mapping[int, Sequence[str]] = {}
    # New columns go beside their source where that moves nothing else, and otherwise after the last column.
    wants_beside: bool = False


class Table(ABC):
    # A file that has no sheets has one without a name. Elsewhere a sheet is known by its index here.
    sheet_names: Sequence[str] = ("",)
    # A long table may repeat its header on each printed page.
    may_repeat_header = True
    # Whether `texts_in` ever gives a note. Where it does not, a pass over the rows is saved.
    has_cell_notes = False
    # Its cells are plain text, and may so hold HTML.
    is_plain_text = True
    # As the setting of that name.
    header_row: HeaderRow = "auto"

    @abstractmethod
    def rows(self, sheet: int) -> Iterator[TableRow]:
        """The rows of a sheet in order, without its blank lines."""

    @abstractmethod
    def texts_in(self, sheet: int, row: TableRow, column: int) -> Sequence[Segment | Note]:
        """The segments of a cell, and a note for any text in it that has to stay."""

    @abstractmethod
    def write(self, output: IO[bytes], edits: Mapping[int, SheetEdit], extension: str = "") -> list[Note]:
        """Write the file with the edits to its sheets. A table of plain text can take another `extension`."""

    def top(self, sheet: int) -> list[TableRow]:
        """The rows among which the header may lie."""
        return list(islice(self.rows(sheet), HEADER_DEPTH))

    def header(self, sheet: int) -> TableRow | None:
        """The row that names the columns, as it is stated or guessed. Where there is none, one with their letters."""
        rows = self.top(sheet)
        if not rows or rows[0].number == 0:
            return rows[0] if rows else None
        if isinstance(self.header_row, int) and self.header_row:
            from_there = (row for row in self.rows(sheet) if row.number >= int(self.header_row))
            return next((row for row in islice(from_there, 1) if row.number == self.header_row and row.cells), None)
        position = None if self.header_row == 0 else self._guess_header(rows)
        if position is not None:
            return rows[position]
        width = max(max(row.cells, default=0) for row in rows) + 1
        letters = [column_letters(column) for column in range(width)]
        return TableRow(0, dict(enumerate(letters)), letters)

    def _guess_header(self, rows: Sequence[TableRow]) -> int | None:
        return guess_header([row.cells for row in rows])

    def under(self, header: TableRow) -> "Table":
        """The table as it reads once its header is known."""
        return self

    def unfolded(self) -> "Table":
        """The table with a row for each copy, in a format that stores equal rows once."""
        return self

    def merged_down(self, sheet: int) -> Mapping[tuple[int, int], int]:
        """By its row and column, the last row of each cell that is merged with those below it."""
        return {}

    def may_hold(self, pattern: re.Pattern[str]) -> bool:
        """False only if no cell has it. It has to be quicker than reading them."""
        return True

    def whole_text(self) -> Selection | None:
        """All of the file's text, in a format that can translate more than its cells."""
        return None

    def text_in_place(self, chosen: Chosen) -> Selection | None:
        """Some cells, in a format where other things have to change along with them."""
        return None


def placed_last(sheet_name: str, edit: SheetEdit, first_new: int) -> list[Note]:
    """A note if new columns were wanted beside their source, and start elsewhere."""
    if not edit.wants_beside or first_new == min(edit.new_columns) + 1:
        return []
    letters = column_letters(first_new)
    reason = Message(
        f"New columns start at {letters}, so that no formula, picture or rule has to move.",
        f"新列从 {letters} 列开始，以免移动公式、图片或规则。",
    )
    return [Note(sheet_name, ", ".join(name for names in edit.new_columns.values() for name in names), reason)]


@cache
def column_letters(index: int) -> str:
    """The name of a column in a spreadsheet: 0 is A, and 26 is AA."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
