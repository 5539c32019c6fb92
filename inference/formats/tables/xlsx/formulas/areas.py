"""Which cells a reference means."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inference.formats.tables.xlsx.cells import MAX_COLUMNS, MAX_ROWS, Area, Formula, column_of
from inference.formats.tables.xlsx.formulas.syntax import PIECE, columns_in, sheets_in

_CORNER = re.compile(r"(?:(\$?)([A-Za-z]{1,3}))?(?:(\$?)([0-9]{1,7}))?")


class ExcelTable(NamedTuple):
    area: Area
    columns: Sequence[str]
    has_header: bool


@dataclass
class Places:
    """All that a reference can name. Every name is in lower case."""

    sheets: Sequence[str]
    tables: Mapping[str, ExcelTable]
    # The formulas of each defined name: one for each sheet that has its own.
    names: Mapping[str, Sequence[Formula]]

    def whole(self, sheets: Sequence[int] | None = None) -> list[Area]:
        chosen = range(len(self.sheets)) if sheets is None else sheets
        return [Area(sheet, 1, 0, MAX_ROWS, MAX_COLUMNS - 1) for sheet in chosen]

    def resolve(self, reference: str, formula: Formula) -> Sequence[Area | Formula]:
        """Never fewer cells than it means, for any cell that has the formula."""
        pieces = list(PIECE.finditer(reference))
        rest = PIECE.sub("", reference).lstrip("@:").lower()
        if brackets := [found["columns"] for found in pieces if found["columns"]]:
            return self._in_table(rest, [name for one in brackets for name in columns_in(one)], formula)
        if len(pieces) > 1:  # as in Sheet!A1:Sheet!B2
            return self.whole(self._sheets(pieces[-1]["sheets"]))
        if rest in self.names or rest in self.tables:
            return self.names.get(rest) or self._in_table(rest, [], formula)
        sheets = self._sheets(pieces[0]["sheets"]) if pieces else None
        if sheets is None:
            sheets = range(len(self.sheets)) if formula.is_name else [formula.area.sheet]
        if box := _box(rest, formula):
            return [Area(sheet, *box) for sheet in sheets]
        return self.whole() if ":" in rest else []

    def _sheets(self, prefix: str) -> Sequence[int] | None:
        named = [self.sheets.index(name) for name in sheets_in(prefix.lower()) if name in self.sheets]
        return range(min(named), max(named) + 1) if named else None

    def _in_table(self, name: str, columns: Sequence[str], formula: Formula) -> list[Area]:
        own = (table for table in self.tables.values() if table.area.overlaps(formula.area))
        areas = []
        for table in [self.tables[name]] if name in self.tables else list(own) or self.tables.values():
            area, wanted = table.area, {column.lower() for column in columns}
            if chosen := [area.left + at for at, column in enumerate(table.columns) if column.lower() in wanted]:
                area = area._replace(left=min(chosen), right=max(chosen))
            skips_header = table.has_header and not wanted & {"#all", "#headers"}
            areas.append(area._replace(top=area.top + skips_header))
        return areas


def _box(text: str, formula: Formula) -> tuple[int, int, int, int] | None:
    """A reference without $ moves along with the cells that share its formula."""
    rows: list[int] = []
    columns: list[int] = []
    area, (row, column), corners = formula.area, formula.origin, text.split(":")
    for corner in corners:
        found = _CORNER.fullmatch(corner)
        if not found or not corner or (len(corners) == 1 and not (found[2] and found[4])):
            return None
        if not found[2] or (formula.is_name and not found[1]):
            columns += 0, MAX_COLUMNS - 1
        else:
            columns += (
                column_of(found[2].upper()) + (0 if found[1] else at - column) for at in (area.left, area.right)
            )
        if not found[4] or (formula.is_name and not found[3]):
            rows += 1, MAX_ROWS
        else:
            rows += (int(found[4]) + (0 if found[3] else at - row) for at in (area.top, area.bottom))
    return min(rows), min(columns), max(rows), max(columns)
