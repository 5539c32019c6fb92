"""A workbook's text cells. Only the worksheets that change are written anew."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from inference.core.message import Message
from inference.core.segment import Flag, Note, Segment
from inference.formats.document import Edition
from inference.formats.package import Package, damaged
from inference.formats.tables import headers as table
from inference.formats.tables.xlsx.new_columns import add_columns, is_movable
from inference.formats.tables.xlsx.new_workbook import MAX_CELL
from inference.formats.tables.xlsx.other_text import other_text
from inference.formats.tables.xlsx.sheet import Cell, locate, read_cell, read_text, reference, walk, write_text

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

    def shown(self, number: int) -> dict[int, str]:
        return {column: cell.shown for column, cell in self.rows[number].items()}

    @property
    def top(self) -> list[dict[int, str]]:
        return [self.shown(number) for number, _ in zip(self.rows, range(2 * table.HEADER_DEPTH), strict=False)]


class Workbook:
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
        names = (name for sheet in self.sheets for name in table.header_names(sheet.top))
        self.columns: list[str] | None = list(dict.fromkeys(names))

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
        return _Sheet(name, part, rows, set(self._table_headers(part)), notes, is_movable(root))

    def _table_headers(self, part: str) -> Iterator[tuple[int, int]]:
        for kind, name in self.package.related(part).values():
            if kind == "table" and (definition := self.package.parse(name)).get("headerRowCount") != "0":
                start, _, end = definition.get("ref", "").partition(":")
                (row, first), (_, last) = locate(start), locate(end or start)
                yield from ((row, column) for column in range(first, last + 1))

    def preview(self, rows: int) -> list[list[str]]:
        return next((table.preview_rows(sheet.top, rows) for sheet in self.sheets if sheet.rows), [])

    def select(self, columns: Sequence[str]) -> "_Cells":
        headers = {sheet.part: header for sheet in self.sheets if (header := table.find_header(sheet.top, columns))}
        table.require_columns(columns, headers.values(), self.columns or [])
        return _Cells(self, headers)


class _Cells:
    def __init__(self, book: Workbook, headers: Mapping[str, table.Header]) -> None:
        self._book, self._headers = book, headers
        self._sheets = [sheet for sheet in book.sheets if sheet.part in headers or not headers]
        self.segments: list[Segment] = []
        self.skipped = [note for sheet in self._sheets for note in sheet.other_text]
        # For each sheet, the segment of each cell, and the rows that are headers.
        self._positions: dict[str, dict[tuple[int, int], int]] = {}
        self._header_rows: dict[str, list[int]] = {}
        for sheet in self._sheets:
            self._collect(sheet, headers.get(sheet.part))

    def _collect(self, sheet: _Sheet, header: table.Header | None) -> None:
        positions = self._positions[sheet.part] = {}
        numbers = list(sheet.rows)[header.row if header else 0 :]
        header_rows = self._header_rows[sheet.part] = []
        for number in numbers:
            if header and (number == numbers[0] or header.is_repeated_by(sheet.shown(number))):
                header_rows.append(number)
                continue
            for column, cell in sheet.rows[number].items():
                if cell.text is None or (header and column not in header.chosen):
                    continue
                place = f"{sheet.name}!{reference(number, column)}"
                if (number, column) in sheet.table_headers:
                    self.skipped.append(Note(place, cell.shown, _TABLE_HEADER))
                    continue
                loss = _RICH_TEXT if cell.text.is_rich else None
                positions[number, column] = len(self.segments)
                self.segments.append(Segment(place, cell.shown, loss, MAX_CELL))

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        texts = list(translations)
        changed = {}
        for part, positions in self._positions.items():
            new = {at: texts[index] for at, index in positions.items() if texts[index] != self.segments[index].text}
            if new:
                root = changed[part] = self._book.package.parse(part)
                for number, _, cells in walk(root):
                    for column, cell in cells.items():
                        if (number, column) in new:
                            write_text(cell, new[number, column])
        return self._book.package.write(changed)

    def add_neighbours(self, translations: Mapping[str, Iterable[str]]) -> tuple[bytes, list[Note]]:
        columns = [list(texts) for texts in translations.values()]
        changed, notes = {}, []
        for sheet in self._sheets:
            header = self._headers[sheet.part]
            names = header.neighbour_names(translations)
            texts = {at: [texts[index] for texts in columns] for at, index in self._positions[sheet.part].items()}
            for number in self._header_rows[sheet.part]:
                texts |= {(number, column): [names[column, code] for code in translations] for column in header.chosen}
            beside = sheet.is_movable and not self._book.counts_columns
            root = changed[sheet.part] = self._book.package.parse(sheet.part)
            first = add_columns(root, header.chosen, texts, len(translations), beside=beside)
            if not beside and first != header.chosen[0] + 1:
                notes.append(Note(sheet.name, ", ".join(names.values()), table.placed_last(first)))
        return self._book.package.write(changed), notes
