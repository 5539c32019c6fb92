"""Keeping a slide's translations inside their shapes and off their neighbours: wrap, take free room, then shrink."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from lxml import etree

from inference.formats.document import Edition
from inference.formats.office.slide_context import SlideContext
from inference.formats.ooxml.shrinking import SCALES, Box, fits, flag_overflow, largest_scale, outline_of, text_area
from inference.formats.ooxml.text_body import EMU, TextBody
from inference.formats.package import Element, number_in, tag_like

# In points: what is left free beside a neighbour, and at the edge of the slide.
_GAP, _MARGIN = 3, 14
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
# The share of the spare room that lies before the text.
_SHARES = {"ctr": 0.5, "r": 1, "b": 1}


@dataclass
class _Shape:
    element: Element
    body: TextBody
    frame: Box
    # Where its text may lie as it is, and the room that the source has shown to be acceptable.
    area: Box
    allowed: Box
    used: Box
    # It has a fill or a line.
    is_seen: bool
    # It is not turned or grouped, so the slide's other boxes can be compared with its own.
    is_free: bool


def _placed(body: TextBody, area: Box, width: float, height: float) -> Box:
    left = area.left + (area.width - width) * _SHARES.get(body.alignment, 0)
    top = area.top + (area.height - height) * _SHARES.get(body.anchor, 0)
    return Box(left, top, left + width, top + height)


def _is_seen(shape: Element) -> bool:
    own = shape.find("{*}spPr")
    has_style = shape.find("{*}style") is not None
    for holder in (own, None if own is None else own.find("{*}ln")):
        fills = (
            [] if holder is None else [child.tag for child in holder.iterchildren("{*}*") if child.tag.endswith("Fill")]
        )
        if not fills[0].endswith("}noFill") if fills else has_style:
            return True
    return False


def _free_part(room: Box, used: Box, others: Iterable[Box]) -> Box:
    """As much of the room as has no other shape in it, and lies within those that the text stands on."""
    core = used.inset(*[min(2, used.width / 3, used.height / 3)] * 4)
    for other in others:
        if other.around(core) == other:
            room = room.within(other.inset(*[_GAP] * 4).around(used))
        elif (near := other.inset(*[-_GAP] * 4)).overlaps(room) and not other.overlaps(core):
            cuts = {
                room._replace(right=max(near.left, used.right)): other.left >= core.right,
                room._replace(left=min(near.right, used.left)): other.right <= core.left,
                room._replace(bottom=max(near.top, used.bottom)): other.top >= core.bottom,
                room._replace(top=min(near.bottom, used.top)): other.bottom <= core.top,
            }
            possible = [room.within(cut) for cut, is_beside in cuts.items() if is_beside]
            room = max(possible, key=lambda cut: cut.width * cut.height, default=room)
    return room


def _centred(room: Box, shape: _Shape) -> Box:
    """Centred text has to stay where it was, so it can use only as much on one side as on the other."""
    across, down = (shape.used.left + shape.used.right) / 2, (shape.used.top + shape.used.bottom) / 2
    if shape.body.alignment == "ctr":
        half = min(across - room.left, room.right - across)
        room = room._replace(left=across - half, right=across + half)
    if shape.body.anchor == "ctr":
        half = min(down - room.top, room.bottom - down)
        room = room._replace(top=down - half, bottom=down + half)
    return room


class SlideFitter:
    def __init__(self, before: SlideContext, after: SlideContext, positions: Mapping[Element, int], edition: Edition):
        self._before, self._after, self._positions, self._edition = before, after, positions, edition
        self._frames: dict[Element, Box] = {}
        self._decorations = after.decorations()
        self._bounds = after.page.inset(*[_MARGIN] * 4)
        self._bounds = self._bounds._replace(bottom=min(self._bounds.bottom, after.foot()))

    def fit(self, source: Element, slide: Element) -> None:
        for shape in slide.iterfind("{*}cSld/{*}spTree/*"):
            is_prompt = shape.find("{*}nvSpPr/{*}nvPr/{*}ph") is not None and not "".join(shape.itertext()).strip()
            if not is_prompt and (frame := self._after.frame(shape)):
                self._frames[shape] = frame
        self._connected = {end.get("id") for end in slide.iter("{*}stCxn", "{*}endCxn")}
        siblings: dict[object, list[_Shape]] = defaultdict(list)
        for old, new in zip(source.iter("{*}sp"), slide.iter("{*}sp"), strict=True):
            if shape := self._read(old, new):
                size = round(shape.frame.width / 4), round(shape.frame.height / 4), shape.body.size
                siblings[outline_of(new), shape.is_seen, size].append(shape)
        for group in siblings.values():
            if any(paragraph in self._positions for shape in group for paragraph in shape.body.element):
                self._fit_siblings(group)
        for old, new in zip(source.iter("{*}tbl"), slide.iter("{*}tbl"), strict=True):
            self._fit_table(old, new)

    def _read(self, old: Element, new: Element) -> _Shape | None:
        frame = self._after.frame(new)
        if new.find("{*}txBody") is None or not frame or frame.width <= 0:
            return None
        source = TextBody(old.find("{*}txBody"), self._before.inherited(old))
        body = TextBody(new.find("{*}txBody"), self._after.inherited(new), is_new=True)
        if not body.has_text:
            return None
        area = text_area(new, frame, body)
        extent = source.extent(area.width if source.wraps else 10**6)
        used = _placed(source, area, extent.width, extent.height)
        is_turned = number_in(new.find("{*}spPr/{*}xfrm"), "rot") or not body.is_upright
        return _Shape(
            new, body, frame, area, area.around(used), used, _is_seen(new), new in self._frames and not is_turned
        )

    def _others(self, element: Element) -> list[Box]:
        page = self._after.page.inset(*[_MARGIN - _GAP] * 4)
        return [page, *self._decorations, *(frame for other, frame in self._frames.items() if other is not element)]

    def _rooms(self, shape: _Shape) -> list[Box]:
        """Its own, a higher one, and one that is wider too."""
        own, body = shape.allowed, shape.body
        if not shape.is_free:
            return [own] * 3
        others = self._others(shape.element)
        rooms = [_centred(_free_part(own, shape.used, others), shape)]
        if shape.is_seen:
            identity = shape.element.find("*/{*}cNvPr")
            may_grow = outline_of(shape.element) in ("rect", "roundRect") and identity.get("id") not in self._connected
            lower = _free_part(shape.frame.inset(0, 0, 0, -shape.frame.height / 2), shape.frame, others).bottom
            growth = max(min(lower, self._bounds.bottom) - shape.frame.bottom, 0) * (
                may_grow and rooms[0].bottom >= own.bottom - 1
            )
            return rooms + [rooms[0].inset(0, 0, 0, -growth)] * 2
        page, up, left = self._after.page, _SHARES.get(body.anchor, 0), _SHARES.get(body.alignment, 0)
        higher = own.inset(0, -page.height * up, 0, -page.height * (1 - up))
        wider = higher.inset(-2 * own.width * left, 0, -2 * own.width * (1 - left), 0)
        # A frame reaches beyond its text by its insets.
        others = [
            other if other.overlaps(shape.frame) else other.inset(*(-side for side in body.insets)) for other in others
        ]
        bounds = self._bounds.around(own)
        return rooms + [
            _centred(_free_part(room.within(bounds), shape.used, others), shape) for room in (higher, wider)
        ]

    def _fit_siblings(self, group: Sequence[_Shape]) -> None:
        """They end with one size of text, and those that are seen with one height."""
        rooms = [self._rooms(shape) for shape in group]
        if group[0].is_seen:
            growth = min(own[1].height - own[0].height for own in rooms)
            rooms = [[own[0], own[0].inset(0, 0, 0, -growth)] for own in rooms]
        scales = [
            max(largest_scale(partial(fits, shape.body, room)) for room in own)
            for shape, own in zip(group, rooms, strict=True)
        ]
        scale, needs = min(own or SCALES[-1] for own in scales), []
        for shape, own in zip(group, rooms, strict=True):
            # A sibling that has grown may have taken some.
            own = own if shape.is_seen else self._rooms(shape)
            if not shape.body.wraps and not shape.is_seen:  # it is better left on one line
                own = own[::-1]
            room = next((room for room in own if fits(shape.body, room, scale)), None)
            if not room:
                flag_overflow(shape.body.element, self._positions, self._edition)
            needs.append(self._occupy(shape, room or own[-1], scale, own[0]))
            shape.body.shrink(scale)
        for shape in group if group[0].is_seen and max(needs) else ():
            self._move(shape, shape.frame.inset(0, 0, 0, -max(needs)))

    def _occupy(self, shape: _Shape, room: Box, scale: float, first: Box) -> float:
        """Give a shape's text its room. For one that is seen, it gives how much the shape has to grow."""
        body, area = shape.body, shape.area
        extent, on_one_line = body.extent(room.width, scale), body.extent(10**6, scale)
        if not body.wraps and on_one_line.width > room.width:
            body.set("wrap", "square")
        if not shape.is_free:
            return 0
        if shape.is_seen:
            for name, inset, cut in (
                ("lIns", body.insets[0], room.left - area.left),
                ("rIns", body.insets[2], area.right - room.right),
            ):
                if cut > 1:
                    body.set(name, str(round((inset + cut) * EMU)))
            return min(max(extent.height - first.height, 0), room.height - first.height) * 1.05
        if extent.width <= min(area.width, room.width) and room.width >= area.width - 1 and fits(body, area, scale):
            return 0
        wanted = _placed(
            body, room, min(max(on_one_line.width + 2, area.width), room.width), min(extent.height, room.height)
        )
        wanted = wanted._replace(top=min(wanted.top, area.top), bottom=max(wanted.bottom, area.bottom))
        self._move(
            shape,
            wanted.inset(
                shape.frame.left - area.left,
                shape.frame.top - area.top,
                area.right - shape.frame.right,
                area.bottom - shape.frame.bottom,
            ),
        )
        return 0

    def _move(self, shape: _Shape, frame: Box) -> None:
        self._frames[shape.element] = frame
        properties = shape.element.find("{*}spPr")
        if properties is None:
            return
        drawing = next((child.tag.rpartition("}")[0] + "}" for child in shape.body.element), _DRAWING)
        if properties.find("{*}xfrm") is None:
            properties.insert(0, properties.makeelement(f"{drawing}xfrm"))
        transform = properties.find("{*}xfrm")
        del transform[:]
        for name, values in (
            ("off", {"x": frame.left, "y": frame.top}),
            ("ext", {"cx": frame.width, "cy": frame.height}),
        ):
            etree.SubElement(
                transform, tag_like(transform, name), {key: str(round(value * EMU)) for key, value in values.items()}
            )

    def _fit_table(self, old: Element, new: Element) -> None:
        """Its rows grow by themselves, so it fits if it still ends above whatever is below it."""
        holder = next(new.iterancestors("{*}graphicFrame"), None)
        frame = None if holder is None else self._after.frame(holder)
        if not frame or not any(paragraph in self._positions for paragraph in new.iter("{*}p")):
            return
        source, table = _Table(old, self._before), _Table(new, self._after)
        used = frame._replace(bottom=frame.top + source.height(1))
        room = used._replace(bottom=max(self._bounds.bottom, used.bottom))
        height = _free_part(room, used, self._others(holder)).height if holder in self._frames else used.height
        tight = source.broken(1)
        scale = largest_scale(lambda scale: table.height(scale) <= height + 0.5 and table.broken(scale) <= tight)
        if not scale:
            broken = [table.cells[at].body.element for at in table.broken(SCALES[-1]) - tight]
            for paragraphs in broken or [new.iter("{*}p")]:
                flag_overflow(paragraphs, self._positions, self._edition)
        for cell in table.cells:
            cell.body.shrink(scale or SCALES[-1])


