"""Which lines are one paragraph: those that are apart only because the one above was full."""

import re
from collections.abc import Sequence

import numpy as np

from inference.formats.document import has_letters
from inference.formats.pages.layout import Box
from inference.formats.pages.reading.ground import Ground
from inference.formats.pages.reading.lines import WIDE, Line, is_bulleted, with_marker

SENTENCE_END = re.compile(r"[.!?:。！？：；][\"'”’)）」]*\d{0,2}$")
# As in "01: fast" or "Note: hot", which start a line of their own.
_LABEL = re.compile(r"(?:\d[\dxA-F]{0,5}|Note|NOTE|注|注意)[:：](?!\d\d)")
ROMAN_NUMBER = re.compile("x{0,3}(?:ix|iv|v?i{0,3})", re.IGNORECASE)
# In sizes of type.
_LONG_LINE, _CLOSE_PITCH, _WIDEST_PITCH = 15, 1.65, 2.7
_FUNCTIONS = ("exp", "log", "sin", "cos", "tan", "max", "min", "lim", "det", "mod", "sup", "inf")


def is_prose(line: Line) -> bool:
    """Whether it has words, and is no formula or code."""
    if ROMAN_NUMBER.fullmatch(line.text):
        return False
    if WIDE.search(line.text) and has_letters("".join(WIDE.findall(line.text))):
        return True
    words = "".join(" " * one.follows_space + (" " if line.is_apart(one) else one.text) for one in line.characters)
    signs = sum(map(line.is_apart, line.characters)) + len(re.findall("[=+∑Σ∫√]", words))
    letters = sum(len(word) for word in re.findall(r"[^\W\d_]{3,}", words) if word not in _FUNCTIONS)
    if not signs:
        return bool(re.search(r"[^\W\d_]{2}", words))
    return letters > 0.3 * signs and (letters > 7 or "=" not in line.text)


