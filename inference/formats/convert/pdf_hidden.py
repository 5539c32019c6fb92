"""Leaving out the text of a PDF page that its reader cannot see: under a box, in the paper's colour, or cut off.

Only drawing the page can tell. A character is seen if the page looks different without it.
"""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray
from pdfminer.layout import LTAnno, LTChar, LTContainer

# It stands where a box does, so that the sentence does not seem whole.
GAP = "[...]"
_DOTS_A_POINT, _MAX_DOTS = 2, 2400
# Of 255. A smaller difference is too faint to read.
_FAINT = 16
# Text that overlaps other text is drawn apart from it, in up to so many drawings.
_MAX_LAYERS = 6

Picture = NDArray[np.int16]
Dots = tuple[slice, slice]
Point = tuple[float, float]
Turn = Callable[[float, float], Point]


@dataclass(slots=True)
class _Glyph:
    text: str
    # In points, as the file has it.
    origin: Point
    dots: Dots
    # The address of the piece of text that draws it.
    owner: int
    # The invisible text that OCR lays over a scan.
    is_transcript: bool
    is_seen: bool = False


def leave_out_hidden(page: Any, drawings: Any) -> bool:
    """Blanks such characters in pdfplumber's `page`, and says if there were any. `drawings` is pdfium's document."""
    characters = [item for item in _leaves(page.layout) if isinstance(item, LTChar) and item.get_text().strip()]
    if not characters:
        return False
    with closing(drawings[page.page_number - 1]) as drawing:
        canvas = _Canvas(drawing)
        glyphs = canvas.glyphs()
        bare = canvas.judge(glyphs)
    to_file = _undoing_rotation(page.page_obj)
    paper = np.median(bare[::8, ::8], axis=(0, 1))
    # For each character that is not seen, whether something else is there in its place.
    is_covered: dict[int, bool] = {}
    for character, glyph in _paired(characters, glyphs, to_file):
        if glyph and glyph.is_seen:
            continue
        dots = glyph.dots if glyph else canvas.dots(*to_file(*character.bbox[:2]), *to_file(*character.bbox[2:]))
        if glyph or not canvas.has_ink(dots):
            is_covered[id(character)] = bool(bare[dots].size and np.abs(bare[dots] - paper).mean() > 4 * _FAINT)
    _blank(page.layout, is_covered)
    return bool(is_covered)


def _paired(characters: Sequence[Any], glyphs: Sequence[_Glyph], to_file: Turn) -> Iterator[tuple[Any, _Glyph | None]]:
    """Each character with the glyph that draws it, if there is one.

    The two libraries may put a letter a little apart along its line, so those of a line are paired in order.
    """
    ours: dict[tuple[str, int], list[tuple[Point, Any]]] = defaultdict(list)
    for character in characters:
        origin = to_file(*character.matrix[4:])
        ours[character.get_text()[0], round(origin[1])].append((origin, character))
    theirs: dict[tuple[str, int], list[_Glyph]] = defaultdict(list)
    for glyph in sorted(glyphs, key=lambda glyph: glyph.origin):
        theirs[glyph.text, round(glyph.origin[1])].append(glyph)
    origins, texts = (
        np.reshape([glyph.origin for glyph in glyphs], (-1, 2)),
        np.array([glyph.text for glyph in glyphs], str),
    )
    for key, placed in ours.items():
        placed.sort(key=lambda entry: entry[0])
        if len(placed) == len(theirs[key]):
            yield from zip((character for _, character in placed), theirs[key], strict=True)
            continue
        for origin, character in placed:
            size = max(character.width, character.height, 1)
            # The libraries may name a letter differently, so another will do where the same one is not near.
            distances = np.abs(origins - origin).max(1) + np.where(texts == key[0], 0, size)
            yield character, glyphs[distances.argmin()] if distances.min(initial=np.inf) <= 1.5 * size else None


def _leaves(holder: Any) -> Iterator[Any]:
    for item in holder:
        yield from _leaves(item) if isinstance(item, LTContainer) else [item]


def _blank(layout: Any, is_covered: dict[int, bool]) -> None:
    """Blank the hidden characters, with the spaces among them, which would show how long each word was."""
    is_within = has_gap = False
    space = None
    for item in _leaves(layout):
        if id(item) in is_covered:
            if is_within and space:
                space._text = ""
            item._text = GAP if is_covered[id(item)] and not has_gap else ""
            is_within, has_gap, space = True, has_gap or is_covered[id(item)], None
        elif isinstance(item, LTChar | LTAnno) and item.get_text() == " ":
            if is_within and space:
                space._text = ""
            space = item
        else:
            is_within = has_gap = False


