"""The process that reads some of a file's pages: the file on standard input, and a line of JSON for each page out."""

import contextlib
import io
import json
import logging
import re
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pikepdf
import pypdfium2
from PIL import Image
from pydantic import TypeAdapter

from inference.engines import ocr
from inference.formats.convert.pdf import MAX_MEMORY_MB, MAX_PAGES
from inference.formats.convert.pdf_canvas import Canvas
from inference.formats.pages.bookmarks import bookmarks_of
from inference.formats.pages.content import ContentReader, Glyph
from inference.formats.pages.layout import Box, Page, as_ranges, turned
from inference.formats.pages.pictures import upright
from inference.formats.pages.reading.arranging import LinesByAngle, arrange
from inference.formats.pages.reading.characters import INVISIBLE, annotated_texts, characters_of, hidden_among, links_of
from inference.formats.pages.reading.ground import Ground, Sheet
from inference.formats.pages.reading.lines import find_strokes, lines_of
from inference.formats.pages.reading.scans import Scan
from inference.formats.pages.source_fonts import UNKNOWN

PAGE_SECONDS = 120
# A scanner's page may still carry a stamp or a page number as text.
_FEW_LETTERS = 40
# Text along a curve has an angle for each letter.
_MOST_ANGLES = 8
_CONTRAST, _CONTRAST_IN_PICTURES = 12, 40
_OCR_DOTS = 2000


class Refusal(Exception):
    pass


def _arranged(page: Page, sheet: Sheet, written: LinesByAngle, grounds: dict[float, Ground], scan: Scan | None) -> Page:
    seen: LinesByAngle = scan.lines if scan else {}
    if scan:
        sheet = scan.cleaned
        page.left += [("unread", "")] * scan.has_unread
        contrast = _CONTRAST if _is_smooth(sheet.picture) else _CONTRAST_IN_PICTURES
        grounds = {angle: Ground(sheet, angle, contrast) for angle in {*written, *seen}}
    for block in arrange(page, written, seen, grounds):
        assert scan
        scan.finish(block)
    return page


def _is_smooth(picture: Image.Image) -> bool:
    """Whether it has no grain, as a screenshot has none, so that even a faint line is one."""
    return bool(np.percentile(np.abs(np.diff(np.asarray(picture.convert("L"), np.int16))), 98) <= 1)


