"""Automatic numbering, such as 第一章 and 一、."""

import re
from collections.abc import Iterator
from functools import partial

from inference.core.languages import Language
from inference.core.segment import Flag, Segment
from inference.formats.document import Edition, has_letters
from inference.formats.office.word_xml import value_of
from inference.formats.ooxml.fonts import is_asian
from inference.formats.package import Element, tag_like, xml_text
from inference.formats.patched import Patch

_LOST_NUMBER = Flag.of(
    "formula",
    "This is the pattern of an automatic number. Its translation has to have each of its digits once.",
    "这是自动编号的格式，译文中必须保留其中的每个数字各一次。",
)
_PLACEHOLDER = re.compile("%([1-9])")
_ASIAN_COUNTING = re.compile(
    "chinese|taiwanese|japanese|korean|ideograph|aiueo|iroha|ganada|chosung|decimalFullWidth|decimalEnclosedCircleChinese"
)
_PUNCTUATION = str.maketrans("、．（）【】：，", "..()[]:,")
_DIGITS, _STEMS = "〇一二三四五六七八九", "甲乙丙丁戊己庚辛壬癸"
# Other ways in which a model may write the digits from 1.
_SPELLINGS = (
    "一|One|I",
    "二|Two|II",
    "三|Three|III",
    "四|Four|IV",
    "五|Five|V",
    "六|Six",
    "七|Seven",
    "八|Eight",
    "九|Nine",
)


def _labels(root: Element) -> Iterator[Element]:
    """A bullet may be a letter in a symbol font."""
    for label in root.iter("{*}lvlText"):
        if value_of(label.getparent().find("{*}numFmt")) != "bullet":
            yield label


def label_patches(root: Element) -> Iterator[Patch]:
    for label in _labels(root):
        if has_letters(pattern := value_of(label)):
            yield Patch(Segment("numbering", _PLACEHOLDER.sub(r"\1", pattern)), partial(_write, label))


def _write(label: Element, translation: str, edition: Edition) -> Flag | None:
    old, new = value_of(label), xml_text(translation).replace("%", "")
    for digit in _PLACEHOLDER.findall(old):
        new, count = re.subn(rf"(?<![\d%]){digit}(?!\d)", f"%{digit}", new)
        if not count:
            new, count = re.subn(rf"(?<![A-Za-z])(?:{_SPELLINGS[int(digit) - 1]})(?![A-Za-z])", f"%{digit}", new)
        if count != 1:
            return _LOST_NUMBER
    label.set(tag_like(label, "val"), f"{old} {new}" if edition.bilingual else new)
    return None


def count_plainly(root: Element, language: Language) -> bool:
    """Put digits and Latin punctuation for East Asian ones: in lists, and the numbers of pages and notes."""
    changed = False
    for element in () if is_asian(language) else root.iter("{*}numFmt", "{*}pgNumType"):
        name = "val" if element.tag.endswith("}numFmt") else "fmt"
        if _ASIAN_COUNTING.match(old := value_of(element, name)):
            element.set(
                tag_like(element, name),
                "upperLetter" if old.startswith(("ideographTrad", "ideographZod")) else "decimal",
            )
            changed = True
    for label in () if is_asian(language) else _labels(root):
        new, suffix = value_of(label).translate(_PUNCTUATION), label.getparent().find("{*}suff")
        if new != value_of(label) or (has_letters(new) and value_of(suffix) == "nothing"):
            label.set(tag_like(label, "val"), new)
            # A full-width sign has its own space.
            if value_of(suffix) == "nothing" or (has_letters(new) and suffix is not None):
                suffix.set(tag_like(suffix, "val"), "space")
            changed = True
    return changed


class Labels:
    """Turns a label as it was shown, as in a list of contents, into the one that is shown now."""

    def __init__(self, root: Element | None) -> None:
        self._labels = [(value_of(label), label) for label in (() if root is None else _labels(root))]

    def _matching(self, shown: str) -> tuple[re.Match[str], Element] | None:
        number = f"([0-9]+|[A-Za-z]{{1,5}}|[{_DIGITS}零十百]+|[{_STEMS}])"
        for pattern, label in self._labels if len(shown) < 60 else ():
            pieces = _PLACEHOLDER.split(pattern.strip())
            if len(pieces) < 20 and (found := re.fullmatch(number.join(map(re.escape, pieces[::2])), shown.strip())):
                return found, label
        return None

    def knows(self, shown: str) -> bool:
        return not has_letters(shown) or bool(self._matching(shown))

    def shown_now(self, shown: str, language: Language) -> str:
        if not (matching := self._matching(shown)):
            return shown
        found, label = matching
        old = next(pattern for pattern, own in self._labels if own is label)
        numbers = dict(zip(_PLACEHOLDER.findall(old), found.groups(), strict=True))
        plain = numbers if is_asian(language) else {level: _in_digits(number) for level, number in numbers.items()}
        return shown.replace(shown.strip(), _PLACEHOLDER.sub(lambda level: plain.get(level[1], ""), value_of(label)))


def _in_digits(number: str) -> str:
    if number.isascii() or number in _STEMS:
        return number if number.isascii() else chr(ord("A") + _STEMS.index(number))
    total = digits = 0
    for character in number.replace("零", "〇"):
        if unit := {"十": 10, "百": 100}.get(character):
            total, digits = total + (digits or 1) * unit, 0
        else:
            digits = 10 * digits + _DIGITS.index(character)
    return str(total + digits)
