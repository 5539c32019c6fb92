"""Keeping translations from being cut off: columns grow a little, then cells wrap and rows grow."""

from collections.abc import Collection
from math import ceil

from inference.core.languages import Language
from inference.formats.ooxml.measuring import wrapped
from inference.formats.package import Element, number_in
from inference.formats.tables.xlsx.cells import areas_in
from inference.formats.tables.xlsx.column_widths import column_spans, set_column_spans
from inference.formats.tables.xlsx.sheet import Sheet
from inference.formats.tables.xlsx.styles import Look, Styles

# In points.
_PADDING, _HIGHEST_ROW = 6, 409
# In digits: a column may grow to this, or to half as much again as it was, before its cells wrap.
_EASY_WIDTH, _WIDEST_WORD = 24, 50
_LINE_HEIGHT = 1.35


class CellFitter:
    def __init__(self, sheet: Sheet, frame: Element, styles: Styles) -> None:
        """The frame's columns and merges are where they will be in the end."""
        self._frame, self._styles, self._spans = frame, styles, column_spans(frame)
        # Widths count digits of the first style's font, each a whole number of pixels.
        self._digit = max(round(styles.look(0).font.width("0") / 0.75), 1) * 0.75
        usual = frame.find("{*}sheetFormatPr")
        self._usual_width = number_in(usual, "defaultColWidth") or number_in(usual, "baseColWidth", 8) + 0.7
        self._usual_height = number_in(usual, "defaultRowHeight", 15)
        references = " ".join(merge.get("ref", "") for merge in frame.iterfind("{*}mergeCells/{*}mergeCell"))
        self._merges = {(area.top, area.left): area for area in areas_in(sheet.index, references)}
        self._first_widths: dict[int, float] = {}
        self._grown: dict[int, float] = {}

    def _first_width(self, column: int) -> float:
        if column not in self._first_widths:
            digits = number_in(self._spans.get(column), "width", self._usual_width)
            self._first_widths[column] = digits * self._digit
        return self._first_widths[column]

    def _width(self, column: int) -> float:
        return self._grown.get(column) or self._first_width(column)

    def _grow(self, column: int, width: float) -> None:
        if 0 < self._width(column) < width:
            self._grown[column] = width

    def make_room(self, number: int, column: int, cell: Element, text: str) -> None:
        """For a number, which cannot wrap, and shows as #### where it does not fit."""
        if (number, column) not in self._merges:
            self._grow(column, self._styles.look(int(number_in(cell, "s"))).font.width(text) + 2 * _PADDING)

    def fit(
        self,
        number: int,
        row: Element,
        column: int,
        cell: Element,
        text: str,
        filled: Collection[int],
        language: Language,
    ) -> bool:
        """Says whether all of a cell's new text shows. The row has something in the columns `filled`."""
        first_style = int(number_in(cell, "s"))
        style = self._styles.variant(first_style, language, wraps=False)
        look, merge = self._styles.look(style), self._merges.get((number, column))
        needed, is_whole = look.font.width(text) * 1.05 + look.indent + _PADDING, True
        others = sum(map(self._width, range(column + 1, merge.right + 1))) if merge else 0
        is_long = "\n" in text or needed > self._width(column) + others
        if (
            is_long
            and not look.is_special
            and (merge or "\n" in text or not self._spills(column, look, needed, filled))
        ):
            if not (merge or look.wraps):
                line = max(map(look.font.width, text.split("\n"))) * 1.05 + look.indent + _PADDING
                self._grow(column, min(line, max(1.5 * self._first_width(column), _EASY_WIDTH * self._digit)))
            if "\n" in text or needed > self._width(column) + others:
                style = self._styles.variant(first_style, language, wraps=True)
                is_whole = self._wrap(row, column, text, look, others, merge.bottom - merge.top if merge else None)
        if style != first_style:
            cell.set("s", str(style))
        return is_whole

    def _spills(self, column: int, look: Look, needed: float, filled: Collection[int]) -> bool:
        if look.wraps or not look.spills:
            return False
        end = min((other for other in filled if other > column), default=column + 12)
        return needed <= sum(map(self._width, range(column, min(end, column + 12))))

    def _wrap(self, row: Element, column: int, text: str, look: Look, others: float, rows_below: int | None) -> bool:
        margin = look.indent + _PADDING - others
        word = max(map(look.font.width, text.split()), default=0) if text.isascii() else 0
        word = word or wrapped([(text, look.font)], 10**6).word
        self._grow(column, min(word * 1.05 + margin, _WIDEST_WORD * self._digit))
        line = look.font.size * _LINE_HEIGHT
        lines = self._lines(text, look, self._width(column) - margin, word)
        if lines * line > _HIGHEST_ROW:
            self._grow(column, min(self._width(column) * lines * line / 300, 2 * _WIDEST_WORD * self._digit))
            lines = self._lines(text, look, self._width(column) - margin, word)
        height = lines * line + 2 - (rows_below or 0) * self._usual_height
        # Not every program works out a row's height when it opens the file, and none does for a merged cell.
        if height > number_in(row, "ht", self._usual_height) > 0:
            row.set("ht", str(ceil(min(height, _HIGHEST_ROW))))
            row.set("customHeight", "1")
        return height <= _HIGHEST_ROW

    def _lines(self, text: str, look: Look, room: float, word: float) -> int:
        room = max(room / 1.05, 1)
        # Most texts take two lines for certain, and a table may have very many.
        is_short = "\n" not in text and word <= room < look.font.width(text) <= 2 * room - word
        return 2 if is_short else wrapped([(text, look.font)], room).lines

    def finish(self) -> None:
        for column, width in self._grown.items():
            digits = f"{min(ceil(width / self._digit * 4) / 4, 255):g}"
            self._spans[column] = {**self._spans.get(column, {}), "width": digits, "customWidth": "1"}
        if self._grown:
            set_column_spans(self._frame, self._spans)
