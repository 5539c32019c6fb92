"""What can be told about a translation without understanding it."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from inference.core.languages import Language
from inference.core.message import Message
from inference.core.segment import Flag
from inference.engines.protocol import Output, Prompt
from inference.translation.checks.chatter import declines, has_preamble, thinks_aloud
from inference.translation.checks.instruction import repeats_prompt
from inference.translation.checks.numbers import changed_numbers
from inference.translation.checks.quantities import has_same_figures
from inference.translation.text.detection import chinese_variant, detect, script_share, share
from inference.translation.text.glossary import missing_terms
from inference.translation.text.letters import HAN, LATIN_WORD, kinds, only_words
from inference.translation.text.masking import Masker, MaskStyle
from inference.translation.text.measure import expected_weight, weight
from inference.translation.text.splitting import BREAK

_REPEAT = regex.compile(r"(.{1,80}?)\1{3,}", regex.S)
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_BREAKS = regex.compile(rf"\s*{BREAK}\s*")
_UNPRINTABLE = regex.compile(r"[\x00-\x08\x0e-\x1f\ufffd-\uffff]")
# Languages that a detector cannot keep apart.
_RELATIVES = (
    {"ms", "id", "jv", "su"},
    {"nb", "nn", "da", "sv"},
    {"es", "gl", "pt", "ca"},
    {"hr", "sr", "sl", "mk", "bg"},
    {"cs", "sk"},
    {"nl", "af"},
    {"de", "lb"},
    {"tl", "ceb", "war"},
    {"hi", "mr", "ne", "sa"},
    {"bn", "as"},
    {"tt", "ba"},
)


class Attempt(NamedTuple):
    text: str
    flag: Flag | None
    # Nothing is wrong, but it is short for its source, which is how a dropped clause looks.
    doubtful: bool = False
    # What an endpoint says has made it.
    model: str = ""
    # An endpoint would not take the prompt, and may take a shorter one.
    is_refused: bool = False


def one_line(answer: str) -> str:
    if answer.isprintable() and "\ufffd" not in answer:
        return answer.strip()
    return _UNPRINTABLE.sub("", _BREAKS.sub(" ", answer.strip())).strip()


def check(
    source: str,
    output: Output,
    style: MaskStyle,
    source_language: Language | None,
    target: Language,
    terms: Sequence[tuple[str, str]] = (),
    prompt: Prompt | None = None,
) -> Attempt:
    """`source` and the output are masked, and `prompt` is what the model read. The flag is that of the worst fault."""
    text = one_line(output.text)
    has_lines = text != output.text and bool(_BREAKS.search(output.text.strip()))
    bare_source, bare = style.blank(source), style.blank(text)
    expected, found = expected_weight(source, source_language, target), weight(text)
    flag = (
        _loop(source, text, found, output.cut_off)
        or _empty(bare)
        or (_instruction(prompt, bare_source, bare, target) if prompt else None)
        or _chatter(bare_source, bare, source_language, target)
        or (None if bare_source == source and bare == text else _placeholders(source, text, style))
        or _echo(bare_source, bare, target)
        or _language(bare_source, bare, target)
        or _numbers(bare_source, bare, source_language, target)
        or (_terms(terms, bare) if terms else None)
        or _length(expected, found, has_lines)
        or _garbled(source, output.text)
    )
    return Attempt(text, flag, doubtful=found < 0.85 * expected - 4, model=output.model)


def may_be_served_from_cache(
    cached: str, prompt: Prompt, style: MaskStyle, source_language: Language | None, target: Language
) -> bool:
    """The cache outlives releases, so an answer has to pass the checks that are newer than its oldest entries."""
    bare_source, bare = style.blank(prompt.text), style.blank(cached)
    return not (_instruction(prompt, bare_source, bare, target) or _chatter(bare_source, bare, source_language, target))


def check_finished(
    source: str, translation: str, masker: Masker, source_language: Language | None, target: Language
) -> Flag | None:
    """For a translation that has come from anywhere."""
    holed, spans = masker.hide(source)
    masked = masker.masked_like(translation, spans, keep_others=True)
    return check(
        " ".join(masker.style.number(holed).split()), Output(masked), masker.style, source_language, target
    ).flag


def _flag(code: str, en: str, zh: str) -> Flag:
    return Flag(code, Message(en, zh))


def _repeated(text: str) -> float:
    return max((weight(run[0]) for run in _REPEAT.finditer(text)), default=0)


def _may_repeat(text: str, length: int) -> bool:
    """False if no stretch of this length can be one thing four times over. It spares most texts the slow search.

    Such a stretch would hold one of these samples twice.
    """
    size = max(length // 4, 1)
    for start in range(0, len(text) - size, 2 * size):
        if text.find(text[start : start + size], start + 1, start + size + 80) >= 0:
            return True
    return False


def _loop(source: str, text: str, size: float, cut_off: bool) -> Flag | None:
    if cut_off:
        return _flag("loop", "The model did not stop, and was cut off.", "模型输出停不下来，已被截断。")
    least = max(24, 0.25 * size)
    repeated = _repeated(text) if _may_repeat(text, int(least if size == len(text) else least / 3.3)) else 0
    if repeated >= least and repeated > 2 * _repeated(source):
        return _flag("loop", "The model repeated itself.", "模型输出不断重复。")
    return None


def _empty(text: str) -> Flag | None:
    if any(map(str.isalnum, text)):
        return None
    return _flag("empty", "The model gave no translation.", "模型没有给出译文。")


def _instruction(prompt: Prompt, source: str, text: str, target: Language) -> Flag | None:
    if not repeats_prompt(prompt, source, text, target):
        return None
    return _flag("instruction", "The model repeated part of its instructions.", "模型把提示词的内容写进了译文。")


def _chatter(source: str, text: str, source_language: Language | None, target: Language) -> Flag | None:
    if thinks_aloud(source, text) or has_preamble(source, text, target):
        return _flag("instruction", "The model added words of its own.", "模型在译文之外加了自己的话。")
    if declines(source, text, source_language, target):
        return _flag(
            "refusal", "The model declined, or said that it is unavailable.", "模型拒绝翻译，或表示服务不可用。"
        )
    return None


def _placeholders(source: str, text: str, style: MaskStyle) -> Flag | None:
    if style.numbers_in(source) == style.numbers_in(text):
        return None
    return _flag(
        "placeholder", "A placeholder, tag, link or emoji was lost or repeated.", "占位符、标签、链接或表情丢失或重复。"
    )


def _is_a_name(text: str) -> bool:
    """Short Latin text that may rightly stay as it is: Nike Air Max, iPhone, or a word that both languages have."""
    words = _WORD.findall(text)
    capitalised = all(not word.islower() for word in words)
    return words == LATIN_WORD.findall(text) and len(words) <= (3 if capitalised else 1)


def _words(text: str) -> list[str]:
    return only_words(text.casefold().replace("'", " ").replace("’", " ")).split()


def _echo(source: str, text: str, target: Language) -> Flag | None:
    differ_at_once = source[:1].isalpha() and text[:1].isalpha() and source[0].casefold()[0] != text[0].casefold()[0]
    if differ_at_once or _words(source) != _words(text):
        return None
    # In another script, only the spelling of a brand (iPhone, USB) excuses a word from translation.
    plain_words = any(word.islower() or word.istitle() for word in _WORD.findall(source))
    if _is_a_name(source) and (target.script == "Latn" or not plain_words):
        return None
    guessed = detect(source).language
    if guessed == target or (target.is_chinese and script_share(source, "Hans") > 0.5 and not chinese_variant(source)):
        return None
    return _flag("echo", "The text came back untranslated.", "原文被原样返回，没有翻译。")


def _latin_words(text: str) -> list[str]:
    return only_words(text).replace("'", " ").split() if text.isascii() else LATIN_WORD.findall(text)


def _language(source: str, text: str, target: Language) -> Flag | None:
    # Names carried over from the source say nothing about the language of the rest.
    names = {word for word in _latin_words(source) if not word.islower() and word in text}
    own = LATIN_WORD.sub(lambda word: "" if word[0] in names else word[0], text) if names else text
    if not any(map(str.isalpha, own)):
        return None
    found_kinds = kinds(own)
    if (
        HAN in found_kinds
        and target.script not in ("Hans", "Hant", "Jpan", "Hang")
        and share(found_kinds, "Hans") < 0.5
    ):
        return _flag("language", "Part of the result is in Chinese characters.", "译文中残留汉字。")
    if share(found_kinds, target.script) >= 0.5:
        guess = detect(own, only_if_sure=True)
        found = guess.language
        if not guess.sure or found is None or found == target:
            return None
        if any({found.base, target.base} <= group for group in _RELATIVES) or (
            target.base == "yue" and found.is_chinese
        ):
            return None
    return _flag("language", f"The result is not in {target.english}.", f"译文不是{target.chinese}。")


def _numbers(source: str, text: str, source_language: Language | None, target: Language) -> Flag | None:
    if has_same_figures(source, text):
        return None
    lost, new = (", ".join(numbers[:3]) for numbers in changed_numbers(source, text, source_language, target))
    if lost and new:
        return _flag("number", f"A number changed: {lost} became {new}.", f"数字有变：{lost} 变成了 {new}。")
    if lost:
        return _flag("number", f"A number is missing: {lost}.", f"缺少数字：{lost}。")
    if new:
        return _flag("number", f"A number is not in the source: {new}.", f"多出原文没有的数字：{new}。")
    return None


def _terms(terms: Sequence[tuple[str, str]], text: str) -> Flag | None:
    missing = ", ".join(missing_terms(terms, text)[:3])
    return _flag("term", f"A glossary term is missing: {missing}.", f"缺少术语：{missing}。") if missing else None


def _length(expected: float, found: float, has_lines: bool) -> Flag | None:
    if found < 0.5 * expected - 6:
        return _flag(
            "omission", "Much shorter than the source: something may be left out.", "译文明显偏短，可能有漏译。"
        )
    if found > 2 * expected + 22 or has_lines:
        return _flag(
            "addition",
            "Longer than the source: the model may have answered or explained it.",
            "译文明显偏长，模型可能作了回答或解释。",
        )
    return None


def _garbled(source: str, raw: str) -> Flag | None:
    if "\ufffd" in raw and "\ufffd" not in source:
        return _flag("garbled", "The model could not write some characters.", "有些字符模型无法写出。")
    return None
