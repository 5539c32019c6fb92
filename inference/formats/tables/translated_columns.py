"""The columns NAME_LANG that a table has already: what they hold, and filling them."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inference.core.languages import Language
from inference.core.segment import Segment
from inference.formats.tables.columns import Columns
from inference.formats.tables.headers import Header, fold
from inference.formats.tables.table import RowEdit, SheetEdit, Table, TableRow, TranslatedCell


class TranslatedRow(NamedTuple):
    # The name of the source's column, and its row's id. That is empty in a table that has none.
    column: str
    identity: str
    source: str
    translation: str


class TranslatedColumns:
    def __init__(self, table: Table, names: Sequence[str], language: Language) -> None:
        self._columns, self._language = Columns(table, names), language
        self._table = self._columns.table

    def _targets(self, header: Header) -> dict[int, int]:
        by_name = {fold(name): column for column, name in reversed(list(header.row.cells.items()))}
        names = {column: fold(f"{header.name_of(column)}_{self._language.code}") for column in header.chosen}
        return {column: by_name[name] for column, name in names.items() if name in by_name}

    @property
    def lacking(self) -> list[str]:
        """The chosen columns that have none in the language."""
        headers = self._columns.headers.values()
        return list(
            dict.fromkeys(one.name_of(at) for one in headers for at in one.chosen if at not in self._targets(one))
        )

    def _data(self, sheet: int) -> Iterator[TableRow]:
        return (row for row in self._table.rows(sheet) if self._columns.is_data(sheet, row))

    def _id_column(self, sheet: int, header: Header) -> int | None:
        """The first that tells all rows apart, and does not merely count them."""
        own = {*header.chosen, *self._targets(header).values()}
        for column in [column for column in header.row.cells if column not in own][:4]:
            values = [row.cells.get(column, "").strip() for row in self._data(sheet)]
            is_counting = (
                values == [str(number) for number in range(1, len(values) + 1)] and fold(header.name_of(column)) != "id"
            )
            if all(values) and len(set(values)) == len(values) and not is_counting:
                return column
        return None

    def _sources(self, sheet: int, row: TableRow) -> Iterator[int]:
        for column in (column for column in row.cells if column in self._columns.headers[sheet].chosen):
            yield from (column for text in self._table.texts_in(sheet, row, column) if isinstance(text, Segment))

    def rows(self) -> Iterator[TranslatedRow]:
        """One for each cell of the chosen columns that is a segment."""
        for sheet, header in self._columns.headers.items():
            targets, identity = self._targets(header), self._id_column(sheet, header)
            for row in self._data(sheet):
                name = "" if identity is None else f"{fold(header.name_of(identity))} {row.cells[identity].strip()}"
                for column in self._sources(sheet, row):
                    translation = row.cells.get(targets[column], "") if column in targets else ""
                    yield TranslatedRow(fold(header.name_of(column)), name, row.cells[column], translation)

    def filled(self, texts: Iterable[str]) -> bytes:
        """The file with a text for each of `rows`. A cell that has its text already is not written."""
        unread, output = iter(texts), io.BytesIO()

        def edit_of(sheet: int, targets: dict[int, int]) -> SheetEdit:
            def edit_row(row: TableRow) -> RowEdit | None:
                wanted = (
                    {targets[at]: next(unread) for at in self._sources(sheet, row)}
                    if self._columns.is_data(sheet, row)
                    else {}
                )
                new = {
                    at: TranslatedCell(self._language, [text])
                    for at, text in wanted.items()
                    if text != row.cells.get(at, "")
                }
                return RowEdit(new) if new else None

            return SheetEdit(edit_row)

        self._table.write(
            output, {at: edit_of(at, self._targets(header)) for at, header in self._columns.headers.items()}
        )
        return output.getvalue()
