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


PICTURES = (".jpg", ".jpeg", ".png", ".webp")
_PDF = _Format("pages.document", "PdfDocument", is_text=False)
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
    **dict.fromkeys(PICTURES, _Format("pages.document", "Picture", is_text=False, can_be_bilingual=False)),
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


def is_paged(name: str, *, keeps_layout: bool) -> bool:
    """Whether its text is translated where it stands. A PDF that does not keep its layout becomes a Word file."""
    return extension_of(name) in PICTURES or (keeps_layout and extension_of(name) == ".pdf")


def converted_name(name: str, *, keeps_layout: bool = False) -> str:
    """The name of what comes back for a file."""
    extension = extension_of(name)
    is_converted = extension in _CONVERTED and not is_paged(name, keeps_layout=keeps_layout)
    return name[: -len(extension)] + _CONVERTED[extension][0] if is_converted else name


def needs_converting(name: str) -> bool:
    return extension_of(name) in (*_CONVERTED, *PICTURES)


def to_readable(name: str, data: bytes, *, keeps_layout: bool = False, **reading: object) -> tuple[bytes, list[Note]]:
    """The bytes that `open_readable` takes, and what was lost on the way. `reading` is for `read_pages`."""
    extension = extension_of(name)
    _require_content(extension, data)
    if is_paged(name, keeps_layout=keeps_layout):
        return _load("pages.reading.reading", "read_pages")(extension, data, **reading), []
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
    name: str, data: bytes, encoding: str = "", header_row: int | str = "auto", *, targets: Sequence[Language] = ()
) -> Document:
    require_known(name)
    return open_readable(converted_name(name), to_readable(name, data)[0], encoding, header_row, targets=targets)


def open_readable(
    name: str,
    data: bytes,
    encoding: str = "",
    header_row: int | str = "auto",
    *,
    targets: Sequence[Language] = (),
    skipped_columns: Sequence[str] = (),
) -> Document:
    """`name` and `data` are what `converted_name` and `to_readable` give."""
    require_known(name)
    found = _FORMATS.get(extension_of(name), _PDF)
    reader = _load(found.module, found.reader)
    document: Document = reader(data, *[encoding] * found.is_text, *[targets] * found.has_plurals)
    if isinstance(document, TableDocument):
        document = document.with_header_row(header_row)
        document.skipped_columns = skipped_columns
    return document
