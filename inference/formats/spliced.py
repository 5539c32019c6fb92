"""A text file in which only the translated stretches are written anew."""

import codecs
import io
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from inference.core.segment import Note, Segment
from inference.formats.document import Edition, WholeDocument, has_letters
from inference.formats.encoding import decode
from inference.formats.inline import Inline, Token
from inference.formats.whole_words import WholeWords

LINE_END = re.compile(r"\r\n|\n|\r")
# Scripts that are written without spaces, so that a line may break anywhere.
_UNSPACED = re.compile(r"[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")

# New text, or a stretch of the original with whatever changes lie within it.
Part = str | slice


@dataclass(frozen=True, slots=True)
class Slot:
    segment: Segment
    span: slice
    render: Callable[[str, Edition], Sequence[Part]]


class SplicedText(WholeDocument):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        self.text = decode(data, encoding)
        self.has_mark = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.newline = found[0] if (found := LINE_END.search(self.text)) else "\n"
        self.slots: list[Slot] = []
        self.skipped: list[Note] = []
        self._counted, self._line = 0, 1

    @property
    def segments(self) -> list[Segment]:
        return [slot.segment for slot in self.slots]

    def line_at(self, offset: int) -> int:
        """Counts on from the last call, so that reading a file from its start takes one pass."""
        low, high = sorted((self._counted, offset))
        self._line += self.text.count(self.newline[-1], low, high) * (1 if offset > self._counted else -1)
        self._counted = offset
        return self._line

    def place_at(self, offset: int) -> str:
        return f"line {self.line_at(offset)}"

    def add_paragraph(
        self, span: slice, tokens: Iterable[Token], write: Callable[[list[Token]], Sequence[Part]], place: str = ""
    ) -> None:
        tokens = list(tokens)
        words = WholeWords(tokens) if len(tokens) > 2 else None
        inline = Inline(words.tokens if words else tokens)
        if has_letters(inline.text):

            def render(translation: str, edition: Edition) -> Sequence[Part]:
                restored = inline.restore(translation, bilingual=edition.bilingual)
                return write(words.restore(restored, bilingual=edition.bilingual) if words else restored)

            self.slots.append(Slot(Segment(place or self.place_at(span.start), inline.text), span, render))

    def skip(self, offset: int, text: str, reason: str) -> None:
        if has_letters(text):
            self.skipped.append(Note(self.place_at(offset), text.strip()[:200], reason))

    def changes(self, translations: Iterable[str], edition: Edition) -> list[tuple[slice, Sequence[Part]]]:
        pairs = zip(self.slots, translations, strict=True)
        return [(slot.span, slot.render(text, edition)) for slot, text in pairs if text != slot.segment.text]

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        return self.encode(self.rewritten(translations, edition))

    def rewritten(self, translations: Iterable[str], edition: Edition) -> str:
        return splice(self.text, self.changes(translations, edition))

    def replaced(self, changes: Iterable[tuple[slice, str]]) -> bytes:
        """The file with changes that come in order and do not nest, so that none has to be kept."""
        output, position = io.StringIO(), 0
        for span, new in changes:
            output.write(self.text[position : span.start] + new)
            position = span.stop
        output.write(self.text[position:])
        return self.encode(output.getvalue())

    def encode(self, text: str) -> bytes:
        return text.encode("utf-8-sig" if self.has_mark else "utf-8")


def splice(text: str, changes: Iterable[tuple[slice, Sequence[Part]]]) -> str:
    ordered = sorted(changes, key=lambda change: (change[0].start, change[0].stop > change[0].start, -change[0].stop))
    starts = [span.start for span, _ in ordered]

    def pieces(position: int, stop: int, first: int) -> Iterator[str]:
        for index in range(max(first, bisect_left(starts, position)), len(ordered)):
            span, parts = ordered[index]
            if span.start > stop or (first and span.start == stop):
                break
            if span.start >= position and span.stop <= stop:
                yield text[position : span.start]
                for part in parts:
                    yield from [part] if isinstance(part, str) else pieces(part.start, part.stop, index + 1)
                position = span.stop
        yield text[position:stop]

    return "".join(pieces(0, len(text), 0))


def lines_of(text: str) -> Iterator[tuple[int, str]]:
    """Each line's offset and text, without its ending."""
    start = 0
    for ending in LINE_END.finditer(text):
        yield start, text[start : ending.start()]
        start = ending.end()
    if start < len(text):
        yield start, text[start:]


def wrap_gap(before: str, after: str) -> str:
    """What a line break stands for, where it only wraps a sentence."""
    return "" if _UNSPACED.match(before[-1:]) and _UNSPACED.match(after[:1]) else " "
