"""The text of a shape or a table's cell: the room that it takes, and making it smaller."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from inference.formats.ooxml.measuring import Font, wrapped
from inference.formats.package import Element, number_in, tag_like

EMU = 12_700
_LINE_HEIGHT = 1.2
# Programs differ a little in how wide they set a line.
_SLACK = 1.03


class Inherited(NamedTuple):
    """What a text takes from elsewhere, the nearest first."""

    list_styles: Sequence[Element] = ()
    body_properties: Sequence[Element] = ()
    # The theme's, by names such as +mn-lt.
    fonts: Mapping[str, str] = {}
    is_bold: bool = False


class Extent(NamedTuple):
    """In points."""

    width: float
    height: float
    # The least width in which no word is broken.
    word: float


class _Paragraph(NamedTuple):
    pieces: Sequence[tuple[str, Font]]
    size: float
    margin: float
    # Of a line, and of the space around the paragraph: so many times a usual line, and so many points.
    line: tuple[float, float]
    before: tuple[float, float]
    after: tuple[float, float]


def _first(chain: Sequence[Element], name: str, usual: str = "") -> str:
    return str(next((value for element in chain if (value := element.get(name)) is not None), usual))


def _child(chain: Sequence[Element], *names: str) -> Element | None:
    tags = [f"{{*}}{name}" for name in names]
    return next((child for element in chain for child in element.iterchildren(*tags)), None)


def _number(chain: Sequence[Element], name: str, usual: float) -> float:
    return number_in({name: _first(chain, name)}, name, usual)


class TextBody:
    def __init__(self, body: Element, inherited: Inherited, *, is_new: bool = False) -> None:
        """One that `is_new` loses the closer lines that PowerPoint chose for its source."""
        self.element, self._inherited = body, inherited
        self._properties = [*body.iterchildren("{*}bodyPr"), *inherited.body_properties]
        fit = _child(self._properties, "normAutofit", "noAutofit", "spAutoFit")
        self.grows = fit is not None and fit.tag.endswith("}spAutoFit")
        self._font_scale = number_in(fit, "fontScale", 100_000) / 100_000
        self._line_cut = 0 if is_new else number_in(fit, "lnSpcReduction") / 100_000
        self.wraps = _first(self._properties, "wrap") != "none"
        self.is_upright = _first(self._properties, "vert", "horz") == "horz"
        self.anchor = _first(self._properties, "anchor", "t")
        # Left, top, right and bottom.
        self.insets = [
            _number(self._properties, f"{side}Ins", 91_440 if side in "lr" else 45_720) / EMU for side in "ltrb"
        ]
        elements = list(body.iterchildren("{*}p"))
        self._paragraphs = list(map(self._read, elements))
        filled = [element for element, one in zip(elements, self._paragraphs, strict=True) if one.pieces]
        self.alignment = _first(self._chain(filled[0]), "algn", "l") if filled else "l"
        self.has_text = any(text.strip() for one in self._paragraphs for text, _ in one.pieces)
        self.size = max((one.size for one in self._paragraphs if one.pieces), default=0)

    def _chain(self, paragraph: Element) -> list[Element]:
        own = list(paragraph.iterchildren("{*}pPr"))
        level = f"{{*}}lvl{int(_number(own, 'lvl', 0)) + 1}pPr"
        styles = (*self.element.iterchildren("{*}lstStyle"), *self._inherited.list_styles)
        return [*own, *(found for style in styles for found in style.iterchildren(level))]

    def _defaults(self, paragraph: Element) -> list[Element]:
        levels = (level for level in self._chain(paragraph) if not level.tag.endswith("}pPr"))
        return [found for level in levels for found in level.iterchildren("{*}defRPr")]

    def _font(self, chain: Sequence[Element]) -> Font:
        latin = _child(chain, "latin")
        name = "+mn-lt" if latin is None else latin.get("typeface", "")
        is_bold = _first(chain, "b", str(int(self._inherited.is_bold))) in ("1", "true")
        size = _number(chain, "sz", 1800) / 100 * self._font_scale
        return Font(self._inherited.fonts.get(name, name), size, is_bold, _number(chain, "spc", 0) / 100)

    def _read(self, paragraph: Element) -> _Paragraph:
        chain, defaults, pieces = self._chain(paragraph), self._defaults(paragraph), []
        for run in paragraph.iterchildren("{*}r", "{*}fld", "{*}br"):
            properties = [*run.iterchildren("{*}rPr"), *defaults]
            text = "\n" if run.tag.endswith("}br") else run.findtext("{*}t") or ""
            pieces.append((text.upper() if _first(properties, "cap") == "all" else text, self._font(properties)))
        empty = self._font([*paragraph.iterchildren("{*}endParaRPr"), *defaults])

        def space(name: str, usual: float) -> tuple[float, float]:
            found = _child(chain, name)
            if found is None:
                return usual, 0
            return number_in(found.find("{*}spcPct"), "val") / 100_000, number_in(found.find("{*}spcPts"), "val") / 100

        size = max((font.size for text, font in pieces if text != "\n"), default=empty.size)
        margin = (_number(chain, "marL", 0) + max(_number(chain, "indent", 0), 0) / 2) / EMU
        return _Paragraph(pieces, size, margin, space("lnSpc", 1), space("spcBef", 0), space("spcAft", 0))

    def extent(self, room: float, scale: float = 1) -> Extent:
        columns = max(_number(self._properties, "numCol", 1), 1)
        width = height = word = 0.0
        for at, paragraph in enumerate(self._paragraphs):
            factor, line = scale * _SLACK, paragraph.size * scale * _LINE_HEIGHT
            lines = wrapped(paragraph.pieces, (room / columns - paragraph.margin) / factor)
            share, points = paragraph.line
            height += lines.lines * (line * max(share - self._line_cut, 0) + points * scale)
            gaps = [paragraph.before] * (at > 0) + [paragraph.after] * (at < len(self._paragraphs) - 1)
            height += sum(line * share + points * scale for share, points in gaps)
            width = max(width, (lines.width * factor + paragraph.margin) * columns)
            word = max(word, (lines.word * factor + paragraph.margin) * columns)
        return Extent(width, height / columns, word)

    def set(self, name: str, value: str) -> None:
        for properties in self.element.iterchildren("{*}bodyPr"):
            properties.set(name, value)

    def shrink(self, scale: float) -> None:
        """Each run gets a size of its own. Programs work a shape's own scale out again, each in its way."""
        for fit in self.element.iterfind("{*}bodyPr/{*}normAutofit"):
            fit.attrib.clear()
            scale *= self._font_scale
        for paragraph in self.element.iterchildren("{*}p") if scale < 1 else ():
            defaults = self._defaults(paragraph)
            for properties in _run_properties(paragraph):
                properties.set("sz", str(max(round(_number([properties, *defaults], "sz", 1800) * scale), 100)))
            for spacing in paragraph.iter("{*}spcPts"):
                spacing.set("val", str(int(number_in(spacing, "val") * scale)))


def _run_properties(paragraph: Element) -> Iterator[Element]:
    for run in paragraph.iterchildren("{*}r", "{*}fld", "{*}br"):
        if run.find("{*}rPr") is None:
            run.insert(0, run.makeelement(tag_like(run, "rPr")))
        yield run[0]
    if paragraph.find("{*}endParaRPr") is None:
        paragraph.append(paragraph.makeelement(tag_like(paragraph, "endParaRPr")))
    yield paragraph.find("{*}endParaRPr")
