"""Which cells of a table are options of one product, such as its colours."""

import re
from collections.abc import Collection, Iterator, Mapping

from inference.formats.tables.headers import fold
from inference.formats.tables.table import Table, TableRow

# A column that says which product a row belongs to, the surest first.
_PRODUCT_HEADERS = [
    re.compile(pattern)
    for pattern in (
        r"^(?:handle|spu|parent|款号|款號|父)",
        r"(?:product|item|goods|商品|产品|產品|宝贝)[ _]?(?:id|编号|编码|編號)|^(?:货号|貨號)",
        r"^(?:product|item|title|name|商品|产品|產品|品名|名称|名稱|标题|標題|宝贝)"
        r"(?:[ _]?(?:name|title|名称|名稱|名|标题|標題))?$",
    )
]
_OPTION_HEADER = re.compile(
    r"colou?r|option|variant|variation|attribute|size|style|flavou?r|material"
    r"|色|规格|規格|选项|選項|款式|口味|尺[码碼寸]|属性|屬性|分类|材[质質]"
)


def is_option_column(name: str) -> bool:
    return bool(_OPTION_HEADER.search(fold(name))) and not fold(name).endswith(("name", "名", "名称"))


def product_column(header: Mapping[int, str]) -> int | None:
    found = (column for pattern in _PRODUCT_HEADERS for column, name in header.items() if pattern.search(fold(name)))
    return next(found, None)


def rows_by_product(table: Table, sheet: int, header: TableRow) -> Iterator[tuple[str, TableRow]]:
    """The rows below the header. A blank means the product above, and with no column for it, all are one product."""
    column, product = product_column(header.cells), ""
    for row in table.rows(sheet):
        if row.number > header.number:
            product = product if column is None else row.cells.get(column, product)
            yield product, row


def option_groups(table: Table, places: Collection[str]) -> dict[str, tuple[int, int, str]]:
    """For each of some segments' places that holds an option: its sheet, its column and its product."""
    groups: dict[str, tuple[int, int, str]] = {}
    for sheet in range(len(table.sheet_names)):
        header = table.header(sheet)
        columns = [column for column, name in header.cells.items() if is_option_column(name)] if header else []
        for product, row in rows_by_product(table.under(header), sheet, header) if header and columns else ():
            for column in (column for column in columns if column in row.cells):
                texts = table.texts_in(sheet, row, column)
                groups |= {text.place: (sheet, column, product) for text in texts if text.place in places}
    return groups
