"""An OpenDocument spreadsheet: its columns, and new ones beside them."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from inference.core.languages import all_languages
from inference.core.segment import Note, Segment
from inference.formats.document import Edition, Selection
from inference.formats.office.odf import OpenDocument, is_text_cell, read_content, read_paragraph
from inference.formats.office.odf_text import DRAW, OFFICE, PARAGRAPHS, TABLE, TEXT, OdfText, count
from inference.formats.office.patched import Patch
from inference.formats.package import Element, Package, xml_text
from inference.formats.tables import headers as table
from inference.formats.tables.xlsx.other_text import SHEET_NAME

CELLS = (f"{TABLE}table-cell", f"{TABLE}covered-table-cell")
_REPEATED = f"{TABLE}number-columns-repeated"
# Wherever these occur, something counts on the positions of columns.
_FIXED = f"""//table:*[@table:formula or @table:number-columns-spanned or @table:cell-range-address
    or @table:target-range-address or @table:content-validation-name or @table:print-ranges]
    | //*[local-name() = "conditional-format"] | //*[namespace-uri() = "{DRAW[1:-1]}"]"""
# Equal neighbours are stored once. Headers are looked for among this many of them.
_MAX_REPEATS = 50


@dataclass(frozen=True)
class SheetRow:
    number: int
    element: Element
    # The cells that show something, by column.
    cells: dict[int, Element]

    @property
    def shown(self) -> dict[int, str]:
        texts = (
            "\n".join("".join(own.itertext()) for own in cell.iterchildren(*PARAGRAPHS)) for cell in self.cells.values()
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
        number += count(row, f"{TABLE}number-rows-repeated")


def sheets_of(root: Element) -> list[Element]:
    return list(root.iterfind(f"{OFFICE}body/*/{TABLE}table"))


def top_of(sheet: Element) -> list[dict[int, str]]:
    return [row.shown for row in islice(filled_rows(sheet), 2 * table.HEADER_DEPTH)]


def last_column(sheet: Element) -> int:
    cells = (placed for row in filled_rows(sheet) for placed in row.cells.items())
    return max(at + count(cell, f"{TABLE}number-columns-spanned") - 1 for at, cell in cells)


def _place(sheet: Element, row: SheetRow, column: int) -> str:
    return f"{sheet.get(f'{TABLE}name')}!{table.column_letters(column)}{row.number}"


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


class Spreadsheet(OpenDocument):
    def read_body(self, root: Element) -> Iterator[Patch | Note]:
        text, tops = OdfText(root), [top_of(sheet) for sheet in sheets_of(root)]
        self._tops = tops
        self.columns = list(dict.fromkeys(name for top in tops for name in table.header_names(top)))
        for sheet in sheets_of(root):
            name = sheet.get(f"{TABLE}name", "")
            yield from [] if name.startswith("Sheet") else [Note(name, name, SHEET_NAME)]
            places = {
                cell: _place(sheet, row, at) for row in filled_rows(sheet) for at, cell in reversed(row.cells.items())
            }
            for paragraph in sheet.iter(*PARAGRAPHS):
                yield from read_paragraph(
                    paragraph, text, places.get(next(paragraph.iterancestors(*CELLS), None), name)
                )

    def preview(self, rows: int) -> list[list[str]]:
        return next((table.preview_rows(top, rows) for top in self._tops if top), [])

    def select(self, columns: Sequence[str]) -> Selection:  # type: ignore[override]
        if not columns:
            return self
        headers = [table.find_header(top, columns) for top in self._tops]
        table.require_columns(columns, filter(None, headers), self.columns or [])
        return _Columns(self.package, headers)


class _Columns:
    def __init__(self, package: Package, headers: Sequence[table.Header | None]) -> None:
        self._package, self._headers = package, headers
        self.skipped: list[Note] = []
        self.segments: list[Segment] = [patch.segment for patch in self._patches(read_content(package))]

    def _chosen(self, root: Element) -> Iterator[tuple[Element, table.Header, list[tuple[SheetRow, bool]]]]:
        """Each sheet that has the columns, and its rows from the header on, with whether each is a header."""
        for sheet, header in zip(sheets_of(root), self._headers, strict=True):
            if header:
                rows = list(filled_rows(sheet))[header.row :]
                yield sheet, header, [(row, row is rows[0] or header.is_repeated_by(row.shown)) for row in rows]

    def _patches(self, root: Element) -> Iterator[Patch]:
        text = OdfText(root)
        for sheet, header, rows in self._chosen(root):
            for row, is_header in rows:
                for column in () if is_header else header.chosen:
                    cell = _isolate(row.element.iterchildren(*CELLS), column)
                    yield from _cell_patches(cell, text, _place(sheet, row, column))

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        root = read_content(self._package)
        for patch, translation in zip(list(self._patches(root)), translations, strict=True):
            if translation != patch.segment.text:
                patch.apply(translation, edition)
        return self._package.write({"content.xml": root})

    def add_neighbours(self, translations: Mapping[str, Iterable[str]]) -> tuple[bytes, list[Note]]:
        root, notes = read_content(self._package), []
        text, unread = OdfText(root), {code: iter(texts) for code, texts in translations.items()}
        beside = not root.xpath(_FIXED, namespaces={"table": TABLE[1:-1]})
        for sheet, header, rows in self._chosen(root):
            names = header.neighbour_names(translations)
            last = last_column(sheet)
            headers = {row.element: is_header for row, is_header in rows}
            for row in sheet.iter(f"{TABLE}table-row") if beside else headers:
                new: dict[int, list[Element]] = {}
                for column in header.chosen:
                    source = _isolate(row.iterchildren(*CELLS), column)
                    for code, texts in unread.items():
                        cell = _cell_like(source, row, with_text=headers.get(row) is False)
                        if headers.get(row):
                            cell.append(cell.makeelement(f"{TEXT}p"))
                            cell[0].text = xml_text(names[column, code])
                        for patch in [] if headers.get(row) else _cell_patches(cell, text, ""):
                            patch.apply(next(texts), Edition(all_languages()[code]))
                        new.setdefault(column if beside else last, []).append(cell)
                for column in sorted(new, reverse=True):
                    insert_cells(row, column, new[column])
            for column in reversed(header.chosen) if beside else ():
                if (width := _isolate(sheet.iter(f"{TABLE}table-column"), column)) is not None:
                    width.set(_REPEATED, str(1 + len(unread)))
            if not beside and last != header.chosen[0]:
                notes.append(
                    Note(sheet.get(f"{TABLE}name", ""), ", ".join(names.values()), table.placed_last(last + 1))
                )
        return self._package.write({"content.xml": root}), notes


def _cell_patches(cell: Element | None, text: OdfText, place: str) -> list[Patch]:
    paragraphs = cell.iterchildren(*PARAGRAPHS) if cell is not None and is_text_cell(cell) else ()
    return [patch for paragraph in paragraphs for patch in text.patch(paragraph, place)]


def _cell_like(source: Element | None, row: Element, *, with_text: bool) -> Element:
    cell = row.makeelement(CELLS[0], {f"{OFFICE}value-type": "string"})
    if source is not None:
        cell.attrib.update({name: value for name, value in source.items() if name == f"{TABLE}style-name"})
        if with_text and is_text_cell(source):
            cell.extend(map(copy.deepcopy, source.iterchildren(*PARAGRAPHS)))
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
