"""Length in a unit that is about the same in every script: the Latin letter."""

import re

from inference.core.languages import Language
from inference.translation.text.letters import ETHIOPIC, HAN, HANGUL, KANA, kinds

# What a character weighs beyond one. The others are syllables.
EXTRA_WEIGHT = {HAN: 2.3, KANA: 1, HANGUL: 1, ETHIOPIC: 1}
_MAY_BE_HEAVY = re.compile("[^\x00-\u10ff\u2000-\u2bff]")
# How much longer than English a language usually runs, after weighting. Others are taken as 1.05.
_WORDINESS = {"en": 1.0, "zh": 1.0, "yue": 1.0, "de": 1.15, "fr": 1.15, "es": 1.15, "it": 1.15, "ro": 1.1, "ar": 0.9}
_WORDINESS |= {"ug": 1.25, "bo": 1.25, "my": 1.25, "ta": 1.25, "km": 1.2, "tl": 1.2, "el": 1.15, "he": 0.8}


def weight(text: str) -> float:
    return len(text) if text.isascii() or not _MAY_BE_HEAVY.search(text) else len(text) + extra_weight(kinds(text))


def extra_weight(found: str) -> float:
    """The weight beyond their number of characters given by their kinds."""
    return EXTRA_WEIGHT[HAN] * found.count(HAN) + found.count(KANA) + found.count(HANGUL) + found.count(ETHIOPIC)


def expected_weight(text: str, source: Language | None, target: Language) -> float:
    """The likely weight of a translation of `text`."""
    return weight(text) * _WORDINESS.get(target.base, 1.05) / _WORDINESS.get(source.base if source else "", 1.05)
