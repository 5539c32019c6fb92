"""Glossaries and translation memories: tables, TBX and TMX in, and CSV and TMX out."""

from collections.abc import Iterable

from lxml import etree

from inference.core.errors import InputError
from inference.core.pair import Pair
from inference.formats import extension_of
from inference.formats.declared_encoding import xml_as_utf8
from inference.formats.package import damaged, parse_xml
from inference.formats.pairs.tables import ROLES, pairs_in
from inference.formats.pairs.tbx import read_tbx
from inference.formats.pairs.tmx import read_tmx, write_tmx
from inference.formats.tables.contents import read_sheets, write_csv


def read_pairs(name: str, data: bytes, header_row: int | str = "auto") -> list[Pair]:
    """Later pairs count more than earlier ones. A pair's languages are empty where the file does not say."""
    extension = extension_of(name)
    if extension in (".tmx", ".tbx"):
        root = parse_xml(xml_as_utf8(data), "the file")
        if etree.QName(root).localname not in (("tmx",) if extension == ".tmx" else ("martif", "tbx")):
            raise damaged(f"it is not {extension[1:].upper()}")
        return list(read_tmx(root) if extension == ".tmx" else read_tbx(root))
    if extension in (".csv", ".tsv", ".xlsx", ".xls"):
        return [pair for rows in read_sheets(name, data, ROLES) for pair in pairs_in(rows, header_row)]
    raise InputError("Use a csv, tsv, xlsx, tbx or tmx file.", "请使用 csv、tsv、xlsx、tbx 或 tmx 文件。")


def write_pairs(name: str, pairs: Iterable[Pair]) -> bytes:
    if extension_of(name) == ".csv":
        return write_csv([Pair._fields, *pairs])
    if extension_of(name) != ".tmx":
        raise InputError("Name a file that ends in .csv or .tmx.", "文件名须以 .csv 或 .tmx 结尾。")
    return write_tmx(pairs)
