"""A table as records: some columns of every row are read, and columns are added after the last."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import IO, NamedTuple, Protocol

from inference.core.errors import InputError
from inference.formats import converted_name, extension_of, read_document
from inference.formats.document import Document
from inference.formats.encoding import decode
from inference.formats.naming import require_fitting_name
from inference.formats.office.odf import read_content
from inference.formats.office.odf_text import OFFICE, TABLE, TEXT, count
from inference.formats.package import Element, xml_text
from inference.formats.spliced import lines_of
from inference.formats.tables import headers as table
from inference.formats.tables import ods
from inference.formats.tables.delimited import DelimitedFile, Record, as_text
from inference.formats.tables.xlsx.new_columns import add_columns
from inference.formats.tables.xlsx.new_workbook import rows_as_xlsx
from inference.formats.tables.xlsx.sheet import walk
from inference.formats.tables.xlsx.workbook import Workbook

_TEXT_TABLES = (".csv", ".tsv", ".txt")
NEW_TABLES = (".csv", ".tsv", ".xlsx")
_WORKBOOKS = (".xlsx", ".xls", ".ods")
_ROWS_REPEATED = f"{TABLE}number-rows-repeated"
_MAX_REPEATS = 1000

# The new cells of each row. None leaves the row out: a workbook hides it, so that no formula has to move.
Values = Iterable[Sequence[str] | None]


class Row(NamedTuple):
    # Its number as a spreadsheet shows it, after the sheet's name where there are several.
    place: str
    texts: list[str]


class Records(Protocol):
    def rows(self) -> Iterator[Row]:
        """Every row below the header that shows anything, whether or not the chosen cells do."""

    def write(self, output: IO[bytes], names: Sequence[str], values: Values, extension: str) -> None:
        """The file with new columns, given a value for each of `rows`."""


def require_table(name: str, output: str = "") -> None:
    """And that it can be written as `output`."""
    extension, wanted = extension_of(name), extension_of(output) if output else ""
    if extension not in (*_TEXT_TABLES, *_WORKBOOKS):
        raise InputError(
            "Addresses are read from csv, tsv, txt, xlsx, xls and ods files.",
            "只能从 csv、tsv、txt、xlsx、xls 和 ods 文件读取地址。",
        )
    own = extension_of(converted_name(name))
    if wanted and wanted != own and extension in _WORKBOOKS:
        raise InputError(f"It comes back as {own}, so the output's name has to end in {own}.")
    if wanted not in NEW_TABLES:
        require_fitting_name(output, f"table{own}")


def read_records(name: str, data: bytes, columns: Sequence[str], encoding: str = "") -> Records:
    """With no `columns`, a txt file is one address a line, and a table has to have one column."""
    require_table(name)
    if extension_of(name) == ".txt":
        if not columns:
            return _Lines(decode(data, encoding))
        name += ".csv"
    document = read_document(name, data, encoding)
    choices = document.columns or []
    if not columns and len(choices) != 1:
        listed = ", ".join(choice[:40] for choice in choices[:50]) or "(none)"
        raise InputError(
            f"Choose the column of addresses. The columns are: {listed}.", f"请选择地址列。现有的列：{listed}。"
        )
    return records_of(document, extension_of(name), columns or choices)


def read_reference(name: str, data: bytes, columns: Sequence[str], likely: Sequence[str], encoding: str) -> Records:
    """With no `columns`, the `likely` ones, or else the only one that a master list has."""
    try:
        return read_records(name, data, columns or likely, encoding)
    except InputError:
        if columns or not likely:
            raise
        return read_records(name, data, (), encoding)


def is_table(name: str) -> bool:
    return extension_of(name) in (".csv", ".tsv", *_WORKBOOKS)


def records_of(document: Document, extension: str, columns: Sequence[str]) -> Records:
    if isinstance(document, DelimitedFile):
        return _Delimited(document, extension, columns)
    if isinstance(document, Workbook):
        return _Workbook(document, columns)
    assert isinstance(document, ods.Spreadsheet)
    return _Spreadsheet(document, columns)


def _headers(
    tops: Sequence[Sequence[table.Row]], columns: Sequence[str], choices: Sequence[str]
) -> list[table.Header | None]:
    headers = [table.find_header(top, columns) for top in tops]
    table.require_columns(columns, filter(None, headers), choices)
    return headers


def _texts(row: table.Row, columns: Sequence[int | None]) -> list[str]:
    return ["" if column is None else row.get(column, "") for column in columns]


def _convert(output: IO[bytes], rows: Iterable[Sequence[str]], extension: str) -> None:
    if extension == ".xlsx":
        output.write(rows_as_xlsx(rows))
    else:
        text = codecs.getwriter("utf-8-sig")(output)
        csv.writer(text, delimiter="," if extension == ".csv" else "\t", lineterminator="\n").writerows(rows)


def write_new_table(output: IO[bytes], rows: Iterable[Sequence[str]], extension: str) -> None:
    """As csv, tsv or xlsx."""
    _convert(output, rows if extension == ".xlsx" else (list(map(as_text, row)) for row in rows), extension)


class _Lines:
    """It has no header, and gets none unless it is written as a table."""

    def __init__(self, text: str) -> None:
        self._lines = [line for _, line in lines_of(text)]

    def rows(self) -> Iterator[Row]:
        return (Row(str(number), [line]) for number, line in enumerate(self._lines, 1))

    def write(self, output: IO[bytes], names: Sequence[str], values: Values, extension: str) -> None:
        rows = ([line, *own] for line, own in zip(self._lines, values, strict=True) if own is not None)
        if extension in NEW_TABLES:
            write_new_table(output, [["address", *names], *rows], extension)
        else:
            output.writelines(("\t".join((line, *map(as_text, own))) + "\n").encode() for line, *own in rows)


class _Delimited:
    def __init__(self, file: DelimitedFile, extension: str, columns: Sequence[str]) -> None:
        header = _headers([file.top], columns, file.columns or [])[0]
        assert header
        self._file, self._extension, self._header, self._columns = file, extension, header, header.in_order(columns)

    def _read(self) -> Iterator[tuple[Record, bool, list[str] | None]]:
        """Each record, whether it is a header, and its chosen texts if it is a row."""
        file, header = self._file, self._header
        is_list = False
        for index, (cells, ending) in enumerate(file.records()):
            if index <= header.row or (len(cells) == 1 and not cells[0].strip()):
                is_list = len(cells) == 1 if index == header.row else is_list
                yield (cells, ending), index == header.row, None
                continue
            if is_list and len(cells) > 1 and file.delimiter != "\t":  # a typed list, whose commas are the address's
                cells = ['"' + file.delimiter.join(cells).replace('"', '""') + '"']
            chosen = {column: file.value(cells[column]) for column in header.chosen if column < len(cells)}
            is_header = header.may_be_repeated_by(chosen) and header.is_repeated_by(file.row(cells))
            yield (cells, ending), is_header, None if is_header else _texts(chosen, self._columns)

    def rows(self) -> Iterator[Row]:
        return (Row(str(number), texts) for number, (*_, texts) in enumerate(self._read(), 1) if texts is not None)

    def write(self, output: IO[bytes], names: Sequence[str], values: Values, extension: str) -> None:
        file, unread, names = self._file, iter(values), self._header.unused_names(names)
        width = max(len(cells) for (cells, _), is_header, texts in self._read() if is_header or texts is not None)

        def records() -> Iterator[tuple[list[str], Sequence[str], str]]:
            for (cells, ending), is_header, texts in self._read():
                new = names if is_header else () if texts is None else next(unread)
                if new is not None:
                    yield cells + [""] * (width - len(cells)) if new else cells, new, ending

        if extension in NEW_TABLES and extension != self._extension:
            rows = (
                [*map(file.value, cells), *(new if extension == ".xlsx" else map(as_text, new))]
                for cells, new, _ in records()
            )
            _convert(output, rows, extension)
        else:
            whole = (([*cells, *(file.cell(value, "") for value in new)], ending) for cells, new, ending in records())
            file.write_to(output, whole)


class _Workbook:
    def __init__(self, book: Workbook, columns: Sequence[str]) -> None:
        headers = _headers([sheet.top for sheet in book.sheets], columns, book.columns or [])
        self._book, self._columns = book, columns
        self._sheets = [(sheet, header) for sheet, header in zip(book.sheets, headers, strict=True) if header]

    def rows(self) -> Iterator[Row]:
        for sheet, header in self._sheets:
            prefix, columns = f"{sheet.name}!" * (len(self._sheets) > 1), header.in_order(self._columns)
            for number in list(sheet.rows)[header.row + 1 :]:
                if not header.is_repeated_by(row := sheet.shown(number)):
                    yield Row(f"{prefix}{number}", _texts(row, columns))

    def write(self, output: IO[bytes], names: Sequence[str], values: Values, extension: str) -> None:
        changed, unread = {}, iter(values)
        for sheet, header in self._sheets:
            first, *others = list(sheet.rows)[header.row :]
            source, own = header.chosen[0], header.unused_names(names)
            texts = {(at, source): own if header.is_repeated_by(sheet.shown(at)) else next(unread) for at in others}
            root = changed[sheet.part] = self._book.package.parse(sheet.part)
            kept = {cell: new for cell, new in texts.items() if new is not None}
            add_columns(root, [source], {(first, source): own, **kept}, len(names), beside=False)
            for number, row, _ in walk(root) if len(kept) < len(texts) else ():
                if texts.get((number, source), ()) is None:
                    row.set("hidden", "1")
        output.write(self._book.package.write(changed))


class _Spreadsheet:
    def __init__(self, document: ods.Spreadsheet, columns: Sequence[str]) -> None:
        self._package, self._columns = document.package, columns
        tops = [ods.top_of(sheet) for sheet in ods.sheets_of(read_content(self._package))]
        self._headers = _headers(tops, columns, document.columns or [])

    def _read(self, root: Element) -> Iterator[tuple[Element, table.Header, ods.SheetRow, bool]]:
        for sheet, header in zip(ods.sheets_of(root), self._headers, strict=True):
            if header:
                for index, row in enumerate(list(ods.filled_rows(sheet))[header.row :]):
                    yield sheet, header, row, index == 0 or header.is_repeated_by(row.shown)

    def _copies(self, row: ods.SheetRow) -> range:
        """Equal rows, which a list of orders has many of, are stored once."""
        if (copies := count(row.element, _ROWS_REPEATED)) > _MAX_REPEATS:
            raise InputError(
                f"Row {row.number} is repeated more than {_MAX_REPEATS:,} times. Save the file as xlsx or csv.",
                f"第 {row.number} 行重复超过 {_MAX_REPEATS:,} 次，请另存为 xlsx 或 csv。",
            )
        return range(copies)

    def rows(self) -> Iterator[Row]:
        has_several = sum(map(bool, self._headers)) > 1
        for sheet, header, row, is_header in self._read(read_content(self._package)):
            prefix = f"{sheet.get(f'{TABLE}name')}!" * has_several
            for copy in () if is_header else self._copies(row):
                yield Row(f"{prefix}{row.number + copy}", _texts(row.shown, header.in_order(self._columns)))

    def write(self, output: IO[bytes], names: Sequence[str], values: Values, extension: str) -> None:
        root, unread = read_content(self._package), iter(values)
        lasts = {
            sheet: ods.last_column(sheet)
            for sheet, header in zip(ods.sheets_of(root), self._headers, strict=True)
            if header
        }
        for sheet, header, row, is_header in list(self._read(root)):
            elements = [row.element]
            for _ in () if is_header else self._copies(row)[1:]:
                row.element.attrib.pop(_ROWS_REPEATED, None)
                elements.append(deepcopy(row.element))
                elements[-2].addnext(elements[-1])
            for element in elements:
                texts = header.unused_names(names) if is_header else next(unread)
                if texts is None:
                    element.set(f"{TABLE}visibility", "collapse")
                else:
                    ods.insert_cells(element, lasts[sheet], [_cell(element, text) for text in texts])
        output.write(self._package.write({"content.xml": root}))


def _cell(row: Element, text: str) -> Element:
    kind = {"value-type": "float", "value": text} if isinstance(text, table.Figure) else {"value-type": "string"}
    cell = row.makeelement(ods.CELLS[0], {f"{OFFICE}{name}": value for name, value in kind.items()})
    cell.append(cell.makeelement(f"{TEXT}p"))
    cell[0].text = xml_text(text)
    return cell
