"""The characters of a PDF's page that a reader can see, by their angle."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pikepdf

from inference.formats.convert.pdf_canvas import FAINT, Canvas
from inference.formats.document import has_letters
from inference.formats.pages.content import Glyph
from inference.formats.pages.layout import MIRRORED, Box, Colour, Look, turned
from inference.formats.pages.reading.lines import WIDE, Character
from inference.formats.pages.source_fonts import UNKNOWN, SourceFont

INVISIBLE, _OUTLINED, _CLIPPING = 3, 2, 4


def _cores(glyphs: Sequence[Glyph], canvas: Canvas) -> np.ndarray:
    """The dots of the middle of each glyph, where any letter has ink: left, top, right and bottom."""
    matrices = np.array([glyph.matrix for glyph in glyphs])
    widths, ems, is_vertical = np.array([(one.letter.width, one.font.em, one.font.is_vertical) for one in glyphs]).T
    corners = [
        matrices[:, 4:]
        + matrices[:, :2] * np.where(is_vertical, x - 0.5, x * widths)[:, None]
        + matrices[:, 2:4] * (y * ems - 0.8 * is_vertical)[:, None]
        for x, y in ((0.15, 0.1), (0.85, 0.1), (0.15, 0.5), (0.85, 0.5))
    ]
    dots = np.array(corners) @ canvas.to_dots[1:] + canvas.to_dots[0]
    height, width = canvas.whole.shape[:2]
    return np.clip(np.hstack([np.floor(dots.min(0)), np.ceil(dots.max(0))]), 0, [width, height] * 2).astype(int)


def hidden_among(glyphs: Sequence[Glyph], canvas: Canvas) -> set[int]:
    """Most pages are seen at a glance to hide nothing. The others are looked at glyph by glyph."""
    hidden = {glyph.number for glyph in glyphs if glyph.mode == INVISIBLE}
    drawn = [glyph for glyph in glyphs if glyph.mode < INVISIBLE and not glyph.letter.text.isspace()]
    if not drawn:
        return hidden
    cores, ink = _cores(drawn, canvas).tolist(), canvas.ink()
    taken, doubtful = np.zeros(ink.shape, bool), []
    for glyph, (left, top, right, bottom) in zip(drawn, cores, strict=True):
        if glyph.letter.text.isalnum():
            if not ink[top:bottom, left:right].any() or taken[(top + bottom) // 2, (left + right) // 2]:
                doubtful.append(glyph)
            taken[top:bottom, left:right] = True
    if not doubtful:
        return hidden
    theirs = canvas.glyphs()
    canvas.judge(theirs)
    seen = {(round(one.origin[0]), round(one.origin[1]), one.text) for one in theirs if one.is_seen}
    unseen = {(round(one.origin[0]), round(one.origin[1]), one.text) for one in theirs if not one.is_seen}
    verdicts = []
    for glyph, (left, top, right, bottom) in zip(drawn, cores, strict=True):
        x, y = glyph.matrix[4:]
        near = {(round(x + dx), round(y + dy), glyph.letter.text[0]) for dx in (-0.5, 0.5) for dy in (-0.5, 0.5)}
        is_named = near & seen or near & unseen
        verdicts.append(bool(near & seen) if is_named else bool(ink[max(top - 2, 0) : bottom + 3, left:right].any()))
    for at, glyph in enumerate(drawn):
        # A thin or crowded glyph may be misjudged, and nobody hides a single one.
        if not verdicts[at] and not all(verdicts[max(at - 1, 0) : at] + verdicts[at + 1 : at + 2]):
            hidden.add(glyph.number)
    return hidden


def _drawn_colour(glyph: Glyph, canvas: Canvas) -> Colour:
    left, top, right, bottom = _cores([glyph], canvas)[0]
    whole, bare = (picture[top:bottom, left:right].reshape(-1, 3) for picture in (canvas.whole, canvas.bare))
    differences = np.abs(whole - bare).sum(1)
    if differences.max(initial=0) <= FAINT:
        return 0, 0, 0
    red, green, blue = (round(part / 255, 1) for part in whole[differences.argmax()].tolist())
    return red, green, blue


def links_of(page: Any, number: int) -> list[tuple[Box, tuple[int, int]]]:
    annotations = page.get("/Annots") or ()
    return [
        (Box.around([(float(one.Rect[0]), float(one.Rect[1])), (float(one.Rect[2]), float(one.Rect[3]))]), (number, at))
        for at, one in enumerate(annotations)
        if one is not None and one.get("/Subtype") == "/Link" and len(one.get("/Rect", ())) == 4
    ]


def annotated_texts(page: Any) -> list[str]:
    """What its comments say, and what its fields are filled with."""
    annotations = (one for one in page.get("/Annots") or () if one is not None and one.get("/Subtype") != "/Link")
    values = (one.get(key) for one in annotations for key in ("/Contents", "/V"))
    return [str(value) for value in values if isinstance(value, pikepdf.String) and has_letters(str(value))]


def _fonts_of_signs(glyphs: Sequence[Glyph]) -> set[SourceFont]:
    """Those that draw letters but never a word: their "C" may be a plus."""
    doubtful = [glyph for glyph in glyphs if glyph.font.may_mislead and glyph.letter.text.isalpha()]
    of_words = {
        one.font
        for one, following in pairwise(doubtful)
        if (following.font, following.number) == (one.font, one.number + 1) and following.letter != one.letter
    }
    return {glyph.font for glyph in doubtful} - of_words


def _hangs_beside(last: Character, left: float, baseline: float, size: float) -> bool:
    """TeX's tall brackets and sums hang from a point far above their line."""
    return 0.55 * size < last.baseline - baseline < 2 * size and abs(left - last.right) < 0.6 * size <= last.size


