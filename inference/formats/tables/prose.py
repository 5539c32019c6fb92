"""Which cells of a table are text for people. Ids, settings and addresses have to stay, or no shop would import it."""

import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import NamedTuple

from inference.core.message import Message
from inference.core.segment import Note
from inference.formats.document import has_letters, is_short
from inference.formats.tables.headers import column_names, fold, listed, no_such_column
from inference.formats.tables.table import Table, TableRow

_SAMPLE = 500
_SETTING = re.compile(
    "(?i:true|false)|null|active|draft|archived|publish(?:ed)?|deny|continue|manual|enabled|disabled|visible|hidden"
    "|taxable|instock|outofstock|simple|variable|variation"
)
# A slug, a name in snake_case, a code with a digit in it, a path, or an address.
_ID = re.compile(
    r"[a-z0-9]+(?:-[a-z0-9]+)+|\w*_\w*|(?=\S*\d)[A-Z0-9][A-Z0-9_./#-]*|[0-9a-f-]{16,}|[\w.+-]+@[\w.-]+|/\S+"
    r"|(?:[a-z]+://|www\.)\S+(?:, *[a-z]+://\S+)*|\S+\.(?:jpe?g|png|gif|webp|svg|pdf|mp4)",
    re.ASCII,
)
_ID_HEADER = re.compile(r"(?:.*[ _])?(?:id|sku|handle|slug|url|uuid)")


class _Shop(NamedTuple):
    name: str
    # Its export has a column for each of these.
    signs: Sequence[str]
    prose: str
    # Columns whose cells are lists.
    lists: str
    reserved: Collection[tuple[str, str]] = ()
    # Columns of the user's own, which go by their values.
    others: str = "(?!)"


_SHOPS = (
    _Shop(
        "Shopify",
        ("(?:url )?handle", r"option1 (?:name|value)|variant (?:sku|price|inventory policy)|body \(html\)"),
        r"title|body \(html\)|body html|description|type|tags|option\d (?:name|value)"
        r"|image alt text|seo (?:title|description)",
        "tags",
        {("option1 name", "Title"), ("option1 value", "Default Title")},
        r".*metafields?\.(?!shopify|mm-google).*",
    ),
    _Shop(
        "WooCommerce",
        ("type", "sku|id", "name", r"regular price|is featured\?|visibility in catalog(?:ue)?"),
        r"name|(?:short )?description|purchase note|categories|tags|button text"
        r"|attribute \d+ (?:name|value\(s\)|default)|download \d+ name",
        r"categories|tags|attribute \d+ (?:value\(s\)|default)",
    ),
)
_LEFT = Message("This column holds ids, settings or addresses, and stays.", "这一列是编号、设置项或网址，保持不变。")
_SKIPPED = Message("This column was to be skipped.", "已按要求跳过这一列。")


def matching(patterns: Iterable[str], names: Sequence[str], *, must_exist: bool = False) -> list[str]:
    """The columns that some names mean, where * is anything. A name that a column has means just that one."""
    folded, found = {fold(name) for name in names}, []
    for pattern in patterns:
        escaped = re.sub(r"[?\[]", r"[\g<0>]", fold(pattern))
        own = [pattern] if fold(pattern) in folded else [name for name in names if fnmatchcase(fold(name), escaped)]
        if must_exist and not own:
            raise no_such_column(pattern, names)
        found += own or [pattern]
    return list(dict.fromkeys(found))


def _is_prose(name: str, values: Sequence[str]) -> bool:
    words = [value.strip() for value in values if has_letters(value)]
    ids = sum(bool(len(word) < 2000 and _ID.fullmatch(word)) for word in words)
    if _ID_HEADER.fullmatch(fold(name)):
        return not all(word.isascii() and " " not in word for word in words)
    is_setting = all(map(_SETTING.fullmatch, words))
    return not (is_setting or ids >= 0.9 * len(words))


class _Sheet(NamedTuple):
    header: TableRow
    shop: _Shop | None
    # The columns that stay, and why.
    left: dict[int, str]
    # Those that have words, and do not stay.
    chosen: list[int]


