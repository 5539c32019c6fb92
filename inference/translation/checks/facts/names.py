"""Brands, and names that a source spells in Latin letters among others. Those of a glossary are its terms."""

import re
import unicodedata
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.text.detection import script_share

_LATIN_LETTER = re.compile("[a-z]")
_NAME = re.compile(r"(?<![A-Za-zÀ-ɏ0-9])(?:[A-Z]|[a-z][A-Z])[A-Za-zÀ-ɏ]{2,}(?![A-Za-zÀ-ɏ])")
# Chinese text borrows these, and a translation may say them otherwise.
_LOANS = frozenset(
    """app logo type diy vip ins polo wifi wlan size oversize new hot sale top tips note mini plus max free tel fax
    add email mail made china excel word ppt pdf bug cosplay spa ktv ceo cpu pvc led lcd usb faq sku oem odm rmb
    cny usd eur jpy mah mhz ghz khz rpm kpa pcs off get the and for with""".split()  # noqa: SIM905
)


class Spelling(NamedTuple):
    brand: str
    is_a_word_too: bool


@cache
def _spellings() -> dict[str, Spelling]:
    lines = files(__package__).joinpath("brands.txt").read_text(encoding="utf-8").splitlines()[1:]
    return {name.lstrip("*").lower(): Spelling(line, name[0] == "*") for line in lines for name in line.split("|")}


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For lowered text: the spellings in Latin letters, and the others."""
    names = sorted(_spellings(), key=len, reverse=True)
    latin, others = (
        "|".join(re.escape(name) for name in names if (name < "\u0400") is is_latin) for is_latin in (True, False)
    )
    return re.compile(rf"(?<![a-zß-ɏ])(?:{latin})(?=s?(?![a-zß-ɏ]))"), re.compile(others)


def _brands(text: str) -> dict[str, str]:
    """How the text spells each brand in it."""
    lowered = text.replace("İ", "I").replace("’", "'").lower()
    found = (name for pattern in _patterns() for name in pattern.finditer(lowered))
    return {_spellings()[name[0]].brand: text[name.start() : name.end()] for name in found}


class Brands(FactCheck):
    """A well-known brand has become another, or is gone."""

    code = "name"

    def notices(self, stretch: str, language: Language | None) -> bool:
        latin, others = _patterns()
        lowered = stretch.lower()
        return bool((_LATIN_LETTER.search(lowered) and latin.search(lowered)) or others.search(lowered))

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        before, after = _brands(source.text), _brands(translation.text)
        lost = [name for brand, name in before.items() if brand not in after]
        new = [name for brand, name in after.items() if brand not in before and not name.islower()]
        sure = [name for name in lost if not _spellings()[name.lower()].is_a_word_too]
        if (
            lost
            and new
            and (sure or any(not _spellings()[name.lower()].is_a_word_too or name.isascii() for name in new))
        ):
            return self.flag("A brand changed: {0} became {1}.", "品牌有变：{0} 变成了 {1}。", lost, new)
        # Another script may spell it in a way that the list lacks, and some languages give it an ending.
        is_latin = translation.language is not None and translation.language.script == "Latn"
        stems = [name.lstrip("*").lower()[:5] for brand in before if before[brand] in sure for name in brand.split("|")]
        if sure and is_latin and not any(stem in translation.text.lower() for stem in stems):
            return self.flag("The brand {0} is missing.", "缺少品牌 {0}。", sure, [])
        return None


def _folded(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text).casefold() if letter.isalnum())


def _names_lacking(own: Wording, other: Wording) -> list[str]:
    there = _folded(other.text)
    return [
        name
        for name in _NAME.findall(own.text)
        if name.lower() not in _LOANS and _folded(name).removesuffix("s") not in there
    ]


class LatinNames(FactCheck):
    """A name that stands in Latin letters in a text of another script is not in the translation."""

    code = "name"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return language is not None and language.script != "Latn" and bool(_NAME.search(stretch))

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        if script_share(source.text, "Latn") > 0.8 or not source.language or source.language.script == "Latn":
            return None
        # An abbreviation may be written out, and a brand go by its other name.
        known = _brands(translation.text)
        lost = [
            name
            for name in _names_lacking(source, translation)
            if not (name.isupper() and len(name) < 5) and known.keys().isdisjoint(_brands(name))
        ]
        if lost and translation.language and translation.language.script == "Latn":
            return self.flag("The name {0} is missing or changed.", "名称 {0} 缺失或有变。", lost, [])
        # Another script may spell a name in its own letters, but not turn it into another Latin one.
        if lost and (new := _names_lacking(translation, source)):
            return self.flag("A name changed: {0} became {1}.", "名称有变：{0} 变成了 {1}。", lost, new)
        return None
