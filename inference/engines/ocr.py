"""Finding and reading the lines of text in a picture. It needs the extra `ocr`."""

import statistics
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

SURE = 0.9
# In dots. The detector enlarges a picture with a shorter side.
_USUAL_HEIGHT, _DETECTED_SIDE = 60, 736


def is_installed() -> bool:
    return bool(find_spec("rapidocr") and find_spec("onnxruntime"))


@cache
def _engine(threads: int) -> Any:
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    return RapidOCR(params={"Global.log_level": "critical", "EngineConfig.onnxruntime.intra_op_num_threads": threads})


class ReadLine(NamedTuple):
    # In dots, clockwise from the top left of its first letter.
    corners: np.ndarray
    text: str
    score: float

    @property
    def height(self) -> float:
        return float(np.hypot(*(self.corners[[1, 3]] - self.corners[0]).T).min())

    def holds(self, other: "ReadLine") -> bool:
        middle = other.corners.mean(0)
        return bool((self.corners.min(0) < middle).all() and (middle < self.corners.max(0)).all())


def read_lines(dots: np.ndarray, threads: int) -> list[ReadLine]:
    """Very large type is found in pieces, so it is read again smaller."""
    lines = _lines(dots, 1, threads)
    large = 2 * _USUAL_HEIGHT / max(_DETECTED_SIDE / min(dots.shape[:2]), 1)
    if not (heights := [line.height for line in lines if line.height > large]):
        return lines
    scale = min(_USUAL_HEIGHT / statistics.median(heights), 1)
    small = np.asarray(Image.fromarray(dots).resize([max(round(side * scale), 1) for side in dots.shape[1::-1]]))
    margins = [(0, max(_DETECTED_SIDE - side, 0)) for side in small.shape[:2]]
    for whole in _lines(np.pad(small, [*margins, (0, 0)], "edge"), scale, threads):
        pieces = [line for line in lines if whole.holds(line) and (line.height > large or len(line.text) < 2)]
        if whole.height > large and len(whole.text) > max((len(piece.text) for piece in pieces), default=0):
            lines = [whole, *(line for line in lines if not any(line is piece for piece in pieces))]
    return lines


def _lines(dots: np.ndarray, scale: float, threads: int) -> list[ReadLine]:
    dots = np.ascontiguousarray(dots[..., ::-1])
    boxes = _engine(threads)(dots, use_det=True, use_cls=False, use_rec=False).boxes
    lines = (_best_reading(dots, corners, threads) for corners in (() if boxes is None else boxes))
    return [line._replace(corners=line.corners / scale) for line in lines]


def _best_reading(dots: np.ndarray, corners: np.ndarray, threads: int) -> ReadLine:
    """The engine's own guess at which way up a line is turns some long ones over, which are then lost."""
    width, height = np.hypot(*(corners[[1, 3]] - corners[0]).T)
    if height >= 1.5 * width:
        down, up = (_reading(dots, np.roll(corners, turns, axis=0), threads) for turns in (-1, 1))
        upright = [_reading(dots, corners, threads)] if height < 3 * width else []
        return max(*upright, down, up, key=lambda line: (round(line.score, 1), len(line.text)))
    if (upright_line := _reading(dots, corners, threads)).score >= SURE:
        return upright_line
    over = _reading(dots, np.roll(corners, 2, axis=0), threads)
    return over if over.score > upright_line.score + 0.1 else upright_line


def _reading(dots: np.ndarray, corners: np.ndarray, threads: int) -> ReadLine:
    import cv2

    width, height = np.maximum(np.hypot(*(corners[[1, 3]] - corners[0]).T).round().astype(int), 1)
    level = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    to_level = cv2.getPerspectiveTransform(corners.astype(np.float32), level)
    strip = cv2.warpPerspective(dots, to_level, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    found = _engine(threads)(strip, use_det=False, use_cls=False, use_rec=True, return_word_box=True)
    if not (found.txts and (text := found.txts[0].strip())):
        return ReadLine(corners, "", 0)
    places = found.word_results[0]
    columns = [column for word in places.word_cols for column in word]
    if columns and text[0].isalnum() and text[-1].isalnum():
        middles = (np.array([min(columns), max(columns)]) + 0.5) / places.line_txt_len
        corners = _trimmed(corners, middles[0] * width / height, (1 - middles[1]) * width / height)
    return ReadLine(corners, text, float(found.scores[0]))


def _trimmed(corners: np.ndarray, before: float, after: float) -> np.ndarray:
    """A line's box may take in an icon, which must not be painted over with its words.

    `before` and `after` reach from the box's ends to the middles of its outer letters, in heights of the box.
    """
    across = corners[1] - corners[0]
    step = across * np.hypot(*(corners[3] - corners[0])) / np.hypot(*across)
    before, after = (gap - 0.6 if 1.2 < gap < 2.5 else 0 for gap in (before, after))
    return np.asarray(corners + np.outer([before, -after, -after, before], step))
