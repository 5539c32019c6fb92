"""Drawing a PDF's page with and without its text. A character is seen if the page looks different without it."""

import ctypes
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray
from PIL import Image

_DOTS_A_POINT, _MAX_DOTS = 2, 2400
# Of 255. A smaller difference is too faint to read.
FAINT = 16
# Text that overlaps other text is drawn apart from it, in up to so many drawings.
_MAX_LAYERS = 6

Picture = NDArray[np.int16]
Dots = tuple[slice, slice]
Point = tuple[float, float]


@dataclass(slots=True)
class DrawnGlyph:
    text: str
    # In points, as the file has it.
    origin: Point
    dots: Dots
    # The address of the piece of text that draws it.
    owner: int
    # The invisible text that OCR lays over a scan.
    is_transcript: bool
    is_seen: bool = False


class Canvas:
    def __init__(self, page: Any) -> None:
        self._page, self._scale = page, min(_DOTS_A_POINT, _MAX_DOTS / max(*page.get_size(), 1))
        picture, self.to_dots = self._rendered(self._scale)
        self.whole: Picture = np.asarray(picture, np.int16)
        pieces = page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT], max_depth=30)
        self._pieces = {_address(piece.raw): piece.raw for piece in pieces}
        # The page without any text.
        self.bare = self._drawn_with(set()) if self._pieces else self.whole

    def _rendered(self, scale: float) -> tuple[Image.Image, NDArray[np.float64]]:
        """With the page's place in it, as an origin and two vectors. Long ones make the rounding negligible."""
        bitmap = self._page.render(scale, rev_byteorder=True)
        to_dots = bitmap.get_posconv(self._page).to_bitmap
        origin, across, up = (np.array(to_dots(*point), float) for point in ((0, 0), (4096, 0), (0, 4096)))
        return bitmap.to_pil().convert("RGB"), np.array([origin, (across - origin) / 4096, (up - origin) / 4096])

    def sharper(self, longest: int, *, with_text: bool) -> tuple[Image.Image, NDArray[np.float64]]:
        for piece in self._pieces.values():
            pdfium.FPDFPageObj_SetIsActive(piece, with_text)
        return self._rendered(min(longest / max(*self._page.get_size(), 1), 5))

    def ink(self) -> NDArray[np.bool_]:
        differs = np.abs(self.whole - self.bare) > FAINT
        return np.asarray(differs[..., 0] | differs[..., 1] | differs[..., 2])

    def dots(self, left: float, bottom: float, right: float, top: float) -> Dots:
        (x0, y0), (x1, y1) = (np.array([[1, left, bottom], [1, right, top]]) @ self.to_dots).tolist()
        return _span(y0, y1), _span(x0, x1)

    def glyphs(self) -> list[DrawnGlyph]:
        for piece in self._pieces.values():
            pdfium.FPDFPageObj_SetIsActive(piece, True)
        text, glyphs = self._page.get_textpage(), []
        x, y = ctypes.c_double(), ctypes.c_double()
        for index in range(text.count_chars()):
            character = chr(min(pdfium.FPDFText_GetUnicode(text, index), 0x10FFFF))
            if (piece := pdfium.FPDFText_GetTextObject(text, index)) and not character.isspace():
                pdfium.FPDFText_GetCharOrigin(text, index, x, y)
                is_transcript = pdfium.FPDFTextObj_GetTextRenderMode(piece) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
                dots = self.dots(*text.get_charbox(index, loose=is_transcript))
                glyphs.append(DrawnGlyph(character, (x.value, y.value), dots, _address(piece), is_transcript))
        return glyphs

    def judge(self, glyphs: Sequence[DrawnGlyph]) -> Picture:
        """Sets each glyph's `is_seen`. Gives the page without any text."""
        layers = self._layers([glyph for glyph in glyphs if not glyph.is_transcript])
        for layer in layers:
            drawn = self.whole if len(layers) == 1 else self._drawn_with({glyph.owner for glyph in layer})
            differs = np.abs(drawn - self.bare) > FAINT
            ink = differs[..., 0] | differs[..., 1] | differs[..., 2]
            for glyph in layer:
                glyph.is_seen = _fills_its_box(ink[glyph.dots])
        for glyph in (glyph for glyph in glyphs if glyph.is_transcript):
            # It counts where the scan shows something. The edges are left out, since a box over it may end there.
            spot = self.bare[glyph.dots].mean(-1)
            rows, columns = (size // 8 for size in spot.shape)
            inner = spot[rows : spot.shape[0] - rows, columns : spot.shape[1] - columns]
            glyph.is_seen = bool(inner.size and np.ptp(inner) > 3 * FAINT)
        return self.bare

    def has_ink(self, dots: Dots) -> bool:
        return bool((np.abs(self.whole[dots] - self.bare[dots]) > FAINT).any())

    def _layers(self, glyphs: Sequence[DrawnGlyph]) -> list[list[DrawnGlyph]]:
        """The glyphs in layers, so that a word like REDACTED on a box is not taken for the ink of the text beneath."""
        by_owner: dict[int, list[DrawnGlyph]] = defaultdict(list)
        for glyph in glyphs:
            by_owner[glyph.owner].append(glyph)
        # A bit for each layer that has a glyph there.
        taken = np.zeros(self.whole.shape[:2], np.uint8)
        layers: dict[int, list[DrawnGlyph]] = defaultdict(list)
        for piece in by_owner.values():
            used = 0
            for glyph in piece:
                spot = taken[glyph.dots]
                # Neighbours may touch at their edges.
                if spot.size and np.count_nonzero(spot) > spot.size / 2:
                    used |= int(np.bitwise_or.reduce(spot, None))
            layer = next((number for number in range(_MAX_LAYERS) if not used >> number & 1), _MAX_LAYERS)
            for glyph in piece:
                taken[glyph.dots] |= 1 << layer
            layers[layer] += piece
        return list(layers.values())

    def _drawn_with(self, owners: set[int]) -> Picture:
        for address, piece in self._pieces.items():
            pdfium.FPDFPageObj_SetIsActive(piece, address in owners)
        return np.asarray(self._rendered(self._scale)[0], np.int16)


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def _span(one: float, other: float) -> slice:
    return slice(max(int(min(one, other)), 0), max(int(max(one, other) + 1), 0))


def _fills_its_box(ink: NDArray[np.bool_]) -> bool:
    """A tail that sticks out from under a box does not make its letter legible."""
    rows, columns = (np.flatnonzero(ink.any(axis)) for axis in (1, 0))
    if not rows.size:
        return False
    # A box is rounded outwards, by up to two dots.
    return all(
        found[-1] - found[0] + 1 >= 0.6 * (size - 2) for found, size in zip((rows, columns), ink.shape, strict=True)
    )