class Paragraphs:
    def __init__(self, lines: Sequence[Line], ground: Ground, *, is_exact: bool) -> None:
        """What OCR has measured is not exact."""
        self._lines, self._ground = sorted(lines, key=lambda line: line.baseline), ground
        self._tolerance = 1.12 if is_exact else 1.35
        self._is_exact = is_exact
        self._boxes = np.array([line.box for line in self._lines]).reshape(-1, 4)
        self._baselines, self._sizes = (
            np.array([getattr(line, name) for line in self._lines]) for name in ("baseline", "size")
        )

    def all(self) -> list[list[Line]]:
        paragraphs: list[list[Line]] = []
        ending_with: dict[int, list[Line]] = {}
        for at, line in enumerate(self._lines):
            above = self._above(line)
            paragraph = ending_with.get(above, [])
            if paragraph and self._goes_on(paragraph, line):
                paragraph.append(line)
                del ending_with[above]
            else:
                paragraphs.append(paragraph := [with_marker(line) or line])
            ending_with[at] = paragraph
        return paragraphs

    def _near(self, line: Line, upwards: float, downwards: float) -> np.ndarray:
        low, high = np.searchsorted(
            self._baselines, (line.baseline - upwards * line.size, line.baseline + downwards * line.size)
        )
        boxes = self._boxes[low:high]
        return np.asarray(
            low + np.flatnonzero((boxes[:, 0] < line.box.right + 2 * line.size) & (boxes[:, 2] > line.box.left))
        )

    def _above(self, line: Line) -> int:
        near = self._near(line, _WIDEST_PITCH, -0.6)
        alike = near[np.abs(np.log(self._sizes[near] / line.size)) < 0.3]
        overlaps = np.minimum(self._boxes[alike, 2], line.box.right) - np.maximum(self._boxes[alike, 0], line.box.left)
        # A short last line may end before its indented first one starts.
        is_long = self._boxes[alike, 2] - self._boxes[alike, 0] > _LONG_LINE * line.size
        above = [at for at, overlap, long in zip(alike, overlaps, is_long, strict=True) if overlap > 0 or long]
        nearest = int(max(above, key=lambda at: (round(self._baselines[at]), -self._boxes[at, 0]), default=-1))
        is_between = (self._baselines[near] > self._baselines[nearest] + 0.6 * line.size) & (
            self._boxes[near, 0] < line.box.right
        )
        return -1 if is_between.any() else nearest

    def _goes_on(self, paragraph: Sequence[Line], line: Line) -> bool:
        last, size = paragraph[-1], line.size
        pitch, has_ended = (line.baseline - last.baseline) / size, bool(SENTENCE_END.search(last.text))
        if last.leader or max(size / last.size, last.size / size) > self._tolerance or is_bulleted(line):
            return False
        if _LABEL.match(line.text):
            return False
        if self._is_exact and not last.looks & line.looks and (has_ended or last.box.width < 2 * _LONG_LINE * size):
            return False
        if line.characters[0].kind == paragraph[0].characters[0].kind == "code":
            return False
        if len(paragraph) > 1 and abs(pitch * size / (last.baseline - paragraph[-2].baseline) - 1) > 2 * (
            self._tolerance - 1
        ):
            return False
        # A paragraph may end with a year or a formula, but does not start with one.
        if not (is_prose(last) or len(paragraph) > 1) or (not is_prose(line) and (has_ended or pitch > _CLOSE_PITCH)):
            return False
        if (
            with_marker(line)
            and (has_ended or paragraph[0].marker)
            and line.box.left < paragraph[0].box.left + size / 2
        ):
            return False
        gap = Box(
            max(last.box.left, line.box.left), last.baseline, min(last.box.right, line.box.right), line.box.top + 1
        )
        if self._ground.has_level_rule(
            gap._replace(left=min(last.box.left, line.box.left), right=max(last.box.right, line.box.right))
        ):
            return False
        left, right = (
            min(one.box.left for one in (*paragraph[-3:], line)),
            max(one.box.right for one in (*paragraph[-3:], line)),
        )
        if self._shares_its_row(last, left, right) or self._shares_its_row(line, left, right):
            return False
        is_loose = pitch > _CLOSE_PITCH and len(paragraph) == 1
        return (
            self._is_aligned(paragraph, line)
            and not (is_loose and has_ended)
            and self.is_full(last, line, is_strict=is_loose)
        )

    def _shares_its_row(self, line: Line, left: float, right: float) -> bool:
        """Whether text or a rule lies beside it within its paragraph's width, which the translation would fill."""
        beside = line.box._replace(left=left, right=line.box.left), line.box._replace(left=line.box.right, right=right)
        if any(box.width > line.size and self._ground.has_upright_rule(box) for box in beside):
            return True
        low, high = np.searchsorted(self._baselines, (line.baseline - line.size / 2, line.baseline + line.size / 2))
        boxes = self._boxes[low:high]
        is_within = (boxes[:, 0] < right - line.size) & (boxes[:, 2] > left + line.size)
        return bool((is_within & ((boxes[:, 0] > line.box.right) | (boxes[:, 2] < line.box.left - line.size))).any())

    def _is_aligned(self, paragraph: Sequence[Line], line: Line) -> bool:
        last, slack = paragraph[-1].box, (0.6 if self._is_exact else 1) * line.size
        shift = line.box.left - last.left
        if abs(shift) < slack or abs(shift + line.box.right - last.right) < 2 * slack:
            return True
        if len(paragraph) > 1:
            return abs(line.box.left - paragraph[-2].box.left) < slack and not SENTENCE_END.search(paragraph[-1].text)
        # A first line is indented, or hangs.
        return -9 * line.size < shift < (2.5 if SENTENCE_END.search(paragraph[0].text) else 8) * line.size

    def is_full(self, line: Line, following: Line | None, *, is_strict: bool = False) -> bool:
        """Whether the first word of the following line would not have fitted."""
        box, size, text = line.box, line.size, following.text if following else "abcdef"
        letters = 2 if WIDE.match(text) else len(re.split(rf" |{WIDE.pattern}", text)[0]) + 1
        word = letters * (following.box.width / len(text) if following else size / 2)
        word = max(word, letters * size * (1 if WIDE.match(text) else 0.45)) + size / 2
        band = box._replace(bottom=line.baseline)
        right = self._ground.free(band._replace(left=box.right + 0.5, right=box.right + word + size), "right")
        if right < box.right + word + size - 0.1:  # it is in a cell or a shape
            left = self._ground.free(band._replace(left=box.left - word - size, right=box.left - 0.5), "left")
            is_centred = following and abs(following.box.left - box.left) > size / 2
            if box.width < _LONG_LINE / 2 * size and (is_strict or not self._is_exact):
                return False
            return not is_centred or right - left - box.width < word + 1.5 * size
        near = self._near(line, 12, 12)
        column = self._boxes[
            near[(np.abs(self._boxes[near, 0] - box.left) < 4 * size) & (self._sizes[near] < 1.2 * size)]
        ]
        own_right = max(box.right, following.box.right) if following else box.right
        # The column ends where most of its long lines do. A wider one may be a heading over two columns.
        others = column[column[:, 2] > box.right + word, 2]
        level = np.count_nonzero(np.abs(column[:, 2] - box.right) < size)
        is_at_edge = (
            level > max(2, others.size * (4 if SENTENCE_END.search(line.text) else 1)) and box.width > _LONG_LINE * size
        )
        is_running = bool(
            following
            and following.text[0].islower()
            and not SENTENCE_END.search(line.text)
            and not line.text[0].islower()
        )
        if own_right - box.right > word:
            return False
        if others.size and not is_at_edge:
            return is_running and not is_strict and " " in line.text
        return box.width > _LONG_LINE * size or (
            not is_strict and (is_running or line.text.endswith((",", "-", "，", "、")))
        )
