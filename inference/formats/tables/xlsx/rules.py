"""What compares a workbook's text besides its cells' formulas: names, rules, filters, tables and pivot tables.

Each becomes a formula that does the same with the text.
"""

from collections.abc import Iterator, Sequence

from inference.formats.package import Element
from inference.formats.tables.xlsx.book import Book
from inference.formats.tables.xlsx.cells import Area, Formula, areas_in
from inference.formats.tables.xlsx.formulas.areas import ExcelTable, Places
from inference.formats.tables.xlsx.formulas.contents import Contents
from inference.formats.tables.xlsx.formulas.syntax import Node, Unreadable, call, parse, quoted
from inference.formats.tables.xlsx.parts import Parts, formula_of, held_values, list_items
from inference.formats.tables.xlsx.strings import unescaped

_EQUALITIES = ("equal", "notEqual")
_NOWHERE = Area(0, 0, 0, 0, 0)


def _parsed(text: str) -> Node | None:
    try:
        return parse(text)
    except Unreadable:
        return None


def _fixed(*nodes: Node) -> Node:
    """No function has this name, so the text of its arguments stays."""
    return call("?", *nodes)


class Rules:
    def __init__(self, book: Book, parts: Parts) -> None:
        self._book, self._parts = book, parts
        self._sheets = [sheet.name.lower() for sheet in book.sheets]
        self._tables: dict[str, ExcelTable] = {}
        self._outside: list[Area] = []

    def contents(self) -> Contents:
        formulas = [formula for sheet in self._book.sheets for formula in sheet.formulas]
        names: dict[str, list[Formula]] = {}
        for element in self._book.root.iter("{*}definedName"):
            name = element.get("name", "")
            formulas.append(Formula(element.text or "", name, _NOWHERE, (0, 0), is_name=True))
            names.setdefault(name.lower(), []).append(formulas[-1])
        for sheet in self._book.sheets:
            formulas += self._of_sheet(sheet.index, sheet.frame, sheet.name)
        for part in self._parts:
            if part.kind == "table" and part.sheet is not None:
                formulas += self._of_table(part.sheet, part.root, part.name, part.place)
            elif part.kind == "pivotTable" and part.sheet is not None:
                formulas += self._of_pivot(part.sheet, part.root, part.name, part.place)
        return Contents(self._book.sheets, Places(self._sheets, self._tables, names), formulas, self._outside)

    def _cells(self, *areas: Area) -> Node:
        return call(",", *(Node("reference", area.address(self._sheets)) for area in areas))

    def _rule(self, text: str, place: str, areas: Sequence[Area], tree: Node | None) -> Formula:
        top, left = min(area.top for area in areas), min(area.left for area in areas)
        box = Area(areas[0].sheet, top, left, max(area.bottom for area in areas), max(area.right for area in areas))
        return Formula(text, place, box, (top, left), tree=tree)

    def _of_sheet(self, sheet: int, frame: Element, name: str) -> Iterator[Formula]:
        for rule in frame.iter("{*}cfRule", "{*}dataValidation"):
            holder = rule if rule.tag.endswith("Validation") else rule.getparent()
            references = holder.get("sqref") or holder.findtext("{*}sqref") or ""
            if not (areas := areas_in(sheet, references)):
                continue
            cells, kind, place = self._cells(*areas), rule.get("type"), f"{name}!{references[:40]}"
            if kind in ("duplicateValues", "uniqueValues"):
                yield self._rule(kind, place, areas, call("COUNTIF", cells, cells))
            for other_list in rule.iter("{*}list"):  # whose items have commas, in a syntax of its own
                yield self._rule(
                    other_list.text or "", place, areas, _fixed(cells, Node("text", other_list.text or ""))
                )
            for element in rule.iterchildren("{*}formula", "{*}formula1", "{*}formula2", "{*}f"):
                text, items = formula_of(element).text or "", list_items(element)
                tree = call(",", *(Node("text", item) for item in items)) if items else _parsed(text)
                if tree and kind in ("list", "cellIs"):
                    # A list's values have to stay apart even where no cell has one yet.
                    is_equality = kind == "list" or rule.get("operator") in _EQUALITIES
                    tree = call("=" if is_equality else "<", cells, tree, *[tree] * (kind == "list"))
                yield self._rule(text, place, areas, tree)
        yield from self._of_filters(sheet, frame, name)

    def _of_filters(self, sheet: int, root: Element, place: str) -> Iterator[Formula]:
        for column in root.iter("{*}filterColumn"):
            for area in areas_in(sheet, column.getparent().get("ref", ""))[:1]:
                at = area.left + int(column.get("colId") if column.get("colId", "").isdecimal() else 0)
                cells = self._cells(area := area._replace(top=area.top + 1, left=at, right=at))
                for test in column.iter("{*}filter", "{*}customFilter"):
                    value = Node("text", test.get("val", ""))
                    name = "COUNTIF" if test.get("operator", "equal") in _EQUALITIES else "<"
                    tree = call("=" if test.tag.endswith("}filter") else name, cells, value)
                    yield self._rule(f"filter {quoted(value.text)}", place, [area], tree)

    def _of_table(self, sheet: int, root: Element, part: str, place: str) -> Iterator[Formula]:
        for area in areas_in(sheet, root.get("ref", ""))[:1]:
            name, has_header = root.get("displayName") or root.get("name", ""), root.get("headerRowCount") != "0"
            columns = [unescaped(column.get("name", "")) for column in root.iter("{*}tableColumn")]
            self._tables[name.lower()] = ExcelTable(area, columns, has_header)
            if root.get("tableType") in ("queryTable", "xml"):
                self._outside.append(area._replace(top=area.top + has_header))
            headers = [self._cells(area._replace(bottom=area.top))] * has_header
            yield self._rule(name, place, [area], call("+", *headers, *(Node("text", column) for column in columns)))
            for element in root.iter("{*}calculatedColumnFormula", "{*}totalsRowFormula"):
                row = area._replace(top=area.top + has_header, right=area.left)
                yield self._rule(element.text or "", place, [row], None)
            yield from self._of_filters(sheet, root, place)

    def _of_pivot(self, sheet: int, root: Element, part: str, place: str) -> Iterator[Formula]:
        locations = " ".join(location.get("ref", "") for location in root.iter("{*}location"))
        related = [name for kind, name in self._book.package.related(part).values() if kind == "pivotCacheDefinition"]
        caches = [one.root for one in self._parts if one.name in related]
        for area, cache in zip(areas_in(sheet, locations), caches, strict=False):
            values = [
                Node("text", unescaped(element.get(name)))
                for one in (root, cache)
                for element, name in held_values(one)
            ]
            source = cache.find("{*}cacheSource/{*}worksheetSource")
            is_own = source is not None and not any(name.endswith("}id") for name in source.attrib)
            cells = [self._cells(area), *([self._source_of(source)] if is_own else [])]
            # Its rows are in the order of their labels, and a formula may count on that.
            is_sorted = any(field.get("sortType", "manual") != "manual" for field in root.iter("{*}pivotField"))
            is_read = is_sorted and self._has_readers(sheet)
            has_formulas = any(element.get("formula") for element in cache.iter("{*}cacheField", "{*}calculatedItem"))
            has_text_filter = any(test.get("stringValue1") for test in root.iter("{*}filter"))
            nodes = [*cells, *values]
            tree = _fixed(*nodes) if not is_own or is_read or has_formulas or has_text_filter else call("=", *nodes)
            yield self._rule(root.get("name", ""), place, [area], tree)

    def _has_readers(self, sheet: int) -> bool:
        name = self._book.sheets[sheet].name
        formulas = (formula for other in self._book.sheets for formula in other.formulas)
        return any("GETPIVOTDATA" not in one.text and (one.area.sheet == sheet or name in one.text) for one in formulas)

    def _source_of(self, source: Element) -> Node:
        prefix = quoted(source.get("sheet"), "'") + "!" if source.get("sheet") else ""
        name = source.get("name", "")
        is_table = any(one.kind == "table" and one.root.get("displayName") == name for one in self._parts)
        return Node("reference", f"{name}[#All]" if is_table else name or prefix + source.get("ref", ""))
