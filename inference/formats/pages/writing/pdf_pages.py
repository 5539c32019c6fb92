"""Putting translated blocks into the pages of a PDF, or onto a picture."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pikepdf
from pikepdf import Name
from PIL import Image

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.formats.pages.content import ContentReader, Glyph
from inference.formats.pages.layout import Block, Box, Page
from inference.formats.pages.writing.drawing import Drawing
from inference.formats.pages.writing.embedding import EmbeddedFont
from inference.formats.pages.writing.erasing import add_resource, erased
from inference.formats.pages.writing.fitting import SetLine
from inference.formats.pages.writing.typefaces import Typeface

SetBlock = tuple[Block, Sequence[SetLine]]


def _numbers(ranges: Iterable[tuple[int, int]]) -> set[int]:
    return {number for first, end in ranges for number in range(first, end)}


class PdfWriter:
    def __init__(self, pdf: pikepdf.Pdf, language: Language) -> None:
        self._pdf, self._language, self._reader = pdf, language, ContentReader(is_whole=True)
        self._fonts: dict[Typeface, EmbeddedFont] = {}
        self._pages = list(pdf.pages)
        # A glyph may move to the page before or after its own.
        self._moved: dict[tuple[int, int], Glyph] = {}

    def keep_moved(self, set_blocks: Iterable[SetBlock]) -> None:
        """Read the glyphs that are to be drawn on another page, before any page has changed."""
        wanted = sorted(
            (piece.kept.page, number)
            for block, lines in set_blocks
            for line in lines
            for word in line.words
            for piece in word.pieces
            if piece.kept and piece.kept.page != block.page
            for number in piece.kept.glyphs
        )
        for at, (page, number) in enumerate(wanted):
            if not at or wanted[at - 1][0] != page:
                self._reader.read(self._pages[page])
            self._moved[page, number] = self._reader.glyphs[number]

    def write(self, page: Page, set_blocks: Sequence[SetBlock], *, is_bilingual: bool = False) -> None:
        if not (set_blocks or page.hidden or is_bilingual):
            return
        target = self._pages[page.number]
        content = self._reader.read(target)
        if len(self._reader.glyphs) != page.glyph_count:
            raise InputError(
                "This PDF now reads differently. Start its job anew.", "这个 PDF 的读取结果已变化，请重新创建任务。"
            )
        hidden = _numbers(page.hidden)
        gone = hidden | _numbers(span for block, _ in set_blocks for span in block.glyphs)
        strokes = {number for block, _ in set_blocks for number in block.strokes}
        data, resources = erased(self._pdf, content, gone, strokes)
        sources = self._moved | {(page.number, glyph.number): glyph for glyph in self._reader.glyphs}
        drawing = self._drawn(resources, set_blocks, sources, has_patches=True)
        data += bytes(drawing)
        self._move_links(target, page, drawing)
        if is_bilingual:
            data = self._beside(target, data, resources, *erased(self._pdf, content, hidden, set()))
        target.obj.Contents, target.obj.Resources = self._pdf.make_stream(data), resources

    def _drawn(
        self,
        resources: Any,
        set_blocks: Sequence[SetBlock],
        sources: Mapping[tuple[int, int], Glyph],
        *,
        has_patches: bool,
    ) -> Drawing:
        drawing = Drawing(self._pdf, resources, self._fonts, self._language, sources)
        for patch in (block.patch for block, _ in set_blocks if block.patch and has_patches):
            drawing.add_patch(patch)
        # A watermark goes under the rest.
        for block, lines in sorted(set_blocks, key=lambda pair: abs((pair[0].angle + 45) % 90 - 45) < 5):
            drawing.add_lines(block, lines)
        return drawing

    def _move_links(self, target: pikepdf.Page, page: Page, drawing: Drawing) -> None:
        """A link follows its words, unless it covers more than they do."""
        for (number, at), lines in drawing.links.items():
            holders = [block for block in page.blocks if any(run.look.link == (number, at) for run in block.runs)]
            if number == page.number and len(holders) == 1 and not holders[0].leader_end:
                link, box = target.obj.Annots[at], Box.around([corner for line in lines for corner in line])
                link.Rect = [round(edge, 2) for edge in box]
                link.QuadPoints = [round(part, 2) for line in lines for at in (1, 3, 2, 0) for part in line[at]]

    def _beside(self, target: pikepdf.Page, data: bytes, resources: Any, source: bytes, source_resources: Any) -> bytes:
        """The page grows to the reader's left, so that its links and fields stay where they are."""
        edges = [float(edge) for edge in target.cropbox]
        left, bottom, right, top = Box.around([(edges[0], edges[1]), (edges[2], edges[3])])
        across, up = {0: (-1, 0), 90: (0, -1), 180: (1, 0), 270: (0, 1)}[
            int(target.obj.get("/Rotate", 0)) // 90 % 4 * 90
        ]
        x, y = across * (right - left), up * (top - bottom)
        form = self._pdf.make_stream(
            source, Subtype=Name.Form, BBox=[left, bottom, right, top], Resources=source_resources
        )
        for name in ("/CropBox", "/TrimBox", "/BleedBox", "/ArtBox", "/MediaBox"):
            if name in target.obj or name == "/MediaBox":
                target.obj[name] = [
                    min(left, left + x),
                    min(bottom, bottom + y),
                    max(right, right + x),
                    max(top, top + y),
                ]
        before = f"q 1 0 0 1 {x:f} {y:f} cm {add_resource(resources, '/XObject', form)} Do Q\n"
        return f"{before}q {left:f} {bottom:f} {right - left:f} {top - bottom:f} re W n\n".encode() + data + b"\nQ"

    def write_alone(self, set_blocks: Sequence[SetBlock], size: tuple[int, int]) -> None:
        """Add a page that has only the text."""
        target = self._pdf.add_blank_page()
        resources = pikepdf.Dictionary(Font={}, ExtGState={}, XObject={})
        data = bytes(self._drawn(resources, set_blocks, {}, has_patches=False))
        target.obj.MediaBox, target.obj.Contents, target.obj.Resources = (
            [0, 0, *size],
            self._pdf.make_stream(data),
            resources,
        )

    def finished(self) -> bytes:
        for font in self._fonts.values():
            font.finish()
        # One that anybody may open keeps what its owner allows.
        options: dict[str, Any] = {"encryption": True} if self._pdf.is_encrypted else {"deterministic_id": True}
        self._pdf.save(output := io.BytesIO(), fix_metadata_version=False, **options)
        return output.getvalue()


def patched(picture: Image.Image, blocks: Iterable[Block]) -> Image.Image:
    for patch in filter(None, (block.patch for block in blocks)):
        piece, mask = (Image.open(io.BytesIO(png)) for png in (patch.picture, patch.mask))
        picture.paste(
            piece.convert(picture.mode),
            (round(patch.place[4]), picture.height - round(patch.place[5]) - piece.height),
            mask,
        )
    return picture
