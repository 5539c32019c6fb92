"""A web page, or a chapter of a book. Tags, scripts and indentation stay as they were written."""

import re
from collections.abc import Iterable, Iterator, Sequence

from inference.core.languages import Language
from inference.formats.declared_encoding import declare_utf8, declared_encoding, declares_encoding
from inference.formats.document import Edition
from inference.formats.markup.direction import directed_style
from inference.formats.markup.html_text import HtmlReader
from inference.formats.markup_tokens import attributes, pieces
from inference.formats.spliced import Part, SplicedText, splice

_HEAD = re.compile(r"<head(?:\s[^<>]{0,2000})?>", re.I)
_HEAD_SIZE = 20_000


class HtmlFile(SplicedText):
    def __init__(self, data: bytes, encoding: str = "", *, is_xml: bool = False) -> None:
        super().__init__(data, encoding or declared_encoding(data))
        self._is_xml = is_xml or self.text.startswith("<?xml")
        self._was_unicode = self.text.encode() == data and not self.text.isascii()
        HtmlReader(self, "<br/>" if self._is_xml else "<br>").read(0, len(self.text))

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        changes = self.changes(translations, edition)
        if changes and not edition.bilingual:
            changes += self._new_language(edition.language)
        text = declare_utf8(splice(self.text, changes))
        is_declared = self._is_xml or self.has_mark or declares_encoding(text)
        if not (is_declared or self._was_unicode or text.isascii()):
            # Without this a browser would read the new letters in the local code page.
            text = _HEAD.sub(r'\g<0><meta charset="utf-8">', text, count=1)
        return self.encode(text)

    def _new_language(self, language: Language) -> Iterator[tuple[slice, Sequence[Part]]]:
        direction = '"rtl"' if language.is_right_to_left else '"ltr"'
        for tag in pieces(self.text, 0, min(len(self.text), _HEAD_SIZE)):
            if (tag.kind, tag.name) == ("start", "html"):
                tag_attributes = attributes(self.text, tag)
                yield from (
                    (tag_attributes[name].span, [f'"{language.code}"'])
                    for name in ("lang", "xml:lang")
                    if name in tag_attributes
                )
                if language.is_right_to_left and "dir" not in tag_attributes:
                    yield slice(tag.span.stop - 1, tag.span.stop - 1), [f" dir={direction}"]
            if tag.kind == "start" and tag.name in ("html", "body") and (own := attributes(self.text, tag).get("dir")):
                yield own.span, [direction]
            if (tag.kind, tag.name) == ("other", "style") and self._is_xml:
                yield tag.span, [directed_style(self.text[tag.span], language)]
            if tag.name == "body":
                return