def characters_of(
    glyphs: Sequence[Glyph], canvas: Canvas, links: Sequence[tuple[Box, tuple[int, int]]], *, has_code: bool
) -> dict[float, list[Character]]:
    """Unless it `has_code`, a font of one width is a typewriter's."""
    by_angle: dict[float, list[Character]] = defaultdict(list)
    placed: dict[tuple[str, int, int], Character] = {}
    follows_space, measured, last = False, None, None
    of_signs = _fonts_of_signs(glyphs)
    for glyph in glyphs:
        font, (text, width), (a, b, c, d, x, y) = glyph.font, glyph.letter[1:], glyph.matrix
        if text.isspace():
            follows_space = True
            if last:
                last.numbers.append(glyph.number)
            continue
        scale = math.hypot(a, b)
        if glyph.mode >= _CLIPPING or not scale or (size := abs(a * d - b * c) / scale * font.em) < 0.5:
            continue
        angle = float(round(math.degrees(math.atan2(-d, -c) if font.is_vertical else math.atan2(b, a))) % 360)
        angle += MIRRORED * (a * d < b * c and not font.is_vertical)
        left, baseline = turned(x, y, angle)
        # Bold is faked by drawing a letter twice.
        near = (placed.get((text, round(x + dx), round(y + dy))) for dx in (-0.5, 0.5) for dy in (-0.5, 0.5))
        twin = next(filter(None, near), None)
        if twin and max(abs(twin.left - left), abs(twin.baseline - baseline)) < 0.12 * size:
            twin.numbers.append(glyph.number)
            twin.look = twin.look._replace(is_bold=True)
            continue
        measured = (
            None if glyph.colour else (measured if measured and not follows_space else _drawn_colour(glyph, canvas))
        )
        middle = (x + a * width / 2 + c * font.em / 3, y + b * width / 2 + d * font.em / 3)
        link = next(
            (name for box, name in links if box.left < middle[0] < box.right and box.top < middle[1] < box.bottom), None
        )
        is_slanted = abs(a * c + b * d) > 0.1 * scale * size
        look = Look(
            glyph.colour or measured or (0, 0, 0),
            glyph.opacity,
            font.is_bold or glyph.mode == _OUTLINED,
            font.is_italic or is_slanted,
            font.is_serif,
            link=link,
        )
        if last and font.is_mathematical and not text.isalnum() and _hangs_beside(last, left, baseline, size):
            baseline = last.baseline
        if font.is_vertical:
            last = Character(text, left, left + size, baseline + 0.35 * size, size, look, [glyph.number])
        else:
            last = Character(text, left, left + width * scale, baseline, size, look, [glyph.number])
        if font.is_mathematical or font in of_signs or text == UNKNOWN:
            last.kind = "formula"
        elif has_code and font.is_monospaced and not WIDE.match(text):
            last.kind = "code"
        last.follows_space, follows_space = follows_space, False
        by_angle[angle].append(last)
        placed[text, round(x), round(y)] = last
    return by_angle
