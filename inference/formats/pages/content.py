"""The glyphs that a page's instructions draw, numbered in their order. Reading and erasing both count on that order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pikepdf
from cachetools import LRUCache

from inference.formats.document import too_deep
from inference.formats.pages.layout import Colour, Matrix
from inference.formats.pages.source_fonts import Letter, SourceFont

_IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)
_OF_TEXT = (
    "q Q cm gs g rg k cs sc scn BT Tf Tc Tw Tz TL Ts Tr Td TD Tm T* Tj TJ ' \" Do re m l c v y h n f F f* S s B b"
)
_OF_PATHS = frozenset({"re", "m", "l", "c", "v", "y", "h", "n", "f", "F", "f*", "S", "s", "B", "b"})
_WANTED = frozenset(_OF_TEXT.split())
_SPACINGS = {"Tc": "letter_gap", "Tw": "word_gap", "Tz": "stretch", "TL": "leading", "Ts": "rise", "Tr": "mode"}
_MAX_DEPTH = 28


def combined(first: Sequence[float], then: Sequence[float]) -> Matrix:
    (a, b, c, d, e, f), (g, h, i, j, k, m) = first, then
    return a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + m


@dataclass(slots=True)
class Glyph:
    number: int
    letter: Letter
    font: SourceFont
    # From sizes of type at its origin to the page.
    matrix: Matrix
    # None where only drawing it can tell.
    colour: Colour | None
    opacity: float
    mode: int
    # The number that moves as far in a TJ instruction.
    shift: float


@dataclass
class Content:
    """A page's or a form's instructions."""

    holder: Any
    resources: Any
    instructions: list[Any]
    # By the position of their instruction.
    shown: dict[int, list[Glyph | float]] = field(default_factory=dict)
    forms: dict[int, "Content"] = field(default_factory=dict)
    # The number of each stroke, by the position of the instruction that paints it.
    strokes: dict[int, int] = field(default_factory=dict)
    glyphs: range = range(0)


@dataclass(slots=True)
class _State:
    matrix: Matrix = _IDENTITY
    font: SourceFont | None = None
    size: float = 0
    letter_gap: float = 0
    word_gap: float = 0
    stretch: float = 100
    leading: float = 0
    rise: float = 0
    mode: float = 0
    colour: Colour | None = (0, 0, 0)
    has_plain_colours: bool = True
    opacity: float = 1


def _colour(parts: Sequence[float]) -> Colour | None:
    if len(parts) == 4:
        parts = [(1 - part) * (1 - parts[3]) for part in parts[:3]]
    red, green, blue = (round(min(max(part, 0), 1), 2) for part in (*parts, *parts, *parts)[:3])
    return red, green, blue


def _ends_of(path: Sequence[tuple[str, Any]]) -> list[tuple[float, ...]]:
    """Those of a path that is one line, or one thin rectangle."""
    names = [name for name, _ in path]
    if names == ["m", "l"]:
        return [tuple(map(float, instruction.operands)) for _, instruction in path]
    if names != ["re"]:
        return []
    x, y, width, height = map(float, path[0][1].operands)
    return (
        [(x, y + height / 2), (x + width, y + height / 2)] if abs(height) < abs(width) / 8 and abs(height) < 2 else []
    )


class ContentReader:
    """For the pages of one file. With `is_whole`, it keeps the instructions that draw no text too."""

    def __init__(self, *, is_whole: bool) -> None:
        self._operators = "" if is_whole else _OF_TEXT
        self._fonts: LRUCache[object, SourceFont] = LRUCache(128)
        self.glyphs: list[Glyph] = []
        # Where each picture lies.
        self.pictures: list[Matrix] = []
        # The ends of each straight line that is painted by itself, and may be an underline.
        self.strokes: list[list[tuple[float, float]]] = []

    def read(self, page: pikepdf.Page) -> Content:
        self.glyphs, self.pictures, self.strokes = [], [], []
        return self._read(page, page.obj.get("/Resources", pikepdf.Dictionary()), _State(), ())

    def _read(self, holder: Any, resources: Any, state: _State, above: tuple[object, ...]) -> Content:
        if len(above) > _MAX_DEPTH:
            raise too_deep()
        content, first = (
            Content(holder, resources, pikepdf.parse_content_stream(holder, self._operators)),
            len(self.glyphs),
        )
        saved: list[_State] = []
        cursor, path = _Cursor(), list[tuple[str, Any]]()
        for at, instruction in enumerate(content.instructions):
            if (name := instruction.operator.unparse().decode("latin-1")) not in _WANTED:
                continue
            if name in ("re", "m", "l", "c", "v", "y", "h"):
                path += [(name, instruction)] * (len(path) < 3)
                continue
            operands = instruction.operands
            try:
                if name in _OF_PATHS:
                    painted, path = path, []
                    if name != "n" and (ends := _ends_of(painted)):
                        content.strokes[at] = len(self.strokes)
                        self.strokes.append([combined((1, 0, 0, 1, *end), state.matrix)[4:] for end in ends])
                elif name == "q":
                    saved.append(replace(state))
                elif name == "Q":
                    state = saved.pop() if saved else state
                elif name in ("Tj", "TJ", "'", '"'):
                    content.shown[at] = self._show(name, operands, state, cursor)
                elif name == "Do":
                    self._draw(content, at, resources["/XObject"][operands[0]], state, above)
                elif name in ("BT", "Td", "TD", "Tm", "T*"):
                    cursor.move(name, [float(operand) for operand in operands], state)
                else:
                    self._set(name, operands, state, resources)
            except (KeyError, IndexError, TypeError, ValueError, AttributeError):
                continue  # as viewers do with an instruction that is wrong
        content.glyphs = range(first, len(self.glyphs))
        return content

    def _draw(self, content: Content, at: int, drawn: Any, state: _State, above: tuple[object, ...]) -> None:
        if drawn.get("/Subtype") == "/Image":
            self.pictures.append(state.matrix)
        elif drawn.get("/Subtype") == "/Form" and drawn.objgen not in above:
            matrix = combined([float(part) for part in drawn.get("/Matrix", _IDENTITY)], state.matrix)
            resources = drawn.get("/Resources", content.resources)
            form = self._read(drawn, resources, replace(state, matrix=matrix), (*above, drawn.objgen))
            if form.glyphs:
                content.forms[at] = form

    def _set(self, name: str, operands: Any, state: _State, resources: Any) -> None:
        if name == "cm":
            state.matrix = combined([float(operand) for operand in operands], state.matrix)
        elif name == "Tf":
            state.font, state.size = None, float(operands[1])
            state.font = self._font(resources["/Font"][operands[0]])
        elif name in _SPACINGS:
            setattr(state, _SPACINGS[name], float(operands[0]))
        elif name == "gs":
            state.opacity = float(resources["/ExtGState"][operands[0]].get("/ca", state.opacity))
        elif name == "cs":
            space = resources.get("/ColorSpace", {}).get(operands[0], operands[0])
            kind = str(space[0] if isinstance(space, pikepdf.Array) else space)
            state.has_plain_colours = kind.startswith(("/Device", "/Cal", "/ICC")) and kind != "/DeviceN"
        elif name in ("g", "rg", "k") or state.has_plain_colours:
            state.colour, state.has_plain_colours = _colour([float(operand) for operand in operands]), True
        else:
            state.colour = None

    def _font(self, entry: Any) -> SourceFont:
        if (key := entry.objgen if entry.is_indirect else entry.unparse()) not in self._fonts:
            self._fonts[key] = SourceFont(entry)
        return self._fonts[key]

    def _show(self, name: str, operands: Any, state: _State, cursor: "_Cursor") -> list[Glyph | float]:
        if name == '"':
            state.word_gap, state.letter_gap = float(operands[0]), float(operands[1])
        if name in ("'", '"'):
            cursor.move("T*", [], state)
        if not (font := state.font) or not state.size:
            raise ValueError("no font")
        size, stretch = state.size, 1 if font.is_vertical else state.stretch / 100
        a, b, c, d, e, f = combined(cursor.text, state.matrix)
        across, up = (a * size * stretch, b * size * stretch), (c * size, d * size)
        x, y = e + c * state.rise, f + d * state.rise
        step, moved, shown = up if font.is_vertical else across, 0.0, list[Glyph | float]()
        for item in operands[0] if name == "TJ" else [operands[-1]]:
            if not isinstance(item, pikepdf.String):
                shown.append(float(item))
                moved -= float(item) / 1000
                continue
            for letter in font.letters(bytes(item)):
                advance = letter.width + (state.letter_gap + state.word_gap * (letter.code == b" ")) / size
                matrix = (*across, *up, x + step[0] * moved, y + step[1] * moved)
                glyph = Glyph(
                    len(self.glyphs),
                    letter,
                    font,
                    matrix,
                    state.colour,
                    state.opacity,
                    int(state.mode),
                    -1000 * advance,
                )
                self.glyphs.append(glyph)
                shown.append(glyph)
                moved += advance
        offset = (0, moved * size) if font.is_vertical else (moved * size * stretch, 0)
        cursor.text = combined((1, 0, 0, 1, *offset), cursor.text)
        return shown


class _Cursor:
    """Where the next glyph goes, and where its line began."""

    def __init__(self) -> None:
        self.text = self._line = _IDENTITY

    def move(self, name: str, operands: list[float], state: _State) -> None:
        if name in ("BT", "Tm"):
            self._line = combined(operands or _IDENTITY, _IDENTITY)
        else:
            x, y = (0, -state.leading) if name == "T*" else operands
            state.leading = -y if name == "TD" else state.leading
            self._line = combined((1, 0, 0, 1, x, y), self._line)
        self.text = self._line
