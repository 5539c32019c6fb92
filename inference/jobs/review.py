"""A person's corrections to a job: row by row, or through a workbook of its flagged rows."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message, chinese, prefixed
from inference.core.pair import Pair
from inference.core.tags import TAG, has_tags, is_sound, number_of, without_tags
from inference.formats.package import xml_text
from inference.formats.table import fold
from inference.formats.xlsx.new_workbook import MAX_CELL, table_as_xlsx
from inference.jobs.desk import Desk
from inference.jobs.file_job import FileJob
from inference.jobs.paths import naming, read_file
from inference.store.job_rows import Row
from inference.store.pairs import Corrections
from inference.translation.detection import detect, script_share
from inference.translation.masking import variables_in

MAX_TRANSLATION = 1_000_000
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
_NO = ("no", "n", "0", "false", "否")


class Imported(NamedTuple):
    corrected: int
    # Why each of the other changes was not taken.
    refused: Sequence[str]


def checked(row: Row, translation: str) -> str:
    """The translation as it will be stored, if it would not break the file."""
    text = xml_text(translation).replace("\r\n", "\n").replace("\r", "\n").strip()
    if not without_tags(text):
        raise InputError("The translation is empty.", "译文是空的。")
    if len(text) > (room := row.room or MAX_TRANSLATION):
        raise InputError(f"The translation is over {room:,} characters.", f"译文超过了 {room:,} 个字符。")
    lost = list((Counter(variables_in(row.source)) - Counter(variables_in(text))).elements())
    if has_tags(row.source):
        tags, own = TAG.findall(row.source), TAG.findall(text)
        # A pair may be left out, which drops its formatting. Anything else stands for content.
        lost += [tag for tag in tags if tag == f"<{number_of(tag)}/>" and tag not in own]
        if not is_sound(text) or not set(own) <= set(tags):
            raise InputError(
                "The tags do not fit: use each of the source's once, with words between <1> and </1>.",
                "标签不匹配：原文的每个标签只能用一次，且 <1> 和 </1> 之间要有文字。",
            )
    if lost:
        raise InputError(f"The translation lacks {', '.join(lost[:5])}.", f"译文缺少 {'、'.join(lost[:5])}。")
    return row.source.replace(row.source.strip(), text, 1)


def correct(desk: Desk, job: FileJob, changes: Sequence[tuple[Row, str]]) -> int:
    """Apply checked translations to every row with the same source, and remember them. Gives the number of rows."""
    pairs = [Pair(_language_of(job, row), row.language, row.source.strip(), text.strip()) for row, text in changes]
    Corrections(desk.home).save(pairs)
    count = job.rows.correct({(row.language, row.source): text for row, text in changes})
    if not job.record.is_active:
        desk.jobs.set_progress(job.id, asdict(job.progress))
    return count


def _language_of(job: FileJob, row: Row) -> str:
    """Empty unless it is sure: under the wrong language, a correction would never be found."""
    if job.plan.source:
        return job.plan.source
    guess = detect(row.source)
    guess = guess if guess.sure else detect(" ".join(job.rows.around(row, 10)))
    is_known = guess.sure and guess.language and script_share(row.source, guess.language.script) > 0.5
    return guess.language.code if is_known and guess.language and guess.language.code != row.language else ""


def find_row(job: FileJob, segment: int, language: str) -> Row:
    row = job.rows.row(segment, language) if 0 < segment < 2**62 else None
    if row is None:
        raise InputError("This job has no such row.", "该任务中没有这一行。")
    return row


def retry_flagged(job: FileJob) -> int:
    """Mark the flagged rows, so that the job's next run translates them again."""
    with job.jobs.lock(job.id):
        if count := job.rows.retry_flagged():
            job.jobs.set_state(job.id, "interrupted")
        return count


def _checksum(text: str) -> str:
    """Spreadsheets change line endings and blanks without being asked."""
    return f"{zlib.crc32(' '.join(xml_text(text[:MAX_CELL]).split()).encode()):08x}"


def review_sheet(job: FileJob, *, in_chinese: bool = False) -> bytes:
    say = chinese if in_chinese else str
    rows = (
        (
            *(job.place(row.file, row.place), row.language, row.source, row.translation, ""),
            say(row.flag.reason if row.flag else ""),
            f"v1:{job.id}:{row.segment}:{row.language}:{_checksum(row.translation)}",
        )
        for row in job.rows.flagged()
    )
    return table_as_xlsx({say(name): width for name, width in _HEADERS.items()}, rows, (_TRANSLATION, _ACCEPTED))


def import_sheet(desk: Desk, job: FileJob, path: Path) -> Imported:
    """Rows that were changed or marked as right count. The others stay flagged, so a half-done sheet is safe."""
    changes, refused = [], []
    with naming(path.name):
        for number, cells in _sheet_rows(path, desk.settings.max_file_mb):
            try:
                if change := _change(job, cells):
                    changes.append(change)
            except InputError as error:
                refused.append(prefixed(Message(f"Row {number}", f"第 {number} 行"), error.message))
    return Imported(correct(desk, job, changes) if changes else 0, refused)


def _sheet_rows(path: Path, max_file_mb: int) -> Iterator[tuple[int, list[str]]]:
    from inference.formats.grid import read_grids

    is_found = False
    for grid in read_grids(path.name, read_file(path, max_file_mb)):
        columns: list[int | None] | None = None
        for number, cells in grid:
            names = {fold(text): column for column, text in cells.items()}
            found = [names.get(fold(name), names.get(name.zh)) for name in _HEADERS]
            if None not in (found[_KEY], found[_TRANSLATION]):
                columns, is_found = found, True
            elif columns:
                yield number, ["" if column is None else cells.get(column, "") for column in columns]
    if not is_found:
        raise InputError(
            "This is not a review sheet: it has no columns Translation and Row id.",
            "这不是审校表：没有“译文”和“行编号”两列。",
        )


def _change(job: FileJob, cells: Sequence[str]) -> tuple[Row, str] | None:
    key = _ROW_ID.fullmatch(cells[_KEY].strip())
    if not key or key[1] != job.id:
        if not cells[_KEY] and not cells[_TRANSLATION]:
            return None
        raise InputError("Its row id is missing, or belongs to another job.", "行编号缺失，或属于另一个任务。")
    row = find_row(job, int(key[2]), key[3])
    if cells[_SOURCE] and _checksum(cells[_SOURCE]) != _checksum(row.source):
        raise InputError(
            "Its source does not match its row id. Were only some columns sorted?",
            "原文与行编号不符，是否只对部分列排了序？",
        )
    if _checksum(cells[_TRANSLATION]) != key[4]:
        return row, checked(row, cells[_TRANSLATION])
    is_accepted = cells[_ACCEPTED].strip().lower() not in ("", *_NO)
    return (row, checked(row, row.translation)) if is_accepted and _checksum(row.translation) == key[4] else None
