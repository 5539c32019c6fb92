"""Noticing an output in another language than the target."""

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.text.detection import detect, share
from inference.translation.text.letters import HAN, LATIN_WORD, kinds, only_words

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


def _latin_words(text: str) -> list[str]:
    return only_words(text).replace("'", " ").split() if text.isascii() else LATIN_WORD.findall(text)


def check_language(source: str, text: str, target: Language) -> Flag | None:
    # Names carried over from the source say nothing about the language of the rest.
    names = {word for word in _latin_words(source) if not word.islower() and word in text}
    without_names = LATIN_WORD.sub(lambda word: "" if word[0] in names else word[0], text) if names else text
    if not any(map(str.isalpha, without_names)):
        return None
    if without_names.isupper() and sum(map(str.isalpha, without_names)) <= 4 and without_names.isascii():
        return None  # OK, or 30%OFF
    found_kinds = kinds(without_names)
    if (
        HAN in found_kinds
        and target.script not in ("Hans", "Hant", "Jpan", "Hang")
        and share(found_kinds, "Hans") < 0.5
    ):
        return Flag.of("language", "Part of the result is in Chinese characters.", "译文中残留汉字。")
    if share(found_kinds, target.script) >= 0.5:
        guess = detect(without_names, only_if_sure=True)
        found = guess.language
        if not guess.sure or found is None or found == target:
            return None
        if any({found.base, target.base} <= group for group in _RELATIVES) or (
            target.base == "yue" and found.is_chinese
        ):
            return None
    return Flag.of("language", f"The result is not in {target.english}.", f"译文不是{target.chinese}。")
