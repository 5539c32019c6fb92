"""Noticing a model that repeats itself, or does not stop."""

import regex

from inference.core.segment import Flag
from inference.translation.text.measure import weight

_REPEAT = regex.compile(r"(.{1,80}?)\1{3,}", regex.S)


def _repeated(text: str) -> float:
    return max((weight(run[0]) for run in _REPEAT.finditer(text)), default=0)


def _may_repeat(text: str, length: int) -> bool:
    """False if no stretch of this length can be one thing four times over. It spares most texts the slow search.

    Such a stretch would hold one of these samples twice.
    """
    size = max(length // 4, 1)
    for start in range(0, len(text) - size, 2 * size):
        if text.find(text[start : start + size], start + 1, start + size + 80) >= 0:
            return True
    return False


def check_loop(source: str, text: str, size: float, cut_off: bool) -> Flag | None:
    if cut_off:
        return Flag.of("loop", "The model did not stop, and was cut off.", "模型输出停不下来，已被截断。")
    least = max(24, 0.25 * size)
    repeated = _repeated(text) if _may_repeat(text, int(least if size == len(text) else least / 3.3)) else 0
    if repeated >= least and repeated > 2 * _repeated(source):
        return Flag.of("loop", "The model repeated itself.", "模型输出不断重复。")
    return None
