"""The instructions that draw a page's translated blocks."""

import io
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pikepdf
from pikepdf import Name
from PIL import Image

from inference.core.languages import Language
from inference.formats.pages.content import Glyph, combined
from inference.formats.pages.layout import ASCENT, DESCENT, Block, Box, Kept, Look, Patch, on_page
from inference.formats.pages.writing.embedding import EmbeddedFont
from inference.formats.pages.writing.erasing import add_resource
from inference.formats.pages.writing.fitting import SetLine
from inference.formats.pages.writing.typefaces import Shaped, Typeface, typeface_for
from inference.formats.pages.writing.words import Piece, from_left_to_right

_SLANT = 0.2
# In sizes of type. A line with wider gaps is left ragged.
_WIDEST_STRETCH = 0.7


class _Placed(NamedTuple):
    typeface: Typeface
    look: Look
    glyph: Shaped
    left: float


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.4f}".rstrip("0").rstrip(".") for value in values)


class Drawing:
    def __init__(
        self,
        pdf: pikepdf.Pdf,
        resources: Any,
        fonts: dict[Typeface, EmbeddedFont],
        language: Language,
        sources: Mapping[tuple[int, int], Glyph],
    ) -> None:
        """`sources` has, by page and number, the glyphs that move with their sentences."""
        self._pdf, self._resources, self._fonts, self._language, self._sources = (
            pdf,
            resources,
            fonts,
            language,
            sources,
        )
        self._instructions: list[str] = []
        self._names: dict[object, str] = {}
        # Where the words of each link now are, on each of their lines.
        self.links: dict[tuple[int, int], list[list[tuple[float, float]]]] = defaultdict(list)

    def __bytes__(self) -> bytes:
        return "\n".join(self._instructions).encode()

    def _named(self, kind: str, key: object, value: Any) -> str:
        if key not in self._names:
            self._names[key] = add_resource(self._resources, kind, value)
        return self._names[key]

    def _paint(self, look: Look) -> str:
        opacity = (
            f" {self._named('/ExtGState', look.opacity, pikepdf.Dictionary(ca=look.opacity))} gs"
            if look.opacity < 1
            else ""
        )
        return f"{_numbers(*look.colour)} rg{opacity}"

    def add_patch(self, patch: Patch) -> None:
        def stream(png: bytes, mode: str, space: Name) -> Any:
            picture = Image.open(io.BytesIO(png)).convert(mode)
            size = {"Width": picture.width, "Height": picture.height, "BitsPerComponent": 8}
            data = zlib.compress(picture.tobytes())
            return self._pdf.make_stream(data, Subtype=Name.Image, ColorSpace=space, Filter=Name.FlateDecode, **size)

        picture = stream(patch.picture, "RGB", Name.DeviceRGB)
        picture.SMask = stream(patch.mask, "L", Name.DeviceGray)
        self._instructions.append(
            f"q {_numbers(*patch.place)} cm {add_resource(self._resources, '/XObject', picture)} Do Q"
        )

    def add_lines(self, block: Block, lines: Sequence[SetLine]) -> None:
        for line in lines:
            pieces = [piece for word in line.words for piece in word.pieces]
            while pieces and pieces[-1].text.isspace():
                pieces.pop()
            if pieces:
                self._add_line(block, line, pieces, has_leader=line is lines[-1])

    def _add_line(self, block: Block, line: SetLine, pieces: list[Piece], *, has_leader: bool) -> None:
        spare = line.right - line.left - sum(piece.width for piece in pieces) * line.size
        stretches = [piece.text.isspace() or piece.text[-1:] >= "\u2e80" for piece in pieces[:-1]]
        stretch = spare / sum(stretches) if block.alignment == "both" and line.is_full and any(stretches) else 0
        stretch = stretch if stretch < _WIDEST_STRETCH * line.size else 0
        # In a language that is read from the right, a paragraph starts there.
        is_mirrored = self._language.is_right_to_left and block.line_count > 1 and not stretch
        left = line.left + spare * {"centre": 0.5, "right": 1}.get(block.alignment, is_mirrored)
        placed: list[_Placed] = []
        links: dict[tuple[int, int], Box] = {}
        for piece, is_right_to_left in from_left_to_right(pieces, self._language):
            start = left
            if piece.kept:
                self._add_glyphs(placed, line, block.angle)
                self._add_kept(piece.kept, piece.look, left, line, block.angle)
                placed, left = [], left + piece.width * line.size
            for glyph in piece.glyphs(is_right_to_left):
                assert piece.typeface
                placed.append(_Placed(piece.typeface, piece.look, glyph, left))
                left += glyph.advance * line.size
            if (link := piece.look.link) and not piece.text.isspace():
                box = Box(start, line.baseline - ASCENT * line.size, left, line.baseline + DESCENT * line.size)
                links[link] = links.get(link, box)._replace(right=left)
            left += stretch * (piece.text.isspace() or piece.text[-1:] >= "\u2e80")
            for depth in [0.12] * piece.look.is_underlined + [-0.33] * piece.look.is_struck:
                top = line.baseline + depth * line.size
                self._add_stroke(piece.look, Box(start, top, left, top + 0.06 * line.size), block.angle)
        if block.leader_end and has_leader:
            placed += self._dots(pieces[-1].look._replace(link=None), left, block.leader_end, line.size)
        self._add_glyphs(placed, line, block.angle)
        for link, box in links.items():
            self.links[link].append(box.corners(block.angle))

    def _add_stroke(self, look: Look, box: Box, angle: float) -> None:
        place = _numbers(*on_page(1, 0, angle), *on_page(0, 1, angle), 0, 0)
        stroke = _numbers(box.left, box.top, box.width, box.bottom - box.top)
        self._instructions.append(f"q {place} cm {self._paint(look)} {stroke} re f Q")

    def _dots(self, look: Look, left: float, right: float, size: float) -> list[_Placed]:
        typeface = typeface_for(".", self._language.script, False, False, False)
        assert typeface
        (dot,), step = typeface.shaped(".", False), 0.4 * size
        return [
            _Placed(typeface, look, dot, right - count * step) for count in range(int((right - left) / step) - 1, 0, -1)
        ]

    def _add_glyphs(self, placed: Sequence[_Placed], line: SetLine, angle: float) -> None:
        size = line.size
        for (typeface, look, up), group in groupby(placed, lambda one: (one.typeface, one.look, one.glyph.up)):
            if typeface not in self._fonts:
                self._fonts[typeface] = EmbeddedFont(self._pdf, typeface)
            font, own = self._fonts[typeface], list(group)
            start = position = own[0].left + own[0].glyph.across * size
            shown = []
            for one in own:
                code, width = font.code_of(one.glyph)
                if shift := round((position - one.left - one.glyph.across * size) / size * 1000):
                    shown.append(f">{shift}<")
                shown.append(f"{code:04X}")
                position += (width - shift / 1000) * size
            slant = _SLANT * (look.is_italic and not typeface.is_italic and own[0].glyph.text < "\u2e80")
            matrix = (
                *on_page(1, 0, angle),
                *on_page(slant, -1, angle),
                *on_page(start, line.baseline - up * size, angle),
            )
            self._instructions.append(
                f"q BT {self._paint(look)} {self._named('/Font', typeface, font.entry)} {_numbers(size)} Tf "
                f"{_numbers(*matrix)} Tm [<{''.join(shown)}>] TJ ET Q"
            )

    def _add_kept(self, kept: Kept, look: Look, left: float, line: SetLine, angle: float) -> None:
        scale, (old_x, old_y), (x, y) = (
            line.size / kept.size,
            on_page(kept.left, kept.baseline, angle),
            on_page(left, line.baseline, angle),
        )
        for glyph in (self._sources[kept.page, number] for number in kept.glyphs):
            matrix = combined(glyph.matrix, (scale, 0, 0, scale, x - scale * old_x, y - scale * old_y))
            paint, font = (
                self._paint(look._replace(colour=glyph.colour or look.colour)),
                self._named("/Font", glyph.font, glyph.font.entry),
            )
            self._instructions.append(
                f"q BT {paint} {font} 1 Tf {_numbers(*matrix)} Tm <{glyph.letter.code.hex()}> Tj ET Q"
            )
