"""EPUB 2 and 3: the chapters, the table of contents, and the book's title and description."""

import html
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from urllib.parse import unquote

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.message import Message
from inference.core.segment import Note, Segment
from inference.formats.declared_encoding import declare_utf8, declared_encoding
from inference.formats.document import Edition, WholeDocument, has_letters
from inference.formats.markup.direction import directed_book, directed_style, is_vertical, stays_vertical
from inference.formats.markup.html import HtmlFile
from inference.formats.markup_tokens import pieces
from inference.formats.package import Package, damaged
from inference.formats.spliced import Part, Slot, SplicedText

_DRAWN = Message("Text in drawings is not translated.", "图形中的文字未翻译。")


class _Labels(SplicedText):
    """An XML file in which only some elements hold text for readers."""

    def __init__(self, data: bytes, names: Collection[str]) -> None:
        super().__init__(data, declared_encoding(data))
        self._languages = []
        for tag, content in pairwise(pieces(self.text, 0, len(self.text))):
            name, text = tag.name.rpartition(":")[2], html.unescape(self.text[content.span]).strip()
            if (tag.kind, content.kind) == ("start", "text") and has_letters(text):
                if name in names:
                    segment = Segment(self.place_at(tag.span.start), " ".join(text.split()))
                    self.slots.append(Slot(segment, content.span, lambda new, _: [html.escape(new, quote=False)]))
                elif name == "language":
                    self._languages.append(content.span)

    def changes(self, translations: Iterable[str], edition: Edition) -> list[tuple[slice, Sequence[Part]]]:
        new_language = [(span, [edition.language.code]) for span in self._languages[:1] if not edition.bilingual]
        return [*super().changes(translations, edition), *new_language]

    def encode(self, text: str) -> bytes:
        return super().encode(declare_utf8(text))


class Epub(WholeDocument):
    def __init__(self, data: bytes) -> None:
        self._package = package = Package(data)
        root = next(package.parse("meta-inf/container.xml").iter("{*}rootfile"), None)
        if root is None:
            raise damaged("it names no contents")
        main = root.get("full-path", "").lower()
        book, locked = package.parse(main), self._locked()
        order = {entry.get("idref"): number for number, entry in enumerate(book.iter("{*}itemref"))}
        self._parts: dict[str, SplicedText] = {main: _Labels(package.read(main), ("title", "description"))}
        self.skipped = []
        for item in sorted(book.iter("{*}item"), key=lambda item: order.get(item.get("id"), len(order))):
            name = posixpath.normpath(posixpath.join(posixpath.dirname(main), unquote(item.get("href", "")))).lower()
            kind = item.get("media-type", "")
            if name not in package.names or name in self._parts or not re.search("html|dtbncx|svg", kind):
                continue
            if name in locked:
                raise InputError(
                    "The book is encrypted (DRM), so its text cannot be read.", "这本书已加密（DRM），无法读取。"
                )
            if "svg" in kind:
                self.skipped += [Note(name, "", _DRAWN)] if b"<text" in package.read(name) else []
            elif "dtbncx" in kind:
                self._parts[name] = _Labels(package.read(name), ("text",))
            else:
                self._parts[name] = HtmlFile(package.read(name), is_xml=True)
                self.skipped += [replace(note, place=_place(name, note.place)) for note in self._parts[name].skipped]

    def _locked(self) -> set[str]:
        """Books without DRM list their fonts here too."""
        if "meta-inf/encryption.xml" not in self._package.names:
            return set()
        listing = self._package.parse("meta-inf/encryption.xml")
        return {unquote(entry.get("URI", "")).lower() for entry in listing.iter("{*}CipherReference")}

    @property
    def segments(self) -> list[Segment]:
        return [
            segment._replace(place=_place(name, segment.place))
            for name, part in self._parts.items()
            for segment in part.segments
        ]

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        unread = iter(translations)
        by_part = {name: list(islice(unread, len(part.slots))) for name, part in self._parts.items()}
        changed = {
            name for name, part in self._parts.items() if by_part[name] != [segment.text for segment in part.segments]
        }
        if changed:
            changed.add(next(iter(self._parts)))  # it states the language
        written = {name: self._parts[name].rewrite(by_part[name], edition) for name in changed}
        return self._package.write(
            written | (self._redirected(written, edition.language) if changed and not edition.bilingual else {})
        )

    def _redirected(self, written: Mapping[str, bytes], language: Language) -> dict[str, bytes]:
        """The styles and the list of contents, as the language is written."""
        main, package = next(iter(self._parts)), self._package
        styles = {name: package.read(name).decode("latin-1") for name in package.names if name.endswith(".css")}
        was_vertical = any(map(is_vertical, (*styles.values(), *(part.text for part in self._parts.values()))))
        changed = {
            name: new.encode("latin-1") for name, css in styles.items() if (new := directed_style(css, language)) != css
        }
        if stays_vertical(language, was_vertical=was_vertical):
            return changed
        return changed | {main: directed_book(written[main].decode(), language).encode()}


def _place(name: str, place: str) -> str:
    return f"{posixpath.basename(name)}, {place}"
