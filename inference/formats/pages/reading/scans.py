"""What OCR has read in a picture as lines with their looks, and its ground cleaned of them."""

import io
import math
import statistics
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from PIL import Image

from inference.engines.ocr import read_lines
from inference.formats.pages.layout import Block, Look, Patch, turned
from inference.formats.pages.reading.ground import Sheet
from inference.formats.pages.reading.lines import WIDE, Character, Line
from inference.formats.pages.reading.paragraphs import is_prose

_SURE = 0.9
_ASCENDERS, _DESCENDERS = set("bdfhijklt"), set("gjpqy,;()（）@Q")


class _Reading(NamedTuple):
    score: float
    # The dots of its letters, within a part of the picture.
    part: tuple[slice, slice]
    mask: np.ndarray
    # Its ground is not plain, and has been guessed at.
    is_retouched: bool


class Scan:
    def __init__(self, sheet: Sheet, threads: int) -> None:
        self._sheet, self._readings = sheet, list[_Reading]()
        self._dots, self._flat = np.array(sheet.picture.convert("RGBA")), _on_plain_ground(sheet.picture)
        self.lines: dict[float, list[Line]] = defaultdict(list)
        self._dots[self._dots[..., 3] == 0] = 0  # what is transparent may have any colour
        read = read_lines(self._flat, threads)
        angles = [self._angle_of(corners, text) for corners, text, _ in read]
        # A scan is askew as a whole, and each line's own angle is rough.
        skew = statistics.median([(angle + 45) % 90 - 45 for angle in angles] or [0])
        skew = round(skew, 1) if abs(skew) < 4 and len(read) > 3 else 0
        for (corners, text, score), angle in zip(read, angles, strict=True):
            square = round(angle / 90) * 90 + skew
            self._add(corners, text.strip(), score, float(square if abs(angle - square) < 5 else round(angle)) % 360)

    @property
    def cleaned(self) -> Sheet:
        return self._sheet._replace(picture=Image.fromarray(_on_plain_ground(Image.fromarray(self._dots))))

    def _angle_of(self, corners: np.ndarray, text: str) -> float:
        first, second, _, last = self._sheet.points(corners)
        across, down = second - first, last - first
        if np.hypot(*down) > 1.5 * np.hypot(*across) and len(text) > 1:
            across = down if WIDE.search(text) else -down
        return math.degrees(math.atan2(across[1], across[0]))

    def _add(self, corners: np.ndarray, text: str, score: float, angle: float) -> None:
        import cv2

        reach = max(round(min(np.hypot(*(corners[1] - corners[0])), np.hypot(*(corners[3] - corners[0]))) / 10), 2)
        start = np.maximum(corners.min(0).astype(int) - 3 * reach, 0)
        part = np.s_[start[1] : int(corners[:, 1].max()) + 3 * reach, start[0] : int(corners[:, 0].max()) + 3 * reach]
        flat = self._flat[part]
        inside = cv2.fillPoly(np.zeros(flat.shape[:2], np.uint8), [(corners - start).astype(np.int32)], (1,)) > 0
        ink = _ink(flat, inside)
        if not (text and ink.any()):
            return
        rows, columns = np.nonzero(ink)
        points = self._sheet.points(np.column_stack([columns, rows]) + start + 0.5)
        across, down = (points @ np.array([turned(1, 0, angle), turned(0, 1, angle)])).T
        top, bottom = np.percentile(down, (0.5, 99.5)).tolist()
        above, below = _reach_of(text)
        size = max((bottom - top) / (above + below), 1)
        look = _look_of(flat, ink, size * float(np.hypot(*self._sheet.to_dots[1])), text)
        line = Line(
            [
                Character(
                    text,
                    float(np.min(across)),
                    float(np.max(across)),
                    bottom - below * size,
                    size,
                    look,
                    [len(self._readings)],
                )
            ]
        )
        mask = cv2.dilate(ink.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
        is_retouched = is_prose(line) and not _clean(self._dots[part], mask, inside)
        self._readings.append(_Reading(score, part, mask > 0, is_retouched))
        self.lines[angle].append(line)

    def finish(self, block: Block) -> None:
        """Give one of its blocks the patch that hides its text."""
        readings = [self._readings[number] for first, end in block.glyphs for number in range(first, end)]
        top, left = (min(one.part[axis].start for one in readings) for axis in (0, 1))
        bottom, right = (max(one.part[axis].start + one.mask.shape[axis] for one in readings) for axis in (0, 1))
        mask = np.zeros((bottom - top, right - left), bool)
        for one in readings:
            mask[one.part[0].start - top :, one.part[1].start - left :][: len(one.mask), : one.mask.shape[1]] |= (
                one.mask
            )
        dots = self._dots[top:bottom, left:right].copy()
        dots[~mask] = np.median(dots[mask], axis=0)  # so that it packs well, and its edge has no dark fringe
        origin, across, up = self._sheet.points(np.array([(left, bottom), (right, bottom), (left, top)], float))
        block.patch = Patch(
            _png(dots), _png(mask), tuple(np.concatenate([across - origin, up - origin, origin]).tolist())
        )
        block.is_retouched = any(one.is_retouched for one in readings)
        block.glyphs, block.is_doubtful = [], min(one.score for one in readings) < _SURE


def _png(dots: np.ndarray) -> bytes:
    Image.fromarray(dots).save(output := io.BytesIO(), "PNG", compress_level=3)
    return output.getvalue()


def _on_plain_ground(picture: Image.Image) -> np.ndarray:
    """What is transparent gets the opposite shade of what is not."""
    if picture.mode != "RGBA":
        return np.asarray(picture.convert("RGB"))
    solid = np.asarray(picture.convert("L"))[np.asarray(picture.getchannel("A")) > 127]
    ground = Image.new("RGBA", picture.size, "black" if solid.size and solid.mean() > 160 else "white")
    return np.asarray(Image.alpha_composite(ground, picture).convert("RGB"))


def _ink(dots: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The dots that differ from the ground around a line, but for rules that run through its box."""
    import cv2

    rim = inside & ~(cv2.erode(inside.astype(np.uint8), np.ones((3, 3), np.uint8), borderValue=(0,)) > 0)
    if not rim.any():
        return rim
    distances = np.abs(dots - np.median(dots[rim], axis=0)).max(-1).astype(np.uint8)
    threshold, _ = cv2.threshold(distances[inside].reshape(-1, 1), 0, 1, cv2.THRESH_OTSU)
    ink = distances > max(0.8 * threshold, 12)
    ink[ink.mean(1) > 0.9] = False
    ink[:, ink.mean(0) > 0.95] = False
    return np.asarray(ink & inside)


def _reach_of(text: str) -> tuple[float, float]:
    """How far its letters reach above and below the baseline, in sizes of type."""
    if WIDE.search(text):
        return 0.8, 0.1
    is_tall = any(letter in _ASCENDERS or not letter.islower() for letter in text.replace(" ", ""))
    return 0.72 if is_tall else 0.52, 0.2 if _DESCENDERS & set(text) else 0


def _look_of(dots: np.ndarray, ink: np.ndarray, size: float, text: str) -> Look:
    import cv2

    depths = cv2.distanceTransform(ink.astype(np.uint8), cv2.DIST_L2, 3)
    core = dots[depths >= np.percentile(depths[ink], 70)]
    # Strokes that are thinner than a dot look paler than they are.
    distances = np.abs(core - np.median(dots[~ink], axis=0)).sum(1)
    red, green, blue = (
        round(part / 255, 2) for part in np.median(core[distances >= np.median(distances)], axis=0).tolist()
    )
    stroke = 2 * int(ink.sum()) / max(int((ink & (depths < 1.2)).sum()), 1) / size
    return Look((red, green, blue), is_bold=bool(size > 18 and stroke > (0.115 if WIDE.search(text) else 0.14)))


def _clean(dots: np.ndarray, mask: np.ndarray, inside: np.ndarray) -> bool:
    """Paint over the masked dots, and say whether their ground is plain enough for that not to show."""
    import cv2

    ground = dots[inside & (mask == 0)] if (inside & (mask == 0)).sum() > 20 else dots[mask == 0]
    unevenness = np.percentile(np.abs(ground - np.median(ground, axis=0)).max(1), 85) if len(ground) else 255
    if unevenness < 8:
        dots[mask > 0] = np.median(ground, axis=0)
    else:
        for channels in (np.s_[..., :3], np.s_[..., 3]):
            dots[channels] = cv2.inpaint(np.ascontiguousarray(dots[channels]), mask, 3, cv2.INPAINT_TELEA)
    return bool(unevenness < 40)
