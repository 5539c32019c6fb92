"""Length in a unit that is about the same in every script: the Latin letter."""

import regex

from inference.core.languages import Language

_IDEOGRAPHS = regex.compile(r"\p{Han}")
_SYLLABLES = regex.compile(r"[\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}]")
# How much longer than English a language usually runs, after weighting. Others are taken as 1.05.
_WORDINESS = {"en": 1.0, "zh": 1.0, "yue": 1.0, "de": 1.15, "fr": 1.15, "es": 1.15, "it": 1.15, "ro": 1.1, "ar": 0.9}
_WORDINESS |= {"ug": 1.25, "bo": 1.25, "my": 1.25, "ta": 1.25, "km": 1.2, "tl": 1.2, "el": 1.15, "he": 0.8}


def weight(text: str) -> float:
    if text.isascii():
        return len(text)
    return len(text) + 2.3 * len(_IDEOGRAPHS.findall(text)) + len(_SYLLABLES.findall(text))


def expected_weight(text: str, source: Language | None, target: Language) -> float:
    """The likely weight of a translation of `text`."""
    return weight(text) * _WORDINESS.get(target.base, 1.05) / _WORDINESS.get(source.base if source else "", 1.05)
