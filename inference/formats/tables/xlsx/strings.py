"""The text of a cell or a comment, which may have runs in several formats."""

import copy
import re

from lxml import etree

from inference.formats.inline import Inline
from inference.formats.ooxml.runs import Run, Style, mark_styles, style_of, with_styles
from inference.formats.package import Element, tag_like
from inference.formats.tables.xlsx.cells import Cell

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[0-9A-Fa-f]{4}_)")
# Excel cuts a text into runs wherever the script changes.
_UNSEEN = frozenset({"rFont", "family", "charset", "scheme"})
_USUAL_COLOURS = (("color", (("theme", "1"),)), ("color", (("rgb", "FF000000"),)), ("color", (("indexed", "8"),)))


def unescaped(raw: str) -> str:
    if "_x" not in raw:
        return raw
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), raw)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def read_text(holder: Element) -> Cell:
    """Phonetic guides, which sit in `rPh`, are not part of the text."""
    if len(holder) == 1 and not len(holder[0]):
        return Cell(unescaped(holder[0].text or ""), is_text=True)
    runs = _runs(holder)
    is_mixed = len({run.style.look for run in runs}) > 1
    return Cell("".join(run.text for run in runs), True, Inline(mark_styles(runs)[1]).text if is_mixed else "")


def _runs(holder: Element) -> list[Run]:
    has_one_size = len({size.get("val") for size in holder.iter("{*}sz")}) < 2
    runs = []
    for run in (holder, *holder.iterchildren("{*}r")):
        if text := unescaped(run.findtext("{*}t") or ""):
            look, properties = style_of(run.find("{*}rPr"), _UNSEEN | {"sz"} if has_one_size else _UNSEEN)
            assert isinstance(look, tuple)
            runs.append(Run(text, Style(tuple(part for part in look if part not in _USUAL_COLOURS), properties)))
    return runs


def write_text(holder: Element, text: str, *, is_tagged: bool = False, is_bilingual: bool = False) -> None:
    """Replace the text in a holder. Only one that `is_tagged` can be added to it, in a bilingual cell."""
    runs = _runs(holder) if holder.find("{*}r") is not None else []
    usual, tokens = mark_styles(runs)
    new = [Run(text, usual)]
    if is_tagged:
        restored = with_styles(Inline(tokens).restore(text, bilingual=is_bilingual), usual)
        new = [run for run in restored if isinstance(run, Run)]
    del holder[:]
    for run in new:
        is_plain = len(new) == 1 and run.style.properties is None
        parent = holder if is_plain else etree.SubElement(holder, tag_like(holder, "r"))
        if run.style.properties is not None:
            parent.append(copy.deepcopy(run.style.properties))
        element = etree.SubElement(parent, tag_like(holder, "t"))
        element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        element.text = escaped(run.text)


def inline_holder(cell: Element, like: Element | None = None) -> Element:
    """Give a cell a text of its own, to be written. Excel never reads such a text as a number or a formula."""
    holder = cell.makeelement(tag_like(cell, "is"))
    holder.extend(() if like is None else map(copy.deepcopy, like))
    cell[:] = [holder]
    cell.set("t", "inlineStr")
    return holder
