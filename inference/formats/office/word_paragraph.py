"""One paragraph of a Word file as tokens, and translated tokens as runs."""

import copy
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

from inference.core.message import Message
from inference.formats.document import Edition
from inference.formats.inline import Mark, Token
from inference.formats.mixed import around
from inference.formats.office.word_dates import is_worded_date
from inference.formats.office.word_xml import SPACE, child_before, properties_of, set_language
from inference.formats.ooxml.runs import Run, Style, mark_styles, style_of, with_styles
from inference.formats.package import Element, xml_text

_UNSEEN = frozenset({"lang", "hint", "noProof", "kern", "bCs", "iCs", "szCs", "cs", "webHidden", "snapToGrid", "rtl"})
_CHARACTERS = {
    "tab": "\t",
    "cr": "\n",
    "br": "\n",
    "noBreakHyphen": "\u2011",
    "softHyphen": "",
    "lastRenderedPageBreak": "",
}
_CONTAINERS = frozenset({"hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdt", "sdtContent", "dir", "bdo"})
_CONTAINER_PROPERTIES = ("sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr")
_RANGE = re.compile(r"(bookmark|commentRange|perm)(Start|End)")
# Word leaves these bookmarks wherever text was copied or last typed.
_LEFTOVER = re.compile("_GoBack|_Hlk|OLE_LINK")
# The result of these fields is prose. Any other's is a value that Word works out again.
_PROSE_FIELD = re.compile(r"\s*(?:HYPERLINK|TOC|INDEX|STYLEREF|FORMTEXT|REF(?!.*\\[nrw]))\b", re.I)
_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES|PAGEREF|DATE|TIME)\b", re.I)
_AFTER_DIRECTION = (
    *("adjustRightInd", "snapToGrid", "spacing", "ind", "contextualSpacing", "mirrorIndents", "suppressOverlap", "jc"),
    *(
        "textDirection",
        "textAlignment",
        "textboxTightWrap",
        "outlineLvl",
        "divId",
        "cnfStyle",
        "rPr",
        "sectPr",
        "pPrChange",
    ),
)
_FIELD = Message("The value of a field is not translated.", "域的值未翻译。")
_OTHER = Message("Text within this kind of object is not translated.", "这类对象中的文字未翻译。")
_REASONS = {
    "del": Message("Deleted text in tracked changes is not translated.", "修订中已删除的文字未翻译。"),
    "ruby": Message("Text with a phonetic guide is not translated.", "带拼音注音的文字未翻译。"),
}


def _is_prose(code: str) -> bool:
    return bool(_PROSE_FIELD.match(code)) or is_worded_date(code)


class _Kept(NamedTuple):
    """An element that is put back as it is. One that lay in a run gets a run like that one."""

    element: Element
    style: Style | None


@dataclass
class _Field:
    parts: list[_Kept] = field(default_factory=list)
    code: str = ""
    shown: str = ""
    depth: int = 1


