"""The text of a workbook that no formula reads: drawings, comments, messages, and page headers."""

import re
from collections.abc import Iterator
from functools import partial

from inference.core.message import Message
from inference.core.segment import Flag, Note, Segment
from inference.formats.document import Edition, has_letters
from inference.formats.inline import Mark, Token
from inference.formats.ooxml.drawing import EMBEDDED, read_drawing
from inference.formats.package import Element, xml_text
from inference.formats.patched import Patch, attribute_patch, paragraph_patch, text_patch
from inference.formats.tables.xlsx import remarks
from inference.formats.tables.xlsx.book import Book
from inference.formats.tables.xlsx.parts import WorkbookPart
from inference.formats.tables.xlsx.strings import read_text, write_text

_DRAWINGS = {"drawing": "drawing", "chartUserShapes": "chart", "chart": "chart", "chartEx": "chart"}
_DRAWINGS |= {"diagramData": "diagram", "diagramDrawing": "diagram"}
# By element and attribute, the most characters that Excel allows.
_MESSAGES = {
    "dataValidation": {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 225},
    "hyperlink": {"tooltip": 255},
    "table": {"altText": 255, "altTextSummary": 25_000},
}
_MAX_MARGIN = 255
_MARGIN_CODE = re.compile(r'(&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.))', re.DOTALL)
# These stand for a page number, a date, a name and the like. The others change the font.
_SHOWING = ("&P", "&N", "&D", "&T", "&A", "&F", "&Z")
_NAME = Message("The names of ranges and tables stay.", "区域和表格的名称保持不变。")
_CONTROL = Message("The text of buttons and other controls is not translated.", "按钮等控件中的文字未翻译。")
_MENTION = Message("A comment that mentions somebody is not translated.", "提及他人的批注未翻译。")


def other_text(book: Book, part: WorkbookPart) -> Iterator[Patch | Note]:
    root, place = part.root, part.place
    if part.kind in _DRAWINGS:
        yield from read_drawing(root, f"{place}, {_DRAWINGS[part.kind]}")
    for comment in root.iter("{*}comment"):
        for holder in comment.iterchildren("{*}text"):
            if has_letters((text := read_text(holder)).shown):
                yield Patch(
                    Segment(f"{place}!{comment.get('ref')}, comment", text.source), partial(_write_comment, holder)
                )
    for comment in root.iter("{*}threadedComment"):
        at = f"{place}!{comment.get('ref')}, comment"
        for holder in comment.iterchildren("{*}text"):
            has_mentions = comment.find("{*}mentions") is not None
            yield from [Note(at, holder.text or "", _MENTION)] if has_mentions else text_patch(at, holder)
    for element in root.iter(*(f"{{*}}{name}" for name in _MESSAGES)):
        for name, room in _MESSAGES[element.tag.rpartition("}")[2]].items():
            yield from attribute_patch(f"{place}, message", element, name, room)
    for margin in root.iterfind(".//{*}headerFooter/*"):
        yield from _margin_patches(margin, f"{place}, page header or footer")
    names = [element.get("name", "") for element in root.iter("{*}definedName")] + [root.get("displayName", "")]
    yield from (Note(place, name, _NAME) for name in names if not name.isascii())
    for kind, name in book.package.related(part.name).values():
        if kind in ("oleObject", "package"):
            yield Note(place, name, EMBEDDED)
        elif kind == "vmlDrawing" and name in book.package.names:  # which is not always XML
            captions = re.findall(r"<font[^<>]*>([^<>]+)", book.package.read(name).decode("utf-8", "replace"))
            yield from (Note(place, " ".join(caption.split()), _CONTROL) for caption in captions)


def _write_comment(holder: Element, translation: str, edition: Edition) -> None:
    old = read_text(holder)
    text = f"{old.shown}\n{translation}" if edition.bilingual and not old.tagged else translation
    write_text(holder, text, is_tagged=bool(old.tagged), is_bilingual=edition.bilingual)


def _margin_patches(margin: Element, place: str) -> Iterator[Patch]:
    """One for each of its left, middle and right."""
    sections: list[list[Token]] = [[]]
    for piece in filter(None, _MARGIN_CODE.split(margin.text or "")):
        if piece in ("&L", "&C", "&R"):
            sections.append([])
        is_code = piece.startswith("&") and piece != "&&"
        sections[-1].append(Mark("atom", piece, is_word=piece in _SHOWING) if is_code else piece.replace("&&", "&"))

    def write(index: int, tokens: list[Token], _: Edition) -> Flag | None:
        text = "".join(_as_codes(section) for section in (*sections[:index], tokens, *sections[index + 1 :]))
        if len(text) > max(_MAX_MARGIN, len(margin.text)):
            return remarks.too_long(_MAX_MARGIN)
        sections[index], margin.text = tokens, xml_text(text)
        return None

    for index, tokens in enumerate(sections):
        yield from paragraph_patch(place, tokens, partial(write, index))


def _as_codes(tokens: list[Token]) -> str:
    text = ""
    for token in tokens:
        if isinstance(token, Mark):
            text += token.value
        else:  # a digit would be read as part of a font size before it
            text += " " * bool(token[:1].isdigit() and re.search(r"&\d+$", text)) + token.replace("&", "&&")
    return text
