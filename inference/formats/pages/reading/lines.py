"""From the characters at one angle to lines. A gap or a rule ends a line, so each cell and column has its own."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

from inference.formats.pages.layout import ASCENT, DESCENT, Box, Look
from inference.formats.pages.reading.ground import Ground

# In sizes of type: the widest gap within a line, between characters that are drawn in turn and between others.
_GAP_IN_TURN, _GAP, _GAP_IF_JUSTIFIED = 1.25, 0.55, 3
_LEADER = re.compile(r"(?:[.·…_⋅•] ?){5,}|…{2,}")
_BULLET = re.compile(r"[•·▪●○◦■□◆◇►▶➢✓✔※∙\ufffd] ?|[-–*o] ")
_NUMBER = re.compile(
    r"\d{1,2}(?:\.\d{1,2}){1,4}\.? |[(（]?\d{1,2}(?:[.)] |[、）] ?|\.(?=[一-鿿]))|\(?(?:[a-z]|[ivx]{1,4})\) |[a-z]\. "
)
WIDE = re.compile(r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60]")


@dataclass(slots=True)
class Character:
    """From OCR, it is a whole line."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    look: Look
    # Of its glyph and those that only repeat it, or of the line that OCR has read.
    numbers: list[int]
    kind: Literal["word", "code", "formula"] = "word"
    follows_space: bool = False
    # The numbers of the strokes that underline it or strike it out.
    strokes: tuple[int, ...] = ()


@dataclass(eq=False)
class Line:
    characters: list[Character]
    # A bullet or a number that stands before it, and stays there.
    marker: list[Character] = field(default_factory=list)
    leader: list[Character] = field(default_factory=list)

    @cached_property
    def _main(self) -> Character:
        words = [one for one in self.characters if one.text.isalpha()] or self.characters
        counts = Counter(round(one.size, 1) for one in words)
        # In a formula, the subscripts may outnumber the rest.
        size = max(size for size, count in counts.items() if 5 * count >= max(counts.values()))
        return next(one for one in words if round(one.size, 1) == size)

    @cached_property
    def size(self) -> float:
        return self._main.size

    @cached_property
    def baseline(self) -> float:
        return self._main.baseline

    @cached_property
    def box(self) -> Box:
        left, right = min(one.left for one in self.characters), max(one.right for one in self.characters)
        return Box(left, self.baseline - ASCENT * self.size, right, self.baseline + DESCENT * self.size)

    @cached_property
    def text(self) -> str:
        return "".join(" " * one.follows_space + one.text for one in self.characters).strip()

    @cached_property
    def looks(self) -> set[tuple[object, ...]]:
        return {(one.look.colour, one.look.is_bold) for one in self.characters}

    def is_apart(self, one: Character) -> bool:
        """Whether a character is code, part of a formula, or raised or lowered."""
        return one.kind != "word" or (
            abs(one.baseline - self.baseline) > 0.12 * self.size and one.size < 0.87 * self.size
        )

    def cut(self, offset: int) -> tuple[list[Character], list[Character]]:
        """Its characters before and after a place in its text."""
        length = -self.characters[0].follows_space
        for at, one in enumerate(self.characters):
            if (length := length + one.follows_space + len(one.text)) > offset:
                return self.characters[:at], self.characters[at:]
        return self.characters, []


def lines_of(characters: Sequence[Character], ground: Ground) -> list[Line]:
    stretches: list[list[Character]] = []
    for one in characters:
        if stretches and _is_next(stretches[-1], one, _GAP_IN_TURN, ground):
            stretches[-1].append(one)
        else:
            stretches.append([one])
    lines: list[Line] = []
    for stretch in _joined(_justified(stretches, ground), ground):
        _find_spaces(stretch)
        lines += _cut_at_leaders(Line(stretch))
    return lines


def _is_next(stretch: Sequence[Character], one: Character, widest: float, ground: Ground) -> bool:
    last = stretch[-1]
    size, gap = max(last.size, one.size), one.left - last.right
    # A superscript may be followed by a subscript.
    main = max(stretch[-4:], key=lambda character: character.size)
    is_level = abs(one.baseline - main.baseline) < (0.3 if 0.85 < one.size / main.size < 1.18 else 0.55) * max(
        size, main.size
    )
    if not (is_level and -0.9 * size < gap < (widest + 0.1 * (last.text in ".!?")) * size) or size > 2.5 * min(
        last.size, one.size
    ):
        return False
    return gap < 0.2 * size or not ground.has_upright_rule(
        Box(last.right - 0.5, one.baseline - 0.8 * one.size, one.left + 0.5, one.baseline + 0.2 * one.size)
    )


