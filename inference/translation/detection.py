"""Which language a text is in: by its script where that decides, otherwise by CLD2."""

from dataclasses import dataclass
from functools import cache

import pycld2
import regex

from inference.core.languages import Language, all_languages, find_language
from inference.translation.measure import weight

_NOT_WORDS = regex.compile(r"[^\p{L}\p{M}'’]+")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_CANTONESE = regex.compile("[嘅咗喺哋啲冇佢嚟嘢]")
_UNICODE_SCRIPTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"]}
# Below this many letters CLD2 mistakes related languages too often to be sure.
_ENOUGH = 32


@dataclass(frozen=True, slots=True)
class Guess:
    language: Language | None
    sure: bool = False


@cache
def _letters_of(script: str) -> regex.Pattern[str]:
    return regex.compile("[" + "".join(rf"\p{{{name}}}" for name in _UNICODE_SCRIPTS.get(script, [script])) + "]+")


def script_share(text: str, script: str) -> float:
    """How much of the text's letters, by weight, are in the script."""
    letters = _NOT_WORDS.sub("", text)
    return weight("".join(_letters_of(script).findall(letters))) / weight(letters) if letters else 0.0


def chinese_variant(text: str) -> str | None:
    """`zh` or `zh-Hant`, where the characters show it: the older national character sets each hold only one."""
    simplified, traditional = _outside("zh", text), _outside("zh-Hant", text)
    return None if simplified == traditional else "zh" if simplified < traditional else "zh-Hant"


def _outside(variant: str, text: str) -> int:
    ideographs = "".join(_letters_of("Hans").findall(text))
    return ideographs.encode("gb2312" if variant == "zh" else "big5", "replace").count(b"?")


def _is_surely(variant: str | None, text: str) -> bool:
    # Japanese without kana mixes forms of both variants.
    return variant is not None and weight(text) >= _ENOUGH and not _outside(variant, text)


def detect(text: str) -> Guess:
    words = _NOT_WORDS.sub(" ", text[:2000])
    languages = all_languages()
    # Chinese product titles are full of Latin brand names, so a small share of ideographs decides.
    if not words.isascii() and script_share(words, "Jpan") >= 0.3:
        if len(_KANA.findall(words)) > 1:
            return Guess(languages["ja"], sure=True)
        if _CANTONESE.search(words):
            return Guess(languages["yue"])
        variant = chinese_variant(words)
        return Guess(languages[variant or "zh"], sure=_is_surely(variant, words))
    # Names mislead the detector, so they are left out where enough else remains.
    common = " ".join(word for word in words.split() if not word[0].isupper())
    enough = len(common) >= _ENOUGH
    reliable, _, ((_, code, percent, _), *_) = pycld2.detect(
        common if enough else words, isPlainText=True, bestEffort=True
    )
    language = find_language(code)
    if language and script_share(words, language.script) < 0.3:
        others = [other for other in languages.values() if other.base == language.base]
        language = next((other for other in others if script_share(words, other.script) >= 0.3), None)
    return Guess(language, sure=bool(language and reliable and percent >= 90 and enough))
