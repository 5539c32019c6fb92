"""A piece of HTML or XML from a request. Unlike a page, it gains no declaration of its encoding or language."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from inference.core.message import Message
from inference.formats.markup.html_text import HtmlReader
from inference.formats.markup.xml_text import XmlReader
from inference.formats.markup_tokens import Attribute, Piece
from inference.formats.spliced import SplicedText

# WooCommerce exports a line break as a backslash and an n.
_LINE_END = re.compile(r"(?:[\r\n]|(?<![:\\])\\n)+")
_IGNORED = Message("The request lists this tag as not to be translated.", "请求中指明此标签不翻译。")


class Markup(NamedTuple):
    # "html" or "xml".
    kind: str
    # Tags whose contents stay as they are, tags that end a sentence, and tags that never do. In lower case.
    ignored: Collection[str] = ()
    splitting: Collection[str] = ()
    joining: Collection[str] = ()
    # Whether a line break ends a paragraph, as it does in WordPress and in the messages of a program.
    keeps_lines: bool = False


class Snippet(SplicedText):
    def __init__(self, text: str, markup: Markup) -> None:
        super().__init__(b"", "utf-8")
        self.text = text
        if markup.kind == "xml":
            XmlReader(self, markup.ignored, keeps_lines=markup.keeps_lines).read(markup.splitting, markup.joining)
        else:
            _Reader(self, markup).read(0, len(text))


class _Reader(HtmlReader):
    def __init__(self, file: SplicedText, markup: Markup) -> None:
        super().__init__(file)
        self._markup = markup

    def _add_text(self, span: slice) -> None:
        start = span.start
        for line_end in _LINE_END.finditer(self._file.text, start, span.stop) if self._markup.keeps_lines else ():
            super()._add_text(slice(start, line_end.start()))
            self._finish()
            start = line_end.end()
        super()._add_text(slice(start, span.stop))

    def _is_inline(self, name: str) -> bool:
        return name not in self._markup.splitting and (super()._is_inline(name) or name in self._markup.joining)

    def _reason_to_keep(self, tag: Piece, tag_attributes: Mapping[str, Attribute]) -> str | None:
        return _IGNORED if tag.name in self._markup.ignored else super()._reason_to_keep(tag, tag_attributes)

    def _add_attributes(self, tag: Piece, tag_attributes: Mapping[str, Attribute]) -> None:
        if tag.name not in self._markup.ignored:
            super()._add_attributes(tag, tag_attributes)
