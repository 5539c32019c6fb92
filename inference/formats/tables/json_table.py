"""JSON and JSON Lines as documents. A list of objects is a table, and their keys are its columns."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import IO

from inference.core.languages import Language
from inference.core.segment import Note, Segment
from inference.formats.document import Document, Edition, Selection
from inference.formats.strings.json import JsonFile, Scalar, spell
from inference.formats.strings.values import Value, spelled
from inference.formats.tables.document import TableDocument
from inference.formats.tables.table import RowEdit, SheetEdit, Table, TableRow, TranslatedCell


def read_json(data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> Document:
    file = JsonFile(data, encoding, targets)
    return _as_document(file) if file.is_list or file.is_lines else file


def read_json_lines(data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> Document:
    return _as_document(JsonFile(data, encoding, targets))


def _as_document(file: JsonFile) -> Document:
    return TableDocument(JsonTable(file)) if file.keys else file


class JsonTable(Table):
    """The objects of a JSON file as rows.

    A row is `stored` as the values under each column. An object may have a key twice.
    """

    may_repeat_header = False
    has_cell_notes = True
    is_plain_text = False

    def __init__(self, file: JsonFile) -> None:
        self._file = file
        self._columns = {key: column for column, key in enumerate(file.keys)}

    def top(self, sheet: int) -> list[TableRow]:
        return [TableRow(0, dict(enumerate(self._columns)), {})]

    def rows(self, sheet: int) -> Iterator[TableRow]:
        yield from self.top(sheet)
        objects = groupby(self._file.scalars(), self._file.object_of)
        for number, (_, scalars) in enumerate(objects, 1):
            stored: dict[int, list[Scalar]] = {}
            for scalar in scalars:
                if (key := self._file.key_of(scalar)) in self._columns:
                    stored.setdefault(self._columns[str(key)], []).append(scalar)
            yield TableRow(number, {column: values[-1].text for column, values in stored.items()}, stored)

    def _strings_in(self, row: TableRow, column: int) -> Iterator[tuple[Scalar, Value | Note | None]]:
        for scalar in row.stored.get(column, ()):
            if scalar.is_string:
                yield scalar, self._file.read_string(scalar, is_chosen=True)

    def texts_in(self, sheet: int, row: TableRow, column: int) -> list[Segment | Note]:
        texts: list[Segment | Note] = []
        for _, found in self._strings_in(row, column):
            if found:
                texts += found.segments if isinstance(found, Value) else [found]
        return texts

    def whole_text(self) -> Selection:
        return self._file

    def write(self, output: IO[bytes], edits: Mapping[int, SheetEdit], extension: str = "") -> list[Note]:
        edit = edits[0]

        def changes() -> Iterator[tuple[slice, str]]:
            for row in self.rows(0):
                if change := edit.edit_row(row):
                    yield from sorted(self._changes(row, change, edit), key=lambda found: found[0].start)

        output.write(self._file.source.replaced(changes()))
        return []

    def _changes(self, row: TableRow, change: RowEdit, edit: SheetEdit) -> Iterator[tuple[slice, str]]:
        for column, translated in change.replaced.items():
            yield from self._spelled(row, column, translated)
        for column, cells in change.added.items():
            for name, cell in zip(edit.new_columns[column], cells, strict=True):
                for span, value in self._spelled(row, column, cell):
                    yield slice(span.stop, span.stop), f", {spell(name)}: {value}"

    def _spelled(self, row: TableRow, column: int, cell: str | TranslatedCell) -> Iterator[tuple[slice, str]]:
        """Where each string under a key lies, and its new text as JSON. One with nothing to translate is copied."""
        if isinstance(cell, str):
            yield from ((scalar.span, spell(cell)) for scalar in row.stored.get(column, ()))
            return
        unread = iter(cell.texts)
        for scalar, found in self._strings_in(row, column):
            changes = spelled([found] if isinstance(found, Value) else [], unread, Edition(cell.language))
            yield next(changes, (scalar.span, self._file.source.text[scalar.span]))
