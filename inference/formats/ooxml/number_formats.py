"""The words in number formats, such as `0.00"元"`, which cells and charts have."""

import re
from collections.abc import Callable

from inference.core.languages import Language
from inference.formats.document import has_letters
from inference.formats.ooxml.fonts import is_asian

# Quoted text, or letters beyond ASCII, which need no quotes. Brackets and what follows _ or * are no text.
_PIECE = re.compile(
    r'\[[^\]]*\]|[_*].|AM/PM|上午/下午|(?P<words>(?:"[^"]*"|\\.|(?!上午/下午)[^\x00-\x7f])+)', re.I | re.S
)
_ASIAN_DATE = re.compile("[年月日时時分秒午년월일]|aaa|DBNum", re.I)
# Built-in dates and times that East Asian systems show with words.
BUILT_IN_DATES = {
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    31: 'yyyy"年"m"月"d"日"',
    **dict.fromkeys((32, 34, 55), 'h"时"mm"分"'),
    **dict.fromkeys((33, 35, 56), 'h"时"mm"分"ss"秒"'),
}


def _text_of(piece: str) -> str:
    return re.sub(r'"([^"]*)"|\\(.)', lambda found: found[1] or found[2] or "", piece)


def _fields(code: str) -> str:
    return _PIECE.sub("", re.sub(r"\[(h+|m+|s+)\]", r"\1", code, flags=re.I)).lower().replace("general", "")


def is_asian_date(code: str) -> bool:
    """A span of time, such as [h]"时", is none: its words are translated."""
    is_span = re.search(r"\[(?:h+|m+|s+)\]", code, re.I)
    return bool(re.search("[ymdhs]|aaa", _fields(code)) and _ASIAN_DATE.search(code) and not is_span)


def words_in(code: str) -> list[str]:
    if is_asian_date(code):
        return []
    texts = (_text_of(found["words"]).strip() for found in _PIECE.finditer(code) if found["words"])
    return [text for text in texts if has_letters(text) and not (text.isascii() and len(text) < 2)]


def translated_format(code: str, translate: Callable[[str], str], language: Language) -> str:
    if is_asian_date(code):
        return code if is_asian(language) else _plain_date(_fields(code.split(";")[0]))
    words = words_in(code)

    def piece(found: re.Match[str]) -> str:
        text = _text_of(found["words"] or "")
        if text.strip() not in words or (new := translate(text.strip()).strip()) == text.strip():
            return found[0]
        new = text.replace(text.strip(), new.replace('"', "”"))
        before, after = code[: found.start()][-1:], code[found.end() :][:1]
        if not is_asian(language):
            new = (
                " " * (before not in " ;]" and new[0].isalnum())
                + new
                + " " * (after not in " ;_" and new[-1].isalnum())
            )
        return f'"{new}"'

    new_code = _PIECE.sub(piece, code)
    return new_code if is_asian(language) else re.sub(r"\[DBNum\d\]", "", new_code, flags=re.I)


def _plain_date(fields: str) -> str:
    """In ISO 8601's order, which no reader takes for another."""
    date, hour, time = fields.partition("h")
    if not hour and "s" in fields:
        return "mm:ss"
    day = "-".join(field for field in ("yyyy", "mm", "dd") if field[0] in date)
    clock = hour and ":".join(field for field in ("h", "mm", "ss") if field[0] in hour + time)
    return " ".join(filter(None, (day, "ddd" if "aaa" in fields else "", clock)))


def sample_of(code: str, value: float) -> str:
    """A text that is about as wide as the value in this format."""
    section = code.split(";")[0]
    fields = _fields(section)
    number = (
        re.sub("[a-z]", "0", fields)
        if re.search("[ymdhs]", fields)
        else f"{value:,.{fields.partition('.')[2].count('0')}f}"
    )
    return number + "".join(_text_of(found["words"] or "") for found in _PIECE.finditer(section))
