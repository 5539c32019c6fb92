"""Making a translation small enough for its shape."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from inference.core.segment import Flag
from inference.formats.document import Edition
from inference.formats.ooxml.text_body import EMU, Inherited, TextBody
from inference.formats.package import Element, number_in

SCALES = [percent / 100 for percent in range(100, 59, -4)]
OVERFLOW = Flag.of(
    "overflow",
    "It does not fit its shape, even at 60% of its size. Shorten it, or enlarge the shape.",
    "即使缩小到 60%，译文仍放不进形状。请缩短译文或放大形状。",
)
# The share of its width and of its height that an outline takes from the text, on each side.
_OUTLINES = {
    **dict.fromkeys(("ellipse", "flowChartConnector", "wedgeEllipseCallout", "hexagon", "octagon"), (0.146, 0.146)),
    **dict.fromkeys(("diamond", "flowChartDecision", "triangle", "star5"), (0.25, 0.25)),
    **dict.fromkeys(("rightArrow", "leftArrow", "leftRightArrow"), (0.06, 0.25)),
    **dict.fromkeys(("upArrow", "downArrow"), (0.25, 0.06)),
    **dict.fromkeys(("chevron", "parallelogram", "trapezoid", "cloud"), (0.18, 0.03)),
    "homePlate": (0.06, 0),
}


class Box(NamedTuple):
    """In points."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, transform: Element | None) -> "Box | None":
        if transform is None or (size := transform.find("{*}ext")) is None:
            return None
        left, top = (number_in(transform.find("{*}off"), name) / EMU for name in "xy")
        return cls(left, top, left + number_in(size, "cx") / EMU, top + number_in(size, "cy") / EMU)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def inset(self, left: float, top: float, right: float, bottom: float) -> "Box":
        return Box(self.left + left, self.top + top, self.right - right, self.bottom - bottom)

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def around(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def within(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))


def outline_of(shape: Element) -> str:
    found = shape.find("{*}spPr/{*}prstGeom")
    return str(found.get("prst")) if found is not None else "rect"


def text_area(shape: Element, frame: Box, body: TextBody) -> Box:
    """Where in a shape its text may lie."""
    for group in shape.iterancestors("{*}grpSp"):
        outer, inner = (group.find(f"{{*}}grpSpPr/{{*}}xfrm/{{*}}{name}") for name in ("ext", "chExt"))
        across, down = (number_in(outer, name, 1) / (number_in(inner, name, 1) or 1) or 1 for name in ("cx", "cy"))
        frame = Box(0, 0, frame.width * across, frame.height * down)
    across, down = _OUTLINES.get(outline_of(shape), (0, 0))
    corner = 0.05 * min(frame.width, frame.height) * (outline_of(shape) == "roundRect")
    area = Box.of(shape.find("{*}txXfrm")) or frame.inset(
        *(frame.width * across + corner, frame.height * down + corner) * 2
    )
    area = area.inset(*body.insets)
    return area if body.is_upright else Box(0, 0, area.height, area.width)


def fits(body: TextBody, room: Box, scale: float) -> bool:
    extent = body.extent(room.width, scale)
    return extent.height <= room.height + 0.5 and extent.word <= room.width + 0.5


def largest_scale(is_enough: Callable[[float], bool]) -> float:
    """0 if not even the smallest will do."""
    return next(filter(is_enough, SCALES), 0)


def flag_overflow(paragraphs: Iterable[Element], positions: Mapping[Element, int], edition: Edition) -> None:
    """Flag the longest of those that were translated."""
    translated = [paragraph for paragraph in paragraphs if paragraph in positions]
    if translated:
        edition.remarks[positions[max(translated, key=lambda one: len("".join(one.itertext())))]] = OVERFLOW


def shrink_shapes(
    before: Element,
    after: Element,
    positions: Mapping[Element, int],
    edition: Edition,
    inherited: Inherited | None = None,
) -> None:
    """For shapes that have to stay where they are, as in a diagram. Those with one size of text keep one size."""
    inherited = inherited or Inherited(fonts={"+mn-lt": "Calibri"})
    groups: dict[object, list[tuple[TextBody, float]]] = defaultdict(list)
    for old, new in zip(before.iter("{*}sp"), after.iter("{*}sp"), strict=True):
        frame, elements = Box.of(new.find("{*}spPr/{*}xfrm")), [shape.find("{*}txBody") for shape in (old, new)]
        if not frame or not frame.width or elements[1] is None or not any(one in positions for one in elements[1]):
            continue
        source, body = TextBody(elements[0], inherited), TextBody(elements[1], inherited, is_new=True)
        area = text_area(new, frame, body)
        used = source.extent(area.width if source.wraps else 10**6)
        room = Box(0, 0, max(area.width, used.width, used.word), max(area.height, used.height))
        body.set("wrap", "square")
        is_diagram = not after.tag.endswith("}wsDr")
        scale = largest_scale(lambda scale, body=body, room=room: fits(body, room, scale))  # type: ignore[misc]
        groups[body.size if is_diagram else new].append((body, scale))
    for group in groups.values():
        for body, scale in group:
            body.shrink(min(own or SCALES[-1] for _, own in group))
            if not scale:
                flag_overflow(body.element, positions, edition)
