"""The direction in which a book is written and its pages turn."""

import re

from inference.core.languages import Language

_VERTICAL = re.compile(r"(writing-mode\s*:\s*)(?:vertical-[a-z]+|tb-[a-z]+)", re.IGNORECASE)
_DIRECTION = re.compile(r"((?<![\w-])direction\s*:\s*)(?:rtl|ltr)", re.IGNORECASE)
_SPINE = re.compile(r"(<(?:\w+:)?spine\b)([^<>]*>)")
_PROGRESSION = re.compile(r"""\s+page-progression-direction\s*=\s*["'][a-z]*["']""")
_KINDLE = re.compile(r"<meta\b[^<>]*primary-writing-mode[^<>]*>")
_MAY_BE_VERTICAL = ("Hans", "Hant", "Jpan")


def is_vertical(css: str) -> bool:
    return bool(_VERTICAL.search(css))


def stays_vertical(language: Language, *, was_vertical: bool) -> bool:
    return was_vertical and language.script in _MAY_BE_VERTICAL


def directed_style(css: str, language: Language) -> str:
    css = css if language.script in _MAY_BE_VERTICAL else _VERTICAL.sub(r"\1horizontal-tb", css)
    return _DIRECTION.sub(r"\1rtl" if language.is_right_to_left else r"\1ltr", css) if "rtl" in css else css


def directed_book(contents: str, language: Language) -> str:
    """Its list of contents, for a book that is not vertical."""
    side = "rtl" if language.is_right_to_left else "ltr"

    def spine(found: re.Match[str]) -> str:
        is_said = side == "rtl" or _PROGRESSION.search(found[2])
        return (
            found[1] + f' page-progression-direction="{side}"' + _PROGRESSION.sub("", found[2]) if is_said else found[0]
        )

    mode = "horizontal-rl" if side == "rtl" else "horizontal-lr"
    contents = _KINDLE.sub(lambda meta: re.sub("(?:vertical|horizontal)-(?:rl|lr)", mode, meta[0]), contents)
    return _SPINE.sub(spine, contents, count=1)
