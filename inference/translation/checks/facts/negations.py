"""Finding the negations in a text, and whether a translation has the same ones."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import regex

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.text.measure import weight

_UNSPACED = ("zh", "ja", "ko", "th")
_NEAR_LANGUAGES = {"yue": "zh", "ms": "id"}
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’/][\p{L}\p{M}]+)?")
# These only look like a negation: "not only", "nicht nur", "не только".
_IDIOM = re.compile(
    r"(?:not|nicht|pas|no|não|non|niet|не|nie|tidak|bukan)"
    r" (?:only|just|nur|seulement|s[oó]lo|só|apenas|alleen|только|лише|tylko|hanya|until|to mention|obstante)\b"
    r"|(?<=\bor )not\b(?! \w)|(?<=\boder )nicht\b(?! \w)|(?<=\bwhether or )not|(?<=\bwhy )not"
    r"|\bno(?=\. ?\w*\d|\.?:| (?:matter|longer|doubt|more|less|wonder|sooner|later|fewer|problem|worries|way|one))"
    r"|without (?:doubt|delay|fail)"
    r"|don't (?:miss|forget|hesitate)|can't wait"
)
# And these stand for none: "free shipping".
_NO_NEGATION = re.compile(r"free (?:ship|deliver|return|gift|trial|replace|sample|post)|before(?! tax)|out of the box")
_PROHIBITION = re.compile(r"[请請切]?勿|[严嚴]禁|不得(?![不已了安])|(?<![需要])不要|\b(?:Do not|Never|must not)\b")
_FREE_OF = re.compile(
    r"(?<=\w-)(?<!hands-)(?<!duty-)(?<!worry-)(?<!hassle-)free\b|\bfree(?= (?:of|from) (?!charge)[a-z]{4})"
)
# Where both sides have one of these, it answers its like, and cannot answer a negation too: 不防水 is not "waterproof".
_GUARDING = re.compile(r"防[水尘塵滑火]|耐[热熱高磨]|[远遠][离離]|proof|resistant|away|dicht|fern", re.I)
_ZERO = re.compile(r"(?<![0-9.,])0(?![0-9.,])")
_LISTING = re.compile(r"\b(?:or|nor|oder|noch|ou|ni|o|или|of|lub|ani|atau)\b|[或、や]|たり|거나")
_CLAUSE_END = re.compile(r"[.;。；!！](?= ?\w)")
_LONGEST = 110


class Negation(NamedTuple):
    start: int
    end: int
    # Otherwise it is veiled: it may stand for a negation, as "-free" and "avoid" do, or only look like one.
    is_clear: bool


@cache
def _patterns() -> dict[str, dict[str, re.Pattern[str]]]:
    listed = tomllib.loads(files(__package__).joinpath("negation_words.toml").read_text(encoding="utf-8"))
    return {
        language: {kind: re.compile(pattern.replace("\n", "")) for kind, pattern in kinds.items()}
        for language, kinds in listed.items()
    }


def lexicon_of(language: Language | None) -> str:
    """The name of a language's words of negation, or "" if there are none."""
    name = _NEAR_LANGUAGES.get(language.base, language.base) if language else ""
    return name if name in _patterns() else ""


@lru_cache(50_000)
def _is_clear_word(word: str, lexicon: str) -> bool | None:
    """None for a word that is no negation of either kind."""
    patterns = _patterns()[lexicon]
    return True if patterns["clear"].fullmatch(word) else False if patterns["veiled"].fullmatch(word) else None


def negations(text: str, lexicon: str) -> list[Negation]:
    if not lexicon:
        return []
    # Unlike `lower`, this keeps each letter's place.
    text = text.replace("İ", "I").lower().replace("’", "'")
    return _in_unspaced(text, lexicon) if lexicon in _UNSPACED else _in_words(text, lexicon)


