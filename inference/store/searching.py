"""Searching stored text in any letter case, width and script, at SQLite's own speed."""

import unicodedata
from collections import defaultdict
from functools import cache

_MAX_CHARACTERS = 200
_HAN = range(0x4E00, 0xA000)
_KATAKANA, _FROM_HIRAGANA = range(0x30A1, 0x30F7), 0x60
# Alphabets, and the full-width forms of ASCII.
_WITH_CASE = (*range(0x20, 0x590), *range(0x1E00, 0x2000), *range(0xFF01, 0xFF5F))


@cache
def _variants() -> dict[str, str]:
    """For each character that has them, all the ways to write it."""
    import opencc

    han = list(map(chr, _HAN))
    plain = dict(zip(han, opencc.OpenCC("t2s").convert("\n".join(han)).split("\n"), strict=True))
    plain |= {chr(code): chr(code - _FROM_HIRAGANA) for code in _KATAKANA}
    plain |= {chr(code): unicodedata.normalize("NFKC", chr(code)).casefold() for code in _WITH_CASE}
    plain |= {"İ": "i", "ı": "i"}
    alike: dict[str, set[str]] = defaultdict(set)
    for character, key in plain.items():
        alike[key] |= {character, key} if len(key) == 1 else {character}
    return {character: "".join(sorted(group)) for group in alike.values() if len(group) > 1 for character in group}


def _any_of(characters: str) -> str:
    """In a class of GLOB, ] has to come first, and ^ must not."""
    if len(characters) == 1 and characters not in "*?[":
        return characters
    return f"[{''.join(sorted(characters, key=lambda character: (character != ']', character in '^-')))}]"


def _patterns(text: str) -> list[str]:
    """One for each way to write its first character: SQLite skips to a plain one, but tries a class at every place."""
    first, *rest = (_variants().get(character, character) for character in text)
    return [f"*{_any_of(start)}{''.join(map(_any_of, rest))}*" for start in first]


def holds(text: str, *columns: str) -> tuple[str, list[str]]:
    """A condition that any of some columns holds a text, and its values."""
    wanted = text.replace("\0", "").encode("utf-8", "replace").decode()[:_MAX_CHARACTERS]
    if not wanted:
        return "1", []
    # Only ß changes its length with its case.
    spellings = dict.fromkeys((wanted, wanted.replace("ß", "ss"), wanted.replace("SS", "ß").replace("ss", "ß")))
    patterns = [pattern for spelling in spellings for pattern in _patterns(spelling)]
    tests = [f"{column} GLOB ?" for column in columns for _ in patterns]
    return f"({' OR '.join(tests)})", patterns * len(columns)
