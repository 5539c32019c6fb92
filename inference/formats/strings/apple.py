"""Apple's `.strings` and `.stringsdict` files."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from inference.core.languages import Language
from inference.core.segment import KeyPath
from inference.formats.declared_encoding import declare_utf8, declared_encoding, xml_as_utf8
from inference.formats.document import malformed
from inference.formats.outline import Entry
from inference.formats.package import damaged, parse_xml, xml_text
from inference.formats.strings.plurals import CATEGORIES, PluralForms
from inference.formats.strings.printf import numbered
from inference.formats.strings.values import Value, ValuesFile, name_of, read_value, segments_of
from inference.formats.strings.xml_spans import Span, elements_of

_GAP = r"(?:\s++|//[^\r\n]*+|/\*.*?\*/)*+"
_STRING = r'"(?:[^"\\]++|\\.)*+"|[\w.$:/-]++'
_PAIR = re.compile(
    rf"(?P<before>{_GAP})(?:\Z|(?P<key>{_STRING}){_GAP}(?:={_GAP}(?P<value>{_STRING}){_GAP})?;)", re.DOTALL
)
_COMMENT = re.compile(r"\n\s*(?://([^\r\n]*)|/\*((?:(?!\*/).)*)\*/)[ \t]*\r?\n?[ \t]*\Z", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_SPELLINGS = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"})
_NO_COMMENT = "No comment provided by engineer."


def _plain(written: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2])

    text = re.sub(
        r"\\[Uu]([0-9A-Fa-f]{4})|\\(.)", plain, written[1:-1] if written[0] == '"' else written, flags=re.DOTALL
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _spell(before: str, source: str, text: str) -> str:
    return f'{before}"{numbered(source, text).translate(_SPELLINGS)}"'


class AppleStrings(ValuesFile):
    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        super().__init__(data, encoding, targets)
        position = 0
        while (found := _PAIR.match(self.text, position)) and found["key"]:
            key, position = _plain(found["key"]), found.end()
            # A key that stands alone is its own value.
            span = slice(*found.span("value")) if found["value"] else slice(found.end("key"), found.end("key"))
            text, said = (
                _plain(found["value"] or found["key"]),
                _COMMENT.search("\n" * (not found.start()) + found["before"][-2000:]),
            )
            comment = (said[1] or said[2] or "").replace(_NO_COMMENT, "") if said else ""
            self.entries[key,] = Entry(found.start("key"), span.start, position)
            spell = partial(_spell, "" if found["value"] else " = ", text)
            self.keep(read_value(text, key[:80], (key,), span, spell, is_text=True, comment=comment))
        if not found:
            start = position + re.match(_GAP, self.text[position:], re.DOTALL).end()  # type: ignore[union-attr]
            raise malformed("strings", self.line_at(start), 'it is not of the form "key" = "value";')


class StringsDictionary(ValuesFile):
    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        if parse_xml(xml_as_utf8(data, encoding), "the file").tag != "plist":
            raise damaged("it is not a property list")
        super().__init__(data, encoding or declared_encoding(data), targets)
        for root in elements_of(self.text)[0].children:
            self._read(root, ())

    def _pairs(self, holder: Span) -> Iterator[tuple[str, Entry, Span]]:
        for key, value in zip(holder.children[::2], holder.children[1::2], strict=False):
            yield self._text_of(key), Entry(key.entry.start, value.content.start, value.entry.end), value

    def _text_of(self, element: Span) -> str:
        return html.unescape(self.text[element.content])

    def _read(self, holder: Span, path: KeyPath) -> None:
        pairs = list(self._pairs(holder))
        self.entries |= {(*path, key): entry for key, entry, _ in pairs}
        places = [at for at, (key, _, value) in enumerate(pairs) if key in CATEGORIES and value.name == "string"]
        forms = {pairs[at][0]: pairs[at] for at in places}
        is_plural = bool(self.targets) and "other" in forms and places[-1] - places[0] == len(forms) - 1
        for key, _, value in pairs:
            if value.name == "dict":
                self._read(value, (*path, key))
            elif value.name == "string" and not key.startswith("NSStringFormat") and not (is_plural and key in forms):
                text, own = self._text_of(value), (*path, key)
                self.keep(
                    read_value(text, name_of(own), own, value.content, partial(self._escaped, text), is_text=True)
                )
        if is_plural:
            sources = {key: self._text_of(value) for key, _, value in forms.values()}
            first, last = pairs[places[0]][1], pairs[places[-1]][1]

            def spell(texts: Mapping[str, str]) -> str:
                gap = self.outline().separator(last)
                return gap.join(
                    f"<key>{name}</key>{gap}<string>{self._escaped(sources['other'], text)}</string>"
                    for name, text in texts.items()
                )

            wording = PluralForms(sources, self.targets)
            self.keep(Value(slice(first.start, last.end), segments_of(wording, name_of(path), path), wording, spell))

    def _escaped(self, source: str, text: str) -> str:
        return html.escape(xml_text(numbered(source, text)), quote=False)

    def encode(self, text: str) -> bytes:
        return super().encode(declare_utf8(text))
