"""The free room around each block. No two blocks get the same, so whatever is written there lies on nothing else."""

from collections.abc import Mapping, Sequence

import numpy as np

from inference.formats.pages.layout import Block, Box, turned
from inference.formats.pages.reading.ground import Ground

# In sizes of type.
_MARGIN, _MOST_BELOW, _NARROW = 0.25, 6, 20


def _seen_at(box: Box, own_angle: float, angle: float) -> Box:
    return box if own_angle == angle else Box.around([turned(x, y, angle) for x, y in box.corners(own_angle)])


class Rooms:
    def __init__(
        self, blocks: Sequence[Block], others: Sequence[tuple[float, Box]], grounds: Mapping[float, Ground]
    ) -> None:
        """`others` is the text that stays, each with its angle."""
        self._blocks, self._grounds = blocks, grounds
        everything = [*((block.angle, block.box) for block in blocks), *others]
        self._taken = {angle: np.array([_seen_at(box, own, angle) for own, box in everything]) for angle in grounds}
        self._text = {
            angle: (boxes[:, 0].min(), boxes[:, 2].max()) for angle, boxes in self._taken.items() if boxes.size
        }

    def share_out(self) -> None:
        sides = [(self._reach(at, "left"), self._reach(at, "right")) for at in range(len(self._blocks))]
        for block, (left, right) in zip(self._blocks, sides, strict=True):
            self._align(block, left, right)
        # Those that grow both ways go first, and leave half of each gap to their neighbour.
        for at in sorted(range(len(self._blocks)), key=lambda at: self._blocks[at].alignment == "left"):
            self._take(at, self._widened(at))
        for at in range(len(self._blocks)):
            self._take(at, self._heightened(at))

    def _take(self, at: int, room: Box) -> None:
        self._blocks[at].room = room
        for angle, taken in self._taken.items():
            taken[at] = _seen_at(room, self._blocks[at].angle, angle)

    def _reach(self, at: int, side: str) -> tuple[float, bool]:
        """Where the nearest thing on one side of a block's room is, and whether it is a rule or a picture."""
        block = self._blocks[at]
        room, ground, taken, slack = block.room, self._grounds[block.angle], self._taken[block.angle], 0.12 * block.size
        near, far = ("left", "top", "right", "bottom").index(side), ("right", "bottom", "left", "top").index(side)
        sign, across = -1 if near < 2 else 1, 1 - near % 2
        is_beside = (taken[:, across] < room[across + 2] - slack) & (taken[:, across + 2] > room[across] + slack)
        is_beyond = sign * (taken[:, near] - room[near]) > 0
        is_apart = sign * (taken[:, far] - room[near]) > -block.size
        edge = ground.bounds[near] - sign * min(block.size, 0.03 * ground.bounds.width)
        text = sign * float((sign * taken[is_beside & is_beyond & is_apart, far]).min(initial=sign * edge))
        band = list(room._replace(top=room.top + slack, bottom=room.bottom - 2 * slack) if across else room)
        band[far], band[near] = room[near], sign * max(sign * text, sign * room[near])
        drawn = ground.free(Box(*band), side)
        return drawn, sign * drawn < sign * band[near] - 0.01

    def _align(self, block: Block, left: tuple[float, bool], right: tuple[float, bool]) -> None:
        """Only its surroundings tell how a single line is aligned."""
        box, size, taken = block.box, block.size, self._taken[block.angle]
        if block.line_count > 1 or block.leader_end or block.has_marker:
            return
        before, after = box.left - left[0], right[0] - box.right
        bounds, (start, end) = self._grounds[block.angle].bounds, self._text[block.angle]
        near = taken[(np.abs(taken[:, 1] - box.top) < 8 * size) & (np.abs(taken[:, 1] - box.top) > size / 2)]
        lefts, rights = np.abs(near[:, 0] - box.left) < 0.15 * size, np.abs(near[:, 2] - box.right) < 0.15 * size
        centres = np.abs(near[:, 0] + near[:, 2] - box.left - box.right) < 0.3 * size
        flush_left, centred, flush_right = (
            np.count_nonzero(own) for own in (lefts & ~rights, centres & ~lefts, rights & ~lefts)
        )
        middle = box.left + box.right
        is_amid_page = min(abs(middle - bounds.left - bounds.right), abs(middle - start - end)) < size and (
            box.left > start + 2 * size or len(taken) == 1
        )
        is_amid_cell = left[1] and right[1] and abs(before - after) < max(0.5 * size, 0.06 * before)
        if (is_amid_cell or is_amid_page or centred > 1) and flush_left <= centred:
            block.alignment = "centre"
        elif (
            not flush_left
            and np.count_nonzero(lefts) <= flush_right
            and (
                (right[1] and after < size and before > 2 * size)
                or flush_right > 2
                or (end - box.right < size < box.left - (start + end) / 2)
            )
        ):
            block.alignment = "right"

    def _widened(self, at: int) -> Box:
        block = self._blocks[at]
        box, size, (start, end) = block.box, block.size, self._text[block.angle]
        if block.leader_end:
            return box._replace(right=block.leader_end)
        if (block.line_count > 2 and box.width > _NARROW * size) or block.alignment == "both":
            return box
        bounds = self._grounds[block.angle].bounds
        # A page's margins are taken to be alike.
        margin = min(start - bounds.left, bounds.right - end, 0.12 * bounds.width)
        (left, is_left_drawn), (right, is_right_drawn) = self._reach(at, "left"), self._reach(at, "right")
        before = max(box.left - max(left + (_MARGIN if is_left_drawn else 0.7) * size, bounds.left + margin), 0)
        after = max(min(right - (_MARGIN if is_right_drawn else 0.7) * size, bounds.right - margin) - box.right, 0)
        if block.alignment == "centre":
            before = after = min(
                before if is_left_drawn or left < start else before / 2,
                after if is_right_drawn or right > end else after / 2,
            )
        elif block.alignment == "right":
            before, after = before if is_left_drawn or left < start else before / 2, 0
        else:
            before = 0
        return box._replace(left=box.left - before, right=box.right + after)

    def _heightened(self, at: int) -> Box:
        block = self._blocks[at]
        room, size, bounds = block.room, block.size, self._grounds[block.angle].bounds
        if block.leader_end:
            return room
        (top, is_top_drawn), (bottom, is_bottom_drawn) = self._reach(at, "top"), self._reach(at, "bottom")
        lowest = min(
            bottom - (0.1 if is_bottom_drawn else _MARGIN) * size,
            room.bottom + _MOST_BELOW * size,
            bounds.bottom - 0.02 * bounds.width,
        )
        # Only within a cell does text move up.
        is_in_cell = is_top_drawn and is_bottom_drawn and room.top - top < 4 * size
        return room._replace(
            top=min(room.top, top + 0.15 * size) if is_in_cell else room.top, bottom=max(room.bottom, lowest)
        )
