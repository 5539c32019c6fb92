"""CSV and TSV. Cells are kept as they were written, quotes and all, and only changed ones are written anew."""

import codecs
import copy
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import dropwhile
from typing import IO

from inference.core.segment import Note, Segment
from inference.formats.encoding import decode
from inference.formats.tables.csv_syntax import (
    DELIMITERS,
    Line,
    as_text,
    choose_delimiter,
    quote,
    split_lines,
    unquote,
    uses_quoting,
)
from inference.formats.tables.document import TableDocument
from inference.formats.tables.header_guess import below_a_title
from inference.formats.tables.new_table import NEW_TABLES, write_new_table
from inference.formats.tables.table import RowEdit, SheetEdit, Table, TableRow, column_letters, plain_text

_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?:\r\n|\n|\r)', re.IGNORECASE)
_FORMULA = re.compile(r'=(?:[A-Za-z][\w.]*\(|\$?[A-Z]{1,3}\$?\d|[\d"(])')
# In a streamed file, a quote that is not closed within so many characters is text.
_LONGEST_CELL = 2**20


def read_csv(data: bytes, encoding: str = "") -> TableDocument:
    return TableDocument(DelimitedTable(decode(data, encoding), ".csv"))


def read_tsv(data: bytes, encoding: str = "") -> TableDocument:
    return TableDocument(DelimitedTable(decode(data, encoding), ".tsv"))


class DelimitedTable(Table):
    """A csv or tsv file as a table. A row is `stored` as the list of its cells as they were written."""

    def __init__(self, text: str, extension: str, *, is_whole: bool = True) -> None:
        hint = _EXCEL_HINT.match(text)
        self._preamble = hint[0] if hint else ""
        self._text = text = text[len(self._preamble) :]
        self._extension = extension
        is_stated = hint and hint[1] not in '" \r'
        self._delimiter = hint[1] if hint and is_stated else choose_delimiter(text, DELIMITERS.get(extension, ","))
        self._quoting = self._delimiter != "\t" or (is_whole and '"' not in text) or uses_quoting(self._split)
        self._needs_quotes = re.compile(f'[{re.escape(self._delimiter)}"\r\n]')
        # The number of the header, if it has one cell. Each line below it is then one cell too.
        self._list_header: int | None = None
        self._top = super().top(0)

    def top(self, sheet: int) -> list[TableRow]:
        return self._top

    def _guess_header(self, rows: Sequence[TableRow]) -> int | None:
        widths = [len(row.stored) for row in rows]
        from_first_wide = list(dropwhile(lambda width: width == 1, widths))
        # Below a title, lines have the table's width. In a typed list, only some have a comma.
        is_list = widths[:1] == [1] and 2 * from_first_wide.count(1) >= len(from_first_wide)
        return below_a_title([row.cells for row in rows]) if is_list else super()._guess_header(rows)

    def under(self, header: TableRow) -> Table:
        if len(header.stored) > 1 or self._delimiter == "\t":
            return self
        typed_list = copy.copy(self)
        typed_list._list_header = header.number
        return typed_list

    def _split(self, quoting: bool) -> Iterator[Line]:
        return split_lines(self._text, self._delimiter, quoting)

    def _lines(self) -> Iterator[tuple[TableRow | None, Line]]:
        """Each line with its row. A blank line has none."""
        for number, line in enumerate(self._split(self._quoting), 1):
            cells = line[0]
            if len(cells) == 1:
                if not cells[0].strip():
                    yield None, line
                    continue
            elif self._list_header is not None and number > self._list_header and any(cells[1:]):
                cells = [quote(self._delimiter.join(cells))]
            shown = {}
            for column, cell in enumerate(cells):
                text = unquote(cell) if '"' in cell and self._quoting else cell
                if text and not text.isspace():
                    shown[column] = text
            yield TableRow(number, shown, cells), line

    def rows(self, sheet: int) -> Iterator[TableRow]:
        return (row for row, _ in self._lines() if row)

    def texts_in(self, sheet: int, row: TableRow, column: int) -> Sequence[Segment]:
        text = row.cells[column]
        if text[0] == "=" and _FORMULA.match(text):
            return ()
        return (Segment(f"{column_letters(column)}{row.number}", text),)

    def may_hold(self, pattern: re.Pattern[str]) -> bool:
        return "<" in self._text and bool(pattern.search(self._text))

    def write(self, output: IO[bytes], edits: Mapping[int, SheetEdit], extension: str = "") -> list[Note]:
        lines = self._edited(edits[0])
        if extension in NEW_TABLES and extension != self._extension:
            write_new_table(output, (([*map(self._value, cells)], added) for cells, added, _ in lines), extension)
            return []
        # Without the byte-order mark, Excel reads UTF-8 in the local code page.
        output.write(self._preamble.encode("utf-8-sig"))
        for cells, added, ending in lines:
            if added:
                cells += [self._spelled(text, like="") for text in added]
            output.write((self._delimiter.join(cells) + ending).encode())
        return []

    def _edited(self, edit: SheetEdit) -> Iterator[tuple[list[str], Sequence[str], str]]:
        """Each line's cells as they are to be written, the texts of any new cells after the last, and its ending."""
        adds_at_end = edit.new_columns and not edit.wants_beside
        width = max((len(row.stored) for row in self.rows(0)), default=0) if adds_at_end else 0
        for row, (written, ending) in self._lines():
            change = edit.edit_row(row) if row else None
            if row is None or change is None:
                yield written, (), ending
            elif change.is_left_out:
                continue
            elif adds_at_end:
                added = [plain_text(cell) for new in change.added.values() for cell in new]
                yield row.stored + [""] * (width - len(row.stored)), added, ending
            else:
                yield self._changed(row.stored, change), (), ending

    def _changed(self, cells: list[str], change: RowEdit) -> list[str]:
        for column, translated in change.replaced.items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = self._spelled(plain_text(translated), like=cells[column])
        for column in sorted(change.added, reverse=True):
            if column < len(cells):
                new = [self._spelled(plain_text(cell), like=cells[column]) for cell in change.added[column]]
                cells[column + 1 : column + 1] = new
        return cells

    def _value(self, cell: str) -> str:
        return unquote(cell) if self._quoting else cell

    def _spelled(self, text: str, like: str) -> str:
        """A text as a cell, quoted if it must be or if the cell `like` is."""
        text = as_text(text)
        if self._quoting:
            return quote(text) if like[:1] == '"' or self._needs_quotes.search(text) else text
        return re.sub(r"[\t\r\n]+", " ", text)  # nothing can hold these in a file without quoting


class StreamedTable(DelimitedTable):
    """A long file. It holds only the first part of its text, and reads the parts again for each pass."""

    def __init__(self, parts: Callable[[], Iterable[bytes]], encoding: str, extension: str) -> None:
        self._parts, self._encoding = parts, encoding
        super().__init__(next(codecs.iterdecode(parts(), encoding), ""), extension, is_whole=False)

    def _split(self, quoting: bool) -> Iterator[Line]:
        rest, position = "", len(self._preamble)
        for text in codecs.iterdecode(self._parts(), self._encoding):
            rest, position = (rest + text)[position:], 0
            for cells, ending in split_lines(rest, self._delimiter, quoting):
                end = position + sum(map(len, cells)) + len(cells) - 1 + len(ending)
                if end > len(rest) - _LONGEST_CELL:
                    break
                yield cells, ending
                position = end
        yield from split_lines(rest[position:], self._delimiter, quoting)
