"""A first look at uploads, before a job is made of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inference import formats
from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.formats.archive import Member
from inference.formats.tables.headers import fold
from inference.jobs.paths import check_size, contained, naming
from inference.jobs.translate.intake.trees import contents, is_translatable
from inference.jobs.uploads import Upload

_ROWS = 5
_SHOWN = 3
# Beyond the files that are shown, this many tables are opened for the names of their columns.
_TABLES = 30
_TABLE_KINDS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl", ".ndjson")


@dataclass
class Preview:
    files: int = 0
    # A file's name, its first rows, and whether the first is a header.
    samples: list[tuple[str, list[list[str]], bool]] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    tables: int = 0


def preview(paths: Sequence[Path], settings: Settings) -> Preview:
    found = Preview()
    for upload in map(Upload, paths):
        try:
            with naming(upload.path.name), contents(upload, settings) as members:
                for member in members:
                    if upload.kind == "file" or is_translatable(member.name):
                        name = member.name if upload.kind == "file" else f"{upload.path.name}/{member.name}"
                        _look_at(member, name, settings, found)
        except InputError as error:
            found.errors.append(error.message)
    return found


def _look_at(member: Member, name: str, settings: Settings, found: Preview) -> None:
    found.files += 1
    is_table = formats.extension_of(name) in _TABLE_KINDS and found.tables < _TABLES
    if found.files > _SHOWN and not is_table:
        return
    found.tables += is_table
    try:
        with naming(name), contained():
            check_size(member.size, settings.max_file_mb)
            document = formats.read_document(member.name, b"".join(member.chunks), settings.encoding)
            if len(found.samples) < _SHOWN:
                found.samples.append((name, document.preview(_ROWS), document.columns is not None))
    except InputError as error:
        found.errors.append(error.message)
        return
    for column in document.columns or ():
        found.columns.setdefault(fold(column), column)
