"""Reading and writing the cells of one worksheet's XML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lxml import etree

from inference.formats.package import Element, damaged, tag_like
from inference.formats.tables.table import column_letters

MAX_COLUMNS = 16_384
_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?([0-9]{1,7})")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True, slots=True)
class Text:
    value: str
    # Its runs are formatted differently from one another.
    is_rich: bool = False


@dataclass(frozen=True, slots=True)
class Cell:
    # What it shows, whatever its type.
    shown: str
    # None for numbers, dates and formulas.
    text: Text | None


def locate(reference: str) -> tuple[int, int]:
    """The row number and column index of a reference such as B7."""
    found = _REFERENCE.fullmatch(reference)
    if not found:
        raise damaged(f"'{reference[:20]}' is not a cell")
    column = 0
    for letter in found[1]:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(found[2]), column - 1


def read_text(holder: Element) -> Text:
    """Phonetic guides, which sit in `rPh`, are not part of the text."""
    runs = holder.findall("{*}r")
    raw = "".join(part.findtext("{*}t") or "" for part in (holder, *runs))
    if "_x" in raw:
        raw = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), raw)
        raw = raw.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    styles = {etree.tostring(style) if (style := run.find("{*}rPr")) is not None else None for run in runs}
    return Text(raw, len(styles) > 1)


def walk(root: Element) -> Iterator[tuple[int, Element, dict[int, Element]]]:
    """Each row's number, element, and cells by column. Rows and cells may leave their position unsaid."""
    number = 0
    for row in root.iterfind("{*}sheetData/{*}row"):
        number = locate("A" + row.get("r"))[0] if row.get("r") else number + 1
        cells, column = {}, -1
        for cell in row.iterchildren("{*}c"):
            column = locate(cell.get("r"))[1] if cell.get("r") else column + 1
            cells[column] = cell
        yield number, row, cells


def read_cell(cell: Element, shared: Sequence[Text]) -> Cell:
    parts = {child.tag.rpartition("}")[2]: child for child in cell if isinstance(child.tag, str)}
    kind, value = cell.get("t"), (parts["v"].text or "") if "v" in parts else ""
    if "f" in parts:
        return Cell(value or "=", None)
    if kind == "s" and value:
        if not value.isdecimal() or len(value) > 9 or int(value) >= len(shared):
            raise damaged(f"cell {cell.get('r')} names a string that is not there")
        text = shared[int(value)]
    elif kind == "inlineStr" and "is" in parts:
        text = read_text(parts["is"])
    elif kind == "str":
        text = Text(value)
    else:
        return Cell(value, None)
    return Cell(text.value, text)


def write_text(cell: Element, text: str) -> None:
    """Put text into a cell. An inline string is always text: Excel never reads one as a number or a formula."""
    del cell[:]
    cell.set("t", "inlineStr")
    holder = etree.SubElement(etree.SubElement(cell, tag_like(cell, "is")), tag_like(cell, "t"))
    holder.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    holder.text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def reference(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"
