"""File formats: bytes to segments, and translations back to bytes."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import PurePath
from typing import Any, NamedTuple

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.segment import Note
from inference.formats.document import Document
from inference.formats.encoding import doubt_about
from inference.formats.tables.document import TableDocument


class _Format(NamedTuple):
    # By name, so that a format's libraries load only when it is met.
    module: str
    reader: str
    is_text: bool = True
    can_be_bilingual: bool = True
    # Its reader is told the target languages.
    has_plurals: bool = False


def _strings(module: str, reader: str) -> _Format:
    return _Format(module, reader, can_be_bilingual=False, has_plurals=True)


_FORMATS = {
    ".txt": _Format("text", "TextFile"),
    ".csv": _Format("tables.delimited", "read_csv", can_be_bilingual=False),
    ".tsv": _Format("tables.delimited", "read_tsv", can_be_bilingual=False),
    ".xlsx": _Format("tables.xlsx.workbook", "read_xlsx", is_text=False),
    ".ods": _Format("tables.ods", "read_ods", is_text=False, can_be_bilingual=False),
    ".docx": _Format("office.docx", "WordDocument", is_text=False),
    ".pptx": _Format("office.pptx", "Presentation", is_text=False),
    **dict.fromkeys((".odt", ".odp"), _Format("odf.document", "OpenDocument", is_text=False)),
    ".epub": _Format("markup.epub", "Epub", is_text=False),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _Format("markup.html", "HtmlFile")),
    **dict.fromkeys((".md", ".markdown"), _Format("markup.markdown", "MarkdownFile")),
    ".srt": _Format("subtitles.srt", "SubRip"),
    ".vtt": _Format("subtitles.srt", "WebVtt"),
    **dict.fromkeys((".ass", ".ssa"), _Format("subtitles.ass", "SubStation")),
    **dict.fromkeys((".po", ".pot"), _strings("strings.po", "Catalogue")),
    **dict.fromkeys((".xliff", ".xlf"), _strings("strings.xliff", "Xliff")),
    **dict.fromkeys((".json", ".arb"), _strings("tables.json_table", "read_json")),
    **dict.fromkeys((".jsonl", ".ndjson"), _strings("tables.json_table", "read_json_lines")),
    **dict.fromkeys((".yaml", ".yml"), _strings("strings.yaml", "YamlFile")),
    ".xml": _strings("strings.android", "AndroidStrings"),
    ".strings": _strings("strings.apple", "AppleStrings"),
    ".stringsdict": _strings("strings.apple", "StringsDictionary"),
    ".xcstrings": _strings("strings.xcstrings", "StringCatalogue"),
    ".properties": _strings("strings.properties", "Properties"),
}
# What these come back as, and what converts them.
_CONVERTED = {".xls": (".xlsx", "convert.xls", "xls_to_xlsx"), ".pdf": (".docx", "convert.pdf", "pdf_to_docx")}

_STATE_THEIR_ENCODING = (".html", ".htm", ".xhtml", ".po", ".pot", ".xliff", ".xlf", ".xml", ".stringsdict")

EXTENSIONS = (*_FORMATS, *_CONVERTED)


def _load(module: str, name: str) -> Any:
    return getattr(import_module(f"{__name__}.{module}"), name)


def extension_of(name: str) -> str:
    """A file's extension in lower case. A file without one is plain text."""
    return PurePath(name).suffix.lower() or ".txt"


def converted_name(name: str) -> str:
    """The name of what comes back for a file."""
    extension = extension_of(name)
    return name[: -len(extension)] + _CONVERTED[extension][0] if extension in _CONVERTED else name


def to_readable(name: str, data: bytes) -> tuple[bytes, list[Note]]:
    """The bytes that `read_document` takes under `converted_name(name)`, and what was lost on the way."""
    extension = extension_of(name)
    _require_content(extension, data)
    return _load(*_CONVERTED[extension][1:])(data) if extension in _CONVERTED else (data, [])


def is_text(name: str) -> bool:
    return extension_of(name) in _FORMATS and _FORMATS[extension_of(name)].is_text


def encoding_doubts(name: str, data: bytes, encoding: str) -> list[Note]:
    """A note if the file's text could as well be in another encoding than the one that it is read in."""
    is_guessed = is_text(name) and extension_of(name) not in _STATE_THEIR_ENCODING
    doubt = doubt_about(data) if is_guessed and not encoding else ""
    return [Note("encoding", "", doubt)] if doubt else []


def can_be_bilingual(name: str) -> bool:
    return _FORMATS[extension_of(converted_name(name))].can_be_bilingual


def require_known(name: str) -> None:
    if (extension := extension_of(name)) not in EXTENSIONS:
        choices = ", ".join(extension[1:] for extension in EXTENSIONS)
        raise InputError(
            f"Cannot read {extension} files. Save it as one of: {choices}.",
            f"不支持 {extension} 文件，请另存为：{choices}。",
        )


def _require_content(extension: str, data: bytes) -> None:
    is_binary = extension in _CONVERTED or (extension in _FORMATS and not _FORMATS[extension].is_text)
    if not data and (is_binary or extension in (".csv", ".tsv")):
        raise InputError("The file is empty.", "文件是空的。")


def read_document(
    name: str,
    data: bytes,
    encoding: str = "",
    header_row: int | str = "auto",
    *,
    targets: Sequence[Language] = (),
    skipped_columns: Sequence[str] = (),
) -> Document:
    require_known(name)
    if converted_name(name) != name:
        name, data = converted_name(name), to_readable(name, data)[0]
    _require_content(extension_of(name), data)
    found = _FORMATS[extension_of(name)]
    reader = _load(found.module, found.reader)
    document: Document = reader(data, *[encoding] * found.is_text, *[targets] * found.has_plurals)
    if isinstance(document, TableDocument):
        document = document.with_header_row(header_row)
        document.skipped_columns = skipped_columns
    return document