def _justified(stretches: list[list[Character]], ground: Ground) -> list[list[Character]]:
    """A justified line may have wide gaps. Unlike a table's, they are spanned by the line above or below."""
    rows: list[list[list[Character]]] = []
    for stretch in stretches:
        if rows and _is_next(rows[-1][-1], stretch[0], _GAP_IF_JUSTIFIED, ground):
            rows[-1].append(stretch)
        else:
            rows.append([stretch])
    lines: list[list[Character]] = []
    for at, row in enumerate(rows):
        first, last = row[0][-1], row[-1][-1]
        is_spanned = len(row) > 1 and any(
            abs(other[-1][-1].right - last.right) < 0.3 * last.size
            and abs(other[-1][-1].baseline - last.baseline) < 2 * last.size
            and all(any(one[0].left < gap[-1].right < one[-1].right - last.size for one in other) for gap in row[:-1])
            for other in rows[max(at - 1, 0) : at] + rows[at + 1 : at + 2]
        )
        is_long = last.right - row[0][0].left > 12 * first.size
        lines += [[one for stretch in row for one in stretch]] if is_spanned and is_long else row
    return lines


def _joined(stretches: list[list[Character]], ground: Ground) -> list[list[Character]]:
    """Some programs draw the pieces of a line out of turn."""
    lines: list[list[Character]] = []
    # By the baseline of its last character, each line that the next stretch may go on with.
    levels: list[tuple[float, int]] = []
    for stretch in sorted(stretches, key=lambda stretch: stretch[0].left):
        first = stretch[0]
        low, high = (bisect_left(levels, (first.baseline + side * first.size, 0)) for side in (-0.6, 0.6))
        near = sorted(range(low, high), key=lambda at: -lines[levels[at][1]][-1].right)[:4]
        if (found := next((at for at in near if _is_next(lines[levels[at][1]], first, _GAP, ground)), None)) is None:
            lines.append([])
        number = len(lines) - 1 if found is None else levels.pop(found)[1]
        lines[number] += stretch
        levels.insert(bisect_left(levels, level := (stretch[-1].baseline, number)), level)
    return lines


def _find_spaces(characters: list[Character]) -> None:
    """Text that is spaced out has gaps that are no spaces."""
    gaps = [(one.left - last.right) / max(one.size, last.size) for last, one in pairwise(characters)]
    usual = min(max(sorted(gaps)[len(gaps) // 3], 0), 0.3) if len(gaps) > 3 else 0
    for last, one, gap in zip(characters, characters[1:], gaps, strict=False):
        wide = bool(WIDE.match(last.text)) + bool(WIDE.match(one.text))
        one.follows_space = (one.follows_space and gap > 0.05 and wide < 2) or gap - usual > (0.14, 0.45, 0.9)[wide]


def _cut_at_leaders(line: Line) -> Iterator[Line]:
    while found := _LEADER.search(line.text):
        (title, rest), after = line.cut(found.start()), line.cut(found.end())[1]
        dots = rest[: len(rest) - len(after)]
        # Underscores are a blank to be filled in, which stays where it is.
        yield from (
            [Line(title, leader=dots)] if title and "_" not in found[0] else map(Line, filter(None, (title, dots)))
        )
        if not after:
            return
        line = Line(after)
    yield line


def with_marker(line: Line) -> Line | None:
    """The line as the start of a list's item, if it looks like one."""
    if found := _BULLET.match(line.text) or _NUMBER.match(line.text):
        marker, rest = line.cut(found.end())
        if marker and rest:
            return Line(rest, marker, line.leader)
    return None


def is_bulleted(line: Line) -> bool:
    return bool(_BULLET.match(line.text))


def find_strokes(lines: Sequence[Line], strokes: Sequence[tuple[int, Box]]) -> None:
    """A stroke through some words or just under them, and no longer than they are, is part of their look."""
    levels = sorted((box.top, number, box) for number, box in strokes if box.bottom - box.top < 0.2)
    for line in lines if levels else ():
        low, high = (bisect_left(levels, (line.baseline + depth * line.size,)) for depth in (-0.45, 0.27))
        for level, number, box in levels[low:high]:
            own = [one for one in line.characters if box.left < (one.left + one.right) / 2 < box.right]
            if own and max(own[0].left - box.left, box.right - own[-1].right) < 0.35 * line.size:
                is_through = level < line.baseline - 0.1 * line.size
                for one in (one for one in own if not line.is_apart(one)):
                    one.look = (
                        one.look._replace(is_struck=True) if is_through else one.look._replace(is_underlined=True)
                    )
                    one.strokes += (number,)
