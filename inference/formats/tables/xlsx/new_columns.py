"""Making room in a worksheet for new columns."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence

from lxml import etree

from inference.core.errors import InputError
from inference.formats.package import Element
from inference.formats.tables.table import column_letters
from inference.formats.tables.xlsx.cells import MAX_COLUMNS, locate, reference
from inference.formats.tables.xlsx.column_widths import column_spans, set_column_spans
from inference.formats.tables.xlsx.sheet import Sheet

_CELL = re.compile(r"\b[A-Z]{1,3}[0-9]{1,7}\b")
# A sheet with nothing but these can have its columns moved: whatever in them names a cell is moved too.
_MOVABLE = {
    *("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData", "sheetProtection", "mergeCells"),
    *("autoFilter", "phoneticPr", "hyperlinks", "printOptions", "pageMargins", "pageSetup", "headerFooter"),
    *("rowBreaks", "ignoredErrors"),
}


def is_movable(root: Element) -> bool:
    parts = {etree.QName(part).localname for part in root.iterchildren("{*}*")}
    return parts <= _MOVABLE and root.find("{*}autoFilter/*") is None


class NewColumns:
    """Some for each source column: next to it, or else after the last column in use. The frame is changed at once."""

    def __init__(self, sheet: Sheet, frame: Element, names: Mapping[int, Sequence[str]], *, beside: bool) -> None:
        sources = sorted(names)
        if not sources:
            self._count, self._after, self.moves_others = 0, sources, False
            return
        self._count = count = len(names[sources[0]])
        last = max(sources[-1], sheet.last_column, *(area.right for area in sheet.merges.values()))
        if last + len(sources) * count >= MAX_COLUMNS:
            raise InputError("The sheet has no room for more columns.", "工作表已没有空间添加新列。")
        self._after = sources if beside else [last] * len(sources)
        self.moves_others = self._after[0] < last
        self.first_of = {source: self._after[order] + count * order + 1 for order, source in enumerate(sources)}
        self.first = min(self.first_of.values())
        if beside:
            self._move_references(frame)
        if (dimension := frame.find("{*}dimension")) is not None:
            dimension.set("ref", f"A1:{column_letters(last + len(sources) * count)}{sheet.last_row}")
        # Each column gets the width and style of the column that it came from.
        spans = column_spans(frame)
        moved = {self.moved(column): span for column, span in sorted(spans.items(), reverse=True)}
        for source, first in self.first_of.items():
            moved |= dict.fromkeys(range(first, first + count), spans.get(source, {}))
        set_column_spans(frame, moved)

    def moved(self, column: int) -> int:
        return min(column + self._count * bisect_left(self._after, column), MAX_COLUMNS - 1)

    def _move_references(self, frame: Element) -> None:
        def move(found: re.Match[str]) -> str:
            number, column = locate(found[0])
            return reference(number, self.moved(column))

        for part in frame.iterchildren("{*}mergeCells", "{*}hyperlinks", "{*}autoFilter", "{*}ignoredErrors"):
            for element in part.iter("{*}*"):
                for name in {"ref", "sqref"} & set(element.attrib):
                    element.set(name, _CELL.sub(move, element.get(name)))

    def place(self, number: int, row: Element, old: Mapping[int, Element], new: Mapping[int, Element]) -> None:
        placed = {**{self.moved(column): cell for column, cell in old.items()}, **new}
        if new:
            others = [child for child in row if not str(child.tag).endswith("}c")]
            row[:] = [*(placed[column] for column in sorted(placed)), *others]
        row.attrib.pop("spans", None)
        for column, cell in placed.items():
            cell.set("r", reference(number, column))
