"""Making room in a worksheet for new columns."""

import copy
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence

from lxml import etree

from inference.core.errors import InputError
from inference.formats.package import Element, tag_like
from inference.formats.tables.table import Figure, column_letters
from inference.formats.tables.xlsx.sheet import MAX_COLUMNS, locate, reference, walk, write_text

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


def add_columns(
    root: Element, sources: Sequence[int], texts: Mapping[tuple[int, int], Sequence[str]], count: int, *, beside: bool
) -> int:
    """Give each column of `sources` `count` new ones: next to it, or else after the last column in use.

    `texts` has their contents by source cell. Returns the index of the first new column.
    """
    rows = list(walk(root))
    last = max(sources[-1], _last_column(root, rows))
    if last + len(sources) * count >= MAX_COLUMNS:
        raise InputError("The sheet has no room for more columns.", "工作表已没有空间添加新列。")
    after = list(sources) if beside else [last] * len(sources)

    def moved(column: int) -> int:
        return min(column + count * bisect_left(after, column), MAX_COLUMNS - 1)

    first_new = {source: at + count * order + 1 for order, (source, at) in enumerate(zip(sources, after, strict=True))}
    for number, row, cells in rows:
        placed = {moved(column): cell for column, cell in cells.items()}
        for source in sources:
            for offset, text in enumerate(texts.get((number, source), ())):
                cell = placed[first_new[source] + offset] = etree.Element(tag_like(row, "c"))
                if isinstance(text, Figure):
                    etree.SubElement(cell, tag_like(row, "v")).text = text
                    continue
                if source in cells and (style := cells[source].get("s")):
                    cell.set("s", style)
                write_text(cell, text)
        others = [child for child in row if child.tag != tag_like(row, "c")]
        row[:] = [*(placed[column] for column in sorted(placed)), *others]
        row.attrib.pop("spans", None)
        for column, cell in placed.items():
            cell.set("r", reference(number, column))

    def move(found: re.Match[str]) -> str:
        number, column = locate(found[0])
        return reference(number, moved(column))

    for part in (
        root.iterchildren("{*}mergeCells", "{*}hyperlinks", "{*}autoFilter", "{*}ignoredErrors") if beside else ()
    ):
        for element in part.iter("{*}*"):
            for name in {"ref", "sqref"} & set(element.attrib):
                element.set(name, _CELL.sub(move, element.get(name)))
    if (dimension := root.find("{*}dimension")) is not None:
        dimension.set("ref", f"A1:{column_letters(last + len(sources) * count)}{rows[-1][0]}")
    new = {first + offset: source for source, first in first_new.items() for offset in range(count)}
    _set_widths(root, {moved(column): column for column in reversed(range(MAX_COLUMNS))} | new)
    return min(new)


def _last_column(root: Element, rows: Sequence[tuple[int, Element, dict[int, Element]]]) -> int:
    merges = (merge.get("ref", "") for merge in root.iterfind("{*}mergeCells/{*}mergeCell"))
    merged = (locate(corner)[1] for area in merges for corner in _CELL.findall(area))
    return max((*merged, *(max(cells) for _, _, cells in rows if cells)))


def _set_widths(root: Element, origins: Mapping[int, int]) -> None:
    """Give each column the width and style of the column that it came from."""
    holder = root.find("{*}cols")
    if holder is None:
        return
    old: dict[int, Element] = {}
    for span in holder.iterchildren("{*}col"):
        low, high = (locate("A" + span.get(bound, ""))[0] for bound in ("min", "max"))
        old |= dict.fromkeys(range(low - 1, min(high, MAX_COLUMNS)), span)
    spans: list[Element] = []
    previous = None
    for column in range(MAX_COLUMNS):
        span = old.get(origins.get(column, column))
        if span is not None:
            if span is not previous:
                spans.append(copy.copy(span))
                spans[-1].set("min", str(column + 1))
            spans[-1].set("max", str(column + 1))
        previous = span
    holder[:] = spans