def _undoing_rotation(page: Any) -> Turn:
    """pdfminer turns a page upright and moves its corner to the origin. This gives the way back."""
    left, bottom, right, top = page.mediabox
    return {
        90: lambda x, y: (right - y, bottom + x),
        180: lambda x, y: (right - x, top - y),
        270: lambda x, y: (left + y, top - x),
    }.get(page.rotate, lambda x, y: (left + x, bottom + y))


class _Canvas:
    def __init__(self, page: Any) -> None:
        self._page, self._scale = page, min(_DOTS_A_POINT, _MAX_DOTS / max(*page.get_size(), 1))
        bitmap = page.render(self._scale)
        self._whole: Picture = bitmap.to_numpy()[..., :3].astype(np.int16)
        self._bare = self._whole
        # The page's place in the drawing, as two vectors and an origin. A long one makes the rounding negligible.
        to_dots = bitmap.get_posconv(page).to_bitmap
        origin, across, up = (np.array(to_dots(*point), float) for point in ((0, 0), (4096, 0), (0, 4096)))
        self._to_dots = np.array([origin, (across - origin) / 4096, (up - origin) / 4096])
        self._pieces: dict[int, Any] = {}

    def dots(self, left: float, bottom: float, right: float, top: float) -> Dots:
        (x0, y0), (x1, y1) = (np.array([[1, left, bottom], [1, right, top]]) @ self._to_dots).tolist()
        return _span(y0, y1), _span(x0, x1)

    def glyphs(self) -> list[_Glyph]:
        text, glyphs = self._page.get_textpage(), []
        x, y = ctypes.c_double(), ctypes.c_double()
        for index in range(text.count_chars()):
            character = chr(min(pdfium.FPDFText_GetUnicode(text, index), 0x10FFFF))
            if (piece := pdfium.FPDFText_GetTextObject(text, index)) and not character.isspace():
                pdfium.FPDFText_GetCharOrigin(text, index, x, y)
                is_transcript = pdfium.FPDFTextObj_GetTextRenderMode(piece) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
                dots = self.dots(*text.get_charbox(index, loose=is_transcript))
                glyphs.append(_Glyph(character, (x.value, y.value), dots, _address(piece), is_transcript))
        pieces = self._page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT], max_depth=30)
        self._pieces = {_address(piece.raw): piece.raw for piece in pieces}
        return glyphs

    def judge(self, glyphs: Sequence[_Glyph]) -> Picture:
        """Sets each glyph's `is_seen`. Gives the page without any text."""
        self._bare = self._drawn_with(set())
        layers = self._layers([glyph for glyph in glyphs if not glyph.is_transcript])
        for layer in layers:
            drawn = self._whole if len(layers) == 1 else self._drawn_with({glyph.owner for glyph in layer})
            differs = np.abs(drawn - self._bare) > _FAINT
            ink = differs[..., 0] | differs[..., 1] | differs[..., 2]
            for glyph in layer:
                glyph.is_seen = _fills_its_box(ink[glyph.dots])
        for glyph in (glyph for glyph in glyphs if glyph.is_transcript):
            # It counts where the scan shows something. The edges are left out, since a box over it may end there.
            spot = self._bare[glyph.dots].mean(-1)
            rows, columns = (size // 8 for size in spot.shape)
            inner = spot[rows : spot.shape[0] - rows, columns : spot.shape[1] - columns]
            glyph.is_seen = bool(inner.size and np.ptp(inner) > 3 * _FAINT)
        return self._bare

    def has_ink(self, dots: Dots) -> bool:
        return bool((np.abs(self._whole[dots] - self._bare[dots]) > _FAINT).any())

    def _layers(self, glyphs: Sequence[_Glyph]) -> list[list[_Glyph]]:
        """The glyphs in layers, so that a word like REDACTED on a box is not taken for the ink of the text beneath."""
        by_owner: dict[int, list[_Glyph]] = defaultdict(list)
        for glyph in glyphs:
            by_owner[glyph.owner].append(glyph)
        # A bit for each layer that has a glyph there.
        taken = np.zeros(self._whole.shape[:2], np.uint8)
        layers: dict[int, list[_Glyph]] = defaultdict(list)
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
        picture: Picture = self._page.render(self._scale).to_numpy()[..., :3].astype(np.int16)
        return picture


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
