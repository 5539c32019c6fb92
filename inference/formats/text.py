"""Plain text: one segment a line."""

from collections.abc import Iterable, Iterator

from inference.core.segment import Segment
from inference.formats.document import Edition, WholeDocument
from inference.formats.spliced import SplicedText, lines_of


class TextFile(WholeDocument):
    """A text file. It keeps nothing for each line, so that a long list takes little more memory than its text."""

    def __init__(self, data: bytes, encoding: str = "") -> None:
        self._file = SplicedText(data, encoding)
        self.skipped = []

    @property
    def segments(self) -> Iterator[Segment]:
        lines = enumerate(lines_of(self._file.text), 1)
        return (Segment(f"line {number}", line) for number, (_, line) in lines if line.strip())

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        file = self._file
        filled = (entry for entry in lines_of(file.text) if entry[1].strip())
        return file.replaced(
            (slice(start, start + len(line)), line + file.newline + new if edition.bilingual else new)
            for (start, line), new in zip(filled, translations, strict=True)
            if new != line
        )
