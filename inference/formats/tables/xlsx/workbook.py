"""A workbook's text cells. Only the worksheets that change are written anew."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from inference.core.message import Message
from inference.core.segment import Flag, Note, Segment
from inference.formats.package import Element, Package, damaged
from inference.formats.tables.document import TableDocument
from inference.formats.tables.table import RowEdit, SheetEdit, Table, TableRow, placed_last, plain_text
from inference.formats.tables.xlsx.new_columns import add_columns, is_movable
from inference.formats.tables.xlsx.new_workbook import MAX_CELL
from inference.formats.tables.xlsx.other_text import other_text
from inference.formats.tables.xlsx.sheet import Cell, locate, read_cell, read_text, reference, walk, write_text

_RANGE = re.compile("([A-Z]{1,3}[0-9]{1,7}):([A-Z]{1,3}[0-9]{1,7})")
_RICH_TEXT = Flag(
    "formatting",
    Message("The cell mixed several fonts or colours; its translation has one.", "单元格内的混合格式在译文中未保留。"),
)
_TABLE_HEADER = Message(
    "The header of an Excel table stays, because formulas refer to it.", "Excel 表格的标题保持不变，因为公式会引用它。"
)


@dataclass(frozen=True)
class _Sheet:
    name: str
    part: str
    # Rows that show anything, by number.
    rows: dict[int, dict[int, Cell]]
    table_headers: set[tuple[int, int]]
    other_text: list[Note]
    is_movable: bool
    merged_down: dict[tuple[int, int], int]


def read_xlsx(data: bytes) -> TableDocument:
    return TableDocument(Workbook(data))


class Workbook(Table):
    """An xlsx file as a table. A row is `stored` as its `Cell`s by column."""

    has_cell_notes = True

    def __init__(self, data: bytes) -> None:
        self.package = package = Package(data)
        main = package.main_part("xl/workbook.xml")
        book, parts = package.parse(main), package.related(main)
        if book.find("{*}sheets") is None:
            raise damaged("it has no sheets")
        strings = [name for kind, name in parts.values() if kind == "sharedStrings"]
        self._shared = [read_text(item) for name in strings[:1] for item in package.parse(name).iter("{*}si")]
        # Formulas, names, charts, pivot tables and links within the workbook all count columns.
        self.counts_columns = any(
            not name.get("name", "").startswith("_xlnm._Filter") for name in book.iter("{*}definedName")
        ) or any("/charts/" in name or "/pivot" in name for name in package.names)
        self.sheets: list[_Sheet] = []
        for entry in book.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in entry.attrib.items() if key.endswith("}id")), None)
            kind, part = parts.get(link or "", ("worksheet", f"the sheet {entry.get('name')}"))
            if kind == "worksheet" and all(part != sheet.part for sheet in self.sheets):
                self.sheets.append(self._read_sheet(entry.get("name", ""), part))
        self.sheet_names = [sheet.name for sheet in self.sheets]

    def _read_sheet(self, name: str, part: str) -> _Sheet:
        root = self.package.parse(part)
        rows = {}
        for number, _, elements in walk(root):
            cells = ((column, read_cell(element, self._shared)) for column, element in elements.items())
            if filled := {column: cell for column, cell in cells if cell.shown.strip()}:
                rows[number] = filled
        links_within = any(link.get("location") for link in root.iter("{*}hyperlink"))
        self.counts_columns |= links_within or next(root.iter("{*}f", "{*}formula", "{*}formula1"), None) is not None
        notes = other_text(self.package, name, part, root)
        return _Sheet(name, part, rows, set(self._table_headers(part)), notes, is_movable(root), _merged_down(root))

    def _table_headers(self, part: str) -> Iterator[tuple[int, int]]:
        for kind, name in self.package.related(part).values():
            if kind == "table" and (definition := self.package.parse(name)).get("headerRowCount") != "0":
                start, _, end = definition.get("ref", "").partition(":")
                (row, first), (_, last) = locate(start), locate(end or start)
                yield from ((row, column) for column in range(first, last + 1))

    def rows(self, sheet: int) -> Iterator[TableRow]:
        for number, cells in self.sheets[sheet].rows.items():
            yield TableRow(number, {column: cell.shown for column, cell in cells.items()}, cells)

    def texts_in(self, sheet: int, row: TableRow, column: int) -> Sequence[Segment | Note]:
        cell: Cell = row.stored[column]
        if cell.text is None:
            return ()
        place = f"{self.sheet_names[sheet]}!{reference(row.number, column)}"
        if (row.number, column) in self.sheets[sheet].table_headers:
            return (Note(place, cell.shown, _TABLE_HEADER),)
        return (Segment(place, cell.shown, _RICH_TEXT if cell.text.is_rich else None, MAX_CELL),)

    def merged_down(self, sheet: int) -> Mapping[tuple[int, int], int]:
        return self.sheets[sheet].merged_down

    def text_outside_cells(self, sheet: int) -> Sequence[Note]:
        return self.sheets[sheet].other_text

    def write(self, output: IO[bytes], edits: Mapping[int, SheetEdit], extension: str = "") -> list[Note]:
        changed, notes = {}, []
        for index, edit in edits.items():
            changes = {row.number: change for row in self.rows(index) if (change := edit.edit_row(row))}
            if changes:
                sheet = self.sheets[index]
                root = changed[sheet.part] = self.package.parse(sheet.part)
                _change_rows(root, changes)
                if edit.new_columns:
                    notes += self._add_columns(root, sheet, edit, changes)
        output.write(self.package.write(changed))
        return notes

    def _add_columns(self, root: Element, sheet: _Sheet, edit: SheetEdit, changes: Mapping[int, RowEdit]) -> list[Note]:
        texts = {
            (number, column): list(map(plain_text, cells))
            for number, change in changes.items()
            for column, cells in change.added.items()
            if any(isinstance(cell, str) or cell.texts for cell in cells)
        }
        beside = edit.wants_beside and sheet.is_movable and not self.counts_columns
        sources = sorted(edit.new_columns)
        first_new = add_columns(root, sources, texts, len(edit.new_columns[sources[0]]), beside=beside)
        return placed_last(sheet.name, edit, first_new)


def _merged_down(root: Element) -> dict[tuple[int, int], int]:
    ranges = (_RANGE.fullmatch(merge.get("ref", "")) for merge in root.iterfind("{*}mergeCells/{*}mergeCell"))
    corners = ((locate(found[1]), locate(found[2])) for found in ranges if found)
    return {first: last[0] for first, last in corners if last[0] > first[0]}


def _change_rows(root: Element, changes: Mapping[int, RowEdit]) -> None:
    if not any(change.replaced or change.is_left_out for change in changes.values()):
        return
    for number, row, cells in walk(root):
        if change := changes.get(number):
            if change.is_left_out:
                row.set("hidden", "1")
            for column in change.replaced.keys() & cells.keys():
                write_text(cells[column], plain_text(change.replaced[column]))
