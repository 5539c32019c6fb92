"""The review sheet of a job of translations."""

import re
from collections.abc import Callable, Iterator, Sequence

from inference.core.errors import InputError
from inference.core.message import Message
from inference.formats.tables.table import Figure
from inference.jobs.review.answers import means_yes
from inference.jobs.review.sheet import ReviewSheet, SheetLine, checksum
from inference.jobs.translate.data import TranslationData
from inference.jobs.translate.review.correcting import Change, checked, no_such_row

_SOURCE, _TRANSLATION = Message("Source", "原文"), Message("Translation", "译文")
_ACCEPTED, _ROW_ID = Message("OK as it is", "无需修改"), Message("Row id", "行编号")
SHEET = ReviewSheet(
    widths={
        Message("Place", "位置"): 24,
        Message("Language", "语言"): 10,
        _SOURCE: 50,
        _TRANSLATION: 50,
        _ACCEPTED: 12,
        Message("Reason", "原因"): 40,
        Message("Risk", "风险"): 7,
        Message("Doubtful words", "存疑的词"): 24,
        _ROW_ID: 30,
    },
    editable=[_TRANSLATION, _ACCEPTED],
    choices={_ACCEPTED: (Message("yes", "是"), Message("no", "否"))},
    task="Correct the flagged rows",
    instruction="Change its translations, or mark them as right.",
    outcome="rows corrected",
)
# In a sheet's row id: the segment, the language, and a checksum of the translation that went out.
_SHEET_NAME = re.compile(r"([0-9]{1,15}):([A-Za-z\-]{2,12}):([0-9a-f]{8})")


def sheet_rows(
    data: TranslationData, say: Callable[[str], str], *, is_whole: bool
) -> Iterator[tuple[Sequence[str], str]]:
    """The flagged rows by risk, or for a proofreading all rows in the order of their files."""
    everything = (row for language in data.plan.targets for row in data.rows.in_order(language) if row.source.strip())
    for row in everything if is_whole else data.rows.flagged():
        flag = row.flag if row.is_flagged else None
        reason = say(flag.reason if flag else "")
        words = " / ".join(", ".join(side) for side in (flag.words if flag else ()) if side)
        cells = data.place(row.file, row.place), row.language, row.source, row.translation, "", reason
        yield (*cells, Figure(f"{row.risk:.2f}"), words), f"{row.name}:{checksum(row.translation)}"


def change_in(data: TranslationData, line: SheetLine) -> Change | None:
    """The new translation in a row of a review sheet, or the old one if that is marked as right."""
    cells, name = line.cells, _SHEET_NAME.fullmatch(line.name or "")
    if not name:
        if not cells[_ROW_ID] and not cells[_TRANSLATION]:
            return None
        raise InputError("Its row id is missing, or belongs to another job.", "行编号缺失，或属于另一个任务。")
    segment, language, sent = name.groups()
    # A file that has been cut anew since the sheet went out has new numbers.
    row = data.rows.row(int(segment), language) or data.rows.row_with_source(cells[_SOURCE], language)
    if row is None:
        raise no_such_row()
    if line.differs(_SOURCE, row.source):
        raise InputError(
            "Its source does not match its row id. Were only some columns sorted?",
            "原文与行编号不符，是否只对部分列排了序？",
        )
    if checksum(cells[_TRANSLATION]) != sent:
        if row.is_edited and checksum(row.translation) not in (sent, checksum(cells[_TRANSLATION])):
            raise InputError(
                f"It has been changed to '{row.translation[:60]}' since this sheet was made, and stays so. "
                f"To have '{cells[_TRANSLATION][:60]}', enter that on the page or in a new sheet.",
                f"导出此表之后，该行已被改为“{row.translation[:60]}”，现保持不变。"
                f"如需改为“{cells[_TRANSLATION][:60]}”，请在页面上或新的审校表中填写。",
            )
        return row, checked(row, cells[_TRANSLATION])
    if (is_accepted := means_yes(cells[_ACCEPTED])) is None:
        mark = cells[_ACCEPTED].strip()[:20]
        raise InputError(
            f"'{mark}' is not a clear yes, so the row stays flagged. Write yes, or change the translation.",
            f"“{mark}”不是明确的“是”，该行仍待检查。请填“是”，或修改译文。",
        )
    return (row, checked(row, row.translation)) if is_accepted and checksum(row.translation) == sent else None
