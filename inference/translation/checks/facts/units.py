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
        self._spellings = sorted(self._units, key=len, reverse=True)
        # Each spelling is a group, whose number says which it is.
        self.pattern = re.compile("|".join(f"({_pattern(spelling)})" for spelling in self._spellings))

    def units_of(self, found: re.Match[str]) -> set[Unit]:
        return self._units[self._spellings[(found.lastindex or 1) - 1]]


def _in_cldr(name: str, language: Language | None) -> set[str]:
    found = set()
    with suppress(UnknownLocaleError, UnknownUnitError):
        for locale in ("en", language.code.replace("-", "_") if language else "en") if name != "-" else ():
            for length in ("long", "short"):
                written = (format_unit(count, name, length, locale=locale) for count in (1, 2, 5))
                found |= {" ".join(text[1:].split()).lower() for text in written if text[0].isdigit()}
    return {word for word in found - _MISLEADING if word and not (word.isascii() and len(word) < 3)}


def _pattern(spelling: str) -> str:
    written = re.escape(spelling).replace(r"\ ", r"\s")
    if not spelling[-1].isalpha() or spelling[-1] >= _FIRST_DENSE_LETTER:
        return written
    # A word of some length may take an ending.
    ending = r"[^\W\d\u0e00-\uffff]{0,3}" if len(spelling) > 3 and spelling.islower() else ""
    is_symbol = not spelling.islower() or len(spelling) == 1
    return (written if is_symbol else f"(?i:{written})") + ending + r"(?![^\W\d\u0e00-\uffff]|[²³'’])"


lexicon_for = cache(Lexicon)
