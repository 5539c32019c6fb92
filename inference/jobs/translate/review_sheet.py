"""A job's flagged rows as a workbook, and that workbook brought back with corrections."""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message, chinese, prefixed
from inference.formats.package import xml_text
from inference.formats.tables.headers import fold
from inference.formats.tables.xlsx.new_workbook import MAX_CELL, table_as_xlsx
from inference.jobs.answers import means_yes
from inference.jobs.paths import naming, read_file
from inference.jobs.repository import Desk
from inference.jobs.translate.job import FileJob
from inference.jobs.translate.review import checked, correct, find_row
from inference.store.job_rows import ReviewRow

_HEADERS = {
    Message("Place", "位置"): 24,
    Message("Language", "语言"): 10,
    Message("Source", "原文"): 50,
    Message("Translation", "译文"): 50,
    Message("OK as it is", "无需修改"): 12,
    Message("Reason", "原因"): 40,
    Message("Row id", "行编号"): 30,
}
_SOURCE, _TRANSLATION, _ACCEPTED, _KEY = 2, 3, 4, 6
# The format's version, the job, the segment, the language, and a checksum of the translation that went out.
_ROW_ID = re.compile(r"v1:([0-9a-f]{8}):([0-9]{1,15}):([A-Za-z\-]{2,12}):([0-9a-f]{8})")


class Imported(NamedTuple):
    corrected: int
    # Why each of the other changes was not taken.
    refused: Sequence[str]


def checksum(text: str) -> str:
    """Spreadsheets change line endings and blanks without being asked."""
    return f"{zlib.crc32(' '.join(xml_text(text[:MAX_CELL]).split()).encode()):08x}"


def export_sheet(job: FileJob, *, in_chinese: bool = False) -> bytes:
    say = chinese if in_chinese else str
    rows = (
        (
            *(job.place(row.file, row.place), row.language, row.source, row.translation, ""),
            say(row.flag.reason if row.flag else ""),
            f"v1:{job.id}:{row.segment}:{row.language}:{checksum(row.translation)}",
        )
        for row in job.rows.flagged()
    )
    return table_as_xlsx({say(name): width for name, width in _HEADERS.items()}, rows, (_TRANSLATION, _ACCEPTED))


def import_sheet(desk: Desk, job: FileJob, path: Path) -> Imported:
    """Rows that were changed or marked as right count. The others stay flagged, so a half-done sheet is safe."""
    changes, refused = [], []
    with naming(path.name):
        for number, cells in sheet_rows(path, desk.settings.max_file_mb, list(_HEADERS), (_TRANSLATION, _KEY)):
            try:
                if change := _change(job, cells):
                    changes.append(change)
            except InputError as error:
                refused.append(prefixed(Message(f"Row {number}", f"第 {number} 行"), error.message))
    return Imported(correct(desk, job, changes) if changes else 0, refused)


def sheet_rows(
    path: Path, max_file_mb: int, headers: Sequence[Message], needed: tuple[int, int]
) -> Iterator[tuple[int, list[str]]]:
    """Each row's number, and its cells in the order of `headers`, of which the `needed` must be there."""
    from inference.formats.tables.contents import read_sheets

    is_found = False
    for grid in read_sheets(path.name, read_file(path, max_file_mb)):
        columns: list[int | None] | None = None
        for number, cells, _ in grid:
            names = {fold(text): column for column, text in cells.items()}
            found = [names.get(fold(name), names.get(fold(name.zh))) for name in headers]
            if all(found[at] is not None for at in needed):
                columns, is_found = found, True
            elif columns:
                yield number, ["" if column is None else cells.get(column, "") for column in columns]
    if not is_found:
        one, other = (headers[at] for at in needed)
        raise InputError(
            f"This is not a review sheet: it has no columns {one} and {other}.",
            f"这不是审校表：没有“{one.zh}”和“{other.zh}”两列。",
        )


def _change(job: FileJob, cells: Sequence[str]) -> tuple[ReviewRow, str] | None:
    key = _ROW_ID.fullmatch(cells[_KEY].strip())
    if not key or key[1] != job.id:
        if not cells[_KEY] and not cells[_TRANSLATION]:
            return None
        raise InputError("Its row id is missing, or belongs to another job.", "行编号缺失，或属于另一个任务。")
    row = find_row(job, int(key[2]), key[3])
    if cells[_SOURCE] and checksum(cells[_SOURCE]) != checksum(row.source):
        raise InputError(
            "Its source does not match its row id. Were only some columns sorted?",
            "原文与行编号不符，是否只对部分列排了序？",
        )
    if checksum(cells[_TRANSLATION]) != key[4]:
        return row, checked(row, cells[_TRANSLATION])
    if (is_accepted := means_yes(cells[_ACCEPTED])) is None:
        mark = cells[_ACCEPTED].strip()[:20]
        raise InputError(
            f"'{mark}' is not a clear yes, so the row stays flagged. Write yes, or change the translation.",
            f"“{mark}”不是明确的“是”，该行仍待检查。请填“是”，或修改译文。",
        )
    return (row, checked(row, row.translation)) if is_accepted and checksum(row.translation) == key[4] else None
