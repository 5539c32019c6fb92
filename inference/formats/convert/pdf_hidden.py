"""Leaving out the text of a PDF page that its reader cannot see: under a box, in the paper's colour, or cut off."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from pdfminer.layout import LTAnno, LTChar, LTContainer

from inference.formats.convert.pdf_canvas import FAINT, Canvas, DrawnGlyph, Point

# It stands where a box does, so that the sentence does not seem whole.
GAP = "[...]"
Turn = Callable[[float, float], Point]


def leave_out_hidden(page: Any, drawings: Any) -> bool:
    """Blanks such characters in pdfplumber's `page`, and says if there were any. `drawings` is pdfium's document."""
    characters = [item for item in _leaves(page.layout) if isinstance(item, LTChar) and item.get_text().strip()]
    if not characters:
        return False
    with closing(drawings[page.page_number - 1]) as drawing:
        canvas = Canvas(drawing)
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
            is_covered[id(character)] = bool(bare[dots].size and np.abs(bare[dots] - paper).mean() > 4 * FAINT)
    _blank(page.layout, is_covered)
    return bool(is_covered)


def _paired(
    characters: Sequence[Any], glyphs: Sequence[DrawnGlyph], to_file: Turn
) -> Iterator[tuple[Any, DrawnGlyph | None]]:
    """Each character with the glyph that draws it, if there is one.

    The two libraries may put a letter a little apart along its line, so those of a line are paired in order.
    """
    ours: dict[tuple[str, int], list[tuple[Point, Any]]] = defaultdict(list)
    for character in characters:
        origin = to_file(*character.matrix[4:])
        ours[character.get_text()[0], round(origin[1])].append((origin, character))
    theirs: dict[tuple[str, int], list[DrawnGlyph]] = defaultdict(list)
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
