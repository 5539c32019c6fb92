"""Cells, the areas that they lie in, and their formulas."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from inference.formats.package import Element, damaged
from inference.formats.tables.table import column_letters

MAX_COLUMNS, MAX_ROWS = 16_384, 1_048_576
_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?([0-9]{1,7})")


class Area(NamedTuple):
    """Rows count from 1, and sheets and columns from 0. The last row and column are part of it."""

    sheet: int
    top: int
    left: int
    bottom: int
    right: int

    def overlaps(self, other: "Area") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return self.sheet == other.sheet and across and self.top <= other.bottom and other.top <= self.bottom

    def address(self, sheets: Sequence[str]) -> str:
        name = sheets[self.sheet].replace("'", "''")
        left, right = (column_letters(min(max(at, 0), MAX_COLUMNS - 1)) for at in (self.left, self.right))
        return f"'{name}'!${left}${max(self.top, 1)}:${right}${max(self.bottom, 1)}"


@dataclass(eq=False, slots=True)
class Formula:
    """One formula for all the cells that repeat it, or a rule. Its text is that of the cell at `origin`."""

    text: str
    place: str
    area: Area
    origin: tuple[int, int]
    is_name: bool = False
    # For a rule, whose text is not all that it does.
    tree: Any = None


class Cell(NamedTuple):
    # What it shows, whatever its type.
    shown: str
    # False for numbers, dates and formulas.
    is_text: bool = False
    # Its text with tags, if its formatting is mixed.
    tagged: str = ""
    formula: Formula | None = None

    @property
    def source(self) -> str:
        return self.tagged or self.shown


@lru_cache(maxsize=MAX_COLUMNS)
def column_of(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise damaged(f"'{letters[:20]}' is not a column")
    column = 0
    for letter in letters:
        column = column * 26 + ord(letter) - ord("A") + 1
    return column - 1


def locate(reference: str) -> tuple[int, int]:
    """The row number and column index of a reference such as B7."""
    found = _REFERENCE.fullmatch(reference)
    if not found:
        raise damaged(f"'{reference[:20]}' is not a cell")
    return int(found[2]), column_of(found[1])


def areas_in(sheet: int, references: str) -> list[Area]:
    """Those of a list such as `A1:B7 D:D`."""
    areas = []
    for reference in references.replace("$", "").split():
        rows = list(map(int, re.findall("[0-9]{1,7}", reference))) or [1, MAX_ROWS]
        columns = list(map(column_of, re.findall("[A-Z]{1,3}", reference))) or [0, MAX_COLUMNS - 1]
        areas.append(Area(sheet, min(rows), min(columns), max(rows), max(columns)))
    return areas


def reference(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


def cells_of(row: Element) -> Iterator[tuple[int, Element]]:
    """Each cell with its column. Cells may leave their position unsaid."""
    column = -1
    for cell in row.iterchildren("{*}c"):
        column = column_of(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
        yield column, cell
