"""From the lines of a page, at whatever angles, to its blocks."""

from collections.abc import Mapping, Sequence

from inference.formats.document import has_letters
from inference.formats.pages.layout import Block, Box, Page
from inference.formats.pages.reading.blocks import block_of
from inference.formats.pages.reading.ground import Ground
from inference.formats.pages.reading.lines import Line
from inference.formats.pages.reading.paragraphs import ROMAN_NUMBER, Paragraphs, is_prose
from inference.formats.pages.reading.room import Rooms

LinesByAngle = Mapping[float, Sequence[Line]]


def arrange(page: Page, written: LinesByAngle, seen: LinesByAngle, grounds: Mapping[float, Ground]) -> list[Block]:
    """Give a page its blocks. Returns those that OCR has `seen`, whose glyphs are the numbers of its lines."""
    others: list[tuple[float, Box]] = []
    found: dict[bool, list[Block]] = {True: [], False: []}
    for is_exact, by_angle in ((True, written), (False, seen)):
        for angle, lines in by_angle.items():
            paragraphs = Paragraphs(lines, grounds[angle], is_exact=is_exact)
            for paragraph in paragraphs.all():
                others += [(angle, Line(line.marker).box) for line in paragraph if line.marker]
                if is_prose(paragraph[0]):
                    found[is_exact].append(block_of(paragraph, page.number, angle, paragraphs))
                    continue
                others += [(angle, Line([*line.characters, *line.leader]).box) for line in paragraph]
                text = " ".join(line.text for line in paragraph)
                if sum(map(str.isalpha, text)) > 2 and has_letters(text) and not ROMAN_NUMBER.fullmatch(text):
                    page.left.append(("code", text))
    page.blocks = [block for blocks in found.values() for block in sorted(blocks, key=lambda block: block.glyphs[0])]
    _set_apart(found[False])
    Rooms(page.blocks, others, grounds).share_out()
    return found[False]


def _set_apart(seen: Sequence[Block]) -> None:
    """What OCR finds of a large heading may reach into the text below it."""
    for block in seen:
        for other in seen:
            own, below = block.box, other.box
            is_beneath = block.angle == other.angle and below.left < own.right and own.left < below.right
            if is_beneath and (own.top + own.bottom) / 2 < below.top < own.bottom:
                block.size *= (below.top - own.top) / (own.bottom - own.top)
                block.box = block.room = own._replace(bottom=below.top)
