"""Numbers with their units or currencies, and whether a translation has the same ones."""

import re
from functools import lru_cache
from typing import NamedTuple

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.checks.facts.number_words import spelled_numbers
from inference.translation.checks.facts.units import CURRENCIES, Unit, lexicon_for

_GAP = re.compile(r"(?:[wWkK](?=[元块円]))?[+多余餘]?[ \u00a0\u202f\-‑]?(?:(?:de|of) )?")
_SIGN_BEFORE = re.compile(r"(?:[$＄€£¥￥₩₽]|RMB|CNY|USD|EUR|JPY|GBP|人民[币幣])(?= ?$)")
# What joins a number to a later one whose unit it shares: 38×28 cm, 1-3 days.
_SHARED = re.compile(r" ?(?:[-–—~～×xX*/至到]|to|bis|à|or|and) ?")
_HALF = re.compile(r"(?<![年月点點時一二两三四五六七八九十时])半|(?i:half(?: an?|-)|halben?|demi-?|полу?)")
_AND_A_HALF = re.compile(r"[个個]?半| and a half")
_AFTER_A_MONTH = re.compile(r"[月월] ?$")
_NUMERAL = re.compile("[0一二两兩三四五六七八九十百千万半]")
_FIRST_YEAR = 1000
# A conversion is rounded.
_TOLERANCE = 0.07


class Measure(NamedTuple):
    written: str
    start: int
    values: frozenset[float]
    # All that its unit may mean.
    units: frozenset[Unit]

    def equals(self, other: "Measure") -> bool:
        return any(
            abs(_converted(value, own, theirs) - other_value) <= (0 if own == theirs else _TOLERANCE * other_value)
            for own in self.units
            for theirs in other.units
            if own.kind == theirs.kind or {own.kind, theirs.kind} == {"celsius", "fahrenheit"}
            for value in self.values
            for other_value in other.values
        )

    @property
    def is_money(self) -> bool:
        return all(unit.kind in CURRENCIES for unit in self.units)


def _converted(value: float, unit: Unit, into: Unit) -> float:
    if unit.kind == into.kind:
        return value if unit == into else value * unit.size / into.size
    return value * 1.8 + 32 if unit.kind == "celsius" else (value - 32) / 1.8


def _amounts(side: Wording) -> list[tuple[int, int, frozenset[float]]]:
    amounts = [(quantity.start, quantity.end, frozenset(map(float, quantity.values))) for quantity in side.quantities]
    amounts += [
        (count.start, count.start + len(count.written), frozenset([float(count.value)]))
        for count in spelled_numbers(side)
    ]
    halves = [(*half.span(), frozenset([0.5])) for half in _HALF.finditer(side.text)]
    # The "an" of "half an hour" is no amount.
    return sorted(
        [amount for amount in amounts if not any(amount[1] == half[1] for half in halves)] + halves,
        key=lambda amount: amount[0],
    )


@lru_cache(8)
def measures(side: Wording) -> list[Measure]:
    text, lexicon = side.text, lexicon_for(side.language)
    found: list[Measure] = []
    for start, end, values in reversed(_amounts(side)):
        if half := _AND_A_HALF.match(text, end):
            values, end = frozenset(value + 0.5 for value in values), half.end()
        gap, sign = _GAP.match(text, end), _SIGN_BEFORE.search(text, max(start - 5, 0), start)
        if sign and (unit := lexicon.unit_at(text, sign.start())):
            found.append(Measure(text[sign.start() : end], start, values, unit.units))
        elif gap and (unit := lexicon.unit_at(text, gap.end())):
            units = unit.units
            is_date = min(values, default=0) > _FIRST_YEAR or _AFTER_A_MONTH.search(text, max(start - 2, 0), start)
            values |= {value + 0.5 for value in values} if text[unit.end : unit.end + 1] == "半" else set()
            if not (is_date and any(unit.kind == "time" for unit in units)):
                found.append(Measure(text[start : unit.end], start, values, units))
        elif found and _SHARED.fullmatch(text, end, found[-1].start):
            found.append(
                found[-1]._replace(
                    written=text[start : found[-1].start] + found[-1].written, start=start, values=values
                )
            )
    return found[::-1]


def _unequalled(own: Wording, other: Wording) -> list[Measure]:
    return [
        measure
        for measure in measures(own)
        if not any(measure.equals(twin) or twin.equals(measure) for twin in measures(other))
    ]


def _may_be_or_follow_an_amount(stretch: str, language: Language | None) -> bool:
    if len(stretch) > 8 and not stretch.isascii() and "0" in stretch:
        # A sentence without spaces, which would take as long to search as to read.
        return True
    lexicon = lexicon_for(language)
    starts = [0, *(numeral.end() for numeral in _NUMERAL.finditer(stretch)), stretch.find("-") + 1]
    return any(lexicon.unit_at(stretch, start) for start in starts)


class Units(FactCheck):
    """A number has another unit, or a span of time another length."""

    code = "unit"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return _may_be_or_follow_an_amount(stretch, language)

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        gained = _unequalled(translation, source)
        for old in _unequalled(source, translation) if gained else ():
            for new in gained:
                if old.is_money and new.is_money:
                    if old.values & new.values:
                        return Currencies().flag(
                            "The currency changed: {0} became {1}.",
                            "货币有变：{0} 变成了 {1}。",
                            [old.written],
                            [new.written],
                        )
                elif old.values & new.values and (old.values != {1} or _are_of_a_kind(old, new)):
                    return self.flag(
                        "The unit changed: {0} became {1}.", "单位有变：{0} 变成了 {1}。", [old.written], [new.written]
                    )
                elif _are_of_a_kind(old, new) and not _has_value(translation, old) and not _has_value(source, new):
                    return self.flag(
                        "An amount changed: {0} became {1}.", "数量有变：{0} 变成了 {1}。", [old.written], [new.written]
                    )
        return None


def _are_of_a_kind(one: Measure, other: Measure) -> bool:
    return bool({unit.kind for unit in one.units} & {unit.kind for unit in other.units} - {"share"})


def _has_value(side: Wording, measure: Measure) -> bool:
    """Whether the number is there, perhaps with a unit that is not known. A 1 is too often an article to tell."""
    return measure.values != {1} and any(values & measure.values for _, _, values in _amounts(side))


class Currencies(FactCheck):
    """A bare price in Simplified Chinese is in yuan, and its translation gives it another currency."""

    code = "currency"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return language is not None and language.code == "zh" and "0" in stretch

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        if source.language is None or source.language.code != "zh" or _NAMES_MONEY.search(source.text):
            return None
        for price in measures(translation):
            is_foreign = price.is_money and Unit("yuan", 1) not in price.units
            for bare in source.quantities if is_foreign else ():
                if price.values & set(map(float, bare.values)):
                    return self.flag(
                        "The price {0} is in yuan, and became {1}.",
                        "价格 {0} 是人民币，却变成了 {1}。",
                        [bare.written],
                        [price.written],
                    )
        return None


_NAMES_MONEY = re.compile(r"[$＄€£₩₽円镑鎊币幣刀]|[美欧歐日港韩韓加澳新][元金圆]|卢布|USD|EUR|JPY|GBP|HKD", re.I)
