"""How Chinese text sounds, for the wrong characters that a pinyin keyboard offers."""

import unicodedata

# Their usual readings in place names are not their first in a dictionary.
_IN_PLACE_NAMES = {"长": "chang", "厦": "xia", "都": "du", "重": "chong", "朝": "chao", "行": "hang", "地": "di"}


class _Syllables(dict[int, str]):
    def __missing__(self, code: int) -> str:
        sound = character = chr(code)
        if "\u3400" <= character <= "\u9fff":
            from pypinyin.pinyin_dict import pinyin_dict

            reading = _IN_PLACE_NAMES.get(character) or pinyin_dict.get(code, character).split(",")[0]
            toneless = "".join(own for own in unicodedata.normalize("NFD", reading) if own.isalpha() or own == "\u0308")
            sound = f"{toneless} "
        if code < 0x10000:
            self[code] = sound
        return sound


_SYLLABLES = _Syllables()


def sound(text: str) -> str:
    """Pinyin without tones, with a space after each syllable."""
    return text.translate(_SYLLABLES)
