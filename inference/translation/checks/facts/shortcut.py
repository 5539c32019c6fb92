"""Telling at a glance that a translation has the same figures and units, as most do. Reading them takes far longer."""

import re
from functools import lru_cache

from inference.core.languages import Language
from inference.translation.checks.facts.number_words import small_numbers
from inference.translation.checks.facts.quantities import plain_figures
from inference.translation.checks.facts.units import Unit, lexicon_for

# A sign that stands for a unit, a currency before its number, or an amount in words that has no word of its own.
_NEEDS_READING = re.compile(
    "[$＄€£¥￥₩₽%％°º℃℉″²㎡㎏㎝㎜+多余餘半]|RMB|CNY|USD|EUR|JPY|GBP|人民[币幣]|[Hh]al[fb]|demi|пол"
)
_NUMERAL = re.compile("[一二两兩三四五六七八九十]")


@lru_cache(20_000)
def _units_of(word: str, language: Language | None) -> frozenset[Unit]:
    unit = lexicon_for(language).unit_at(word, 0)
    return unit.units if unit else frozenset()


def _may_spell_a_number(text: str, language: Language | None) -> bool:
    words = small_numbers(language.base if language else "en").keys()
    return not words.isdisjoint(text.lower().replace("-", " ").split()) or bool(_NUMERAL.search(text))


def has_same_measures(source: str, text: str, source_language: Language | None, target: Language) -> bool:
    """Whether it is sure. Where it is not, they may still be the same."""
    before, after = plain_figures(source), plain_figures(text)
    if before is None or after is None or len(before) != len(after):
        return False
    for (figure, word), (other_figure, other_word) in zip(before, after, strict=True):
        if figure != other_figure or _units_of(word, source_language) != _units_of(other_word, target):
            return False
    if _NEEDS_READING.search(source) or _NEEDS_READING.search(text):
        return False
    # An amount in words can only have changed into another in words.
    return not (_may_spell_a_number(source, source_language) and _may_spell_a_number(text, target))
