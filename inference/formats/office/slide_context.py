"""What a slide's shapes take from its layout, its master and the theme."""

from functools import cache

from inference.formats.ooxml.shrinking import Box
from inference.formats.ooxml.text_body import EMU, Inherited
from inference.formats.package import Element, Package, number_in

_TITLES = ("title", "ctrTitle")
_OWN_KINDS = ("dt", "ftr", "sldNum", "hdr")


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _family(placeholder: Element) -> str:
    kind = str(placeholder.get("type", "body"))
    return "title" if kind in _TITLES else kind if kind in _OWN_KINDS else "body"


class Deck:
    """The parts of a presentation, as they were or as they will be."""

    def __init__(self, package: Package, main: str, changed: dict[str, Element]) -> None:
        self.package = package
        self.root = cache(lambda name: changed[name] if name in changed else package.parse(name))
        size = self.root(main).find("{*}sldSz")
        self.page = Box(0, 0, number_in(size, "cx", 9_144_000) / EMU, number_in(size, "cy", 6_858_000) / EMU)
        self.default_styles = self.root(main).findall("{*}defaultTextStyle")

    def linked(self, name: str, kind: str) -> str:
        links = self.package.related(name).values()
        return next((other for own, other in links if own == kind and other in self.package.names), "")


class SlideContext:
    def __init__(self, deck: Deck, name: str) -> None:
        self.page, self._deck = deck.page, deck
        layout = "" if "/slidemasters/" in name else deck.linked(name, "slideLayout")
        master = name if "/slidemasters/" in name else deck.linked(layout or name, "slideMaster")
        self._above = [deck.root(part) for part in (layout, master) if part and part != name]
        self._styles = deck.root(master).find("{*}txStyles") if master else None
        theme, self._fonts = deck.linked(master, "theme") if master else "", {}
        for short, long in (("+mn-lt", "minorFont"), ("+mj-lt", "majorFont")) if theme else ():
            for font in deck.root(theme).iterfind(f".//{{*}}{long}/{{*}}latin"):
                self._fonts[short] = font.get("typeface", "")

    def _ancestors(self, shape: Element) -> list[Element]:
        """The layout's placeholder that a shape stands in, and the master's."""
        if (own := _placeholder(shape)) is None:
            return []
        found = []
        for root in self._above:
            others = [(one, mark) for one in root.iter("{*}sp") if (mark := _placeholder(one)) is not None]
            by_index = [
                pair for pair in others if not root.tag.endswith("Master") and pair[1].get("idx") == own.get("idx")
            ]
            for one, mark in (by_index or [pair for pair in others if _family(pair[1]) == _family(own)])[:1]:
                found.append(one)
                own = mark
        return found

    def frame(self, shape: Element) -> Box | None:
        paths = ("{*}spPr/{*}xfrm", "{*}grpSpPr/{*}xfrm", "{*}xfrm")
        return next(
            filter(None, (Box.of(one.find(path)) for one in (shape, *self._ancestors(shape)) for path in paths)), None
        )

    def inherited(self, shape: Element | None = None) -> Inherited:
        ancestors = [] if shape is None else self._ancestors(shape)
        styles = [style for one in ancestors for style in one.iterfind("{*}txBody/{*}lstStyle")]
        own = None if shape is None else _placeholder(shape)
        if own is not None and self._styles is not None:
            styles += self._styles.findall(
                {"title": "{*}titleStyle", "body": "{*}bodyStyle"}.get(_family(own), "{*}otherStyle")
            )
        bodies = [body for one in ancestors for body in one.iterfind("{*}txBody/{*}bodyPr")]
        return Inherited([*styles, *self._deck.default_styles], bodies, self._fonts)

    def decorations(self) -> list[Box]:
        """What the layout and the master draw on the slide, such as a logo."""
        shapes = (shape for root in self._above for shape in root.iterfind("{*}cSld/{*}spTree/*"))
        return [box for shape in shapes if _placeholder(shape) is None and (box := self.frame(shape))]

    def foot(self) -> float:
        """Where the master's text ends. What lies below may be part of the background's picture."""
        shapes = (shape for root in self._above[-1:] for shape in root.iter("{*}sp"))
        bodies = (shape for shape in shapes if (mark := _placeholder(shape)) is not None and _family(mark) == "body")
        return max((box.bottom for shape in bodies if (box := self.frame(shape))), default=self.page.bottom)
