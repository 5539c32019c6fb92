"""File formats: bytes to segments, and translations back to bytes."""

from pathlib import PurePath

from inference.core.errors import InputError
from inference.formats.delimited import DelimitedFile
from inference.formats.document import Document
from inference.formats.text import TextFile
from inference.formats.xlsx.workbook import Workbook

EXTENSIONS = (".txt", ".csv", ".tsv", ".xlsx")


def read_document(name: str, data: bytes, encoding: str = "") -> Document:
    extension = PurePath(name).suffix.lower()
    if not data and extension in (".csv", ".tsv", ".xlsx"):
        raise InputError("The file is empty.", "文件是空的。")
    if extension == ".xlsx":
        return Workbook(data)
    if extension in (".csv", ".tsv"):
        return DelimitedFile(data, encoding, tabs=extension == ".tsv")
    if extension in (".txt", ""):
        return TextFile(data, encoding)
    choices = ", ".join(EXTENSIONS)
    raise InputError(
        f"Cannot read {extension} files. Save it as one of: {choices}.",
        f"不支持 {extension} 文件，请另存为：{choices}。",
    )
