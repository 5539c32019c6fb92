"""Noticing a text that has come back untranslated."""

import regex

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.scripts import foreign_forms
from inference.translation.text.detection import chinese_variant, detect, script_share
from inference.translation.text.letters import HAN, LATIN_WORD, kinds, only_words

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_CHINESE_GRAMMAR = regex.compile("[了是我你很把的在有吧呢]")


def _is_a_name(text: str) -> bool:
    """Short Latin text that may rightly stay as it is: Nike Air Max, iPhone, or a word that both languages have."""
    words = _WORD.findall(text)
    capitalised = all(not word.islower() for word in words)
    return words == LATIN_WORD.findall(text) and len(words) <= (3 if capitalised else 1)


def _is_shared_with_japanese(text: str) -> bool:
    """A word or two in characters that Japanese has too, such as 大容量. A sentence would need kana."""
    return 0 < kinds(text).count(HAN) <= 6 and not foreign_forms(text, "Jpan") and not _CHINESE_GRAMMAR.search(text)


def _words(text: str) -> list[str]:
    return only_words(text.casefold().replace("'", " ").replace("’", " ")).split()


def check_echo(source: str, text: str, target: Language) -> Flag | None:
    differ_at_once = source[:1].isalpha() and text[:1].isalpha() and source[0].casefold()[0] != text[0].casefold()[0]
    if differ_at_once or _words(source) != _words(text):
        return None
    # In another script, only the spelling of a brand (iPhone, USB) excuses a word from translation.
    plain_words = any(word.islower() or word.istitle() for word in _WORD.findall(source))
    if _is_a_name(source) and (target.script == "Latn" or not plain_words):
        return None
    if target.script == "Jpan" and _is_shared_with_japanese(source):
        return None
    guessed = detect(source).language
    if guessed == target or (target.is_chinese and script_share(source, "Hans") > 0.5 and not chinese_variant(source)):
        return None
    return Flag.of("echo", "The text came back untranslated.", "原文被原样返回，没有翻译。")
