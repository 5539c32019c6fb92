"""The paragraphs, tables and pictures of one PDF page, in reading order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby
from typing import Any, NamedTuple

from pdfminer.layout import LTChar, LTFigure, LTTextBox

from inference.formats.spliced import wrap_gap

# Left, top, right and bottom, in points from the page's top left corner.
Box = tuple[float, float, float, float]

_ITEM = re.compile(r"\s*(?:[•·▪●◦■\uf0b7\uf0a7]|[-–]\s|\(?\d{1,2}[.)、）](?!\d))")
_SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)）]?$")
_SMALLEST_PICTURE = 16


class Run(NamedTuple):
    text: str
    bold: bool
    italic: bool


class Paragraph(NamedTuple):
    box: Box
    runs: list[Run]
    size: float


class Table(NamedTuple):
    box: Box
    rows: list[list[str]]


class Picture(NamedTuple):
    box: Box


def read_page(page: Any) -> list[Paragraph | Table | Picture]:
    tables = [
        Table(found.bbox, [[_unwrap((cell or "").split("\n")) for cell in row] for row in found.extract()])
        for found in page.find_tables()
        if len(found.rows) > 1 and len(found.columns) > 1
    ]
    lines = [
        line
        for box in _text_boxes(page.layout)
        for line in (_read_line(text_line, page.height) for text_line in box)
        if line.runs and not any(_holds(table.box, line.box) for table in tables)
    ]
    blocks: list[Paragraph | Table | Picture] = list(_paragraphs(lines))
    others: list[Table | Picture] = [*tables, *_pictures(page, lines)]
    for other in sorted(others, key=lambda block: block.box[1]):
        below = (
            at for at, block in enumerate(blocks) if block.box[1] > other.box[1] and block.box[2] > other.box[0] - 72
        )
        blocks.insert(next(below, len(blocks)), other)
    return blocks


def _text_boxes(holder: Any) -> Iterator[Any]:
    for item in holder:
        if isinstance(item, LTTextBox):
            yield item
        elif isinstance(item, LTFigure):
            yield from _text_boxes(item)


def _pictures(page: Any, lines: Sequence[Paragraph]) -> Iterator[Picture]:
    for image in page.images:
        box = (
            max(image["x0"], 0),
            max(image["top"], 0),
            min(image["x1"], page.width),
            min(image["bottom"], page.height),
        )
        # A picture behind the text is a background, or the scan that the text was read from.
        is_background = sum(_holds(box, line.box) for line in lines) > 3
        if min(box[2] - box[0], box[3] - box[1]) >= _SMALLEST_PICTURE and not is_background:
            yield Picture(box)


def _holds(outer: Box, inner: Box) -> bool:
    return outer[0] <= (inner[0] + inner[2]) / 2 <= outer[2] and outer[1] <= (inner[1] + inner[3]) / 2 <= outer[3]


def _read_line(line: Any, height: float) -> Paragraph:
    runs: list[Run] = []
    sizes: Counter[float] = Counter()
    bold = italic = False
    for character in line:
        text = character.get_text().replace("\n", "").replace("\uf0b7", "•")
        if isinstance(character, LTChar) and text.strip():
            font = str(character.fontname).lower()
            bold, italic = "bold" in font, "italic" in font or "oblique" in font
            sizes[round(character.size * 2) / 2] += 1
        # Ligatures, and the radicals that some fonts give for ordinary Chinese characters.
        is_variant = "\ufb00" <= text <= "\ufb06" or "\u2f00" <= text <= "\u2fd5"
        runs.append(Run(unicodedata.normalize("NFKC", text) if is_variant else text, bold, italic))
    box = (line.x0, height - line.y1, line.x1, height - line.y0)
    return Paragraph(box, _merge(runs) if sizes else [], max(sizes, key=sizes.__getitem__, default=0))


def _merge(runs: Sequence[Run]) -> list[Run]:
    return [
        Run("".join(run.text for run in alike), *look)
        for look, alike in groupby(runs, lambda run: (run.bold, run.italic))
    ]


def _paragraphs(lines: Sequence[Paragraph]) -> Iterator[Paragraph]:
    group: list[Paragraph] = []
    for line in (*lines, None):
        if group and not (line and _continues(group, line)):
            runs = list(group[0].runs)
            for next_line in group[1:]:
                runs[-1] = runs[-1]._replace(text=_line_end(runs[-1].text, next_line.runs[0].text))
                runs += next_line.runs
            yield Paragraph(group[0].box, _merge(runs), group[0].size)
            group = []
        group += [line] if line else []


def _continues(group: Sequence[Paragraph], line: Paragraph) -> bool:
    """Whether `line` is there only because the one before it was full."""
    last = group[-1]
    before, text = ("".join(run.text for run in neighbour.runs).strip() for neighbour in (last, line))
    is_below = -last.size / 2 < line.box[1] - last.box[3] < last.size and line.box[0] < last.box[2]
    if not is_below or abs(line.size - last.size) > 0.5 or _ITEM.match(text) or line.box[2] < last.box[0]:
        return False
    spare = max(line.box[2], *(earlier.box[2] for earlier in group[-3:])) - last.box[2]
    first_word = 2 if wrap_gap(before, text) == "" else len(text.partition(" ")[0]) + 2
    if spare > first_word * (line.box[2] - line.box[0]) / len(text):
        return False
    is_short = last.box[2] - last.box[0] < 15 * last.size
    is_spaced = line.box[1] - last.box[3] > last.size / 2
    return text[0].islower() or not (is_short or (is_spaced and _SENTENCE_END.search(before)))


def _line_end(before: str, after: str) -> str:
    before = before.rstrip()
    if re.search(r"[^\W\d][-\xad]$", before[-2:]) and after[:1].islower():
        return before[:-1]
    return before + wrap_gap(before, after)


def _unwrap(lines: Sequence[str]) -> str:
    return reduce(lambda before, after: _line_end(before, after) + after, lines)
