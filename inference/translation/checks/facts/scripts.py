"""Letters that do not belong in the target language."""

import re
from functools import cache
from typing import Any

import regex

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.text.letters import HAN, LATIN, NO_LETTER, OTHER, kinds, kinds_of

# Simplified forms that are characters in their own right in Traditional text, or its usual variants.
_IN_BOTH = frozenset(
    "后里干台面只系制板表松谷丑斗范云余郁征准几朴仆划回伙卷克困了累蒙千秋曲舍沈涂咸向佣游于御岳芸扎占折志致周朱注庄群床峰秘灶痴唇吃"
    "才采彩出冬刮合胡姜借家夸栗杰么凶熏岩尤涌吁欲症托污雇粽背布并恒麽痒葱厘咨晒洒虱钵吣着裏为卧户温羡脱税悦锐阅兑说蕴"
) - frozenset("并为说锐阅户")
_TWO_SCRIPTS = regex.compile(
    r"\p{Latin}[\p{Cyrillic}\p{Greek}--[μΩπΔ]]|[\p{Cyrillic}\p{Greek}--[μΩπΔ]]\p{Latin}", regex.V1
)
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_BEYOND_LATIN_AND_CHINESE = re.compile(r"[^\x00-\u036f\u1e00-\u303f\u4e00-\u9fff\uff00-\uff60]")


@cache
def _converter(direction: str) -> Any:
    import opencc

    return opencc.OpenCC(direction)


def _can_encode(character: str, encoding: str) -> bool:
    return bool(character.encode(encoding, "ignore"))


@cache
def is_foreign_form(character: str, script: str) -> bool:
    """Whether a Chinese character has a form that the script does not use."""
    if script == "Hans":
        return not _can_encode(character, "gb2312") and _can_encode(_converter("t2s").convert(character), "gb2312")
    is_simplified = _converter("s2t").convert(character) != character
    return is_simplified and (not _can_encode(character, "cp932") if script == "Jpan" else character not in _IN_BOTH)


def foreign_forms(text: str, script: str) -> list[str]:
    return [character for character in text if "\u4e00" <= character <= "\u9fff" and is_foreign_form(character, script)]


def in_traditional(text: str) -> str:
    return str(_converter("s2t").convert(text)) if foreign_forms(text, "Hant") else text


class CharacterForms(FactCheck):
    """Simplified characters in Traditional Chinese or Japanese, or Traditional ones in Simplified."""

    code = "script"

    def notices(self, stretch: str, language: Language | None) -> bool:
        script = language.script if language else ""
        if script == "Hans":
            return b"?" in stretch.encode("gb2312", "replace")
        return script in ("Hant", "Jpan")

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        language = translation.language
        if (
            language
            and language.script in ("Hans", "Hant", "Jpan")
            and (found := foreign_forms(translation.text, language.script))
        ):
            return self.flag(
                f"These characters are not {language.english}: {{1}}.",
                f"这些字不是{language.chinese}的写法：{{1}}。",
                [],
                found,
            )
        return None


class StrayScripts(FactCheck):
    """A word changes its script halfway, or is in one that neither the source nor the target language has."""

    code = "script"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return bool(
            _BEYOND_LATIN_AND_CHINESE.search(stretch)
            and (_TWO_SCRIPTS.search(stretch) or _stray_kinds(stretch, language))
        )

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        in_source = set(kinds(source.text))
        stray = [
            word
            for word in _WORD.findall(translation.text)
            if word not in source.text
            and len(word) > 2
            and (_TWO_SCRIPTS.search(word) or _stray_kinds(word, translation.language) - in_source)
        ]
        return self.flag("Letters of another script: {1}.", "混入了其他文字的字母：{1}。", [], stray) if stray else None


def _stray_kinds(text: str, language: Language | None) -> set[str]:
    """Chinese characters are for the check of language, and Greek letters are signs everywhere."""
    usual = {NO_LETTER, LATIN, OTHER, HAN, *kinds_of("Grek"), *kinds_of(language.script if language else "Latn")}
    return set(kinds(text)) - usual
