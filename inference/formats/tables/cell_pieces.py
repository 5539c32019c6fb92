"""Cells that are several segments: those that hold HTML, and a shop's lists of tags or options."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from inference.core.languages import all_languages
from inference.core.segment import Note, Segment
from inference.formats.document import Edition, has_letters
from inference.formats.markup.snippet import Markup, Snippet
from inference.formats.tables.prose import CellChoice

HTML = re.compile(
    r"<(?:p|div|br|ul|ol|li|span|strong|b|i|em|h[1-6]|table|img|a|style|font|section)(?:\s[^<>]{0,2000})?/?>", re.I
)
# What stands between items, or before one as its group, as in color_red.
_BETWEEN_ITEMS = re.compile(r"((?:^|\s*(?<!\\)[,>|]\s*)(?:[a-z]+[_:])?)")


class Pieces(NamedTuple):
    segments: Sequence[Segment]
    join: Callable[[Sequence[str], Edition], str]


def pieces_of(cell: Segment, choice: CellChoice) -> Pieces | None:
    """None for a cell that is one segment."""
    if cell.context and choice.is_reserved(cell.context, cell.text):
        return Pieces((), lambda *_: cell.text)
    if "<" in cell.text and HTML.search(cell.text):
        snippet = Snippet(cell.text, Markup("html", keeps_lines=not re.search("<(?:p|br|div)\\b", cell.text, re.I)))
        texts = [segment.text for segment in snippet.segments]
        return Pieces(_named(cell._replace(context=""), texts), snippet.rewritten)
    if not (cell.context and choice.is_list(cell.context)):
        return None
    parts = _BETWEEN_ITEMS.split(cell.text)
    places = [at for at in range(0, len(parts), 2) if has_letters(parts[at])]

    def join(translations: Sequence[str], _: Edition) -> str:
        new = dict(zip(places, translations, strict=True))
        return "".join(
            " ".join(re.sub(r"(?<!\\)[,>|]", " ", new[at]).split()) if at in new else part
            for at, part in enumerate(parts)
        )

    return Pieces(_named(cell, [parts[at] for at in places]), join)


def _named(cell: Segment, texts: Sequence[str]) -> list[Segment]:
    places = [cell.place] if len(texts) == 1 else [f"{cell.place} ({number})" for number in range(1, len(texts) + 1)]
    return [Segment(place, text, context=cell.context) for place, text in zip(places, texts, strict=True)]


class InPieces:
    """A selection of cells, with such cells cut up."""

    def __init__(self, cells: Any, choice: CellChoice) -> None:
        self.cells, self._choice = cells, choice

    @property
    def skipped(self) -> Iterable[Note]:
        notes: Iterable[Note] = self.cells.skipped
        return notes

    def segments_of(self, cell: Segment) -> Sequence[Segment]:
        pieces = pieces_of(cell, self._choice)
        return pieces.segments if pieces else (cell,)

    @property
    def segments(self) -> Iterator[Segment]:
        return (segment for cell in self.cells.segments for segment in self.segments_of(cell))

    def joined(self, translations: Iterable[str], edition: Edition, firsts: list[int] | None = None) -> Iterator[str]:
        """One for each cell. `firsts` gains the position of each cell's first segment."""
        unread, position = iter(translations), 0
        for cell in self.cells.segments:
            pieces = pieces_of(cell, self._choice)
            texts = list(islice(unread, len(pieces.segments) if pieces else 1))
            if firsts is not None:
                firsts.append(position)
            position += len(texts)
            yield pieces.join(texts, replace(edition, bilingual=False)) if pieces else texts[0]

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        firsts, own = list[int](), replace(edition, remarks={})
        data: bytes = self.cells.rewrite(self.joined(translations, edition, firsts), own)
        edition.remarks.update({firsts[at]: flag for at, flag in own.remarks.items()})
        return data

    def add_neighbours(self, translations: Mapping[str, Iterable[str]]) -> tuple[bytes, list[Note]]:
        whole = {code: self.joined(texts, Edition(all_languages()[code])) for code, texts in translations.items()}
        made: tuple[bytes, list[Note]] = self.cells.add_neighbours(whole)
        return made
