"""A workbook's small parts, and where in them formulas, sheet names and copies of cells' values stand."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inference.formats.ooxml.drawing import chart_labels
from inference.formats.package import Element
from inference.formats.tables.xlsx.book import Book

_KINDS = {
    *("worksheet", "chartsheet", "styles", "table", "drawing", "chart", "chartEx", "chartUserShapes", "comments"),
    *(
        "threadedComment",
        "pivotTable",
        "pivotCacheDefinition",
        "pivotCacheRecords",
        "slicerCache",
        "slicer",
        "ctrlProp",
    ),
    *("diagramData", "diagramDrawing"),
}
_FORMULAS = ("f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula", "totalsRowFormula")
# By element, the attributes of each sort.
_FORMULA_ATTRIBUTES = {
    "cfvo": ["val"],
    "hyperlink": ["location"],
    "sp": ["textlink"],
    "formControlPr": ["fmlaLink", "fmlaRange", "fmlaTxbx", "fmlaGroup"],
    "controlPr": ["linkedCell", "listFillRange"],
}
_SHEET_ATTRIBUTES = {"sheet": ["name"], "worksheetSource": ["sheet"], "dataRef": ["sheet"], "rangeSet": ["sheet"]}
_VALUE_ATTRIBUTES = {
    **{name: ["val"] for name in ("filter", "customFilter")},
    "cfRule": ["text"],
    "hyperlink": ["display"],
    "tableColumn": ["name", "totalsRowLabel"],
    **{name: ["name"] for name in ("cacheField", "pivotField", "dataField")},
    "s": ["v"],
    "item": ["n"],
    "pivotTableDefinition": ["dataCaption", "rowHeaderCaption", "colHeaderCaption", "grandTotalCaption"],
    "slicerCacheDefinition": ["sourceName"],
    "slicer": ["caption"],
}


class WorkbookPart(NamedTuple):
    name: str
    kind: str
    # That of a worksheet has no rows.
    root: Element
    # The name of the sheet that it belongs to, and its index if that is a worksheet.
    place: str
    sheet: int | None


Parts = Sequence[WorkbookPart]


def read_parts(book: Book) -> list[WorkbookPart]:
    """Fresh copies, which may be changed."""
    sheets = {sheet.part: sheet for sheet in book.sheets}
    parts, seen = [WorkbookPart(book.main, "workbook", copy.deepcopy(book.root), "workbook", None)], {book.main}
    for parent in parts:
        for kind, name in book.package.related(parent.name).values():
            if kind in _KINDS and name in book.package.names and name not in seen:
                seen.add(name)
                root = copy.deepcopy(sheets[name].frame) if name in sheets else book.package.parse(name)
                index = sheets[name].index if name in sheets else parent.sheet
                parts.append(WorkbookPart(name, kind, root, book.tabs.get(name, parent.place), index))
    return parts


def _attributes(root: Element, table: dict[str, list[str]]) -> Iterator[tuple[Element, str]]:
    for element in root.iter(*(f"{{*}}{name}" for name in table)):
        yield from ((element, name) for name in table[element.tag.rpartition("}")[2]] if element.get(name))


def held_values(root: Element) -> Iterator[tuple[Element, str]]:
    return _attributes(root, _VALUE_ATTRIBUTES)


def held_sheet_names(root: Element) -> Iterator[tuple[Element, str]]:
    """Those with an id beside them are another workbook's, but for the list of sheets itself."""
    for element, name in _attributes(root, _SHEET_ATTRIBUTES):
        if name == "name" or not any(key.endswith("}id") for key in element.attrib):
            yield element, name


def held_formulas(root: Element) -> Iterator[tuple[Element, str]]:
    """An empty name stands for the element's text."""
    yield from ((element, "") for element in root.iter(*(f"{{*}}{name}" for name in _FORMULAS)) if element.text)
    for element, name in _attributes(root, _FORMULA_ATTRIBUTES):
        if name != "location" or not any(key.endswith("}id") for key in element.attrib):
            yield element, name


def labels_of(part: WorkbookPart) -> Iterator[Element]:
    """The elements whose text is a copy of a cell's: in a chart, or in a text box that shows a cell."""
    yield from chart_labels(part.root)
    for shape in part.root.iter("{*}sp"):
        yield from shape.iterfind(".//{*}fld/{*}t") if shape.get("textlink") else ()


def formula_of(element: Element) -> Element:
    """A rule that reads another sheet has its formula one level down."""
    return next(element.iterchildren("{*}f"), element)


def list_items(element: Element) -> list[str]:
    """The items of a drop-down list, if this formula of a rule spells them out."""
    text, rule = formula_of(element).text or "", element.getparent()
    rule = rule.getparent() if element.tag.endswith("}f") and rule.tag.endswith("formula1") else rule
    is_list = rule.get("type") == "list" and len(text) > 1 and text[0] == text[-1] == '"'
    return [item.strip() for item in text[1:-1].replace('""', '"').split(",")] if is_list else []