class CellChoice:
    """What a table's header says of its cells. Unless it `chooses`, no column is left for what it holds."""

    def __init__(self, table: Table, skipped: Sequence[str] = (), *, chooses: bool = True) -> None:
        self._table = table
        self._skipped = {fold(name) for name in matching(skipped, column_names(table) if skipped else ())}
        headers = {sheet: table.header(sheet) for sheet in range(len(table.sheet_names))}
        self._sheets = {sheet: self._read(sheet, header, chooses) for sheet, header in headers.items() if header}
        self.is_export = any(sheet.shop for sheet in self._sheets.values())
        self.leaves_columns = self.is_export or any(sheet.left for sheet in self._sheets.values())
        self._lists = {
            name.strip()
            for header, shop, _, _ in self._sheets.values()
            for name in header.cells.values()
            if shop and re.fullmatch(shop.lists, fold(name))
        }

    def _read(self, sheet: int, header: TableRow, chooses: bool) -> _Sheet:
        names = {column: fold(name) for column, name in header.cells.items()}
        shops = (
            shop
            for shop in _SHOPS
            if all(any(re.fullmatch(sign, name) for name in names.values()) for sign in shop.signs)
        )
        shop, left, chosen = next(shops, None), {}, []
        below = (row for row in self._table.under(header).rows(sheet) if row.number > header.number)
        rows = list(islice(below, _SAMPLE)) if chooses else []
        for column, name in names.items() if chooses else ():
            values = [row.cells[column] for row in rows if column in row.cells]
            has_words = any(map(has_letters, values))
            if shop and not re.fullmatch(shop.others, name):
                is_prose = bool(re.fullmatch(shop.prose, name))
            else:
                is_prose = len(names) == 1 or not has_words or _is_prose(name, values)
            if name in self._skipped or not is_prose:
                left[column] = _SKIPPED if name in self._skipped else _LEFT if has_words else ""
            elif has_words:
                chosen.append(column)
        return _Sheet(header, shop, left, chosen)

    def columns_of(self, sheet: int, row: TableRow) -> Iterable[int]:
        found = self._sheets.get(sheet) if self.leaves_columns else None
        if not found:
            return row.cells
        if row.number <= found.header.number:
            return () if found.shop else row.cells
        return [column for column in row.cells if column not in found.left]

    def is_reserved(self, context: str, text: str) -> bool:
        return any(sheet.shop and (fold(context), text) in sheet.shop.reserved for sheet in self._sheets.values())

    def context_of(self, sheet: int, number: int, column: int, text: str) -> str:
        """The name of a short value's column. That of a list is always given."""
        if not (self._lists or is_short(text)) or not (found := self._sheets.get(sheet)):
            return ""
        name = found.header.cells.get(column, "").strip() if 0 < found.header.number < number else ""
        return name[:80] if name in self._lists or is_short(text) else ""

    def is_list(self, context: str) -> bool:
        return context in self._lists

    @property
    def summary(self) -> str:
        """Which columns are translated. Empty if all are."""
        sheets = self._sheets.values()
        if not any(sheet.shop or any(sheet.left.values()) for sheet in sheets):
            return ""
        names = listed(list(dict.fromkeys(sheet.header.cells[at].strip() for sheet in sheets for at in sheet.chosen)))
        if shop := next((sheet.shop.name for sheet in sheets if sheet.shop), ""):
            return Message(
                f"This is an export of {shop}, so its headers stay. These columns are translated: {names}.",
                f"这是 {shop} 的导出文件，表头保持不变。翻译以下各列：{names}。",
            )
        return Message(f"These columns are translated: {names}.", f"翻译以下各列：{names}。")

    def notes(self) -> list[Note]:
        """One for each reason, with its columns."""
        by_reason: dict[str, list[str]] = {}
        for sheet in self._sheets.values():
            for column, reason in sheet.left.items():
                by_reason.setdefault(reason, []).append(sheet.header.cells[column].strip())
        return [Note("columns", listed(names), reason) for reason, names in by_reason.items() if reason]
