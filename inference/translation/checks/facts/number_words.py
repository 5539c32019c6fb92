"""Numbers that are written as words."""

from functools import cache
from typing import NamedTuple

import regex
from unicode_rbnf import FormatPurpose, RbnfEngine

from inference.translation.checks.facts.check import Wording

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}]+")
WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}]+")
_NUMBERS = (*range(1, 21), *range(30, 100, 10))
# "twenty-five" and "two hundred" are more than their first word.
_GOES_ON = regex.compile(r"[\- ](?:(?:et|y|e) )?(\w+)")
_SCALE = regex.compile(r"hund|thous|taus|cent|cien|mil|bil|тыс|мил|doz|third|quarter|fifth", regex.I)


class Count(NamedTuple):
    written: str
    start: int
    value: int


@cache
def speller(code: str) -> RbnfEngine | None:
    code = {"nb": "no", "tl": "fil"}.get(code, code)
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None


def spellings(
    number: int, code: str, purposes: tuple[FormatPurpose, ...] = (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL)
) -> set[str]:
    engine, words = speller(code), set[str]()
    for purpose in purposes:
        try:
            words |= set(engine.format_number(number, purpose).text_by_ruleset.values()) if engine else set()
        except Exception:  # the library has no rule for this number in this language
            continue
    return {_NOT_LETTERS.sub(" ", word.replace("\xad", "").casefold()).strip() for word in words} - {""}


@cache
def small_numbers(code: str) -> dict[str, int]:
    if code in ("zh", "yue", "ja", "ko"):
        return {}
    values = {word: number for number in _NUMBERS for word in spellings(number, code, (FormatPurpose.CARDINAL,))}
    values.pop("neuf", None)  # more often, it means new
    return values | ({"a": 1, "an": 1, "twice": 2} if code == "en" else {})


def spelled_numbers(side: Wording) -> list[Count]:
    """Those of one word."""
    values, found, skip_until = small_numbers(side.base), [], 0
    for word in WORD.finditer(side.text):
        if (value := values.get(word[0].casefold())) and word.start() >= skip_until:
            after = _GOES_ON.match(side.text, word.end())
            if after and (_SCALE.match(after[1]) or (value > 1 and after[1].casefold() in values)):
                skip_until = after.end()
            else:
                found.append(Count(word[0], word.start(), value))
    return found
