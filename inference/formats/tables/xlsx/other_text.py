"""The text of a workbook that is not in its cells. It stays as it is, and is reported."""

import re
from collections.abc import Iterator

from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.document import has_letters
from inference.formats.package import Element, Package

SHEET_NAME = Message("Sheet names stay, because formulas refer to them.", "工作表名称保持不变，因为公式会引用它们。")
_DRAWING = Message("Text boxes and charts are not translated.", "文本框和图表中的文字未翻译。")
_COMMENT = Message("Comments are not translated.", "批注未翻译。")
_LIST = Message("Drop-down lists and their messages are not translated.", "下拉列表及其提示未翻译。")
_MARGIN = Message("Page headers and footers are not translated.", "页眉和页脚未翻译。")
_FORMULA = Message(
    "Text inside formulas is not translated; a formula that looks for it may need changing.",
    "公式中的文字未翻译；按这段文字查找的公式可能需要修改。",
)
_UNNAMED = re.compile(r"(?:Sheet|工作表)\d*")
_LITERAL = re.compile(r'"((?:[^"]|"")*+)"')
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-F]{6}|\d+|.)')


def other_text(package: Package, sheet: str, part: str, root: Element) -> list[Note]:
    found = dict.fromkeys(_texts(package, sheet, part, root))
    return [Note(sheet, text, reason) for text, reason in found if has_letters(text)]


def _texts(package: Package, sheet: str, part: str, root: Element) -> Iterator[tuple[str, str]]:
    if not _UNNAMED.fullmatch(sheet):
        yield sheet, SHEET_NAME
    for formula in root.iter("{*}f"):
        yield from ((text, _FORMULA) for text in _LITERAL.findall(formula.text or ""))
    for rule in root.iter("{*}dataValidation"):
        texts = (*_LITERAL.findall(rule.findtext("{*}formula1") or ""), rule.get("prompt", ""), rule.get("error", ""))
        yield from ((text, _LIST) for text in texts)
    for margin in root.iterfind("{*}headerFooter/*"):
        yield _MARGIN_CODE.sub(" ", margin.text or "").strip(), _MARGIN
    for kind, name in package.related(part).values():
        if kind == "comments":
            yield from (("".join(text.itertext()), _COMMENT) for text in package.parse(name).iter("{*}text"))
        elif kind == "drawing":
            charts = [chart for chart_kind, chart in package.related(name).values() if chart_kind == "chart"]
            for paragraph in (
                paragraph for drawing in (name, *charts) for paragraph in package.parse(drawing).iter("{*}p")
            ):
                yield "".join(run.text or "" for run in paragraph.iter("{*}t")), _DRAWING
