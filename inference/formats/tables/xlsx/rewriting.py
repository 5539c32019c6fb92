"""Writing a workbook with its new values and names, wherever they stand."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache, partial

from lxml import etree

from inference.core.segment import Flag
from inference.core.tags import TAG
from inference.formats.document import Edition
from inference.formats.ooxml.fonts import is_asian, set_fonts
from inference.formats.ooxml.number_formats import BUILT_IN_DATES, sample_of, translated_format
from inference.formats.ooxml.shrinking import shrink_shapes
from inference.formats.package import Content, Element, number_in, tag_like, xml_text
from inference.formats.patched import Part
from inference.formats.tables.xlsx import remarks
from inference.formats.tables.xlsx.book import Book
from inference.formats.tables.xlsx.cell_fit import CellFitter
from inference.formats.tables.xlsx.cells import Cell, cells_of
from inference.formats.tables.xlsx.formulas.contents import Contents, Sort
from inference.formats.tables.xlsx.formulas.syntax import quoted, rewritten
from inference.formats.tables.xlsx.parts import (
    WorkbookPart,
    held_formulas,
    held_sheet_names,
    held_values,
    labels_of,
    list_items,
    read_parts,
)
from inference.formats.tables.xlsx.renaming import Renaming
from inference.formats.tables.xlsx.results import Results
from inference.formats.tables.xlsx.sheet import Sheet
from inference.formats.tables.xlsx.streaming import Streamed, packed
from inference.formats.tables.xlsx.strings import escaped, inline_holder, unescaped, write_text
from inference.formats.tables.xlsx.styles import Styles

_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")
_FIRST_OWN_FORMAT, _MAX_FORMAT = 164, 255


class Rewriter:
    def __init__(
        self, book: Book, contents: Contents, renaming: Renaming, tagged: Mapping[str, str], edition: Edition
    ) -> None:
        self._book, self._contents, self._renaming, self._tagged, self._edition = (
            book,
            contents,
            renaming,
            tagged,
            edition,
        )
        self.parts = read_parts(book)
        # By the value in lower case.
        self.flags: dict[str, Flag] = {}
        self._before = {part.name: etree.tostring(part.root) for part in self.parts}
        self._formula = lru_cache(4096)(partial(rewritten, names=renaming))
        self._is_made = lru_cache(None)(lambda formula: contents.sort(contents.trees[formula], formula) & Sort.MADE)
        # The new number format of each style that has one.
        self._formats: dict[int, str] = {}
        self._has_new_results = False

    def fit_shapes(self, part: Part, positions: Mapping[Element, int]) -> None:
        if positions and part.root.tag.endswith("}wsDr"):
            shrink_shapes(self._book.package.parse(part.name), part.root, positions, self._edition)

    def write(
        self,
        charts: Sequence[WorkbookPart],
        values: Iterable[str],
        cells: Container[tuple[int, int, int]] | None,
        *,
        is_whole: bool,
    ) -> bytes:
        """With `cells`, no others change. Formats and fonts do only if it `is_whole`."""
        self._results, self._cells, book = Results(self._renaming, values), cells, self._book
        for part in (*self.parts, *charts):
            self._rename_in(part)
            if is_whole and self._renaming.changes_anything:
                self._translate_formats(part)
                set_fonts(part.root, self._edition.language)
        styles = Styles(book, next((part.root for part in self.parts if part.kind == "styles"), None))
        changed: dict[str, Content] = {}
        for part in self.parts:
            if (
                part.kind == "worksheet"
                and part.sheet is not None
                and (rows := self._rows(book.sheets[part.sheet], part.root, styles))
            ):
                changed[part.name] = rows
        if cells is None and (name := book.part("sharedStrings")) and self._renaming.changes_anything:
            changed[name] = self._shared_strings(name)
        if self._has_new_results:
            self._calculate_on_opening()
        for part in self.parts:
            if part.name not in changed and etree.tostring(part.root) != self._before[part.name]:
                is_sheet = part.kind == "worksheet" and part.sheet is not None
                changed[part.name] = (
                    book.sheets[part.sheet or 0].rewritten(part.root, lambda *_: None) if is_sheet else part.root
                )
        return book.package.write(changed | self._titles())

    def _rename_in(self, part: WorkbookPart) -> None:
        renaming = self._renaming
        for element, name in held_formulas(part.root):
            if name:
                element.set(name, self._formula(element.get(name)))
            elif items := list_items(element):
                new = [renaming.value(item) for item in items]
                element.text = element.text if new == items else quoted(",".join(new))
            else:
                element.text = self._formula(element.text)
        for element, name in held_values(part.root):
            if (new_value := renaming.value(old := unescaped(element.get(name)))) != old:
                element.set(name, escaped(new_value).replace("\n", "_x000a_"))
        for element, name in held_sheet_names(part.root):
            element.set(name, renaming.sheet(element.get(name)))
        for label in labels_of(part):
            label.text = xml_text(self._results.joined(label.text))
        for source in part.root.iterfind("{*}pivotSource/{*}name"):
            if found := re.fullmatch(r"(\[[^\]]*\])?(.*)(![^!]*)", source.text or ""):
                source.text = (found[1] or "") + renaming.sheet(found[2]) + found[3]

    def _translate_formats(self, part: WorkbookPart) -> None:
        def translated(code: str) -> str:
            new = translated_format(code, lambda word: self._renaming.value(word).replace("\n", " "), language)
            return xml_text(new) if len(new) <= _MAX_FORMAT else code

        language, root = self._edition.language, part.root
        if part.kind == "styles" and not is_asian(language):
            _spell_out_dates(root)
        changed: dict[str, str] = {}
        for element in root.iter("{*}numFmt"):
            if (new := translated(old := element.get("formatCode", ""))) != old:
                element.set("formatCode", new)
                changed.setdefault(element.get("numFmtId"), new)
        for element in root.iter("{*}formatCode"):
            element.text = translated(element.text or "")
        for style, entry in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            if entry.get("numFmtId") in changed:
                self._formats[style] = changed[entry.get("numFmtId")]

    def _new_text(self, cell: Cell) -> tuple[str, str]:
        """What a cell will show, and the same with tags if it keeps its mixed formats."""
        new, tagged = self._renaming.value(cell.shown), self._tagged.get(cell.tagged, "")
        if tagged and new != cell.shown and self._renaming.is_bound(cell.shown):
            is_same = TAG.sub("", tagged) == new
            if not is_same:
                self.flags[cell.shown.lower()] = remarks.ONE_FORMAT
            return new, tagged if is_same else ""
        return new, tagged if new != cell.shown else ""

    def _write_text(self, holder: Element, new: str, tagged: str) -> None:
        write_text(holder, tagged or new, is_tagged=bool(tagged), is_bilingual=self._edition.bilingual)
        if len(holder) and len(holder[0]):
            set_fonts(holder, self._edition.language)

    def _shared_strings(self, name: str) -> Content:
        stream, cells, batches = Streamed(self._book.package, name, "sst"), iter(self._book.shared), []
        for batch in stream.batches():
            for holder, cell in zip(list(batch.iter("{*}si")), cells, strict=False):
                if (texts := self._new_text(cell))[0] != cell.shown:
                    self._write_text(holder, *texts)
            batches.append(packed(batch))
        return stream.joined(stream.frame, batches)

    def _rows(self, sheet: Sheet, frame: Element, styles: Styles) -> Content | None:
        """The sheet anew, if any of its cells has changed."""
        fitter, has_changed = CellFitter(sheet, frame, styles), False

        def edit_row(number: int, row: Element) -> None:
            nonlocal has_changed
            cells = sheet.rows.get(number)
            for column, element in cells_of(row) if cells else ():
                if not cells or not (cell := cells.get(column)):
                    continue
                if cell.formula:
                    is_changed, new = self._edit_formula(element, cell)
                elif cell.is_text and (self._cells is None or (sheet.index, number, column) in self._cells):
                    new = self._edit_text(element, cell)
                    is_changed = new != cell.shown
                else:
                    is_changed, new = False, cell.shown
                if new != cell.shown and not fitter.fit(
                    number, row, column, element, new, cells, self._edition.language
                ):
                    self.flags[cell.shown.lower()] = remarks.CUT_OFF
                elif (
                    self._formats
                    and element.get("t", "n") == "n"
                    and (code := self._formats.get(int(number_in(element, "s"))))
                ):
                    fitter.make_room(number, column, element, sample_of(code, number_in({"v": cell.shown}, "v")))
                has_changed |= is_changed

        if not sheet.rows or not self._renaming.changes_anything:
            return None
        content = sheet.rewritten(frame, edit_row)
        fitter.finish()
        return content if has_changed else None

    def _edit_text(self, element: Element, cell: Cell) -> str:
        new, tagged = self._new_text(cell)
        if new != cell.shown and (element.get("t") != "s" or self._cells is not None):
            self._write_text(inline_holder(element, self._book.runs_of(element)), new, tagged)
        return new

    def _edit_formula(self, element: Element, cell: Cell) -> tuple[bool, str]:
        """Whether the cell has changed, and what it shows."""
        is_changed, new = False, cell.shown
        for formula in element.iterchildren("{*}f"):
            if formula.text and (text := self._formula(formula.text)) != formula.text:
                is_changed, formula.text = True, text
        is_linked = cell.formula and re.search(r"\[[1-9]\d*\]", cell.formula.text)
        if element.get("t") in ("str", "s", "inlineStr") and not is_linked:
            new = self._results.joined(cell.shown) if self._is_made(cell.formula) else self._results.whole(cell.shown)
        if new != cell.shown:
            element[:] = [*element.iterchildren("{*}f"), element.makeelement(tag_like(element, "v"))]
            element.set("t", "str")
            element[-1].text, self._has_new_results = escaped(new), True
        return is_changed or new != cell.shown, new

    def _calculate_on_opening(self) -> None:
        root = self.parts[0].root
        if root.find("{*}calcPr") is None:
            *_, last = root.iterchildren(*(f"{{*}}{name}" for name in _BEFORE_CALCULATION))
            last.addnext(root.makeelement(tag_like(root, "calcPr")))
        root.find("{*}calcPr").set("fullCalcOnLoad", "1")

    def _titles(self) -> dict[str, Content]:
        """The file's properties list its sheets too."""
        package, name = self._book.package, "docprops/app.xml"
        if name not in package.names:
            return {}
        root = package.parse(name)
        before = etree.tostring(root)
        for title in root.iterfind("{*}TitlesOfParts//{*}lpstr"):
            if title.text:
                title.text = self._formula(title.text) if "!" in title.text else self._renaming.sheet(title.text)
        return {} if etree.tostring(root) == before else {name: root}


def _spell_out_dates(styles: Element) -> None:
    """Give formats of their own to the styles that name a built-in date with words."""
    own = {int(number_in(element, "numFmtId")) for element in styles.iter("{*}numFmt")}
    numbers: dict[int, int] = {}
    for entry in styles.iterfind("{*}cellXfs/{*}xf"):
        if (number := int(number_in(entry, "numFmtId"))) in BUILT_IN_DATES.keys() - own:
            if styles.find("{*}numFmts") is None:
                styles.insert(0, styles.makeelement(tag_like(styles, "numFmts")))
            if number not in numbers:
                holder, numbers[number] = (
                    styles.find("{*}numFmts"),
                    max(_FIRST_OWN_FORMAT - 1, *own, *numbers.values(), 0) + 1,
                )
                etree.SubElement(
                    holder, tag_like(styles, "numFmt"), numFmtId=str(numbers[number]), formatCode=BUILT_IN_DATES[number]
                )
                holder.set("count", str(len(holder)))
            entry.attrib.update({"numFmtId": str(numbers[number]), "applyNumberFormat": "1"})
