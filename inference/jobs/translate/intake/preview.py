"""A first look at uploads, before a job is made of them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inference import formats
from inference.core.errors import InputError
from inference.core.message import prefixed
from inference.core.settings import Settings
from inference.formats.archive import Member
from inference.formats.tables.document import TableDocument
from inference.formats.tables.headers import fold
from inference.jobs.paths import check_size, contained, naming
from inference.jobs.translate.intake.trees import contents, is_translatable
from inference.jobs.uploads import Upload

_ROWS = 5
_SHOWN = 3
# Every file is opened, so that a damaged one is named, but the page does not wait longer than this for it.
_SECONDS = 15


@dataclass
class Preview:
    files: int = 0
    # A file's name, its first rows, and whether the first is a header.
    samples: list[tuple[str, list[list[str]], bool]] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    # Of the first table: the number and cells of each row that could be its header.
    first_rows: list[tuple[int, list[str]]] = field(default_factory=list)
    unopened: int = 0
    # For each table that is shown, which columns are translated if none is chosen.
    choices: list[str] = field(default_factory=list)


def preview(paths: Sequence[Path], settings: Settings) -> Preview:
    found, deadline = Preview(), time.monotonic() + _SECONDS
    for upload in map(Upload, paths):
        try:
            with naming(upload.path.name), contents(upload, settings) as members:
                for member in members:
                    if upload.kind == "file" or is_translatable(member.name, settings):
                        name = member.name if upload.kind == "file" else f"{upload.path.name}/{member.name}"
                        found.files += 1
                        if time.monotonic() < deadline:
                            _look_at(member, name, settings, found)
                        else:
                            found.unopened += 1
        except InputError as error:
            found.errors.append(error.message)
    return found


def _look_at(member: Member, name: str, settings: Settings, found: Preview) -> None:
    try:
        with naming(name), contained():
            check_size(member.size, settings.max_file_mb)
            formats.require_known(member.name)
            data, _ = formats.to_readable(member.name, b"".join(member.chunks), keeps_layout=True, most_pages=2)
            document = formats.open_readable(
                formats.converted_name(member.name, keeps_layout=True), data, settings.encoding
            )
            if isinstance(document, TableDocument):
                found.first_rows = found.first_rows or document.first_rows()
                document = document.with_header_row(settings.header_row)
            if len(found.samples) < _SHOWN:
                found.samples.append((name, document.preview(_ROWS), document.columns is not None))
                if (
                    isinstance(document, TableDocument)
                    and document.table.is_plain_text
                    and (summary := document.choice().summary)
                ):
                    found.choices.append(prefixed(name, summary))
    except InputError as error:
        found.errors.append(error.message)
        return
    for column in document.columns or ():
        found.columns.setdefault(fold(column), column)
