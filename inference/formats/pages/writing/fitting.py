"""Setting a paragraph in its blocks: in free room first, then in closer lines, and only then in smaller type."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inference.formats.pages.layout import ASCENT, DESCENT, Block, Box
from inference.formats.pages.writing.words import Word

SMALLEST = 0.6
# Under the smallest, text is flagged. Under this it would be a smudge, so the source stays.
_LEGIBLE = 0.3
_CLOSEST_PITCH = {"Latn": 1.08, "Cyrl": 1.08, "Grek": 1.08}
_CLOSEST_OTHER_PITCH = 1.2


class SetLine(NamedTuple):
    words: Sequence[Word]
    left: float
    right: float
    baseline: float
    size: float
    # Whether the paragraph goes on after it.
    is_full: bool


class Setting(NamedTuple):
    # For each block.
    lines: list[list[SetLine]]
    scale: float


class _Try(NamedTuple):
    scale: float
    has_room: bool
    # From 0, the source's pitch, to 1, the closest.
    closeness: float


def _tries() -> Iterator[_Try]:
    yield from (_Try(1, False, 0), _Try(1, True, 0))
    for percent in range(100, round(100 * _LEGIBLE), -4):
        yield from (_Try(percent / 100, True, closeness) for closeness in (0.5, 1))


def fitted(words: Sequence[Word], blocks: Sequence[Block], script: str) -> Setting | None:
    closest = _CLOSEST_PITCH.get(script, _CLOSEST_OTHER_PITCH)
    for attempt in _tries():
        lines, start = [], 0
        for block in blocks:
            own, start = _filled(words, start, block, attempt, closest)
            lines.append(own)
        if start == len(words):
            return Setting(lines, attempt.scale)
    return None


def _filled(
    words: Sequence[Word], start: int, block: Block, attempt: _Try, closest: float
) -> tuple[list[SetLine], int]:
    """As many lines as the block holds, and the first word that is left."""
    box, size = block.room if attempt.has_room else block.box, block.size * attempt.scale
    own_pitch = max(block.pitch * attempt.scale, 0 if attempt.closeness else closest * size)
    pitch = max(own_pitch - attempt.closeness * max(own_pitch - closest * size, 0), size)
    height = (ASCENT + DESCENT) * size
    most, spans = max(int((box.bottom - box.top - height) / pitch + 1.05), 1), list[tuple[int, int]]()
    while start < len(words) and len(spans) < most:
        left = _left_of(block, box, len(spans))
        end = _line_end(words, start, (box.right - left - 1.5 * size * bool(block.leader_end)) / size + 0.02)
        if end == start:
            break
        spans.append((start, end))
        start = end
    used = height + pitch * (len(spans) - 1)
    if len(spans) == block.line_count == 1:
        top = block.box.top + ASCENT * (block.size - size)  # on its old baseline
    elif box.top < block.box.top:
        top = max(min((block.box.top + block.box.bottom - used) / 2, block.box.top), box.top)
    else:
        top = block.box.top
    top = max(min(top, box.bottom - used), box.top)
    return [
        SetLine(
            words[first:end],
            _left_of(block, box, at),
            box.right,
            top + ASCENT * size + at * pitch,
            size,
            end < len(words) and not words[end - 1].ends_line,
        )
        for at, (first, end) in enumerate(spans)
    ], start


def _left_of(block: Block, box: Box, line: int) -> float:
    return box.left + (max(-block.indent, 0) if line else max(block.indent, 0))


def _line_end(words: Sequence[Word], start: int, room: float) -> int:
    for at in range(start, len(words)):
        if words[at].width - words[at].blank > room:
            return at
        if words[at].ends_line:
            return at + 1
        room -= words[at].width
    return len(words)
