"""The sentences of a stretch of HTML, found for the file that holds it."""

import html
import re
from collections.abc import Mapping

from inference.core.message import Message
from inference.core.segment import Segment
from inference.formats.document import is_description
from inference.formats.inline import Mark, Token
from inference.formats.markup_tokens import Attribute, Piece, attributes, ends_of, pieces
from inference.formats.spliced import Part, Slot, SplicedText, wrap_gap

INLINE = frozenset(
    {
        *("a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "data", "del", "dfn", "em", "font", "i", "img"),
        *("input", "ins", "mark", "nobr", "q", "rb", "ruby", "s", "small", "span", "strike", "strong", "sub", "sup"),
        *("time", "u", "wbr"),
    }
)
# Never translated: the first kind is a word of its sentence.
LITERAL = frozenset({"code", "kbd", "samp", "var", "tt", "math"})
_ASIDE = frozenset({"svg", "rt", "rp"})
_TEXT_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label", "aria-description", "label")
_TEXT_META = re.compile(r"(?:og:|twitter:)?(?:title|description|keywords)", re.I)
_ICON = re.compile(r"\b(?:material-(?:icons|symbols)|notranslate)")
_BLANKS = re.compile(r"[ \t\r\n\f]+")
# Within these, a template engine would not read &lt; as it reads <. The last are shortcodes.
_TEMPLATE = re.compile(
    r"\{\{[^{}]{0,500}\}\}|\{%[^{}]{0,500}%\}|<%[^<>]{0,500}%>"
    r"|\[(?:/[a-z][\w-]{0,40}|[a-z]+[_-][\w-]{1,40}|[a-z][\w-]{0,40} +[\w-]{1,40}=[^\[\]]{0,500})\]"
)
_CODE = Message("Code and preformatted text are not translated.", "代码和预格式化文本未翻译。")
_MARKED = Message("This is marked as not to be translated.", "此处已标明不翻译。")
_DRAWN = Message("Text in drawings and ruby is not translated.", "图形和注音中的文字未翻译。")


class HtmlReader:
    def __init__(self, file: SplicedText, line_break: str = "<br>") -> None:
        self._file, self._line_break = file, line_break
        self._tokens: list[Token] = []
        self._start = self._end = 0
        # Where a line break is not allowed, and so neither are two languages.
        self._is_one_line = False

    def read(self, start: int, stop: int) -> None:
        text = self._file.text
        found = list(pieces(text, start, stop))
        ends = ends_of(found)
        at = 0
        while at < len(found):
            piece = found[at]
            tag_attributes = attributes(text, piece) if piece.kind in ("start", "empty") else {}
            reason = self._reason_to_keep(piece, tag_attributes)
            if reason and at in ends:
                self._keep(found[at : ends[at] + 1], reason)
                at = ends[at] + 1
                continue
            if piece.kind == "text":
                self._add_text(piece.span)
            elif piece.name == "br":
                self._line_break = (
                    text[piece.span] if piece.kind == "empty" and not tag_attributes else self._line_break
                )
                self._add("\n", piece.span)
            elif self._is_inline(piece.name) or (piece.kind == "other" and not piece.name):
                self._add(_mark(piece, tag_attributes), piece.span)
            else:
                self._finish()
                self._is_one_line = piece.kind == "start" and piece.name in ("title", "option")
                if (piece.kind, piece.name) == ("other", "textarea"):
                    self._file.skip(piece.span.start, text[piece.span], _CODE)
            if tag_attributes and reason is not _MARKED:
                self._add_attributes(piece, tag_attributes)
            at += 1
        self._finish()

    def _is_inline(self, name: str) -> bool:
        return name in INLINE or name in LITERAL

    def _reason_to_keep(self, tag: Piece, tag_attributes: Mapping[str, Attribute]) -> str | None:
        # On the page as a whole, the mark only turns off the browser's offer to translate it.
        is_marked = _value(tag_attributes, "translate").lower() == "no" or _ICON.search(_value(tag_attributes, "class"))
        if is_marked and tag.name not in ("html", "body"):
            return _MARKED
        return _CODE if tag.name in LITERAL or tag.name == "pre" else _DRAWN if tag.name in _ASIDE else None

    def _keep(self, element: list[Piece], reason: str) -> None:
        span, name = slice(element[0].span.start, element[-1].span.stop), element[0].name
        shown = html.unescape("".join(self._file.text[piece.span] for piece in element if piece.kind == "text"))
        if name not in LITERAL:
            self._file.skip(span.start, shown, reason)
        if self._is_inline(name) or name in _ASIDE:
            self._add(Mark("atom", span, is_word=name not in _ASIDE, is_unique=name in _ASIDE), span)
        else:
            self._finish()

    def _add(self, token: Token, span: slice) -> None:
        if not self._tokens:
            self._start = span.start
        self._tokens.append(token)
        self._end = span.stop

    def _add_text(self, span: slice) -> None:
        text, position = self._file.text, span.start
        for template in _TEMPLATE.finditer(text, span.start, span.stop):
            self._add(_plain(text[position : template.start()]), span)
            self._add(Mark("atom", slice(*template.span()), is_word=True), span)
            position = template.end()
        self._add(_plain(text[position : span.stop]), span)

    def _finish(self) -> None:
        tokens, self._tokens = self._tokens, []
        line_break = " / " if self._is_one_line else self._line_break
        written = self._file.text[self._start : self._end] if tokens else ""
        # The indentation around a sentence stays where it is.
        before, after = (len(written) - len(strip(written, " \t\r\n\f")) for strip in (str.lstrip, str.rstrip))
        if before == len(written):
            return
        if isinstance(tokens[0], str) and before:
            tokens[0] = tokens[0].lstrip(" ")
        if isinstance(tokens[-1], str) and after:
            tokens[-1] = tokens[-1].rstrip(" ")

        def write(translated: list[Token]) -> list[Part]:
            return [
                _escape(part).replace("\n", line_break) if isinstance(part, str) else part.value for part in translated
            ]

        self._file.add_paragraph(slice(self._start + before, self._end - after), tokens, write)

    def _add_attributes(self, tag: Piece, tag_attributes: Mapping[str, Attribute]) -> None:
        names = [name for name in _TEXT_ATTRIBUTES if name in tag_attributes and tag.name not in ("link", "style")]
        if tag.name == "meta" and _TEXT_META.fullmatch(
            _value(tag_attributes, "name") or _value(tag_attributes, "property")
        ):
            names.append("content")
        if tag.name == "input" and _value(tag_attributes, "type").lower() in ("submit", "button", "reset"):
            names.append("value")
        for name in names:
            if is_description(text := _plain(_value(tag_attributes, name)).strip()) and not _TEMPLATE.search(text):
                segment = Segment(f"{self._file.place_at(tag.span.start)}, {name}", text)
                self._file.slots.append(
                    Slot(segment, tag_attributes[name].span, lambda new, _: [f'"{html.escape(new)}"'])
                )


def _value(tag_attributes: Mapping[str, Attribute], name: str) -> str:
    return tag_attributes[name].value if name in tag_attributes else ""


def _mark(piece: Piece, tag_attributes: Mapping[str, Attribute]) -> Mark:
    if piece.kind in ("start", "end"):
        return Mark(
            "start" if piece.kind == "start" else "end", piece.span, piece.name, is_unique="id" in tag_attributes
        )
    return Mark("atom", piece.span, is_unique=True)


def _plain(written: str) -> str:
    def gap(blanks: re.Match[str]) -> str:
        start, end = blanks.span()
        return wrap_gap(written[start - 1 : start], written[end : end + 1]) if "\n" in blanks[0] else " "

    return html.unescape(_BLANKS.sub(gap, written))


def _escape(text: str) -> str:
    return html.escape(text, quote=False).replace("\xa0", "&#160;")
