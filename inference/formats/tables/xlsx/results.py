"""The stored results of formulas, which some programs show without calculating."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import ahocorasick

from inference.formats.document import has_letters
from inference.formats.tables.xlsx.renaming import Renaming


class Results:
    def __init__(self, renaming: Renaming, values: Iterable[str]) -> None:
        self._renaming, self._values = renaming, values

    @cached_property
    def _finder(self) -> Any:
        finder = ahocorasick.Automaton()
        for value in filter(has_letters, self._values):
            if len(value) < 100:
                finder.add_word(value, value)
        finder.make_automaton()
        return finder

    def whole(self, text: str) -> str:
        return self._renaming.value(text)

    def joined(self, text: str) -> str:
        """One that may be made of several values, and of numbers."""
        if (new := self.whole(text)) != text or not has_letters(text) or not len(self._finder):
            return new
        pieces: list[str] = []
        end = 0
        for last, value in self._finder.iter_long(text):
            start, new = last + 1 - len(value), self._renaming.value(value)
            edges = (
                text[max(start - 1, 0) : start + 1][: 2 * bool(start)],
                text[last : last + 2][: 2 * (last + 1 < len(text))],
            )
            if new != value and not any(edge.isascii() and edge.isalpha() for edge in edges):
                pieces += text[end:start], new
                end = last + 1
        pieces = [*filter(None, [*pieces, text[end:]])]
        for at in range(1, len(pieces)):
            if (meeting := pieces[at - 1][-1] + pieces[at][0]).isascii() and meeting.isalnum():
                pieces[at] = " " + pieces[at]
        return "".join(pieces)