class WordParagraph:
    def __init__(self, paragraph: Element, initial: Element | None = None) -> None:
        """`initial` is the text of a drop cap before it."""
        self._paragraph, self._initial = paragraph, initial
        self._w = paragraph.tag[:-1]
        self._items: list[Run | Mark] = []
        self._field: _Field | None = None
        self._leftovers: dict[str, list[Element]] = {}
        # Text that stays, and why.
        self.skipped: list[tuple[str, str]] = []
        self._read(paragraph)
        runs = (at for at, item in enumerate(self._items) if isinstance(item, Run))
        if initial is not None and (at := next(runs, None)) is not None and isinstance(first := self._items[at], Run):
            self._items[at] = first._replace(text=(initial.text or "") + first.text)
        self._usual, self.tokens = mark_styles(self._items)

    def _read(self, holder: Element) -> None:
        for child in holder.iterchildren("{*}*"):
            name = child.tag.removeprefix(self._w)
            if name == "r":
                self._read_run(child)
            elif name in ("pPr", "proofErr", *_CONTAINER_PROPERTIES):
                continue
            elif self._field:
                self._field.parts.append(_Kept(child, None))
            elif name in _CONTAINERS or (name == "fldSimple" and _is_prose(self._get(child, "instr"))):
                start, end = around(child, is_unique=name != "hyperlink")
                self._items.append(start)
                self._read(child)
                self._items.append(end)
            elif name == "fldSimple":
                shown = "".join(child.itertext(f"{self._w}t"))
                self._add_field(_Field([_Kept(child, None)], self._get(child, "instr"), shown))
            else:
                self._read_other(child, name, None)
        if self._field:  # it goes on in the next paragraph
            self._items.append(Mark("atom", self._field.parts, is_unique=True))
            self._field = None

    def _get(self, element: Element, name: str) -> str:
        return str(element.get(self._w + name, ""))

    def _read_run(self, run: Element) -> None:
        style = style_of(run.find(f"{self._w}rPr"), _UNSEEN)
        for child in run.iterchildren("{*}*"):
            name = child.tag.removeprefix(self._w)
            if name == "rPr":
                continue
            if self._field or name == "fldChar":
                self._read_field(_Kept(child, style), name)
            elif name == "t" or (name in _CHARACTERS and self._get(child, "type") in ("", "textWrapping")):
                if text := (child.text or "").replace("\n", " ") if name == "t" else _CHARACTERS[name]:
                    self._items.append(Run(text, style))
            else:
                self._read_other(child, name, style)

    def _read_field(self, part: _Kept, name: str) -> None:
        step = self._get(part.element, "fldCharType")
        if self._field is None:
            if step == "begin":
                self._field = _Field([part])
            else:
                self._items.append(Mark("end" if step == "end" else "atom", [part], "field", is_unique=True))
            return
        self._field.parts.append(part)
        self._field.depth += (step == "begin") - (step == "end")
        self._field.code += (part.element.text or "") if name == "instrText" else ""
        self._field.shown += (part.element.text or "") if name == "t" else ""
        if step == "separate" and self._field.depth == 1 and _is_prose(self._field.code):
            self._items.append(Mark("start", self._field.parts, "field", is_unique=True))
            self._field = None
        elif not self._field.depth:
            self._add_field(self._field)
            self._field = None

    def _add_field(self, found: _Field) -> None:
        is_page = bool(_PAGE_FIELD.match(found.code))
        # In a table of contents the page number follows a tab, and is no part of the heading.
        is_word = bool(found.shown or is_page) and not self._follows_tab()
        self._items.append(Mark("atom", found.parts, is_word=is_word, is_unique=not is_page, shown=found.shown))
        if not is_page or not found.shown.isascii():
            self.skipped.append((found.shown, _FIELD))

    def _follows_tab(self) -> bool:
        return bool(self._items) and isinstance(last := self._items[-1], Run) and last.text.endswith("\t")

    def _read_other(self, element: Element, name: str, style: Style | None) -> None:
        kept, number = [_Kept(element, style)], self._get(element, "id")
        if edge := _RANGE.fullmatch(name):
            if edge[1] == "bookmark" and (number in self._leftovers or _LEFTOVER.match(self._get(element, "name"))):
                self._leftovers.setdefault(number, []).append(element)
            else:
                self._items.append(
                    Mark("start" if edge[2] == "Start" else "end", kept, (edge[1], number), is_unique=True)
                )
            return
        is_word = name in ("sym", "ruby") or name.endswith("}oMath")
        self._items.append(Mark("atom", kept, is_word=is_word, is_unique=not is_word))
        # The paragraphs of a text box are met on their own.
        texts = element.iter(f"{self._w}t", f"{self._w}delText")
        direct_texts = (
            text.text or "" for text in texts if next(text.iterancestors(self._paragraph.tag)) is self._paragraph
        )
        self.skipped.append(("".join(direct_texts), _REASONS.get(name, _OTHER)))

    def write(self, tokens: list[Token], edition: Edition) -> None:
        paragraph = self._paragraph
        paragraph[:] = [*paragraph.findall(f"{self._w}pPr"), *(leftover[0] for leftover in self._leftovers.values())]
        holders, initial = [paragraph], self._initial
        for item in with_styles(tokens, self._usual):
            if isinstance(item, Run):
                if initial is not None and (text := xml_text(item.text).lstrip()):
                    initial.text, item, initial = text[0], item._replace(text=text[1:]), None
                self._write_text(self._new_run(holders[-1], item.style), item.text, edition)
            elif not item.is_firm:
                for element, style in item.value:
                    holder = holders[-1] if style is None else self._new_run(holders[-1], style)
                    # Moved, not copied: the paragraphs of a text box may be translated after this one.
                    holder.append(element if item.is_unique else copy.deepcopy(element))
            elif item.kind == "start":
                holders.append(etree.SubElement(holders[-1], item.value.tag, item.value.attrib))
                holders[-1].extend(
                    map(copy.deepcopy, item.value.iterchildren(*(self._w + n for n in _CONTAINER_PROPERTIES)))
                )
            else:
                holders.pop()
        paragraph.extend(element for leftover in self._leftovers.values() for element in leftover[1:])
        for control in (*paragraph.iterancestors(f"{self._w}sdt"), *paragraph.iterchildren(f"{self._w}sdt")):
            # Word would fill a bound control with its source text again.
            for binding in control.findall(f"{self._w}sdtPr/{{*}}dataBinding"):
                binding.getparent().remove(binding)
        if edition.language.is_right_to_left and not edition.bilingual:
            child_before(properties_of(paragraph, "pPr"), "bidi", _AFTER_DIRECTION).attrib.clear()

    def _new_run(self, holder: Element, style: Style) -> Element:
        run = etree.SubElement(holder, f"{self._w}r")
        if style.properties is not None:
            run.append(copy.deepcopy(style.properties))
        return run

    def _write_text(self, run: Element, text: str, edition: Edition) -> None:
        if not edition.bilingual:
            set_language(run, edition.language)
        for part in re.split(r"([\t\n])", text):
            if part in ("\t", "\n"):
                etree.SubElement(run, self._w + ("tab" if part == "\t" else "br"))
            elif part:
                etree.SubElement(run, f"{self._w}t", {SPACE: "preserve"}).text = xml_text(part)
