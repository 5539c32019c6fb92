"""What an output's form shows: that it is empty, too short or long, garbled, or lacks a mask or a term."""

from collections.abc import Sequence

from inference.core.segment import Flag
from inference.translation.text.glossary import missing_terms
from inference.translation.text.masking import MaskStyle


def check_empty(text: str) -> Flag | None:
    if any(map(str.isalnum, text)):
        return None
    return Flag.of("empty", "The model gave no translation.", "模型没有给出译文。")


def check_placeholders(source: str, text: str, style: MaskStyle) -> Flag | None:
    if style.numbers_in(source) == style.numbers_in(text):
        return None
    return Flag.of(
        "placeholder", "A placeholder, tag, link or emoji was lost or repeated.", "占位符、标签、链接或表情丢失或重复。"
    )


def check_terms(terms: Sequence[tuple[str, str]], text: str) -> Flag | None:
    missing = ", ".join(missing_terms(terms, text)[:3])
    return Flag.of("term", f"A glossary term is missing: {missing}.", f"缺少术语：{missing}。") if missing else None


def check_length(expected: float, found: float, has_lines: bool) -> Flag | None:
    if found < 0.5 * expected - 6:
        return Flag.of(
            "omission", "Much shorter than the source: something may be left out.", "译文明显偏短，可能有漏译。"
        )
    if found > 2 * expected + 22 or has_lines:
        return Flag.of(
            "addition",
            "Longer than the source: the model may have answered or explained it.",
            "译文明显偏长，模型可能作了回答或解释。",
        )
    return None


def check_garbled(source: str, raw: str) -> Flag | None:
    if "\ufffd" in raw and "\ufffd" not in source:
        return Flag.of("garbled", "The model could not write some characters.", "有些字符模型无法写出。")
    return None
