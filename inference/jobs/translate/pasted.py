"""Pasted text as the texts to translate, and their translations as text that pastes back."""

import re
from collections.abc import Sequence

_LINE_BREAK = re.compile(r"\r\n|\r")
# As a spreadsheet copies a cell that has several lines.
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:[^"\n]|"")*+\n(?:[^"]|"")*+)"(?![^\t\n])')
_SEPARATOR = re.compile(r"([\t\n])")


class Pasted:
    """Each line is a text. Where a cell has several lines, each cell is."""

    def __init__(self, text: str) -> None:
        text = _LINE_BREAK.sub("\n", text)
        self.texts: list[str] = []
        # What follows each text.
        self._separators: list[str] = []
        pieces = _QUOTED_CELL.split(text)
        if len(pieces) == 1:
            self.texts = text.split("\n")
            self._separators = ["\n"] * (len(self.texts) - 1)
            return
        for at, piece in enumerate(pieces):
            if at % 2:
                self.texts[-1] = piece.replace('""', '"')
            else:
                # Beside a quoted cell, the split gives an empty text, which stands for that cell.
                found = _SEPARATOR.split(piece)
                self.texts += found[2::2] if at else found[::2]
                self._separators += found[1::2]

    def joined(self, translations: Sequence[str]) -> str:
        cells = (
            '"' + translation.replace('"', '""') + '"' if "\n" in text and translation else translation
            for text, translation in zip(self.texts, translations, strict=True)
        )
        return "".join(cell + separator for cell, separator in zip(cells, [*self._separators, ""], strict=True))
