"""What lies on a page besides its text, as text at one angle sees it: rules, the edges of shapes, and pictures."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inference.formats.pages.layout import Box, on_page, turned

_MAX_DOTS = 2000


class Sheet(NamedTuple):
    """A page as a picture."""

    picture: Image.Image
    # [1, x, y] times this gives the dot of a point of the page.
    to_dots: NDArray[np.float64]

    def points(self, dots: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((dots - self.to_dots[0]) @ np.linalg.inv(self.to_dots[1:]))

    def bounds(self, angle: float) -> Box:
        width, height = self.picture.size
        corners = self.points(np.array([(0, 0), (width, 0), (0, height), (width, height)], float))
        return Box.around([turned(x, y, angle) for x, y in corners.tolist()])


class Ground:
    def __init__(self, sheet: Sheet, angle: float, contrast: int) -> None:
        """A difference of under `contrast`, of 255, is no edge."""
        self.bounds = bounds = sheet.bounds(angle)
        height, self._contrast = bounds.bottom - bounds.top, contrast
        self._scale = scale = min(float(np.hypot(*sheet.to_dots[1])), _MAX_DOTS / max(bounds.width, height))
        origin, across, down = (
            np.array([1, *on_page(bounds.left + x / scale, bounds.top + y / scale, angle)]) @ sheet.to_dots
            for x, y in ((0, 0), (1, 0), (0, 1))
        )
        back = np.array([across - origin, down - origin, origin]).T.flatten().tolist()
        size = (max(round(bounds.width * scale), 2), max(round(height * scale), 2))
        grey = sheet.picture.convert("L").transform(size, Image.Transform.AFFINE, back, fillcolor=128)
        self._grey = np.asarray(grey, np.int16)
        self._upright = np.abs(np.diff(self._grey, axis=1, append=self._grey[:, -1:])) > contrast
        self._level = np.abs(np.diff(self._grey, axis=0, append=self._grey[-1:])) > contrast

    def _dots(self, box: Box) -> tuple[slice, slice]:
        left, top, right, bottom = (
            max(round((edge - start) * self._scale), 0) for edge, start in zip(box, self.bounds[:2] * 2, strict=True)
        )
        return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))

    def has_upright_rule(self, gap: Box) -> bool:
        """The edge of a word's shading is none: a rule has the same ground on both its sides."""
        edges = self._upright[self._dots(gap)]
        return bool(edges.size and np.count_nonzero(edges.mean(0) > 0.9) > 1)

    def has_level_rule(self, gap: Box) -> bool:
        """An underline is none: a rule is longer than the text, or ends at the side of its cell."""
        dots = self._dots(gap._replace(left=gap.left - 1.5, right=gap.right + 1.5))
        if not (edges := self._level[dots]).size:
            return False
        sides = self._upright[dots].mean(0) > 0.6
        goes_on = edges[:, 0] | edges[:, -1] | sides[:3].any() | sides[-3:].any()
        return bool(((edges.mean(1) > 0.9) & goes_on).any())

    def free(self, band: Box, side: str) -> float:
        """How far towards one side of a band there is nothing, from its other side."""
        dots = self._dots(band)
        is_sideways, is_back = side in ("left", "right"), side in ("left", "top")
        edges = (self._upright if is_sideways else self._level)[dots]
        taken = np.flatnonzero(np.count_nonzero(edges, 0 if is_sideways else 1) > 1)
        if not taken.size:
            return float(getattr(band, side))
        start = (
            self.bounds.left + dots[1].start / self._scale
            if is_sideways
            else self.bounds.top + dots[0].start / self._scale
        )
        return float(start + (taken[-1] + 1.5 if is_back else taken[0] + 0.5) / self._scale)

    @property
    def edge_share(self) -> float:
        return float(self._upright.mean())
