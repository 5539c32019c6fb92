"""Noticing an output in which the model speaks for itself: it thinks aloud, introduces its answer, or declines.

A right translation may apologise too, so it takes signs that the source does not account for.
"""

import re
from collections import defaultdict
from functools import cache
from importlib.resources import files

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.instruction import names_of, translate_stems

_THOUGHT = re.compile(r"</?(?:think|thinking|thought|reasoning|answer)>|```|<\|[a-z_]+\|>")
# The words before a colon near the start, which is not that of a time.
_LABEL = re.compile(r"([^:：]{1,70})(?:：|:(?!\d))")
_CHINESE = re.compile("[\u4e00-\u9fff]")
_COLON = re.compile("[:：]")
# Any one of these sets of signs makes a refusal. Without a lexicon for the source, only the first sets count.
_SURE_REFUSALS = ({"cannot", "translate"}, {"cannot", "ai"}, {"ask", "translate"}, {"service", "down", "translate"})
_REFUSALS = (*_SURE_REFUSALS, {"cannot", "task"}, {"sorry", "cannot"}, {"service", "down"}, {"down", "later"})
_REFUSAL_SIGNS = sorted(set().union(*_REFUSALS))
# Every set has one of these, so most outputs take a single search.
_KEY_SIGNS = ("cannot", "down", "ask")
# A source need not speak in the first person for its translation to.
_ALSO_IN_SOURCES = {
    "cannot": r"can ?not|can't|unable|impossible|k[aö]nn|\bpeu[xt]|pouv|pued|pode|poss|\bkan\b"
    r"|może|мож|нельзя|不可|[帮幫做]不",
    "down": r"out of|sold out|closed|\bdown\b|fail|缺货|售罄|关闭|失败|[没沒]有|[暂暫]无",
}
_NEAR_LANGUAGES = {"yue": "zh", "ms": "id"}


def thinks_aloud(source: str, output: str) -> bool:
    """Whether a model thinks aloud, or leaves a chat format's marks in its answer."""
    return ("<" in output or "`" in output) and any(mark not in source for mark in _THOUGHT.findall(output))


def has_preamble(source: str, output: str, target: Language) -> bool:
    """Whether an output opens with words such as "Sure, here it is:" or "German:"."""
    label = _LABEL.match(output)
    if not label or len(_COLON.findall(output)) <= len(_COLON.findall(source)):
        return False
    words, source = _plain(label[1]), _plain(source)
    if _pattern("opener", target.base).search(words):
        return not _pattern("opener", None).search(source)
    is_only_a_name = len(words.split()) <= 2 and any(name in words for name in names_of(target))
    return is_only_a_name and not any(name in source for name in names_of(target))


def declines(source: str, output: str, source_language: Language | None, target: Language) -> bool:
    """Whether a model refuses, asks for the text, or says that it is out of service."""
    output = _plain(output)
    if not _key_signs(target.base, has_chinese=bool(_CHINESE.search(output))).search(output):
        return False
    signs = {sign for sign in _REFUSAL_SIGNS if _pattern(sign, target.base).search(output)}
    is_readable = source_language is None or _lexicon_name(source_language.base) in _lexicon()
    if not any(wanted <= signs for wanted in (_REFUSALS if is_readable else _SURE_REFUSALS)):
        return False
    source = _plain(source)
    return sum(not _pattern(sign, None).search(source) for sign in signs) >= 2


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def _lexicon_name(language: str) -> str:
    return _NEAR_LANGUAGES.get(language, language)


@cache
def _lexicon() -> dict[str, dict[str, str]]:
    """The patterns of chatter, by language and sign."""
    lexicon: dict[str, dict[str, str]] = defaultdict(dict)
    for line in files(__package__).joinpath("chatter_words.tsv").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            language, sign, pattern = line.split("\t")
            lexicon[language][sign] = pattern
    return dict(lexicon)


@cache
def _pattern(sign: str, language: str | None) -> re.Pattern[str]:
    """The pattern of a sign, for an output in that language or in the prompts' own two.

    With None, for a source in any.
    """
    if sign == "translate":
        by_language = translate_stems()
    else:
        by_language = {name: signs[sign] for name, signs in _lexicon().items() if sign in signs}
    if language is None:
        return re.compile("|".join(filter(None, (*by_language.values(), _ALSO_IN_SOURCES.get(sign)))))
    names = dict.fromkeys((_lexicon_name(language), "en", "zh"))
    return re.compile("|".join(by_language[name] for name in names if name in by_language))


@cache
def _key_signs(language: str, *, has_chinese: bool) -> re.Pattern[str]:
    names = {_lexicon_name(language), "en", "zh"} - (set() if has_chinese else {"zh"})
    lexicons = (_lexicon().get(name, {}) for name in sorted(names))
    return re.compile("|".join(signs[sign] for signs in lexicons for sign in _KEY_SIGNS if sign in signs))


def check_chatter(source: str, text: str, source_language: Language | None, target: Language) -> Flag | None:
    if thinks_aloud(source, text) or has_preamble(source, text, target):
        return Flag.of("instruction", "The model added words of its own.", "模型在译文之外加了自己的话。")
    if declines(source, text, source_language, target):
        return Flag.of(
            "refusal", "The model declined, or said that it is unavailable.", "模型拒绝翻译，或表示服务不可用。"
        )
    return None
