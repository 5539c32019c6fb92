"""What each character is, looked up once. Every row is measured several times, and Unicode patterns are slow."""

import re
from collections.abc import Callable
from functools import cache

import regex

from inference.core.languages import all_languages

HAN, KANA, HANGUL, ETHIOPIC, LATIN, OTHER, NO_LETTER = "HKGEL? "
_FIXED = {"Hans": HAN, "Hant": HAN, "Hira": KANA, "Kana": KANA, "Hang": HANGUL, "Ethi": ETHIOPIC, "Latn": LATIN}
_IN_WORDS = regex.compile(r"[\p{L}\p{M}'’]")

LATIN_WORD = re.compile("[A-Za-zªºÀ-ÖØ-öø-ʸḀ-ỿＡ-Ｚａ-ｚ]+")
# A letter of a script that puts spaces between its words. Korean does, but joins particles to any word.
SPACED_LETTER = regex.compile(
    r"[[\p{L}\p{M}]--[\p{Han}\p{Hira}\p{Kana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]]", regex.V1
)


class _Table(dict[int, str]):
    """A table for `str.translate`, filled in as characters are met."""

    def __init__(self, describe: Callable[[str], str]) -> None:
        self._describe = describe

    def __missing__(self, code: int) -> str:
        found = self[code] = self._describe(chr(code))
        return found


@cache
def _kinds_by_script() -> dict[str, str]:
    others = sorted({language.script for language in all_languages().values()} - _FIXED.keys() - {"Jpan"})
    return _FIXED | {script: chr(ord("M") + number) for number, script in enumerate(others)}


@cache
def _any_script() -> regex.Pattern[str]:
    return regex.compile(
        "|".join(rf"(?<{name}>\p{{{'Han' if kind == HAN else name}}})" for name, kind in _kinds_by_script().items())
    )


def _kind(character: str) -> str:
    if not _IN_WORDS.match(character):
        return NO_LETTER
    found = _any_script().match(character)
    return _kinds_by_script()[str(found.lastgroup)] if found else OTHER


_KINDS = _Table(_kind)
_WORDS = _Table(lambda character: character if _IN_WORDS.match(character) else " ")
_LATIN1_KINDS, _LATIN1_WORDS = (bytes(ord(table[code]) for code in range(256)) for table in (_KINDS, _WORDS))


def kinds(text: str) -> str:
    """For each character, a letter that stands for its script."""
    try:
        return text.encode("latin-1").translate(_LATIN1_KINDS).decode()
    except UnicodeEncodeError:
        return text.translate(_KINDS)


def kinds_of(script: str) -> str:
    return HAN + KANA if script == "Jpan" else _kinds_by_script()[script]


def only_words(text: str) -> str:
    """`text` with a space for everything that is not part of a word."""
    try:
        return text.encode("latin-1").translate(_LATIN1_WORDS).decode("latin-1")
    except UnicodeEncodeError:
        return text.translate(_WORDS)
