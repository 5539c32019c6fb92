"""A piece of HTML or XML from a request. Unlike a page, it gains no declaration of its encoding or language."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from inference.core.message import Message
from inference.formats.markup.html_text import HtmlReader
from inference.formats.markup_tokens import Attribute, Piece, pieces
from inference.formats.spliced import SplicedText

# WooCommerce exports a line break as a backslash and an n.
_LINE_END = re.compile(r"(?:[\r\n]|\\n)+")
_IGNORED = Message("The request lists this tag as not to be translated.", "请求中指明此标签不翻译。")


class Markup(NamedTuple):
    # "html" or "xml".
    kind: str
    # Tags whose contents stay as they are, tags that end a sentence, and tags that never do. In lower case.
    ignored: Collection[str] = ()
    splitting: Collection[str] = ()
    joining: Collection[str] = ()


class Snippet(SplicedText):
    def __init__(self, text: str, markup: Markup, *, keeps_lines: bool = False) -> None:
        """Where it `keeps_lines`, a line break ends a paragraph, as it does in WordPress."""
        super().__init__(b"", "utf-8")
        self.text = text
        _Reader(self, markup, keeps_lines).read(0, len(text))


class _Reader(HtmlReader):
    def __init__(self, file: SplicedText, markup: Markup, keeps_lines: bool) -> None:
        self._markup, self._is_xml, self._keeps_lines = markup, markup.kind == "xml", keeps_lines
        super().__init__(file, "\n" if self._is_xml else "<br>")
        self._within_sentences = _beside_text(file.text) if self._is_xml else set()

    def _add_text(self, span: slice) -> None:
        start = span.start
        for line_end in _LINE_END.finditer(self._file.text, start, span.stop) if self._keeps_lines else ():
            super()._add_text(slice(start, line_end.start()))
            self._finish()
            start = line_end.end()
        super()._add_text(slice(start, span.stop))

    def _is_inline(self, name: str) -> bool:
        usual = name in self._within_sentences if self._is_xml else super()._is_inline(name)
        return name not in self._markup.splitting and (usual or name in self._markup.joining)

    def _reason_to_keep(self, tag: Piece, tag_attributes: Mapping[str, Attribute]) -> str | None:
        if tag.name in self._markup.ignored:
            return _IGNORED
        return None if self._is_xml else super()._reason_to_keep(tag, tag_attributes)

    def _add_attributes(self, tag: Piece, tag_attributes: Mapping[str, Attribute]) -> None:
        if not self._is_xml and tag.name not in self._markup.ignored:
            super()._add_attributes(tag, tag_attributes)


def _beside_text(text: str) -> set[str]:
    """The names of the tags that are part of a sentence.

    XML has no list of inline tags. Those that share a parent with text are taken as such.
    """
    children: list[set[str]] = [set()]
    has_text, found = [False], set()
    for piece in pieces(text, 0, len(text)):
        if piece.kind == "text":
            has_text[-1] |= not text[piece.span].isspace()
        elif piece.kind in ("start", "empty"):
            children[-1].add(piece.name)
        if has_text[-1]:
            found |= children[-1]
            children[-1].clear()
        if piece.kind == "start":
            children.append(set())
            has_text.append(piece.name in found)
        elif piece.kind == "end" and len(children) > 1:
            del children[-1], has_text[-1]
    return found
