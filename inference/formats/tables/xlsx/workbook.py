"""A workbook's cells as a table. Only the parts that change are written anew."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import IO

from lxml import etree

from inference.core.segment import Note, Segment
from inference.core.tags import without_tags
from inference.formats.document import Selection
from inference.formats.package import Content, Element
from inference.formats.tables.document import TableDocument
from inference.formats.tables.table import (
    Chosen,
    Figure,
    RowEdit,
    SheetEdit,
    Table,
    TableRow,
    TranslatedCell,
    placed_last,
    plain_text,
)
from inference.formats.tables.xlsx.book import Book
from inference.formats.tables.xlsx.cell_fit import CellFitter
from inference.formats.tables.xlsx.cells import cells_of
from inference.formats.tables.xlsx.new_columns import NewColumns, is_movable
from inference.formats.tables.xlsx.sheet import Sheet
from inference.formats.tables.xlsx.strings import inline_holder, write_text
from inference.formats.tables.xlsx.styles import Styles
from inference.formats.tables.xlsx.text import WorkbookText


def read_xlsx(data: bytes) -> TableDocument:
    return TableDocument(Workbook(data))


class Workbook(Table):
    """An xlsx file as a table. A row is `stored` as its `Cell`s by column."""

    def __init__(self, data: bytes) -> None:
        self._book = Book(data)
        self.sheet_names = [sheet.name for sheet in self._book.sheets]

    def rows(self, sheet: int) -> Iterator[TableRow]:
        for number, cells in self._book.sheets[sheet].rows.items():
            yield TableRow(number, {column: cell.shown for column, cell in cells.items()}, cells)

    def texts_in(self, sheet: int, row: TableRow, column: int) -> Sequence[Segment | Note]:
        cell = row.stored[column]
        return (self._book.segment(sheet, row.number, column, cell),) if cell.is_text else ()

    def merged_down(self, sheet: int) -> Mapping[tuple[int, int], int]:
        return {first: area.bottom for first, area in self._book.sheets[sheet].merges.items() if area.bottom > area.top}

    def may_hold(self, pattern: re.Pattern[str]) -> bool:
        cells = (cell for sheet in self._book.sheets for row in sheet.rows.values() for cell in row.values())
        return any("<" in cell.shown and pattern.search(cell.shown) for cell in cells)

    def text_in_place(self, chosen: Chosen) -> Selection:
        return WorkbookText(self._book, chosen)

    def write(self, output: IO[bytes], edits: Mapping[int, SheetEdit], extension: str = "") -> list[Note]:
        changed: dict[str, Content] = {}
        styles, notes = Styles(self._book), []
        for index, edit in edits.items():
            sheet = self._book.sheets[index]
            frame = copy.deepcopy(sheet.frame)
            beside = edit.wants_beside and is_movable(frame) and not self._book.counts_columns
            columns = NewColumns(sheet, frame, edit.new_columns, beside=beside)
            changed[sheet.part] = self._with_columns(sheet, frame, edit, columns, CellFitter(sheet, frame, styles))
            notes += placed_last(sheet.name, edit, columns.first) if edit.new_columns else []
        output.write(self._book.package.write(changed | styles.changed()))
        return notes

    def _with_columns(
        self, sheet: Sheet, frame: Element, edit: SheetEdit, columns: NewColumns, fitter: CellFitter
    ) -> Iterator[bytes]:
        def edit_row(number: int, row: Element) -> None:
            stored = sheet.rows.get(number, {})
            shown = {column: cell.shown for column, cell in stored.items()}
            change = (stored and edit.edit_row(TableRow(number, shown, stored))) or RowEdit()
            if change.is_left_out:
                row.set("hidden", "1")
            if not (change.added or change.replaced or (columns.moves_others and len(row))):
                return
            old, new = dict(cells_of(row)), dict[int, tuple[Element, str | TranslatedCell]]()
            for source, values in change.added.items():
                if any(isinstance(value, str) or value.texts for value in values):
                    is_tagged = source in stored and bool(stored[source].tagged)
                    for column, value in enumerate(values, columns.first_of[source]):
                        new[column] = self._new_cell(row, old.get(source), value, is_tagged), value
            for column, value in change.replaced.items():
                new[column] = self._new_cell(row, old.get(column), value, is_tagged=False), value
            columns.place(number, row, old, {column: cell for column, (cell, _) in new.items()})
            filled = {*map(columns.moved, stored), *new}
            for column, (cell, value) in new.items():
                if isinstance(value, TranslatedCell):
                    fitter.fit(number, row, column, cell, without_tags(plain_text(value)), filled, value.language)

        written = sheet.rewritten(frame, edit_row)
        fitter.finish()
        return written

    def _new_cell(self, row: Element, source: Element | None, value: str | TranslatedCell, is_tagged: bool) -> Element:
        cell = row.makeelement(row.tag[: -len("row")] + "c")
        if isinstance(value, Figure):
            etree.SubElement(cell, cell.tag[:-1] + "v").text = value
            return cell
        if source is not None and (style := source.get("s")):
            cell.set("s", style)
        is_tagged = is_tagged and isinstance(value, TranslatedCell)
        holder = inline_holder(cell, self._book.runs_of(source) if is_tagged else None)
        write_text(holder, plain_text(value), is_tagged=is_tagged)
        return cell
