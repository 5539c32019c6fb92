"""Fields that Word fills with a date or a number in words. Their patterns have to change with the language."""

import re
from collections.abc import Iterator

from inference.core.languages import Language
from inference.formats.office.word_xml import SPACE, set_language, value_of
from inference.formats.ooxml.fonts import is_asian
from inference.formats.ooxml.runs import office_locale
from inference.formats.package import Element, tag_like

_PICTURE = re.compile(r'(\\@\s*")([^"]*)"')
_HAS_WORDS = re.compile(r"[^\x00-\x7f]|MMM|ddd|DDD")
_ASIAN_NUMBER = re.compile(r"(\\\*\s*)(?:CHINESENUM\d|DBNUM\d|KANJINUM\d|GB\d|ZODIAC\d)", re.IGNORECASE)
# CLDR's letters that Word spells in another way.
_IN_WORD = {
    "y": "yyyy",
    "yy": "yyyy",
    "E": "dddd",
    "EEE": "dddd",
    "EEEE": "dddd",
    "a": "am/pm",
    "LLLL": "MMMM",
    "LLL": "MMM",
}


def is_worded_date(code: str) -> bool:
    return bool((found := _PICTURE.search(code)) and _HAS_WORDS.search(found[2]))


def _picture_for(old: str, language: Language) -> str:
    from babel import Locale, UnknownLocaleError

    if not _HAS_WORDS.search(old):
        return old
    # Chinese versions of Word write E, O, A and W for the year, month, day and weekday in words.
    fields = re.sub("'[^']*'|am/pm|AM/PM|AMPM", "", old)
    has = {
        name: bool(re.search(letters, fields))
        for name, letters in (("y", "[yYE]"), ("M", "[MO]"), ("weekday", "dddd?|W"))
    }
    has["d"] = bool(re.search("(?<![dD])[dD]{1,2}(?![dD])|A", fields))
    try:
        locale = Locale.parse(language.base)
    except (UnknownLocaleError, ValueError):
        locale = Locale.parse("en")
    if has["y"] and has["d"]:
        pattern = locale.date_formats["full" if has["weekday"] else "long"].pattern
    else:
        skeleton = "yMMMM" if has["y"] and has["M"] else "MMMMd" if has["M"] and has["d"] else ""
        plain = " ".join(
            code for name, code in (("y", "y"), ("M", "MMMM"), ("d", "d"), ("weekday", "EEEE")) if has[name]
        )
        pattern = locale.datetime_skeletons[skeleton].pattern if skeleton in locale.datetime_skeletons else plain
    date = re.sub(r"'[^']*'|([A-Za-z])\1*", lambda found: _IN_WORD.get(found[0], found[0]), pattern)
    return f"{date} {'H:mm' * bool(re.search('[hH]', fields))}{':ss' * ('s' in fields)}".strip()


def _code_for(code: str, language: Language) -> str:
    code = _PICTURE.sub(lambda found: f'{found[1]}{_picture_for(found[2], language)}"', code)
    return code if is_asian(language) else _ASIAN_NUMBER.sub(r"\1Arabic", code)


def _split_codes(root: Element) -> Iterator[list[Element]]:
    """Word cuts a field's code wherever its script changes."""
    pieces: list[Element] = []
    for part in root.iter("{*}fldChar", "{*}instrText"):
        if part.tag.endswith("}instrText"):
            pieces.append(part)
        elif pieces:
            yield pieces
            pieces = []


def localise_fields(root: Element, language: Language) -> bool:
    changed = False
    for pieces in list(_split_codes(root)):
        if (new := _code_for(old := "".join(piece.text or "" for piece in pieces), language)) != old:
            changed = True
            for piece in pieces:
                piece.text, new = new, ""
                piece.set(SPACE, "preserve")
                set_language(piece.getparent(), language)
    for element in root.iter("{*}fldSimple", "{*}dateFormat"):
        name, rewrite = ("instr", _code_for) if element.tag.endswith("}fldSimple") else ("val", _picture_for)
        if (new := rewrite(value_of(element, name), language)) != value_of(element, name):
            changed = True
            element.set(tag_like(element, name), new)
            for locale in element.itersiblings("{*}lid"):
                locale.set(tag_like(locale, "val"), office_locale(language))
    return changed
