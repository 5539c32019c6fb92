"""An OpenDocument spreadsheet as a table."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.segment import Note, Segment
from inference.formats.document import Edition, Selection
from inference.formats.odf.document import OpenDocument, is_text_cell, read_content, read_paragraph
from inference.formats.odf.text import DRAW, OFFICE, PARAGRAPHS, TABLE, TEXT, OdfText, count
from inference.formats.package import Element, Package, xml_text
from inference.formats.patched import Patch
from inference.formats.tables.document import TableDocument
from inference.formats.tables.table import (
    Figure,
    RowEdit,
    SheetEdit,
    Table,
    TableRow,
    TranslatedCell,
    column_letters,
    placed_last,
)

_SHEET_NAME = Message("Sheet names stay, because formulas refer to them.", "工作表名称保持不变，因为公式会引用它们。")
CELLS = (f"{TABLE}table-cell", f"{TABLE}covered-table-cell")
_REPEATED = f"{TABLE}number-columns-repeated"
# Wherever these occur, something counts on the positions of columns.
_FIXED = f"""//table:*[@table:formula or @table:number-columns-spanned or @table:cell-range-address
    or @table:target-range-address or @table:content-validation-name or @table:print-ranges]
    | //*[local-name() = "conditional-format"] | //*[namespace-uri() = "{DRAW[1:-1]}"]"""
# Equal neighbours are stored once. Headers are looked for among this many of them.
_MAX_REPEATS = 50
_ROWS_REPEATED = f"{TABLE}number-rows-repeated"
_MAX_COPIES = 1000


@dataclass(frozen=True)
class SheetRow:
    number: int
    element: Element
    # The cells that show something, by column.
    cells: dict[int, Element]

    @property
    def shown(self) -> dict[int, str]:
        texts = (
            "\n".join("".join(line.itertext()) for line in cell.iterchildren(*PARAGRAPHS))
            for cell in self.cells.values()
        )
        return dict(zip(self.cells, texts, strict=True))


def _spans(elements: Iterable[Element]) -> Iterator[tuple[int, int, Element]]:
    """The first column of each cell or column element, and how many it stands for."""
    column = 0
    for element in elements:
        width = count(element, _REPEATED)
        yield column, width, element
        column += width


def filled_rows(sheet: Element) -> Iterator[SheetRow]:
    number = 1
    for row in sheet.iter(f"{TABLE}table-row"):
        filled = (span for span in _spans(row.iterchildren(*CELLS)) if span[2].find(f"{TEXT}p") is not None)
        cells = {column + more: cell for column, width, cell in filled for more in range(min(width, _MAX_REPEATS))}
        if cells:
            yield SheetRow(number, row, cells)
        number += count(row, _ROWS_REPEATED)


def sheets_of(root: Element) -> list[Element]:
    return list(root.iterfind(f"{OFFICE}body/*/{TABLE}table"))


def last_column(sheet: Element) -> int:
    cells = (placed for row in filled_rows(sheet) for placed in row.cells.items())
    return max(at + count(cell, f"{TABLE}number-columns-spanned") - 1 for at, cell in cells)


def _place(sheet: Element, row: SheetRow, column: int) -> str:
    return f"{sheet.get(f'{TABLE}name')}!{column_letters(column)}{row.number}"


def _isolate(elements: Iterable[Element], column: int) -> Element | None:
    """The element of one column, split from the equal neighbours that it stood for as well."""
    for first, width, element in _spans(elements):
        if first <= column < first + width:
            for others, attach in (
                (column - first, element.addprevious),
                (first + width - column - 1, element.addnext),
            ):
                if others:
                    twin = copy.deepcopy(element)
                    twin.set(_REPEATED, str(others))
                    attach(twin)
            element.attrib.pop(_REPEATED, None)
            return element
    return None


def read_ods(data: bytes) -> TableDocument:
    return TableDocument(Spreadsheet(data))


class _WholeSpreadsheet(OpenDocument):
    """All the text of the file, with that of its comments, drawings and page headers."""

    def read_body(self, root: Element) -> Iterator[Patch | Note]:
        text = OdfText(root)
        for sheet in sheets_of(root):
            name = sheet.get(f"{TABLE}name", "")
            if not name.startswith("Sheet"):
                yield Note(name, name, _SHEET_NAME)
            places = {
                cell: _place(sheet, row, column)
                for row in filled_rows(sheet)
                for column, cell in reversed(row.cells.items())
            }
            for paragraph in sheet.iter(*PARAGRAPHS):
                cell = next(paragraph.iterancestors(*CELLS), None)
                yield from read_paragraph(paragraph, text, places.get(cell, name))