@dataclass
class _Cell:
    body: TextBody
    row: int
    rows: int
    width: float
    margins: float


class _Table:
    def __init__(self, table: Element, context: SlideContext) -> None:
        widths = [number_in(column, "w") / EMU for column in table.iterfind("{*}tblGrid/{*}gridCol")]
        self._heights = [number_in(row, "h") / EMU for row in table.iterchildren("{*}tr")]
        self.cells = []
        for number, row in enumerate(table.iterchildren("{*}tr")):
            for at, cell in enumerate(row.iterchildren("{*}tc")):
                if cell.find("{*}txBody") is not None and not (cell.get("hMerge") or cell.get("vMerge")):
                    # A table's style may set its first row and column in bold.
                    body = TextBody(cell.find("{*}txBody"), context.inherited()._replace(is_bold=not (number and at)))
                    left, top, right, bottom = (
                        number_in(cell.find("{*}tcPr"), f"mar{side}", 91_440 if side in "LR" else 45_720) / EMU
                        for side in "LTRB"
                    )
                    width = sum(widths[at : at + int(number_in(cell, "gridSpan", 1))]) - left - right
                    self.cells.append(
                        _Cell(body, number, max(int(number_in(cell, "rowSpan", 1)), 1), width, top + bottom)
                    )

    def height(self, scale: float) -> float:
        heights = self._heights.copy()
        for cell in sorted(self.cells, key=lambda cell: cell.rows):
            lacking = (
                cell.body.extent(cell.width, scale).height
                + cell.margins
                - sum(heights[cell.row : cell.row + cell.rows])
            )
            heights[cell.row] += max(lacking, 0)
        return sum(heights)

    def broken(self, scale: float) -> set[int]:
        """The cells in which a word is wider than its column."""
        return {at for at, cell in enumerate(self.cells) if cell.body.extent(cell.width, scale).word > cell.width + 0.5}
