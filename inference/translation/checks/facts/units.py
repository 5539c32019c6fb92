"""Units and currencies, by the words and signs that stand for them."""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from babel import UnknownLocaleError
from babel.units import UnknownUnitError, format_unit

from inference.core.languages import Language

CURRENCIES = frozenset(("yuan", "yen", "dollar", "euro", "sterling", "won", "rouble"))
_FIRST_DENSE_LETTER = "\u0e00"
_REST_OF_WORD = re.compile(r"[^\W\d\u0e00-\uffff]+|[²³]")
# CLDR gives these for a unit, but they more often mean something else.
_MISLEADING = frozenset(
    (
        "in",
        "月",
        "分",
        "時",
        "시",
        "월",
        "s",
        "a",
        "t",
        "d",
        "j",
        "г.",
        "m.",
        "pie",
        "pies",
        "seconde",
        "segundo",
        "sec",
    )
)


class Unit(NamedTuple):
    kind: str
    size: float


class FoundUnit(NamedTuple):
    end: int
    # All that it may mean.
    units: frozenset[Unit]


class Lexicon:
    """The spellings of one language."""

    def __init__(self, language: Language | None) -> None:
        self._units: dict[str, set[Unit]] = defaultdict(set)
        for line in files(__package__).joinpath("units.tsv").read_text(encoding="utf-8").splitlines():
            if not line.startswith("#"):
                name, kind, size, listed = line.split("\t")
                for spelling in {spelling.replace("_", " ") for spelling in listed.split()} | _in_cldr(name, language):
                    self._units[spelling].add(Unit(kind, float(size)))
        if language and language.code in ("zh-Hant", "yue"):
            self._units["元"].add(Unit("dollar", 1))  # of Taiwan or Hong Kong
        if language and language.code == "ja":
            self._units["分"].add(Unit("time", 60))
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for spelling in self._units:
            self._by_initial[spelling[0].lower()].append(spelling)

    def unit_at(self, text: str, start: int) -> FoundUnit | None:
        """The longest spelling that stands there."""
        spellings = self._by_initial.get(text[start : start + 1].lower(), ())
        ends = [(end, spelling) for spelling in spellings if (end := _end_of(spelling, text, start))]
        if not ends:
            return None
        last = max(ends)[0]
        return FoundUnit(last, frozenset().union(*(self._units[spelling] for end, spelling in ends if end == last)))


def _in_cldr(name: str, language: Language | None) -> set[str]:
    found = set()
    with suppress(UnknownLocaleError, UnknownUnitError):
        for locale in ("en", language.code.replace("-", "_") if language else "en") if name != "-" else ():
            for length in ("long", "short"):
                written = (format_unit(count, name, length, locale=locale) for count in (1, 2, 5))
                found |= {" ".join(text[1:].split()).lower() for text in written if text[0].isdigit()}
    return {word for word in found - _MISLEADING if word and not (word.isascii() and len(word) < 3)}


def _end_of(spelling: str, text: str, start: int) -> int:
    """Where it ends, if it stands at `start`. Otherwise 0."""
    end, is_word = start + len(spelling), spelling.islower() and len(spelling) > 1
    if (text[start:end].lower() if is_word else text[start:end]).replace("\xa0", " ") != spelling:
        return 0
    if not spelling[-1].isalpha() or spelling[-1] >= _FIRST_DENSE_LETTER:
        return end
    rest = _REST_OF_WORD.match(text, end)
    # A word of some length may take an ending.
    return end if not rest else rest.end() if is_word and len(spelling) > 3 and len(rest[0]) <= 3 else 0


lexicon_for = cache(Lexicon)
