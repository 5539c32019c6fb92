"""Small numbers that count something, in words or figures, and whether a translation has the same ones."""

import re
from functools import cache

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.checks.facts.discounts import paid_shares
from inference.translation.checks.facts.measures import measures
from inference.translation.checks.facts.number_words import WORD, Count, small_numbers, spelled_numbers, spellings
from inference.translation.checks.facts.quantities import COUNTER, Quantity

_NUMERAL = re.compile("[二两兩三四五六七八九十]")
# Not 三四, which is "three or four".
_EXACT_NUMERAL = re.compile("[二两兩三四五六七八九]|[二三四五六七八九]?十[一二三四五六七八九]?")
_DATE_OR_TIME = re.compile(r" ?(?:[月点點时時:]|[ap]\.?m\b)", re.I)
_LARGEST = 99
_spellings = cache(spellings)


def _is_a_count(quantity: Quantity, text: str) -> bool:
    if quantity.written.isdecimal():
        return not quantity.optional
    is_counted = COUNTER.match(text, quantity.end) and text[quantity.end : quantity.end + 1].isalpha()
    is_offer = text[quantity.start - 1 : quantity.start] in ("买", "買", "送")
    return bool(_EXACT_NUMERAL.fullmatch(quantity.written) and (is_counted or is_offer))


def _counts(side: Wording) -> list[Count]:
    """One is left out, since it is also an article. So is what has a unit, since two weeks may be 14 days."""
    in_figures = [
        Count(quantity.written, quantity.start, int(max(quantity.values)))
        for quantity in side.quantities
        if _is_a_count(quantity, side.text)
    ]
    with_units = {measure.start for measure in measures(side)} | {share.start for share in paid_shares(side)}
    return [
        count
        for count in spelled_numbers(side) + in_figures
        if 1 < count.value <= _LARGEST
        and count.start not in with_units
        and not _DATE_OR_TIME.match(side.text, count.start + len(count.written))
    ]


def _has(side: Wording, value: int) -> bool:
    if any(value in quantity.values | quantity.parts for quantity in side.quantities):
        return True
    lowered = side.text.casefold()
    return any(word[: max(3, len(word) - 2)] in lowered for word in _spellings(value, side.base))


class Counts(FactCheck):
    """A small number has become another, where at least one of them is a word: 两件 and "three", or "two" and 5."""

    code = "number"

    def notices(self, stretch: str, language: Language | None) -> bool:
        values = small_numbers(language.base if language else "en")
        words = WORD.findall(stretch.casefold()) if values else ()
        return bool(_NUMERAL.search(stretch)) or any(values.get(word, 0) > 1 for word in words)

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        lost = [count.written for count in _counts(source) if not _has(translation, count.value)]
        new = [count.written for count in _counts(translation) if not _has(source, count.value)] if lost else []
        if new and not (lost[0].isdecimal() and new[0].isdecimal()):
            return self.flag("A number changed: {0} became {1}.", "数字有变：{0} 变成了 {1}。", lost[:1], new[:1])
        return None
