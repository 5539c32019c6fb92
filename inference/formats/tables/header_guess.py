"""Which row of a table is its header, where nobody has said."""

import re
from collections.abc import Mapping, Sequence

Cells = Mapping[int, str]

# 供应商：, or "Date: 2026-12-01", on a line above the table.
_LABEL = re.compile(r"[^\d:：]{1,20}[:：](?!//).*", re.DOTALL)
_NUMBER = re.compile(r"[-+¥￥$€£]?[\d,. /:-]*\d[\d%元]*")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-/.]\d\d?)?")
_NAMES_A_COLUMN = re.compile(
    r".{0,8}(?:名称|名稱|标题|標題|品名|地址|描述|内容|原文|文本|编号|备注)"
    r"|(?:\w+[ _]){0,2}(?:name|title|address|description|text|source|product|item|sku|id)",
    re.IGNORECASE,
)
_NAMES_A_TABLE = re.compile(
    r".*(?:[单單表]|目录|目錄|一览|明细|list|catalog(?:ue)?|report|export|\d{4})\W*", re.IGNORECASE
)


def guess_header(rows: Sequence[Cells]) -> int | None:
    """The position of the header among a table's first rows, or None if they seem to be data from the start."""
    widths = [len(cells) for cells in rows]
    wide = sorted(width for width in widths if width > 1)
    if not wide or (len(wide) < 2 and widths.count(1) > 3):  # one column, and perhaps a stray cell beside it
        return below_a_title(rows)
    # A title is narrower than its table.
    candidates = [at for at, width in enumerate(widths) if width >= max(2, 0.7 * wide[len(wide) // 2])]
    header = next((at for at in candidates[:5] if not _is_labels(rows[at])), candidates[0])
    if header != candidates[0] and not _has_only_words(rows[header]):
        header = candidates[0]
    return None if header == 0 and _is_like(rows[0], rows[1:]) else header


def below_a_title(rows: Sequence[Cells]) -> int:
    """The header of a single column. Only its words tell it from a title."""
    texts = [next(iter(cells.values()), "").strip() for cells in rows[:4]]
    for at, text in enumerate(texts):
        if _NAMES_A_COLUMN.fullmatch(text):
            return at
        if not (_NAMES_A_TABLE.fullmatch(text) or _LABEL.fullmatch(text)):
            break
    return 0


def _is_labels(cells: Cells) -> bool:
    return 2 * sum(bool(_LABEL.fullmatch(text.strip())) for text in cells.values()) >= len(cells)


def _has_only_words(cells: Cells) -> bool:
    return not any(_NUMBER.fullmatch(text.strip()) for text in cells.values())


def _shape(text: str) -> str:
    """What is left of a number or a code without its digits. Other text has no shape."""
    text = text.strip()
    if _NUMBER.fullmatch(text):
        return "0"
    return re.sub(r"\d+", "0", text) if text.isascii() and re.search(r"\d{3}", text) and " " not in text else ""


def _is_like(first: Cells, others: Sequence[Cells]) -> bool:
    """Whether a row has numbers and codes in just the columns in which the others have them."""
    if not others or any(_NAMES_A_COLUMN.fullmatch(text.strip()) for text in first.values()):
        return False
    agrees = []
    for column, text in first.items():
        below = [_shape(cells[column]) for cells in others if column in cells]
        usual = max(below, key=below.count, default="")
        if usual and below.count(usual) > 0.8 * len(below):
            agrees.append(_shape(text) == usual and not _YEAR.fullmatch(text.strip()))
    return bool(agrees) and all(agrees)
