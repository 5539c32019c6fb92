"""A workbook's text, translated in place: all of it, or some cells with whatever has to change along with them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from inference.core.message import Message
from inference.core.segment import Note, Segment
from inference.core.tags import TAG
from inference.formats.document import Edition, has_letters
from inference.formats.ooxml.number_formats import words_in
from inference.formats.package import Element
from inference.formats.patched import Part, apply_patches, split
from inference.formats.tables.table import Chosen, TableRow
from inference.formats.tables.xlsx.book import Book
from inference.formats.tables.xlsx.cells import Area, Cell, Formula, reference
from inference.formats.tables.xlsx.formulas.contents import Sort
from inference.formats.tables.xlsx.formulas.dependence import Dependence
from inference.formats.tables.xlsx.other_text import other_text
from inference.formats.tables.xlsx.parts import WorkbookPart, held_values, labels_of, list_items, read_parts
from inference.formats.tables.xlsx.renaming import MAX_LITERAL, Limits, Renaming
from inference.formats.tables.xlsx.rewriting import Rewriter
from inference.formats.tables.xlsx.rules import Rules
from inference.formats.tables.xlsx.strings import unescaped

_ALL = Chosen()
_MAX_FORMULA = 8192
_UNNAMED = re.compile(r"(?:Sheet|Chart) ?\d*")
_RESULT = Message(
    "This result of a formula is not made of the workbook's own texts, and stays as it is.",
    "这个公式的结果不是由工作簿中的文字组成的，保持不变。",
)


class WorkbookText:
    def __init__(self, book: Book, chosen: Chosen = _ALL, charts: Sequence[WorkbookPart] = ()) -> None:
        """The `charts` are those of a slide or a document, whose data this workbook holds."""
        self._book, self._chosen, self._charts = book, chosen, charts
        self._parts = read_parts(book)
        self._contents = Rules(book, self._parts).contents()
        self._dependence = Dependence(self._contents)
        self._names = (
            []
            if not chosen.is_whole
            else [name for name in book.tabs.values() if has_letters(name) and not _UNNAMED.fullmatch(name)]
        )

    def _cells(self) -> Iterator[tuple[int, int, int, Cell]]:
        for sheet in self._book.sheets:
            for number, cells in sheet.rows.items():
                columns: Iterable[int] = cells
                if self._chosen.columns:
                    shown = {column: cell.shown for column, cell in cells.items()}
                    columns = self._chosen.columns(sheet.index, TableRow(number, shown, cells))
                yield from ((sheet.index, number, at, cells[at]) for at in columns if cells[at].is_text)

    @cached_property
    def _further_values(self) -> list[Segment]:
        """Those that no cell has."""
        if not self._chosen.is_whole:
            return []
        places = {text: formula.place for text, formula in self._dependence.literals.items()}
        for part in (*self._parts, *self._charts):
            held = (unescaped(element.get(name)) for element, name in held_values(part.root) if name != "display")
            codes = (
                element.get("formatCode") or element.text or ""
                for element in part.root.iter("{*}numFmt", "{*}formatCode")
            )
            for text in chain(held, (label.text for label in labels_of(part)), *map(words_in, codes)):
                places.setdefault(text, "number formats" if part.kind == "styles" else part.place)
        for *_, cell in self._cells() if places else ():
            places.pop(cell.shown, None)
        return [Segment(place, text) for text, place in places.items() if has_letters(text)]

    def _patched(self, parts: Sequence[WorkbookPart], skipped: list[Note]) -> list[Part]:
        found = parts if self._chosen.is_whole else ()
        return [split(other_text(self._book, part), part.name, part.root, skipped) for part in found]

    @property
    def segments(self) -> Iterator[Segment]:
        # A value has one translation, so it is shown with the first column that has it.
        contexts: dict[str, str] = {}
        for sheet, number, column, cell in self._cells():
            segment, context = (
                self._book.segment(sheet, number, column, cell),
                self._chosen.context(sheet, number, column, cell.shown),
            )
            yield segment._replace(context=contexts.setdefault(cell.shown, context)) if context else segment
        yield from self._further_values
        yield from (Segment(f"{name}, sheet name", name) for name in self._names)
        yield from (patch.segment for part in self._patched(self._parts, []) for patch in part.patches)

    @property
    def skipped(self) -> list[Note]:
        notes: list[Note] = []
        self._patched(self._parts, notes)
        return notes + (list(self._foreign_results()) if self._chosen.is_whole else [])

    def _foreign_results(self) -> Iterator[Note]:
        """One for each formula whose results have words that no cell or literal has, as from another workbook."""
        trees, first = self._contents.trees, dict[Formula, Note]()
        makers = {formula for formula, tree in trees.items() if self._contents.sort(tree, formula) & Sort.MADE}
        words = re.compile(r"[A-Za-z]+|[^\W\d_]")
        texts = chain((cell.shown for *_, cell in self._cells()), self._dependence.literals) if makers else ()
        known = {word.lower() for text in texts for word in words.findall(text)}
        for sheet in self._book.sheets if makers else ():
            for number, cells in sheet.rows.items():
                for column, cell in cells.items():
                    if cell.formula in makers and not re.fullmatch(r"#.*|[-+.\dEe]+", cell.shown):
                        is_linked = cell.formula and re.search(r"\[\d+\]|\.xls", cell.formula.text)
                        if cell.formula and (is_linked or not known.issuperset(words.findall(cell.shown.lower()))):
                            place = f"{sheet.name}!{reference(number, column)}"
                            first.setdefault(cell.formula, Note(place, cell.shown, _RESULT))
        return (note for note in first.values() if has_letters(note.source))

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        unread = iter(translations)
        # By value, and by the tagged text of a cell with mixed formats. The first translation of each counts.
        offered, tagged = dict[str, str](), dict[str, str]()
        for cell in self._values():
            if (translation := next(unread)) != cell.source:
                if cell.tagged:
                    translation = _spaced_like(cell.shown, TAG.sub("", tagged.setdefault(cell.tagged, translation)))
                offered.setdefault(cell.shown, translation)
        names = {
            name: new for name, new in zip(self._names, islice(unread, len(self._names)), strict=True) if new != name
        }
        renaming = Renaming(offered, self._dependence, self._limits(), edition)
        renaming.name_sheets(list(self._book.tabs.values()), names, self._mentions(names))
        rewriter = Rewriter(self._book, self._contents, renaming, tagged, edition)
        position = sum(1 for _ in self._values()) + len(self._names)
        for part in self._patched(rewriter.parts, []):
            rewriter.fit_shapes(part, apply_patches(part, unread, position, edition))
            position += len(part.patches)
        values = chain(offered, self._dependence.uses)
        data = rewriter.write(self._charts, values, self._changing_cells(), is_whole=self._chosen.is_whole)
        self._pass_on_remarks(renaming, rewriter, edition)
        return data

    def _values(self) -> Iterator[Cell]:
        return chain((cell for *_, cell in self._cells()), (Cell(one.text) for one in self._further_values))

    def _changing_cells(self) -> "set[tuple[int, int, int]] | None":
        """None for all. Besides the chosen ones, they are those that formulas compare."""
        if not self._chosen.columns:
            return None
        compared = (
            (sheet.index, number, column)
            for sheet in self._book.sheets
            for number, cells in sheet.rows.items()
            for column, cell in cells.items()
            if cell.shown.lower() in self._dependence.uses and self._dependence.is_compared(sheet.index, number, column)
        )
        return {*compared, *(found[:3] for found in self._cells())}

    def _pass_on_remarks(self, renaming: Renaming, rewriter: Rewriter, edition: Edition) -> None:
        """A value is flagged where it first stands."""
        flags, position = rewriter.flags | renaming.flags, 0
        for position, cell in enumerate(self._values(), 1):
            if flags and (flag := flags.pop(cell.shown.lower(), None)):
                edition.remarks[position - 1] = flag
        for at, name in enumerate(self._names, position):
            if name in renaming.sheet_flags:
                edition.remarks[at] = renaming.sheet_flags[name]

    def _limits(self) -> Limits:
        def all_of(name: str) -> Iterator[Element]:
            return (element for part in self._parts for element in part.root.iter(f"{{*}}{name}"))

        lists = [[item.lower() for item in items] for element in all_of("formula1") if (items := list_items(element))]
        groups = [(items, MAX_LITERAL + 1 - len(items)) for items in lists]
        for formula in (formula for formula in self._contents.trees if len(formula.text) > _MAX_FORMULA // 8):
            texts = [text.replace('""', '"').lower() for text in re.findall(r'"((?:[^"]|"")*+)"', formula.text)]
            # Longer names of sheets and columns need room too.
            rest = len(formula.text) - sum(map(len, texts)) + 30 * (formula.text.count("!") + formula.text.count("["))
            groups.append((texts, _MAX_FORMULA - rest))
        headers = {unescaped(column.get("name", "")).lower() for column in all_of("tableColumn")}
        return Limits(headers, groups, set(chain(*lists)), next(iter(self._contents.unreadable), None))

    def _mentions(self, names: Iterable[str]) -> dict[str, Formula]:
        """The sheets that a part refers to which is not written anew, such as a control or a connection."""
        package, known = self._book.package, {part.name for part in self._parts} | {self._book.part("sharedStrings")}
        found = {}
        for part in package.names if names else ():
            is_ours = part in known or part.startswith(("docprops/", "xl/externallinks/"))
            if not is_ours and part.endswith((".xml", ".vml", ".rels")):
                text = package.read(part).decode("utf-8", "replace")
                for name in (name for name in names if f"{name}!" in text or f"{name}'!" in text):
                    found[name] = Formula(f"{name}!", part, Area(0, 0, 0, 0, 0), (0, 0))
        return found


def _spaced_like(text: str, translation: str) -> str:
    return text.replace(text.strip(), translation.strip(), 1)
