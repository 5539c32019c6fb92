"""DrawingML: the text of slides, charts and diagrams."""

import copy
from collections.abc import Iterator
from functools import partial

from lxml import etree

from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.document import Edition, is_description
from inference.formats.inline import Mark, Token
from inference.formats.ooxml.runs import Run, Style, mark_styles, office_locale, style_of, with_styles
from inference.formats.package import Element, tag_like, xml_text
from inference.formats.patched import Patch, attribute_patch, paragraph_patch

_UNSEEN = frozenset({"lang", "altLang", "dirty", "err", "smtClean", "smtId", "noProof", "kumimoji", "kern", "bmk"})
_LABEL_HOLDERS = ("strCache", "multiLvlStrCache", "strLit", "tx", "txData", "strDim", "trendline")
_FIELD = Message(
    "PowerPoint fills in this date, in the language that is set for it.", "此日期由 PowerPoint 按所设语言自动填写。"
)
EMBEDDED = Message("Embedded files are not translated.", "内嵌文件未翻译。")


def read_drawing(root: Element, name: str) -> Iterator[Patch | Note]:
    for number, paragraph in enumerate(root.iter("{*}p"), 1):
        yield from read_paragraph(paragraph, f"{name}, paragraph {number}")
    yield from descriptions(root, name)
    dates = (field.findtext("{*}t") or "" for field in root.iter("{*}fld") if field.get("type", "").startswith("date"))
    yield from (Note(name, date, _FIELD) for date in dates)


def chart_labels(root: Element) -> Iterator[Element]:
    """The elements that hold the names of a chart's series and categories, and titles that come from cells."""
    for holder in root.iter(*(f"{{*}}{name}" for name in _LABEL_HOLDERS)):
        labels = {"tx": holder.findall("{*}v"), "trendline": holder.findall("{*}name")}.get(
            holder.tag.rpartition("}")[2]
        )
        yield from (
            label
            for label in (holder.iter("{*}v", "{*}pt") if labels is None else labels)
            if (label.text or "").strip()
        )


def descriptions(root: Element, name: str) -> Iterator[Patch]:
    """What a screen reader says for a picture."""
    for shape in root.iter("{*}docPr", "{*}cNvPr"):
        for attribute in ("title", "descr"):
            if is_description(shape.get(attribute, "")):
                yield from attribute_patch(f"{name}, picture", shape, attribute)


def read_paragraph(paragraph: Element, place: str) -> list[Patch]:
    items: list[Run | Mark] = []
    for child in paragraph.iterchildren("{*}*"):
        kind = child.tag.rpartition("}")[2]
        if kind in ("r", "br"):
            text = child.findtext("{*}t", "") if kind == "r" else "\n"
            items += [Run(text, style_of(child.find("{*}rPr"), _UNSEEN))] if text else []
        elif kind not in ("pPr", "endParaRPr"):
            items.append(Mark("atom", child, is_word=True))
    usual, tokens = mark_styles(items)
    return paragraph_patch(place, tokens, partial(_write, paragraph, usual), paragraph)


def _write(paragraph: Element, usual: Style, tokens: list[Token], edition: Edition) -> None:
    first, last = paragraph.findall("{*}pPr"), paragraph.findall("{*}endParaRPr")
    paragraph[:] = first
    for item in with_styles(tokens, usual):
        if isinstance(item, Mark):
            paragraph.append(copy.deepcopy(item.value))
            continue
        for number, line in enumerate(item.text.split("\n")):
            for kind in (["br"] if number else []) + (["r"] if line else []):
                run = etree.SubElement(paragraph, tag_like(paragraph, kind))
                properties = item.style.properties
                run.append(run.makeelement(tag_like(run, "rPr")) if properties is None else copy.deepcopy(properties))
                run[0].attrib.pop("err", None)
                if not edition.bilingual:
                    run[0].set("lang", office_locale(edition.language))
                if kind == "r":
                    etree.SubElement(run, tag_like(run, "t")).text = xml_text(line)
    paragraph.extend(last)
    if not edition.bilingual and (edition.language.is_right_to_left or (first and first[0].get("rtl"))):
        if not first:
            paragraph.insert(0, paragraph.makeelement(tag_like(paragraph, "pPr")))
        paragraph[0].set("rtl", str(int(edition.language.is_right_to_left)))
