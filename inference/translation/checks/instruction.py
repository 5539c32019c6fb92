"""Noticing an output that holds part of its own prompt: the instruction or a heading, as it is or translated.

An instruction speaks of translating, names a language and ends in a colon, in whatever language it comes back. A right
translation may do any one of those, so it takes two signs that the source does not account for.
"""

import re
from functools import cache
from importlib.resources import files

from babel import Locale, UnknownLocaleError

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.engines.protocol import Prompt

# The prompts are in English and Chinese, and each is close to a translation of the other.
_PROMPT_PHRASES = (
    r"background information|source text|following (?:text|segment)|(?:additional|extra|further) explanation"
    r"|背景[信資资][息讯訊料]|[源原]文|[以如]下文本|下面的文本|[额額]外的?解[释釋]"
)
_COLON = re.compile(r"(?<!\d)[:：፦៖]|[:：](?!\d)")
_HEADING_BRACKET = re.compile(r"[\[【［]")
_ANY_BRACKET = re.compile(r"[\[【［(（〔〖]")


def repeats_prompt(prompt: Prompt, source: str, output: str, target: Language) -> bool:
    """Whether an output holds part of its prompt. `source` and `output` are without their masks."""
    if not prompt.instruction:
        return False
    if _HEADING_BRACKET.search(prompt.instruction) and _gains_heading(source, output):
        return True
    source, output = source.lower(), output.lower()
    found = _prompt_words(target.base).findall(output)
    words_gained = len(found) - len(_prompt_words(None).findall(source)) if found else 0
    if words_gained < 1:
        return False
    return (
        words_gained > 2
        or _gains(_COLON, source, output)
        or _gains_heading(source, output)
        or any(name in output for name in names_of(target))
        or _repeats_a_term(prompt, output)
    )


def _gains(sign: re.Pattern[str], source: str, output: str) -> bool:
    return len(sign.findall(output)) > len(sign.findall(source))


def _gains_heading(source: str, output: str) -> bool:
    """Brackets that only change their shape are no heading."""
    return _gains(_HEADING_BRACKET, source, output) and _gains(_ANY_BRACKET, source, output)


def _repeats_a_term(prompt: Prompt, output: str) -> bool:
    """Whether it has the words that join the two sides of a line of the glossary."""
    joints = ("翻译成", "translates to", "translated as")
    return any(joint in prompt.preface for joint in joints) and any(joint in output for joint in joints)


@cache
def translate_stems() -> dict[str, str]:
    """A pattern for the words "translate" and "translation" in each language."""
    lines = files(__package__).joinpath("translate_stems.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))


@cache
def _prompt_words(language: str | None) -> re.Pattern[str]:
    """Words that a prompt has, in this language and in the prompts' own two. With None, in any language."""
    stems = translate_stems()
    languages = dict.fromkeys((language, "en", "zh")) if language else stems
    # In Chinese, an interpreter is a translator.
    synonyms = [] if language else ["interpret"]
    return re.compile("|".join([_PROMPT_PHRASES, *(stems[code] for code in languages), *synonyms]))


@cache
def names_of(language: Language) -> tuple[str, ...]:
    """A language's names: as the prompts name it, and as it names itself, without the ending that a sentence may
    change.
    """
    names = [language.english.lower(), language.chinese]
    try:
        native_name = Locale.parse(language.base).language_name or ""
    except UnknownLocaleError:
        native_name = ""
    names += [word[: max(4, len(word) - 2)] for word in native_name.lower().split()[-1:]]
    return tuple(names)


def check_instruction(prompt: Prompt, source: str, text: str, target: Language) -> Flag | None:
    if not repeats_prompt(prompt, source, text, target):
        return None
    return Flag.of("instruction", "The model repeated part of its instructions.", "模型把提示词的内容写进了译文。")
