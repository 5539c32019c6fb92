"""The paragraphs of an OpenDocument file, whether text, spreadsheet or presentation."""

import re
from collections.abc import Hashable, Iterator
from functools import partial

from lxml import etree

from inference.formats.document import Edition
from inference.formats.inline import Mark, Token
from inference.formats.mixed import append_text, around, read_mixed, write_mixed
from inference.formats.package import Element
from inference.formats.patched import Patch, paragraph_patch

_OASIS = "{urn:oasis:names:tc:opendocument:xmlns:"
TEXT, TABLE, OFFICE, STYLE, DRAW = (f"{_OASIS}{name}:1.0}}" for name in ("text", "table", "office", "style", "drawing"))
PARAGRAPHS = (f"{TEXT}p", f"{TEXT}h")

_UNSEEN = re.compile(r"\}(?:rsid|(?:language|country|script|rfc-language-tag)(?:-asian|-complex)?)$")
_RANGE = re.compile(r"(bookmark|reference-mark)-(start|end)")
_PAGE_FIELDS = ("page-number", "page-count", "sheet-name", "date", "time")
_BLANKS = re.compile(r"[ \t\r\n]+")
_MAX_SPACES = 1000


def count(element: Element, name: str) -> int:
    value = element.get(name, "")
    return max(int(value), 1) if value.isdecimal() and len(value) < 10 else 1


class OdfText:
    def __init__(self, root: Element) -> None:
        # LibreOffice starts a new span, with a new style, wherever text was typed on another day.
        self._looks: dict[str, Hashable] = {}
        for style in root.iterfind(f"{OFFICE}automatic-styles/{STYLE}style"):
            shown = sorted(item for properties in style for item in properties.items() if not _UNSEEN.search(item[0]))
            parent = style.get(f"{STYLE}parent-style-name")
            self._looks[style.get(f"{STYLE}name")] = (*shown, parent) if parent else tuple(shown)

    def patch(self, paragraph: Element, place: str) -> list[Patch]:
        tokens: list[Token] = []
        for token in filter(None, self._read(paragraph)):
            if tokens and _is_seam(tokens[-1], token):
                tokens.pop()
            else:
                tokens.append(token)
        return paragraph_patch(place, tokens, partial(_write, paragraph))

    def _read(self, element: Element) -> Iterator[Token]:
        return read_mixed(element, self._read_child, partial(_BLANKS.sub, " "))

    def _read_child(self, child: Element) -> Iterator[Token]:
        name = child.tag.removeprefix(TEXT)
        if name in ("s", "tab", "line-break"):
            yield {"s": " " * min(count(child, f"{TEXT}c"), _MAX_SPACES), "tab": "\t", "line-break": "\n"}[name]
        elif name in ("span", "a", "meta"):
            start, end = around(child, is_unique=name == "meta")
            if name == "span":
                style = child.get(f"{TEXT}style-name", ())
                start.key = end.key = self._looks.get(style, style)
            yield from self._read(child) if start.key == () else (start, *self._read(child), end)
        elif edge := _RANGE.fullmatch(name):
            key = (edge[1], child.get(f"{TEXT}name"))
            yield Mark("start" if edge[2] == "start" else "end", child, key, is_unique=True)
        elif name != "soft-page-break":
            # A field holds nothing but the text that it shows.
            is_field = not len(child) and (bool(child.text) or name in _PAGE_FIELDS)
            shown = (child.text or "") if is_field else ""
            yield Mark("atom", child, is_word=is_field, is_unique=name not in _PAGE_FIELDS, shown=shown)


def _is_seam(last: Token, token: Token) -> bool:
    """Whether one span ends where another that looks the same starts."""
    if isinstance(last, str) or isinstance(token, str):
        return False
    return (last.kind, token.kind) == ("end", "start") and token.is_firm and last.key == token.key


def _write(paragraph: Element, tokens: list[Token], edition: Edition) -> None:
    write_mixed(paragraph, tokens, _write_text)
    holder = paragraph.getparent()
    if holder is not None:
        holder.attrib.pop(f"{OFFICE}string-value", None)  # a cell would go on using this


def _write_text(holder: Element, text: str) -> None:
    parts = re.split(r"(\t|\n|(?<= ) +)", text)
    for plain, blank in zip(parts[::2], [*parts[1::2], ""], strict=True):
        append_text(holder, plain)
        if blank in ("\t", "\n"):
            etree.SubElement(holder, TEXT + ("tab" if blank == "\t" else "line-break"))
        elif blank:
            etree.SubElement(holder, f"{TEXT}s", {f"{TEXT}c": str(len(blank))})
