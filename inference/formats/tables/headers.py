"""Headers and columns, for any table given as rows of cell texts by column number."""

import difflib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from inference.core.errors import InputError
from inference.core.message import Message

Row = Mapping[int, str]

# How far down a header may lie, below titles and notes.
HEADER_DEPTH = 30


class Figure(str):
    """A number that Duiyi has worked out, which a workbook stores as one. What a user wrote is always text."""


@dataclass(frozen=True)
class Header:
    """A header row by its index among the rows given, and the chosen columns in it."""

    row: int
    cells: Row
    chosen: tuple[int, ...]

    def is_repeated_by(self, row: Row) -> bool:
        return len(self.cells) > 1 and all(fold(row.get(at, "")) == name for at, name in self._folded.items())

    def may_be_repeated_by(self, chosen_cells: Row) -> bool:
        """A quick first look, so that the other cells of most rows are never read."""
        text, name = chosen_cells.get(self.chosen[0], ""), self._folded[self.chosen[0]]
        return len(text.strip()) <= 2 * len(name) + 8 and fold(text) == name

    @cached_property
    def _folded(self) -> dict[int, str]:
        return {at: fold(name) for at, name in self.cells.items()}

    def neighbour_names(self, languages: Iterable[str]) -> dict[tuple[int, str], str]:
        """`name_de` for each chosen column and language, numbered where the table already has that name."""
        wanted = {
            (column, code): f"{self.cells[column].strip()}_{code}" for code in languages for column in self.chosen
        }
        return dict(zip(wanted, self.unused_names(wanted.values()), strict=True))

    def unused_names(self, names: Iterable[str]) -> list[str]:
        taken, found = {fold(name) for name in self.cells.values()}, []
        for wanted in names:
            name, number = wanted, 1
            while fold(name) in taken:
                number += 1
                name = f"{wanted}_{number}"
            taken.add(fold(name))
            found.append(name)
        return found

    def in_order(self, names: Sequence[str]) -> list[int | None]:
        """The column of each name. A name that is given twice means the next column of that name."""
        columns: list[int | None] = []
        for name in names:
            own = [column for column in self.chosen if fold(self.cells[column]) == fold(name)]
            columns.append(next((column for column in own if column not in columns), own[0] if own else None))
        return columns


def fold(name: str) -> str:
    """A column's name, whatever its letter case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").replace("\u200b", "").casefold().split())


def likely_header(rows: Sequence[Row]) -> int:
    """The first row that is about as wide as the table. A title is narrower."""
    widths = [len(row) for row in rows[:HEADER_DEPTH]]
    wide = sorted(width for width in widths if width > 1)
    if len(wide) < 2 and widths.count(1) > 3:
        wide = []  # one column, and a stray cell beside it
    wanted = max(2, 0.7 * wide[len(wide) // 2]) if wide else 1
    return next((index for index, width in enumerate(widths) if width >= wanted), 0)


def header_names(rows: Sequence[Row]) -> list[str]:
    return [name.strip() for name in rows[likely_header(rows)].values()] if rows else []


def find_header(rows: Sequence[Row], names: Sequence[str]) -> Header | None:
    """The row that holds most of `names`, whatever their letter case. A name spelled exactly beats its look-alikes."""
    wanted = {fold(name) for name in names}
    usual = likely_header(rows)
    candidates = range(min(len(rows), HEADER_DEPTH))

    def merit(index: int) -> tuple[int, bool, int]:
        return len(wanted & {fold(cell) for cell in rows[index].values()}), index == usual, -index

    best = max(candidates, key=merit, default=None)
    if best is None or not merit(best)[0]:
        return None
    cells = rows[best]
    chosen: set[int] = set()
    for name in names:
        exact = {column for column, cell in cells.items() if cell.strip() == name.strip()}
        chosen |= exact or {column for column, cell in cells.items() if fold(cell) == fold(name)}
    return Header(best, cells, tuple(sorted(chosen)))


def require_columns(names: Sequence[str], headers: Iterable[Header], choices: Sequence[str]) -> None:
    found = {fold(header.cells[column]) for header in headers for column in header.chosen}
    for name in names:
        if fold(name) not in found:
            listed = ", ".join(choice[:40] for choice in choices[:50]) or "(none)"
            close = difflib.get_close_matches(name, choices, n=1)
            hint = f" Did you mean '{close[0]}'?" if close else ""
            raise InputError(
                f"There is no column '{name}'.{hint} The columns are: {listed}.",
                f"没有名为“{name}”的列。现有的列：{listed}。",
            )


def preview_rows(rows: Sequence[Row], count: int) -> list[list[str]]:
    """The header and the rows below it."""
    shown = [row for row in rows[likely_header(rows) :] if row][: count + 1]
    columns = sorted({column for row in shown for column in row})[:40]
    return [[row.get(column, "") for column in columns] for row in shown]


def placed_last(first: int) -> Message:
    letters = column_letters(first)
    return Message(
        f"New columns start at {letters}, so that no formula, picture or rule has to move.",
        f"新列从 {letters} 列开始，以免移动公式、图片或规则。",
    )


@cache
def column_letters(index: int) -> str:
    """0 is A, and 26 is AA."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
