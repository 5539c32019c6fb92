"""Fonts that suit a translation's script."""

import re
from functools import cache

from inference.core.languages import Language
from inference.formats.package import Element, Package, tag_like

_CHINESE = (
    r"宋|楷|黑|隶|圆|圓|雅|等线|方正|华文|汉仪|思源|苹方|明體|普惠|sim(?:sun|hei)|kaiti|fangsong|dengxian|yahei|jhenghei"
    r"|mingliu|^st[a-z]*(?:song|kai|hei)|^fz|pingfang|source han|cjk|noto .* [st]c|harmonyos|arial unicode|songti|heiti"
)
# By script: the fonts that have it, and the usual one.
_SCRIPTS = {
    "Hans": (_CHINESE, "Microsoft YaHei"),
    "Hant": (_CHINESE, "Microsoft JhengHei"),
    "Jpan": (
        r"ゴシック|明朝|メイリオ|mincho|ms p?(?:ui )?gothic|yu gothic|meiryo|hiragino|cjk|noto .* jp",
        "Yu Gothic",
    ),
    "Hang": (r"[가-힣]|malgun|batang|gulim|dotum|gungsuh|nanum|cjk|noto .* kr", "Malgun Gothic"),
}
# East Asian fonts whose Latin letters were made to be read.
_GOOD_IN_LATIN = (
    "雅黑|正黑|yahei|jhenghei|等线|dengxian|思源|source han|noto|苹方|pingfang|普惠|harmonyos|arial|meiryo|yu |malgun"
)
_SERIF = "宋|楷|明|sun|song|kai|ming|mincho|batang"
_NAMES = re.compile(rb'(?: w:(?:ascii|hAnsi)(?:Theme)?|:latin typeface)="([^"]*)"')


def is_asian(language: Language) -> bool:
    return language.script in _SCRIPTS


@cache
def _for_latin(name: str) -> str:
    lower = name.lower()
    if lower in ("+mn-ea", "+mj-ea") or lower.endswith("oreastasia"):  # the theme's
        return name.replace("-ea", "-lt").replace("EastAsia", "HAnsi")
    if re.search(_GOOD_IN_LATIN, lower) or not any(re.search(names, lower) for names, _ in _SCRIPTS.values()):
        return name
    return "Times New Roman" if re.search(_SERIF, lower) else "Arial"


def _for_script(name: str, language: Language) -> str:
    names, usual = _SCRIPTS[language.script]
    return name if name.startswith("+") or re.search(names, name.lower()) else usual


def font_for_cell(font: Element, language: Language) -> bool:
    """A cell has one font for all scripts. Says whether it was changed."""
    for element in font.iterchildren("{*}name", "{*}rFont"):
        old = element.get("val", "")
        # Columns are measured in digits, and Arial's are as wide as those of the East Asian fonts.
        new = _for_script(old, language) if is_asian(language) else old if _for_latin(old) == old else "Arial"
        if new != old:
            element.set("val", new)
            for stale in list(font.iterchildren("{*}scheme", "{*}charset", "{*}family")):
                font.remove(stale)
            return True
    return False


def set_fonts(root: Element, language: Language) -> bool:
    """Change the fonts of a part that would show the language badly, and say whether there were any."""
    changed = False
    for element in root.iter("{*}rFonts", "{*}ea" if is_asian(language) else "{*}latin"):
        slots = ("eastAsia",) if is_asian(language) else ("ascii", "hAnsi", "asciiTheme", "hAnsiTheme")
        for slot in [tag_like(element, slot) for slot in slots] if element.tag.endswith("}rFonts") else ["typeface"]:
            old = element.get(slot)
            if old is None and is_asian(language) and any(True for _ in element.iterancestors("{*}rPrDefault")):
                old = None if element.get(tag_like(element, "eastAsiaTheme")) else ""
            if (
                old is not None
                and (new := _for_script(old, language) if is_asian(language) else _for_latin(old)) != old
            ):
                for stale in ("panose", "pitchFamily", "charset"):
                    element.attrib.pop(stale, None)
                element.set(slot, new)
                changed = True
    for font in () if is_asian(language) else root.iter("{*}font", "{*}rPr"):
        changed |= font_for_cell(font, language)
    return changed


def set_all_fonts(package: Package, roots: dict[str, Element], language: Language, folder: str) -> list[str]:
    """Do that in a folder's parts, and name those that changed. `roots` has the open ones, and gains the others."""
    changed = []
    for name in package.names:
        if name.startswith(folder) and name.endswith(".xml"):
            names = {found.decode("utf-8", "replace") for found in _NAMES.findall(package.read(name))}
            if is_asian(language) or any(_for_latin(one) != one for one in names):
                if name not in roots:
                    roots[name] = package.parse(name)
                changed += [name] * set_fonts(roots[name], language)
    return changed