class _PdfReader:
    def __init__(self, data: bytes, threads: int, *, reads_pictures: bool) -> None:
        self.pdf, self._drawings = pikepdf.open(io.BytesIO(data)), pypdfium2.PdfDocument(data)
        self._threads, self._reads_pictures, self._content = threads, reads_pictures, ContentReader(is_whole=False)
        if not 0 < len(self.pdf.pages) <= MAX_PAGES:
            raise Refusal("large" if len(self.pdf.pages) else "it has no pages")
        self._has_code = self._has_other_fonts()

    def _has_other_fonts(self) -> bool:
        """Whether its text is not all a typewriter's."""
        counts: Counter[bool] = Counter()
        for number in sorted({len(self.pdf.pages) * part // 4 for part in range(4)}):
            self._content.read(self.pdf.pages[number])
            counts.update(glyph.font.is_monospaced for glyph in self._content.glyphs)
        return counts[True] < 5 * counts[False] or not counts

    def page(self, number: int) -> Page:
        self._content.read(source := self.pdf.pages[number])
        glyphs, page = self._content.glyphs, Page(number, glyph_count=len(self._content.glyphs))
        page.left += [("annotation", text) for text in annotated_texts(source.obj)]
        with contextlib.closing(self._drawings[number]) as drawing:
            canvas = Canvas(drawing)
            hidden = hidden_among(glyphs, canvas)
            visible = [glyph for glyph in glyphs if glyph.number not in hidden]
            page.hidden = as_ranges(list(hidden))
            # pdfium adds blanks, but if it finds far more than we do, we have failed to read the page.
            is_garbage = _is_garbage(visible) or drawing.get_textpage().count_chars() > 3 * len(glyphs) + _FEW_LETTERS
            if any(glyph.number in hidden and glyph.mode != INVISIBLE for glyph in glyphs):
                page.left.append(("hidden", ""))
            sheet = Sheet(Image.fromarray(canvas.bare.astype(np.uint8)), canvas.to_dots)
            by_angle = characters_of(
                [] if is_garbage else visible, canvas, links_of(source.obj, number), has_code=self._has_code
            )
            angles = sorted(by_angle, key=lambda angle: -len(by_angle[angle]))
            if bent := "".join(one.text for angle in angles[_MOST_ANGLES:] for one in by_angle[angle]):
                page.left.append(("bent", bent))
            grounds = {angle: Ground(sheet, angle, _CONTRAST) for angle in angles[:_MOST_ANGLES]}
            written = {angle: lines_of(by_angle[angle], ground) for angle, ground in grounds.items()}
            for angle, lines in written.items():
                ends = ([turned(*end, angle) for end in stroke] for stroke in self._content.strokes)
                find_strokes(lines, list(enumerate(map(Box.around, ends))))
            has_few = sum(glyph.letter.text.isalpha() for glyph in visible) < _FEW_LETTERS
            pictures = [abs(a * d - b * c) for a, b, c, d, _, _ in self._content.pictures]
            area = drawing.get_width() * drawing.get_height()
            is_drawn = (
                has_few
                and (sum(pictures) > area / 2 or not pictures)
                and Ground(sheet, 0, _CONTRAST_IN_PICTURES).edge_share > 0.002
            )
            has_transcript = sum(glyph.mode == INVISIBLE for glyph in glyphs) > _FEW_LETTERS and bool(pictures)
            is_scan, scan = is_garbage or is_drawn or has_transcript, None
            if (is_scan or self._reads_pictures) and ocr.is_installed():
                scan = Scan(Sheet(*canvas.sharper(_OCR_DOTS, with_text=is_garbage)), self._threads)
            elif is_scan:
                page.left.append(("scan" if pictures or is_garbage or not visible else "outlines", ""))
            elif any(picture > 32**2 for picture in pictures):
                page.left.append(("pictures", ""))
        return _arranged(page, sheet, written, grounds, scan)


def _is_garbage(glyphs: list[Glyph]) -> bool:
    """Whether its fonts do not say what they draw, or say what no language writes."""
    text = "".join(glyph.letter.text for glyph in glyphs if not glyph.font.is_mathematical).replace(" ", "")
    odd = text.count(UNKNOWN) + len(re.findall(r"[!\"#$%&*<>?@\\^`{|}~\u0080-\u00bf]", text))
    return len(text) > 20 and (text.count(UNKNOWN) > 0.3 * len(text) or odd > 0.4 * len(text))


def _lines(data: bytes, asked: dict[str, Any]) -> Iterator[bytes]:
    pages = TypeAdapter(Page)
    if asked["kind"] != ".pdf":
        picture = upright(data)
        sheet = Sheet(picture, np.array([(0, picture.height), (1, 0), (0, -1)], float))
        yield b"[]"
        yield pages.dump_json(_arranged(Page(0), sheet, {}, {}, Scan(sheet, asked["threads"])))
        return
    reader = _PdfReader(data, asked["threads"], reads_pictures=asked["reads_pictures"])
    yield json.dumps([str(bookmark.Title) for bookmark in bookmarks_of(reader.pdf)]).encode()
    for number in range(asked["first"], min(len(reader.pdf.pages), asked["most_pages"]), asked["step"]):
        yield pages.dump_json(reader.page(number))


def main() -> None:
    logging.disable()
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_MB * 2**20,) * 2)
    # The alarm ends the process, even within a library.
    alarm = getattr(signal, "alarm", int)
    try:
        alarm(PAGE_SECONDS)
        for line in _lines(sys.stdin.buffer.read(), json.loads(sys.argv[1])):
            sys.stdout.buffer.write(line + b"\n")
            alarm(PAGE_SECONDS)
    except Exception as error:
        known = {MemoryError: "large", pikepdf.PasswordError: "password"}.get(type(error))
        # qpdf gives this for running out of memory too.
        known = "packed" if "errors while decoding" in str(error) else known
        cause = re.sub(r"\s+", " ", re.sub(r"stream <[^>]*>:?", "", str(error))).strip()[:100]
        sys.exit(f"refused: {known or cause or type(error).__name__}")


if __name__ == "__main__":
    main()
