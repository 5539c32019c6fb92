"""How much room a text takes. It goes by the widths of the fonts that its reader has, whatever this machine has."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

MEASURED = "".join(map(chr, chain(range(0x20, 0x7F), range(0xA0, 0x180), range(0x391, 0x3CA), range(0x401, 0x460))))
MEASURED += "–—‘’‚“”„•…€™"
# The row of widths.tsv for each font. Any other is taken to be as wide as the widest.
_FAMILIES = {
    "calibri": "calibri|carlito|arial narrow",
    "arial": "arial(?! black)|helvetica|liberation sans|aptos|dengxian|等线|microsoft sans",
    "times": "times|liberation serif|garamond",
    "half": "宋|楷|黑体|sim(?:sun|hei)|kaiti|fangsong|mingliu|ms (?:mincho|gothic)",
}
_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60\U00020000-\U0003ffff"
# Lines may break after each: a word, or a character of a script that has no spaces.
_UNIT = re.compile(rf"\n|[^\S\n\u00a0]+|[{_WIDE}\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff]|(?:[^\s{_WIDE}-]|\u00a0)+-?|-")
_GOES_ON = re.compile(rf"[^\s{_WIDE}\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff-]")


class _Widths(dict[str, float]):
    def __missing__(self, character: str) -> float:
        base = unicodedata.normalize("NFD", character)[0]
        if unicodedata.category(character) in ("Mn", "Me", "Cf"):
            return 0
        is_wide = unicodedata.east_asian_width(character) in "WF"
        self[character] = 1 if is_wide else 2 if character == "\t" else self.get(base, 0.65)
        return self[character]


@cache
def _widths(name: str, is_bold: bool) -> _Widths:
    family = next((family for family, names in _FAMILIES.items() if re.search(names, name.lower())), "wide")
    if family == "half":
        return _Widths(dict.fromkeys(MEASURED, 0.5))
    rows = (line.split("\t") for line in files(__package__).joinpath("widths.tsv").read_text("ascii").splitlines())
    row = next(row for row in rows if row[:2] == [family, "bold" if is_bold else "regular"])
    return _Widths(zip(MEASURED, (int(width) / 1000 for width in row[2].split()), strict=True))


class Font(NamedTuple):
    name: str
    # In points, as all lengths here.
    size: float
    is_bold: bool = False
    spacing: float = 0

    def width(self, text: str) -> float:
        return self.size * sum(map(_widths(self.name, self.is_bold).__getitem__, text)) + self.spacing * len(text)


class Lines(NamedTuple):
    lines: int
    # Of the widest line, and of the widest word.
    width: float
    word: float


def wrapped(pieces: Iterable[tuple[str, Font]], room: float) -> Lines:
    """A paragraph in lines. A word that is wider than the room takes as many as it fills."""
    units: list[tuple[str, float]] = []
    for text, font in pieces:
        for at, unit in enumerate(_UNIT.findall(text)):
            goes_on = at == 0 and units and _GOES_ON.match(units[-1][0][-1]) and _GOES_ON.match(unit)
            units.append((unit, font.width(unit) + (units.pop()[1] if goes_on else 0)))
    lines, used, gap, widest, word, room = 1, 0.0, 0.0, 0.0, 0.0, max(room, 1)
    for unit, width in units:
        if unit == "\n":
            lines, used, gap = lines + 1, 0, 0
        elif unit.isspace():
            gap += width
        else:
            if used and used + gap + width > room:
                lines, used, gap = lines + 1, 0, 0
            used, gap, word = used + gap + width, 0, max(word, width)
            widest = max(widest, min(used, room))
            if used > room and len(unit) > 1:
                lines, used = lines + int(used // room), used % room
    return Lines(lines, widest, word)
