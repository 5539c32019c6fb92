"""How Chinese text sounds, for the wrong characters that a pinyin keyboard offers."""

import json
import unicodedata
from functools import cache

from inference.matching.parsing.package_data import data_file

# Their usual readings in place names are not their first in a dictionary.
_IN_PLACE_NAMES = {"长": "chang", "厦": "xia", "都": "du", "重": "chong", "朝": "chao", "行": "hang", "地": "di"}


@cache
def _readings() -> dict[str, str]:
    """The readings of characters, by code point, the commonest first."""
    return dict(json.loads(data_file("pypinyin", "pinyin_dict.json").read_bytes()))


class _Syllables(dict[int, str]):
    def __missing__(self, code: int) -> str:
        sound = character = chr(code)
        if "\u3400" <= character <= "\u9fff":
            syllable = syllable_of(character)
            sound = f"{character if syllable == '?' else syllable} "
        if code < 0x10000:
            self[code] = sound
        return sound


_SYLLABLES = _Syllables()


def syllable_of(character: str) -> str:
    """One character's pinyin, however rare it is. A question mark where it has none."""
    reading = _IN_PLACE_NAMES.get(character) or _readings().get(str(ord(character)), "?").split(",")[0]
    return "".join(char for char in unicodedata.normalize("NFD", reading) if char.isascii() or char in "\u0308")


def sound(text: str) -> str:
    """Pinyin without tones, with a space after each syllable."""
    return text.translate(_SYLLABLES)
