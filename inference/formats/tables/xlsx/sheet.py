"""One worksheet: its cells, their formulas, and the rest of its XML."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from inference.formats.package import Element, Package, damaged
from inference.formats.tables.xlsx.cells import Area, Cell, Formula, areas_in, cells_of, column_of, reference
from inference.formats.tables.xlsx.streaming import Streamed, packed
from inference.formats.tables.xlsx.strings import read_text, unescaped

# The row of a reference that has no $ before it. What is quoted or in brackets is passed over.
_MOVING_ROW = re.compile(r"""("[^"]*+"|'[^']*+'|\[[^\]]*+\])|(?<![\w.])(\$?[A-Z]{1,3})([0-9]{1,7})(?![\w.(!])""")


class Sheet:
    def __init__(self, package: Package, part: str, index: int, name: str, shared: Sequence[Cell]) -> None:
        self.part, self.index, self.name = part, index, name
        self._shared, self._stream = shared, Streamed(package, part, "sheetData")
        # Rows that show anything, by number.
        self.rows: dict[int, dict[int, Cell]] = {}
        self.formulas: list[Formula] = []
        # Of all that the file lists, empty ones too.
        self.last_row = self.last_column = 0
        self._by_group: dict[str, Formula] = {}
        self._above: dict[int, tuple[str, Formula]] = {}
        self._arrays: list[Formula] = []
        for batch, rows in self._batches():
            has_values = next(batch.iter("{*}v", "{*}is", "{*}f"), None) is not None
            for number, row in rows:
                self._read_row(number, row, has_values)
        self.frame = self._stream.frame

    def _batches(self) -> Iterator[tuple[Element, list[tuple[int, Element]]]]:
        """Rows may leave their number unsaid."""
        number = 0
        for batch in self._stream.batches():
            rows = []
            for row in batch.iterchildren("{*}row"):
                said = row.get("r")
                if said and not (said.isascii() and said.isdecimal() and len(said) < 8):
                    raise damaged(f"'{said[:20]}' is not a row")
                rows.append((number := int(said) if said else number + 1, row))
            yield batch, rows

    def _read_row(self, number: int, row: Element, has_values: bool) -> None:
        self.last_row = max(self.last_row, number)
        if not has_values:
            if len(row):
                last = row[-1].get("r", "").rstrip("0123456789")
                self.last_column = max(self.last_column, column_of(last) if last else len(row) - 1)
            return
        cells, column = {}, 0
        self._arrays = [formula for formula in self._arrays if formula.area.bottom >= number]
        for column, element in cells_of(row):
            if len(element) and (cell := self._read_cell(element, number, column)).shown.strip():
                cells[column] = cell
        self.last_column = max(self.last_column, column)
        if cells:
            self.rows[number] = cells

    def _read_cell(self, cell: Element, row: int, column: int) -> Cell:
        parts = {child.tag.rpartition("}")[2]: child for child in cell.iterchildren("{*}*")}
        kind, value = cell.get("t"), (parts["v"].text or "") if "v" in parts else ""
        found = Cell(unescaped(value), is_text=True) if kind == "str" else Cell(value)
        if kind == "s" and value:
            if not value.isdecimal() or len(value) > 9 or int(value) >= len(self._shared):
                raise damaged(f"cell {cell.get('r')} names a string that is not there")
            found = self._shared[int(value)]
        elif kind == "inlineStr" and "is" in parts:
            found = read_text(parts["is"])
        formula = self._formula(parts["f"], row, column) if "f" in parts else None
        for array in self._arrays:
            formula = formula or (array if array.area.left <= column <= array.area.right else None)
        return Cell(found.shown if found.shown.strip() else "=", formula=formula) if formula else found

    def _formula(self, element: Element, row: int, column: int) -> Formula:
        """Cells below one another that do the same get one formula, so that a long table has few."""
        text, group = element.text or "", element.get("si", "")
        if not text and group in self._by_group:
            formula = self._by_group[group]
            area = formula.area
            formula.area = Area(self.index, area.top, min(area.left, column), row, max(area.right, column))
            return formula
        shape = _MOVING_ROW.sub(lambda found: found[1] or f"{found[2]}\0{int(found[3]) - row}\0", text)
        shape_above, above = self._above.get(column, (None, None))
        if above and shape == shape_above and above.area.bottom == row - 1 and not element.get("ref"):
            above.area = above.area._replace(bottom=row)
            return above
        area = Area(self.index, row, column, row, column)
        formula = Formula(text, f"{self.name}!{reference(row, column)}", area, (row, column))
        self.formulas.append(formula)
        if element.get("t") == "array":
            formula.area = next(iter(areas_in(self.index, element.get("ref", ""))), area)
            self._arrays.append(formula)
        elif group:
            self._by_group[group] = formula
        else:
            self._above[column] = shape, formula
        return formula

    @cached_property
    def merges(self) -> dict[tuple[int, int], Area]:
        """By their first cell."""
        references = " ".join(merge.get("ref", "") for merge in self.frame.iterfind("{*}mergeCells/{*}mergeCell"))
        return {(area.top, area.left): area for area in areas_in(self.index, references)}

    def rewritten(self, frame: Element, edit_row: Callable[[int, Element], None]) -> Iterator[bytes]:
        """The part anew. Every row is edited now, and the frame is written only when the result is read."""
        edited = []
        for batch, rows in self._batches():
            for number, row in rows:
                edit_row(number, row)
            edited.append(packed(batch))
        return self._stream.joined(frame, edited)
