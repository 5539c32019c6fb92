"""What has been read from a file's pages. A job stores it with the file, so that reading is done once."""

import io
import math
import zipfile
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import ConfigDict, TypeAdapter, with_config

from inference.core.errors import InputError

_VERSION = 1
# How far letters reach above and below their baseline, in sizes of type.
ASCENT, DESCENT = 0.8, 0.22
# This is added to the angle of text that is seen as in a mirror.
MIRRORED = 360
Colour = tuple[float, float, float]
Matrix = tuple[float, float, float, float, float, float]
Alignment = Literal["left", "centre", "right", "both"]


def turned(x: float, y: float, angle: float) -> tuple[float, float]:
    """From the page's points to those of text at an angle, which runs right and then down."""
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cosine + y * sine, (x * sine - y * cosine) * (-1 if angle >= MIRRORED else 1)


def on_page(across: float, down: float, angle: float) -> tuple[float, float]:
    """The way back."""
    return turned(across, -down if angle >= MIRRORED else down, angle % MIRRORED)


class Box(NamedTuple):
    """As its text sees it."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    def corners(self, angle: float) -> list[tuple[float, float]]:
        return [on_page(x, y, angle) for x in (self.left, self.right) for y in (self.top, self.bottom)]

    @classmethod
    def around(cls, points: list[tuple[float, float]]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))


class Look(NamedTuple):
    colour: Colour = (0, 0, 0)
    opacity: float = 1
    is_bold: bool = False
    is_italic: bool = False
    is_serif: bool = False
    is_underlined: bool = False
    is_struck: bool = False
    # Which of its page's annotations makes it a link.
    link: tuple[int, int] | None = None


class Kept(NamedTuple):
    """Glyphs that move with their sentence and keep their font: a formula, code, or the mark of a footnote."""

    page: int
    glyphs: tuple[int, ...]
    left: float
    baseline: float
    width: float
    # Of the text around it.
    size: float


class Run(NamedTuple):
    text: str
    look: Look
    kept: Kept | None = None


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass
class Patch:
    """A piece of a picture without its text. Both are PNG files."""

    picture: bytes
    mask: bytes
    # From the unit square to the page.
    place: Matrix


@dataclass
class Block:
    """A paragraph, or the part of one that lies in one column."""

    page: int
    angle: float
    box: Box
    room: Box
    size: float
    # From one baseline to the next.
    pitch: float
    line_count: int
    runs: list[Run]
    # The numbers of the glyphs that draw it, as ranges.
    glyphs: list[tuple[int, int]]
    # And of the strokes that underline it or strike it out.
    strokes: list[int] = field(default_factory=list)
    alignment: Alignment = "left"
    indent: float = 0
    # A bullet or a number stands before it.
    has_marker: bool = False
    # Where the dots that lead to its page number end.
    leader_end: float | None = None
    patch: Patch | None = None
    is_doubtful: bool = False
    is_retouched: bool = False
    # Whether it may be the first part of a paragraph, and whether a later one.
    may_go_on: bool = False
    may_follow: bool = False

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass
class Page:
    number: int
    blocks: list[Block] = field(default_factory=list)
    glyph_count: int = 0
    hidden: list[tuple[int, int]] = field(default_factory=list)
    # What is left as it is: a kind, and its text if that is known.
    left: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Layout:
    pages: list[Page]
    # For each paragraph, the page and the number of each of its blocks.
    paragraphs: list[list[tuple[int, int]]]
    bookmarks: list[str]


def as_ranges(numbers: list[int]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for number in sorted(numbers):
        if ranges and ranges[-1][1] >= number:
            ranges[-1] = ranges[-1][0], number + 1
        else:
            ranges.append((number, number + 1))
    return ranges


def packed(original: bytes, layout: Layout) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        archive.writestr("original", original)
        archive.writestr(f"layout-{_VERSION}.json", TypeAdapter(Layout).dump_json(layout), zipfile.ZIP_DEFLATED, 1)
    return output.getvalue()


def unpacked(data: bytes) -> tuple[bytes, Layout]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if (name := f"layout-{_VERSION}.json") not in archive.namelist():
            raise InputError("A newer Duiyi has read this file. Upgrade.", "此文件由更新版本的对译读取，请升级。")
        return archive.read("original"), TypeAdapter(Layout).validate_json(archive.read(name))
