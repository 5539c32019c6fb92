"""Which language a text is in: by its script where that decides, otherwise by CLD2."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import pycld2

from inference.core.languages import Language, all_languages, find_language
from inference.translation.text.letters import HAN, KANA, LATIN, NO_LETTER, OTHER, kinds, kinds_of, only_words
from inference.translation.text.measure import EXTRA_WEIGHT, extra_weight, weight

_CANTONESE = re.compile("[嘅咗喺哋啲冇佢嚟嘢]")
_NOT_IDEOGRAPHS = re.compile("[^\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+")
# Below this many letters CLD2 mistakes related languages too often to be sure.
_ENOUGH = 32


class Guess(NamedTuple):
    language: Language | None
    sure: bool = False


def script_share(text: str, script: str) -> float:
    """How much of the text's letters, by weight, are in the script."""
    return share(kinds(text), script)


def share(found: str, script: str) -> float:
    """The same, of characters given by their kinds."""
    letters, of_script = len(found) - found.count(NO_LETTER), kinds_of(script)
    count = found.count(of_script) if len(of_script) == 1 else sum(map(found.count, of_script))
    if count in (0, letters):
        return float(bool(count))
    return (count + sum(EXTRA_WEIGHT.get(kind, 0) * found.count(kind) for kind in of_script)) / (
        letters + extra_weight(found)
    )


def chinese_variant(text: str) -> str | None:
    """`zh` or `zh-Hant`, where the characters show it: the older national character sets each hold only one."""
    return _variant(text)[0]


def _variant(text: str) -> tuple[str | None, bool]:
    """The variant of Chinese, and whether every character fits it. Japanese without kana mixes forms of both."""
    ideographs = _NOT_IDEOGRAPHS.sub("", text)
    simplified = ideographs.encode("gb2312", "replace").count(b"?")
    traditional = ideographs.encode("big5", "replace").count(b"?")
    if simplified == traditional:
        return None, False
    return "zh" if simplified < traditional else "zh-Hant", not (simplified and traditional)


_language_coded = cache(find_language)


def _has_foreign_words(found: str, language: Language) -> bool:
    """Whether characters, given by their kinds, make words of another script.

    Names in Latin letters occur in every language.
    """
    foreign = found.replace(NO_LETTER, "").replace(LATIN, "").replace(OTHER, "")
    return len(foreign) - sum(map(foreign.count, kinds_of(language.script))) > 1


def is_surely_in(text: str, language: Language) -> bool:
    guess = detect(text)
    if guess.language != language or not guess.sure:
        return False
    found = kinds(text)
    return share(found, language.script) > 0.95 and not _has_foreign_words(found, language)


def may_be_in(sentence: str, language: Language) -> bool:
    """Whether a sentence may be in the language of those around it. Only evidence against that counts."""
    words = only_words(sentence)
    found = kinds(words)
    if not words.strip():
        return True
    if share(found, language.script) < 0.5 or _has_foreign_words(found, language):
        return False
    if language.script in ("Hans", "Hant", "Jpan"):
        return detect(sentence).language == language or not (chinese_variant(words) or KANA in found)
    if len(words.strip()) < 4:
        return True  # OK, or a list's number
    _, _, best = pycld2.detect(words, isPlainText=True, bestEffort=True)
    guessed = _language_coded(best[0][1])
    return guessed is None or (guessed.base == language.base and best[0][2] >= 85)


# The glossary and the routing ask about the same text in turn.
@lru_cache(8)
def detect(text: str, *, only_if_sure: bool = False) -> Guess:
    """A text's language. With `only_if_sure`, no time is spent on a guess that cannot be."""
    words = only_words(text[:2000])
    found = kinds(words)
    # Chinese product titles are full of Latin brand names, so a small share of ideographs decides.
    if (HAN in found or KANA in found) and share(found, "Jpan") >= 0.3:
        languages = all_languages()
        if found.count(KANA) > 1:
            return Guess(languages["ja"], sure=True)
        if _CANTONESE.search(words):
            return Guess(languages["yue"])
        variant, fits = _variant(words)
        return Guess(languages[variant or "zh"], sure=fits and weight(" ".join(words.split())) >= _ENOUGH)
    # Names mislead the detector, so they are left out where enough else remains.
    common = " ".join([word for word in words.split() if not word[0].isupper()])
    enough = len(common) >= _ENOUGH
    if only_if_sure and not enough:
        return Guess(None)
    reliable, _, best = pycld2.detect(common if enough else words, isPlainText=True, bestEffort=True)
    language = _language_coded(best[0][1])
    if language and share(found, language.script) < 0.3:
        others = [other for other in all_languages().values() if other.base == language.base]
        language = next((other for other in others if share(found, other.script) >= 0.3), None)
    return Guess(language, bool(language and reliable and best[0][2] >= 90 and enough))