def _in_words(text: str, lexicon: str) -> list[Negation]:
    idioms = {idiom.start() for idiom in _IDIOM.finditer(text)}
    words = (word for word in _WORD.finditer(text) if not _NO_NEGATION.match(text, word.start()))
    kinds = ((word, _is_clear_word(word[0], lexicon)) for word in words)
    lacks = {word.start() for word in _FREE_OF.finditer(text)}
    return [
        Negation(*word.span(), (is_clear and word.start() not in idioms) or word.start() in lacks)
        for word, is_clear in kinds
        if is_clear is not None
    ]


def _in_unspaced(text: str, lexicon: str) -> list[Negation]:
    patterns = _patterns()[lexicon]
    found: list[Negation] = []
    for kind in ("names", "clear", "veiled"):
        spans = [match.span() for match in patterns[kind].finditer(text)] if kind in patterns else []
        found += [Negation(start, end, kind == "clear") for start, end in spans]
        if spans:
            text = patterns[kind].sub(lambda match: " " * len(match[0]), text)
    return sorted(found)


def _lexicons(side: Wording, *, is_source: bool) -> set[str]:
    """Short English is often taken for another language, so its words count in any source in Latin letters."""
    may_be_english = is_source and (not side.language or side.language.script == "Latn")
    return {lexicon_of(side.language) or "en", *["en"][:may_be_english]}


class Negations(FactCheck):
    """A negation or a prohibition is lost or gained. In longer texts, that is left to the check of meaning."""

    code = "negation"

    def notices(self, stretch: str, language: Language | None) -> bool:
        lexicon = lexicon_of(language) if language else "en"
        if lexicon in _UNSPACED:
            return bool(_patterns()[lexicon]["clear"].search(stretch))
        return "free" in stretch.lower() or any(negation.is_clear for negation in negations(stretch, lexicon))

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        if (source.language and not lexicon_of(source.language)) or not lexicon_of(translation.language):
            return None
        if "?" in translation.text or "？" in translation.text:
            return None  # "Don't you think so?"
        if lost := _unanswered(source, translation, is_source=True):
            return self.flag(
                "The source says {0}, and the translation has no such negation.",
                "原文有“{0}”，译文却没有相应的否定。",
                lost,
                [],
            )
        # A source in an unknown language may hold a negation that is not seen.
        if (source.language or source.text.isascii()) and (gained := _unanswered(translation, source, is_source=False)):
            return self.flag(
                "The translation says {1}, and the source has no such negation.",
                "译文有“{1}”，原文却没有相应的否定。",
                [],
                gained,
            )
        return None


def _may_forbid(negation: Negation, text: str, lexicon: str) -> bool:
    pattern, word = _patterns()[lexicon].get("forbidding"), text[negation.start : negation.end].lower()
    return (
        negation.is_clear or not pattern or bool((pattern.search if lexicon in _UNSPACED else pattern.fullmatch)(word))
    )


def _unanswered(own: Wording, other: Wording, *, is_source: bool) -> list[str]:
    """Its clear negations, if the other side has too few to answer them."""
    clear = [negation for negation in negations(own.text, lexicon_of(own.language) or "en") if negation.is_clear]
    words = [own.text[start:end] for start, end, _ in clear]
    prohibitions = _PROHIBITION.findall(own.text) if clear else []
    if not prohibitions and weight(own.text) > _LONGEST:
        return []
    lexicon = max(sorted(_lexicons(other, is_source=not is_source)), key=lambda name: len(negations(other.text, name)))
    found = negations(other.text, lexicon)
    if prohibitions and not any(_may_forbid(negation, other.text, lexicon) for negation in found):
        return prohibitions
    guarding = sum(
        not is_clear and bool(_GUARDING.search(other.text, start, max(end, start + 2)))
        for start, end, is_clear in found
    )
    answers = len(found) + len(_ZERO.findall(other.text)) - min(guarding, len(_GUARDING.findall(own.text)))
    # One may answer several: "do not bleach or iron".
    is_listed = _LISTING.search(other.text) or len(_CLAUSE_END.findall(other.text)) == 0
    return words if answers < (min(len(words), 1) if is_listed else len(words)) else []
