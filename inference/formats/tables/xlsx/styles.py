"""How cells look, and further styles for those that have to wrap or need another font."""

import copy
from functools import cached_property
from typing import NamedTuple

from inference.core.languages import Language
from inference.formats.ooxml.fonts import font_for_cell
from inference.formats.ooxml.measuring import Font
from inference.formats.package import Content, Element, number_in, tag_like
from inference.formats.tables.xlsx.book import Book

_MOST_STYLES = 65_000
_ON = ("1", "true")


class Look(NamedTuple):
    font: Font = Font("Calibri", 11)
    wraps: bool = False
    # Whether a text that is too long goes on over empty cells to its right.
    spills: bool = True
    # It is turned, or shrinks by itself.
    is_special: bool = False
    indent: float = 0


class Styles:
    def __init__(self, book: Book, root: Element | None = None) -> None:
        self._book, self._name = book, book.part("styles")
        self._given, self._is_changed = root, False
        self._variants: dict[tuple[int, bool, Language], int] = {}
        self._looks: dict[int, Look] = {}

    @cached_property
    def _root(self) -> Element | None:
        is_there = self._name in self._book.package.names
        return self._book.package.parse(self._name) if self._given is None and is_there else self._given

    def _entry(self, listing: str, number: float) -> Element | None:
        holder = None if self._root is None else self._root.find(f"{{*}}{listing}")
        return holder[int(number)] if holder is not None and 0 <= number < len(holder) else None

    def _add(self, listing: str, entry: Element) -> int:
        assert self._root is not None
        holder, self._is_changed = self._root.find(f"{{*}}{listing}"), True
        holder.append(entry)
        holder.set("count", str(len(holder)))
        return len(holder) - 1

    def look(self, style: int) -> Look:
        if style not in self._looks:
            entry = self._entry("cellXfs", style)
            self._looks[style] = Look() if entry is None else self._look_of(entry)
        return self._looks[style]

    def _look_of(self, entry: Element) -> Look:
        element, font = self._entry("fonts", number_in(entry, "fontId")), Look().font
        if element is not None:
            name, bold = element.find("{*}name"), element.find("{*}b")
            is_bold = bold is not None and bold.get("val", "1") in _ON
            font = Font(
                "" if name is None else name.get("val", ""), number_in(element.find("{*}sz"), "val", 11), is_bold
            )
        found = entry.find("{*}alignment")
        said = {} if found is None else found.attrib
        is_boxed = number_in(entry, "borderId") or number_in(entry, "fillId")
        return Look(
            font,
            said.get("wrapText") in _ON or said.get("horizontal") in ("justify", "distributed"),
            said.get("horizontal", "left") in ("left", "general") and not is_boxed,
            said.get("shrinkToFit") in _ON or said.get("textRotation", "0") != "0",
            number_in(found, "indent") * font.size * 0.8,
        )

    def variant(self, style: int, language: Language, *, wraps: bool) -> int:
        """A style like this one, in a font that suits the language. It is the same one if that does."""
        if (style, wraps, language) not in self._variants:
            self._variants[style, wraps, language] = self._new_variant(style, language, wraps)
        return self._variants[style, wraps, language]

    def _new_variant(self, style: int, language: Language, wraps: bool) -> int:
        old, look = self._entry("cellXfs", style), self.look(style)
        if old is None or len(old.getparent()) >= _MOST_STYLES:
            return style
        entry, font = copy.deepcopy(old), copy.deepcopy(self._entry("fonts", number_in(old, "fontId")))
        has_new_font = font is not None and font_for_cell(font, language)
        if has_new_font:
            entry.attrib.update({"fontId": str(self._add("fonts", font)), "applyFont": "1"})
        if wraps and not look.wraps:
            if entry.find("{*}alignment") is None:
                entry.insert(0, entry.makeelement(tag_like(entry, "alignment")))
            entry.find("{*}alignment").set("wrapText", "1")
            entry.set("applyAlignment", "1")
        return self._add("cellXfs", entry) if has_new_font or (wraps and not look.wraps) else style

    def changed(self) -> dict[str, Content]:
        return {self._name: self._root} if self._is_changed else {}
