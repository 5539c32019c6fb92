"""Finding and reading the lines of text in a picture. It needs the extra `ocr`."""

from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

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


def read_lines(dots: np.ndarray, threads: int) -> list[tuple[np.ndarray, str, float]]:
    """Each line's corners, text and score. Very large type is found in pieces, so it is read again smaller."""

    def lines(picture: np.ndarray, scale: float) -> list[tuple[np.ndarray, str, float]]:
        found = _engine(threads)(np.ascontiguousarray(picture[..., ::-1]))
        return list(zip(found.boxes / scale, found.txts, found.scores, strict=True)) if found.txts else []

    read = lines(dots, 1)
    heights = [np.hypot(*(corners[[1, 3]] - corners[0]).T).min() for corners, _, _ in read]
    enlarged = max(_DETECTED_SIDE / min(dots.shape[:2]), 1)
    if not read or min(heights) * enlarged < 2 * _USUAL_HEIGHT:
        return read
    scale = min(_USUAL_HEIGHT / min(heights), 1)
    small = np.asarray(Image.fromarray(dots).resize([max(round(side * scale), 1) for side in dots.shape[1::-1]]))
    margins = [(0, max(_DETECTED_SIDE - side, 0)) for side in small.shape[:2]]
    return lines(np.pad(small, [*margins, (0, 0)], "edge"), scale) or read
