"""Finding a table's header row, and columns in it by their names."""

import difflib
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from inference.core.errors import InputError
from inference.formats.tables.table import Table, TableRow


def fold(name: str) -> str:
    """A column's name, whatever its letter case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").replace("\u200b", "").casefold().split())


@lru_cache(maxsize=4096)
def _folded_initial(letter: str) -> str:
    return fold(letter)[:1]


@dataclass(frozen=True)
class Header:
    """The header row of a sheet, and the columns that were chosen in it."""

    row: TableRow
    chosen: tuple[int, ...]

    def name_of(self, column: int) -> str:
        return self.row.cells[column].strip()

    def is_repeated_by(self, row: TableRow) -> bool:
        cells = row.cells
        for column, name in self._folded.items():
            text = cells.get(column, "")
            # Folding is slow, and the first letter rules out most rows.
            if _folded_initial(text[:1]) not in ("", name[:1]) or fold(text) != name:
                return False
        return len(self._folded) > 1

    @cached_property
    def _folded(self) -> dict[int, str]:
        return {column: fold(name) for column, name in self.row.cells.items()}

    def unused_names(self, names: Iterable[str]) -> list[str]:
        """Names for new columns, numbered where the table has them already."""
        taken, unused = set(self._folded.values()), []
        for wanted in names:
            name, number = wanted, 1
            while fold(name) in taken:
                number += 1
                name = f"{wanted}_{number}"
            taken.add(fold(name))
            unused.append(name)
        return unused

    def choosing(self, names: Iterable[str]) -> "Header":
        """The same row with other columns chosen. A name spelled exactly beats its look-alikes."""
        chosen: set[int] = set()
        for name in names:
            exact = {column for column, cell in self.row.cells.items() if cell.strip() == name.strip()}
            chosen |= exact or {column for column, folded in self._folded.items() if folded == fold(name)}
        return Header(self.row, tuple(sorted(chosen)))

    def in_order(self, names: Sequence[str]) -> list[int | None]:
        """The column of each name. A name that is given twice means the next column of that name."""
        columns: list[int | None] = []
        for name in names:
            namesakes = [column for column in self.chosen if self._folded[column] == fold(name)]
            unused = [column for column in namesakes if column not in columns]
            columns.append(next(iter(unused or namesakes), None))
        return columns


def column_names(table: Table) -> list[str]:
    """The names in the likely header of each sheet."""
    headers = filter(None, map(table.header, range(len(table.sheet_names))))
    names: list[str] = []
    for header in headers:
        on_earlier_sheets = set(names)
        names += [name for name in map(str.strip, header.cells.values()) if name not in on_earlier_sheets]
    return names


def find_header(table: Table, sheet: int, names: Collection[str]) -> Header | None:
    """The row that holds most of `names`, whatever their letter case."""
    wanted, likely = {fold(name) for name in names}, table.header(sheet)
    if not wanted or not likely:
        return None

    def merit(row: TableRow) -> tuple[int, bool]:
        return len(wanted & {fold(cell) for cell in row.cells.values()}), row.number == likely.number

    rows = [*table.top(sheet), likely] if table.header_row == "auto" else [likely]
    header = Header(max(rows, key=merit), ()).choosing(names)
    return header if header.chosen else None


def listed(names: Sequence[str]) -> str:
    """Column names for a message."""
    return ", ".join(name[:40] for name in names[:50]) or "(none)"


def no_such_column(name: str, choices: Sequence[str]) -> InputError:
    close = difflib.get_close_matches(name, choices, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return InputError(
        f"There is no column '{name}'.{hint} The columns are: {listed(choices)}.",
        f"没有名为“{name}”的列。现有的列：{listed(choices)}。",
    )
