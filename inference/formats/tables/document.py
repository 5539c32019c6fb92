"""A table as a `Document`: its cells as segments, and their translations in place or in new columns."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from inference.core.errors import InputError
from inference.core.languages import Language, all_languages
from inference.core.segment import Note, Segment
from inference.formats.document import Edition, Selection
from inference.formats.tables.cell_pieces import HTML, InPieces
from inference.formats.tables.columns import Columns
from inference.formats.tables.headers import column_names
from inference.formats.tables.prose import CellChoice
from inference.formats.tables.table import Chosen, HeaderRow, RowEdit, SheetEdit, Table, TableRow, TranslatedCell

_COLUMNS_SHOWN = 40


class TableDocument:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.skipped_columns: Sequence[str] = ()
        self.columns: list[str] | None = column_names(table)

    def with_header_row(self, header_row: HeaderRow) -> "TableDocument":
        if header_row == self.table.header_row:
            return self
        self.table.header_row = header_row
        stated = TableDocument(self.table)
        if self.columns and not stated.columns:
            raise InputError(
                f"Row {header_row} is empty, so it cannot be the header.", f"第 {header_row} 行是空的，不能作为表头。"
            )
        return stated

    def first_rows(self) -> list[tuple[int, list[str]]]:
        """The numbers and cells of the rows among which a person may pick the header."""
        tops = (self.table.top(sheet) for sheet in range(len(self.table.sheet_names)))
        return [
            (row.number, list(row.cells.values())) for row in next(filter(None, tops), []) if row.number and row.cells
        ]

    def preview(self, rows: int) -> list[list[str]]:
        """The header of the first sheet that has one, and so many rows below it."""
        for sheet in range(len(self.table.sheet_names)):
            if header := self.table.header(sheet):
                below = (row for row in self.table.under(header).rows(sheet) if row.number > header.number)
                shown = [header.cells, *islice((row.cells for row in below if row.cells), rows)]
                columns = sorted({column for cells in shown for column in cells})[:_COLUMNS_SHOWN]
                return [[cells.get(column, "") for column in columns] for cells in shown]
        return []

    def choice(self) -> CellChoice:
        """What is translated if no columns are named."""
        return CellChoice(self.table, self.skipped_columns)

    def select(self, columns: Sequence[str]) -> Selection:
        return self._selected(columns, self.choice() if not columns else CellChoice(self.table, chooses=False))

    def select_in_pieces(self, columns: Sequence[str]) -> InPieces:
        choice = CellChoice(self.table, chooses=False)
        return InPieces(_ChosenCells(Columns(self.table, columns), choice), choice)

    def select_like(self, source: "TableDocument", columns: Sequence[str]) -> Selection:
        """Of a translation in place, the cells that were chosen in its source."""
        return self.select(columns) if columns else self._selected((), source.choice())

    def _selected(self, columns: Sequence[str], choice: CellChoice) -> Selection:
        cells: Selection | None
        if columns:
            cells = _ChosenCells(Columns(self.table, columns), choice)
        else:
            chosen = Chosen(
                choice.columns_of if choice.leaves_columns else None, choice.context_of, not choice.is_export
            )
            cells = self.table.text_in_place(chosen) or (
                None if self.skipped_columns or choice.is_export else self.table.whole_text()
            )
            if cells and not self.table.is_plain_text:
                return cells
            cells = cells or _Cells(self.table, choice)
        return (
            InPieces(cells, choice)
            if self.table.is_plain_text and (choice.is_export or self.table.may_hold(HTML))
            else cells
        )


class _Cells:
    """The selection of every cell.

    Nothing is kept for each row, so that a long table takes little more memory than its text.
    """

    def __init__(self, table: Table, choice: CellChoice) -> None:
        self._choice = choice
        header = table.header(0) if table.sheet_names else None
        self._table = table.under(header) if header else table
        self._sheets: Iterable[int] = range(len(table.sheet_names))

    def _columns_of(self, sheet: int, row: TableRow) -> Iterable[int]:
        """The columns of a row that are to be translated."""
        return self._choice.columns_of(sheet, row)

    def _texts(self) -> Iterator[Segment | Note]:
        for sheet in self._sheets:
            for row in self._table.rows(sheet):
                for column in self._columns_of(sheet, row):
                    texts, context = (
                        self._table.texts_in(sheet, row, column),
                        self._choice.context_of(sheet, row.number, column, row.cells[column]),
                    )
                    yield from (
                        (text._replace(context=context) if isinstance(text, Segment) else text for text in texts)
                        if context
                        else texts
                    )

    def _segments_in(self, sheet: int, row: TableRow, column: int) -> list[Segment]:
        return [text for text in self._table.texts_in(sheet, row, column) if isinstance(text, Segment)]

    @property
    def segments(self) -> Iterator[Segment]:
        return (text for text in self._texts() if isinstance(text, Segment))

    @property
    def skipped(self) -> Iterator[Note]:
        if self._table.has_cell_notes:
            yield from (text for text in self._texts() if isinstance(text, Note))

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        unread, output = iter(translations), io.BytesIO()

        def edit_row(sheet: int, row: TableRow) -> RowEdit | None:
            replaced = {}
            for column in self._columns_of(sheet, row):
                sources = [segment.text for segment in self._segments_in(sheet, row, column)]
                texts = [next(unread) for _ in sources]
                if texts != sources:
                    replaced[column] = TranslatedCell(edition.language, texts)
            return RowEdit(replaced) if replaced else None

        self._table.write(output, {sheet: SheetEdit(partial(edit_row, sheet)) for sheet in self._sheets})
        return output.getvalue()


class _ChosenCells(_Cells):
    """The cells of some columns, below their header."""

    def __init__(self, columns: Columns, choice: CellChoice) -> None:
        self._choice = choice
        self._columns, self._table, self._sheets = columns, columns.table, columns.headers

    def _columns_of(self, sheet: int, row: TableRow) -> list[int]:
        header = self._columns.headers.get(sheet)
        return [at for at in row.cells if at in header.chosen] if header and self._columns.is_data(sheet, row) else []

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        in_place = self._table.text_in_place(Chosen(self._columns_of, is_whole=False))
        return in_place.rewrite(translations, edition) if in_place else super().rewrite(translations, edition)

    def add_neighbours(self, translations: Mapping[str, Iterable[str]]) -> tuple[bytes, list[Note]]:
        unread = [(all_languages()[code], iter(texts)) for code, texts in translations.items()]
        output = io.BytesIO()
        notes = self._table.write(output, {sheet: self._adding(sheet, unread) for sheet in self._sheets})
        return output.getvalue(), notes

    def _adding(self, sheet: int, translations: Sequence[tuple[Language, Iterator[str]]]) -> SheetEdit:
        header = self._columns.headers[sheet]
        wanted = [
            f"{header.name_of(column)}_{language.code}" for column in header.chosen for language, _ in translations
        ]
        names = iter(header.unused_names(wanted))
        new_columns = {column: [next(names) for _ in translations] for column in header.chosen}
        empty = dict.fromkeys(header.chosen, tuple(TranslatedCell(language, ()) for language, _ in translations))

        def edit_row(row: TableRow) -> RowEdit | None:
            if not self._columns.is_data(sheet, row):
                return RowEdit(added=new_columns) if self._columns.is_header(sheet, row) else None
            added: dict[int, Sequence[TranslatedCell]] = dict(empty)
            for column in row.cells:
                if column in added:
                    count = len(self._segments_in(sheet, row, column))
                    added[column] = [
                        TranslatedCell(language, list(islice(texts, count))) for language, texts in translations
                    ]
            return RowEdit(added=added)

        return SheetEdit(edit_row, new_columns, wants_beside=True)
