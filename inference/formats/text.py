"""Plain text: one segment a line."""

import io
from collections.abc import Iterable, Iterator

from inference.core.segment import Segment
from inference.formats.document import Edition, WholeDocument
from inference.formats.spliced import SplicedText, lines_of


class TextFile(WholeDocument):
    """It keeps nothing for each line, so that a long list takes little more memory than its text."""

    def __init__(self, data: bytes, encoding: str = "") -> None:
        self._file = SplicedText(data, encoding)
        self.skipped = []

    @property
    def segments(self) -> Iterator[Segment]:
        lines = enumerate(lines_of(self._file.text), 1)
        return (Segment(f"line {number}", line) for number, (_, line) in lines if line.strip())

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        text, output, position = self._file.text, io.StringIO(), 0
        filled = (entry for entry in lines_of(text) if entry[1].strip())
        for (start, line), translation in zip(filled, translations, strict=True):
            kept = line + self._file.newline if edition.bilingual and translation != line else ""
            output.write(text[position:start] + kept + translation)
            position = start + len(line)
        output.write(text[position:])
        return self._file.encode(output.getvalue())
