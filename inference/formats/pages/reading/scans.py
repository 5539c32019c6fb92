"""What OCR has read in a picture as lines with their looks, and its ground cleaned of them."""

import io
import math
import statistics
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from PIL import Image

from inference.engines.ocr import SURE, read_lines
from inference.formats.pages.layout import Block, Look, Patch, turned
from inference.formats.pages.reading.ground import Sheet
from inference.formats.pages.reading.lines import WIDE, Character, Line
from inference.formats.pages.reading.paragraphs import is_prose

_LEGIBLE = 0.5
_AROUND = np.ones((3, 3), np.uint8)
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
        found = read_lines(self._flat, threads)
        read = [line for line in found if line.score >= _LEGIBLE]
        # A short find that cannot be read is more often part of a drawing.
        self.has_unread = any(
            line.score < _LEGIBLE and np.hypot(*np.ptp(line.corners, axis=0)) > 3 * line.height for line in found
        )
        angles = [self._angle_of(line.corners) for line in read]
        # A scan is askew as a whole, and each line's own angle is rough.
        skew = statistics.median([(angle + 45) % 90 - 45 for angle in angles] or [0])
        skew = round(skew, 1) if abs(skew) < 4 and len(read) > 3 else 0
        self._boxes = [line.corners for line in read]
        for (corners, text, score), angle in zip(read, angles, strict=True):
            square = round(angle / 90) * 90 + skew
            self._add(corners, text, score, float(square if abs(angle - square) < 5 else round(angle)) % 360)

    @property
    def cleaned(self) -> Sheet:
        return self._sheet._replace(picture=Image.fromarray(_on_plain_ground(Image.fromarray(self._dots))))

    def _angle_of(self, corners: np.ndarray) -> float:
        first, second = self._sheet.points(corners[:2])
        return math.degrees(math.atan2(*(second - first)[::-1]))

    def _add(self, corners: np.ndarray, text: str, score: float, angle: float) -> None:
        import cv2

        reach = max(round(min(np.hypot(*(corners[1] - corners[0])), np.hypot(*(corners[3] - corners[0]))) / 10), 2)
        start = np.maximum(corners.min(0).astype(int) - 3 * reach, 0)
        part = np.s_[start[1] : int(corners[:, 1].max()) + 3 * reach, start[0] : int(corners[:, 0].max()) + 3 * reach]
        flat = self._flat[part]
        inside = cv2.fillPoly(np.zeros(flat.shape[:2], np.uint8), [(corners - start).astype(np.int32)], (1,)) > 0
        ink, shapes = _ink(flat, inside)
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
        near = cv2.dilate(ink.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
        # What is painted over around large type must leave its neighbours' ground alone.
        for other in (box for box in self._boxes if box is not corners and np.ptp(box[:, 1]) < len(near) / 3):
            cv2.fillPoly(near, [(other - start).astype(np.int32)], (0,))
        shapes = cv2.dilate(shapes.astype(np.uint8), _AROUND) > 0
        mask = ((near > 0) & ~shapes) | (cv2.dilate(ink.astype(np.uint8), _AROUND) > 0)
        is_retouched = is_prose(line) and not _clean(self._dots[part], mask, inside, shapes)
        self._readings.append(_Reading(score, part, mask, is_retouched))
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
        block.glyphs, block.is_doubtful = [], min(one.score for one in readings) < SURE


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


def _ink(dots: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dots that differ from a line's ground: those of its letters, and those of rules and shapes nearby."""
    import cv2

    rim = inside & ~(cv2.erode(inside.astype(np.uint8), _AROUND, borderValue=(0,)) > 0)
    if not rim.any():
        return rim, rim
    distances = np.abs(dots - _ground_of(dots, inside, rim)).max(-1).astype(np.uint8)
    threshold, _ = cv2.threshold(distances[inside].reshape(-1, 1), 0, 1, cv2.THRESH_OTSU)
    drawn = distances > max(0.8 * threshold, 12)
    ink = drawn & (drawn.mean(1, keepdims=True) <= 0.9) & (drawn.mean(0) <= 0.95)
    _, pieces = cv2.connectedComponents(ink.astype(np.uint8))
    is_within = np.bincount(pieces.ravel(), inside.ravel()) > 0.5 * np.bincount(pieces.ravel())
    letters = ink & inside & is_within[pieces]
    # On a busy ground, letters run into what is around them.
    letters = letters if letters.sum() > 0.5 * (ink & inside).sum() else ink & inside
    return letters, drawn & ~letters


def _ground_of(dots: np.ndarray, inside: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """Of a line's light dots and its dark ones, the letters are those that keep clear of its box's rim."""
    import cv2

    usual = np.median(dots[rim], axis=0)
    if np.percentile(np.abs(dots[rim] - usual).max(1), 80) < 30:
        return np.asarray(usual)
    grey = cv2.cvtColor(dots, cv2.COLOR_RGB2GRAY)
    is_light = grey > cv2.threshold(grey[inside].reshape(-1, 1), 0, 1, cv2.THRESH_OTSU)[0]

    def enclosed(shade: np.ndarray) -> int:
        _, pieces = cv2.connectedComponents(shade.astype(np.uint8), connectivity=4)
        return int((shade & ~np.isin(pieces, pieces[rim])).sum())

    ground = min(is_light & inside, ~is_light & inside, key=enclosed)
    return np.asarray(np.median(dots[ground], axis=0) if ground.any() else usual)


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


def _clean(dots: np.ndarray, mask: np.ndarray, inside: np.ndarray, shapes: np.ndarray) -> bool:
    """Paint over the masked dots, and say whether their ground is plain enough for that not to show."""
    import cv2

    bare = ~mask & ~shapes
    ground = dots[inside & bare] if (inside & bare).sum() > 20 else dots[bare]
    unevenness = np.percentile(np.abs(ground - np.median(ground, axis=0)).max(1), 85) if len(ground) else 255
    if unevenness < 8:
        dots[mask] = np.median(ground, axis=0)
    else:
        # The shapes count as unknown too, so that their colours do not run into the ground.
        unknown = (~bare if len(ground) > 20 else mask).astype(np.uint8)
        for channels in (dots[..., :3], dots[..., 3]):
            channels[mask] = cv2.inpaint(np.ascontiguousarray(channels), unknown, 3, cv2.INPAINT_TELEA)[mask]
    return bool(unevenness < 40 and shapes[inside].mean() < 0.2)