class Spreadsheet(Table):
    """An ods file as a table. A row is `stored` as a `SheetRow`."""

    is_plain_text = False

    def __init__(self, data: bytes, *, is_unfolded: bool = False) -> None:
        self._data, self._package, self._is_unfolded = data, Package(data), is_unfolded
        root = read_content(self._package)
        self._sheets, self._text = sheets_of(root), OdfText(root)
        self.sheet_names = [sheet.get(f"{TABLE}name", "") for sheet in self._sheets]

    def unfolded(self) -> Table:
        return Spreadsheet(self._data, is_unfolded=True)

    def _rows_of(self, sheet: Element) -> Iterator[TableRow]:
        if self._is_unfolded:
            _unfold(sheet)
        return (TableRow(row.number, row.shown, row) for row in filled_rows(sheet))

    def rows(self, sheet: int) -> Iterator[TableRow]:
        return self._rows_of(self._sheets[sheet])

    def texts_in(self, sheet: int, row: TableRow, column: int) -> list[Segment]:
        place = _place(self._sheets[sheet], row.stored, column)
        return [patch.segment for patch in _cell_patches(row.stored.cells[column], self._text, place)]

    def merged_down(self, sheet: int) -> Mapping[tuple[int, int], int]:
        return {
            (row.number, column): row.number + height - 1
            for row in filled_rows(self._sheets[sheet])
            for column, cell in row.cells.items()
            if (height := count(cell, f"{TABLE}number-rows-spanned")) > 1
        }

    def whole_text(self) -> Selection:
        return _WholeSpreadsheet(self._data)

    def write(self, output: IO[bytes], edits: Mapping[int, SheetEdit], extension: str = "") -> list[Note]:
        root, notes = read_content(self._package), []
        text, is_movable = OdfText(root), not root.xpath(_FIXED, namespaces={"table": TABLE[1:-1]})
        for index, edit in edits.items():
            sheet = sheets_of(root)[index]
            changes = {row.stored.element: change for row in self._rows_of(sheet) if (change := edit.edit_row(row))}
            for row, change in changes.items():
                if change.is_left_out:
                    row.set(f"{TABLE}visibility", "collapse")
                for column, translated in change.replaced.items():
                    _translate_cell(_isolate(row.iterchildren(*CELLS), column), translated, text)
            if edit.new_columns and edit.wants_beside and is_movable:
                _add_beside(sheet, edit, changes, text)
            elif edit.new_columns:
                notes += placed_last(self.sheet_names[index], edit, _add_last(sheet, changes, text))
        output.write(self._package.write({"content.xml": root}))
        return notes


def _unfold(sheet: Element) -> None:
    """Give each copy of a row an element of its own. A list of orders has many equal rows."""
    for row in list(filled_rows(sheet)):
        copies = count(row.element, _ROWS_REPEATED)
        if copies > _MAX_COPIES:
            raise InputError(
                f"Row {row.number} is repeated more than {_MAX_COPIES:,} times. Save the file as xlsx or csv.",
                f"第 {row.number} 行重复超过 {_MAX_COPIES:,} 次，请另存为 xlsx 或 csv。",
            )
        row.element.attrib.pop(_ROWS_REPEATED, None)
        for _ in range(copies - 1):
            row.element.addnext(copy.deepcopy(row.element))


def _add_beside(sheet: Element, edit: SheetEdit, changes: Mapping[Element, RowEdit], text: OdfText) -> None:
    for column, names in sorted(edit.new_columns.items(), reverse=True):
        # Every row gets cells, or those that it has would no longer be under their headers.
        for row in sheet.iter(f"{TABLE}table-row"):
            cells = changes[row].added[column] if row in changes else [""] * len(names)
            insert_cells(row, column, [_new_cell(row, column, cell, text) for cell in cells])
        if (width := _isolate(sheet.iter(f"{TABLE}table-column"), column)) is not None:
            width.set(_REPEATED, str(1 + len(names)))


def _add_last(sheet: Element, changes: Mapping[Element, RowEdit], text: OdfText) -> int:
    """Add the new columns after the last in use, and return the index of the first of them."""
    last = last_column(sheet)
    for row, change in changes.items():
        if change.added:
            new = [_new_cell(row, column, cell, text) for column, cells in change.added.items() for cell in cells]
            insert_cells(row, last, new)
    return last + 1


def _translate_cell(cell: Element | None, translated: TranslatedCell, text: OdfText) -> None:
    for patch, translation in zip(_cell_patches(cell, text, ""), translated.texts, strict=True):
        if translation != patch.segment.text:
            patch.apply(translation, Edition(translated.language))


def _cell_patches(cell: Element | None, text: OdfText, place: str) -> list[Patch]:
    paragraphs = cell.iterchildren(*PARAGRAPHS) if cell is not None and is_text_cell(cell) else ()
    return [patch for paragraph in paragraphs for patch in text.patch(paragraph, place)]


def _new_cell(row: Element, column: int, content: str | TranslatedCell, text: OdfText) -> Element:
    """A cell that looks like the one in `column`."""
    if isinstance(content, Figure):
        cell = row.makeelement(CELLS[0], {f"{OFFICE}value-type": "float", f"{OFFICE}value": content})
    else:
        cell = row.makeelement(CELLS[0], {f"{OFFICE}value-type": "string"})
        source = _isolate(row.iterchildren(*CELLS), column)
        if source is not None and (style := source.get(f"{TABLE}style-name")):
            cell.set(f"{TABLE}style-name", style)
        if isinstance(content, TranslatedCell) and source is not None and is_text_cell(source):
            cell.extend(map(copy.deepcopy, source.iterchildren(*PARAGRAPHS)))
            if content.texts:
                _translate_cell(cell, content, text)
    if isinstance(content, str) and content:
        cell.append(cell.makeelement(f"{TEXT}p"))
        cell[0].text = xml_text(content)
    return cell


def insert_cells(row: Element, column: int, cells: Sequence[Element]) -> None:
    """Put `cells` after `column`, in place of as many of the empty cells that end the row."""
    width = sum(span[1] for span in _spans(row.iterchildren(*CELLS)))
    if width <= column:
        row.append(row.makeelement(CELLS[0], {_REPEATED: str(column + 1 - width)}))
    anchor = _isolate(row.iterchildren(*CELLS), column)
    assert anchor is not None
    for cell in reversed(cells):
        anchor.addnext(cell)
    if not len(row[-1]) and (spare := count(row[-1], _REPEATED) - len(cells)) > 0:
        row[-1].set(_REPEATED, str(spare))
