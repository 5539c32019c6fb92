"""Android's string resources."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.segment import KeyPath
from inference.formats.declared_encoding import declare_utf8, declared_encoding, xml_as_utf8
from inference.formats.document import has_letters
from inference.formats.inline import Inline, Mark, Token
from inference.formats.markup_tokens import pieces
from inference.formats.package import parse_xml
from inference.formats.strings.plurals import PluralForms
from inference.formats.strings.printf import numbered
from inference.formats.strings.values import IS_DATA, MARKED, Value, ValuesFile, is_marked, segments_of
from inference.formats.strings.wording import Sentence, Written, is_time_pattern
from inference.formats.strings.xml_spans import Span, elements_of

_ESCAPES = {"n": "\n", "t": "\t"}
_TEXT = re.compile(r'\\u([0-9A-Fa-f]{4})|\\(.)|(")|([ \t\r\n]+)', re.DOTALL)
_REFERENCE = re.compile(r"\s*[@?][\w.:+*]*/?[\w.]+\s*")
_CDATA = "<![CDATA["
_COUNT = re.compile(r"<xliff:g\b[^<>]*>(%[\d$,]*d)</xliff:g>")


class _Content:
    """What stands in a string or an item, as it is written there."""

    def __init__(self, written: str) -> None:
        self._written, self._is_quoted = written, False
        self._inline = Inline(self._tokens(written.strip(" \t\r\n")))
        self.sentences = [Sentence("", self._inline.text)] if has_letters(self._inline.text) else []

    def _tokens(self, text: str, *, is_raw: bool = False) -> Iterator[Token]:
        kept: int | None = None
        for piece in pieces(text, 0, len(text)):
            written = text[piece.span]
            if piece.name == "xliff:g" and piece.kind != "empty":
                if piece.kind == "end" and kept is not None:
                    yield Mark("atom", text[kept : piece.span.stop], is_word=True)
                kept = piece.span.start if piece.kind == "start" else None
            elif kept is not None:
                continue
            elif written.startswith(_CDATA) and not is_raw:
                yield Mark("start", _CDATA, _CDATA)
                yield from self._tokens(written[len(_CDATA) : -3], is_raw=True)
                yield Mark("end", "]]>", _CDATA)
            elif piece.kind == "text":
                yield self._plain(written if is_raw else html.unescape(written))
            else:
                yield Mark(
                    "start" if piece.kind == "start" else "end" if piece.kind == "end" else "atom", written, piece.name
                )

    def _plain(self, text: str) -> str:
        def plain(found: re.Match[str]) -> str:
            self._is_quoted ^= bool(found[3])
            if found[4]:
                return found[4] if self._is_quoted else " "
            return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2] or "")

        return _TEXT.sub(plain, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def write(self, translations: Sequence[str], language: Language) -> Written:
        parts, is_raw = [], False
        for token in self._inline.restore(translations[0] if translations else self._inline.text):
            if isinstance(token, Mark):
                is_raw = token.kind == "start" if token.key == _CDATA else is_raw
                parts.append(token.value)
                continue
            text = re.sub(r"""[\\'"]""", r"\\\g<0>", token).replace("\n", "\\n").replace("\t", "\\t")
            text = re.sub(r"(?<= ) |[\x00-\x1f\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04X}", text)
            parts.append(
                text.replace("]]>", "]]\\u003E")
                if is_raw
                else text.replace("&", "&amp;").replace("<", "&lt;").replace("]]>", "]]&gt;")
            )
        return Written(
            re.sub(r"^[@?]|^ | $", lambda found: "\\u0020" if found[0] == " " else "\\" + found[0], "".join(parts))
        )


class AndroidStrings(ValuesFile):
    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        if parse_xml(xml_as_utf8(data, encoding), "the file").tag != "resources":
            raise InputError(
                "Of XML files, only Android's string resources are read. This one has no <resources>.",
                "XML 文件中只支持 Android 的字符串资源，此文件没有 <resources>。",
            )
        super().__init__(data, encoding or declared_encoding(data), targets)
        for element in elements_of(self.text)[0].children:
            name = element.attributes.get("name", "")
            path = (f"{element.name} {name} {element.attributes.get('product', '')}".strip(),)
            self.entries[path] = element.entry
            if element.name not in ("string", "string-array", "plurals"):
                continue
            if element.attributes.get("translatable") == "false" or is_marked(element.comment):
                self.skip(element.entry.start, self.text[element.content], MARKED)
            elif element.name == "plurals":
                self._add_plurals(element, name, path)
            elif element.name == "string":
                self._add(element, name, path, element.comment)
            for index, item in enumerate(element.children if element.name == "string-array" else ()):
                if element.attributes.get("translatable") != "false" and not is_marked(element.comment):
                    self._add(item, f"{name}[{index}]", (*path, index), item.comment or element.comment)

    def _add(self, element: Span, place: str, path: KeyPath, comment: str) -> None:
        written = self.text[element.content]
        if (
            _REFERENCE.fullmatch(written)
            or is_time_pattern(written)
            or element.attributes.get("translatable") == "false"
        ):
            self.skip(element.entry.start, written, IS_DATA)
            return
        content = _Content(written)
        self.keep(
            Value(element.content, segments_of(content, place, path, comment), content, partial(numbered, written))
        )

    def _add_plurals(self, element: Span, name: str, path: KeyPath) -> None:
        items = {item.attributes.get("quantity", ""): item for item in element.children}
        self.entries |= {(*path, quantity): item.entry for quantity, item in items.items()}
        written = {quantity: self.text[item.content] for quantity, item in items.items()}
        if "other" not in items or not self.targets or any(map(_REFERENCE.fullmatch, written.values())):
            for quantity, item in items.items():
                self._add(item, f"{name} ({quantity})", (*path, quantity), element.comment)
            return
        # The model is to see the count, so that is taken out of the tag that hides it, and put back after.
        tagged = _COUNT.search(written["other"])
        sources = {quantity: _COUNT.sub(r"\1", text) if tagged else text for quantity, text in written.items()}
        first, last = element.children[0].entry, element.children[-1].entry

        def spell(texts: Mapping[str, str]) -> str:
            whole = {
                quantity: text.replace(tagged[1], tagged[0], 1) if tagged else text for quantity, text in texts.items()
            }
            lines = (
                f'<item quantity="{quantity}">{numbered(written["other"], text)}</item>'
                for quantity, text in whole.items()
            )
            return self.outline().separator(last).join(lines)

        forms = PluralForms(sources, self.targets, wording=_Content)
        self.keep(Value(slice(first.start, last.end), segments_of(forms, name, path, element.comment), forms, spell))

    def encode(self, text: str) -> bytes:
        return super().encode(declare_utf8(text))
