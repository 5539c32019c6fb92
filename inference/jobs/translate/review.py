"""A person's corrections to the rows of a job."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from inference.core.errors import InputError
from inference.core.message import Message
from inference.core.pair import Pair
from inference.core.tags import TAG, has_tags, is_pair, is_sound, without_tags
from inference.formats.package import xml_text
from inference.formats.tables.table import Figure
from inference.jobs.review.answers import means_yes
from inference.jobs.review.sheet import ReviewSheet, SheetLine, checksum
from inference.jobs.translate.data import TranslationData
from inference.store.job_rows import ReviewRow
from inference.store.pairs import Corrections
from inference.translation.text.detection import detect, script_share
from inference.translation.text.masking import variables_in

MAX_TRANSLATION = 1_000_000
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
    task="Correct the flagged rows",
    instruction="Change its translations, or mark them as right.",
    outcome="rows corrected",
)
# In a sheet's row id: the segment, the language, and a checksum of the translation that went out.
_SHEET_NAME = re.compile(r"([0-9]{1,15}):([A-Za-z\-]{2,12}):([0-9a-f]{8})")

# A row, and its new translation.
Change = tuple[ReviewRow, str]


def checked(row: ReviewRow, translation: str) -> str:
    """The translation as it will be stored, if it would not break the file."""
    text = xml_text(translation).replace("\r\n", "\n").replace("\r", "\n").strip()
    if not without_tags(text):
        raise InputError("The translation is empty.", "译文是空的。")
    if len(text) > (room := row.room or MAX_TRANSLATION):
        raise InputError(f"The translation is over {room:,} characters.", f"译文超过了 {room:,} 个字符。")
    lost = list((Counter(variables_in(row.source)) - Counter(variables_in(text))).elements())
    if has_tags(row.source):
        tags, kept = TAG.findall(row.source), TAG.findall(text)
        # A pair may be left out, which drops its formatting. Anything else stands for content.
        lost += [tag for tag in tags if not is_pair(tag) and tag not in kept]
        if not is_sound(text) or not set(kept) <= set(tags):
            raise InputError(
                "The tags do not fit: use each of the source's once, with words between <1> and </1>.",
                "标签不匹配：原文的每个标签只能用一次，且 <1> 和 </1> 之间要有文字。",
            )
    if lost:
        raise InputError(f"The translation lacks {', '.join(lost[:5])}.", f"译文缺少 {'、'.join(lost[:5])}。")
    return row.source.replace(row.source.strip(), text, 1)


def apply(data: TranslationData, changes: Sequence[Change]) -> int:
    """Give checked translations to every row with the same source, remember them, and return the number of rows."""
    pairs = [Pair(_language_of(data, row), row.language, row.source.strip(), text.strip()) for row, text in changes]
    Corrections(data.repository.home).save(pairs)
    return data.rows.correct({(row.language, row.source): text for row, text in changes})


def _language_of(data: TranslationData, row: ReviewRow) -> str:
    """A row's source language, or empty unless it is sure: under the wrong one, a correction would never be found."""
    if data.plan.source:
        return data.plan.source
    guess = detect(row.source)
    guess = guess if guess.sure else detect(" ".join(data.rows.around(row, 10)))
    is_known = guess.sure and guess.language and script_share(row.source, guess.language.script) > 0.5
    return guess.language.code if is_known and guess.language and guess.language.code != row.language else ""


def _no_such_row() -> InputError:
    return InputError("This job has no such row.", "该任务中没有这一行。")


def row_named(data: TranslationData, name: str) -> ReviewRow:
    """The row whose segment and language are `name`, with a colon between them."""
    segment, _, language = name.partition(":")
    row = data.rows.row(int(segment), language) if segment.isdecimal() and len(segment) < 16 else None
    if row is None:
        raise _no_such_row()
    return row


def sheet_rows(data: TranslationData, say: Callable[[str], str]) -> Iterator[tuple[Sequence[str], str]]:
    for row in data.rows.flagged():
        reason = say(row.flag.reason if row.flag else "")
        words = " / ".join(", ".join(side) for side in (row.flag.words if row.flag else ()) if side)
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
        raise _no_such_row()
    if line.differs(_SOURCE, row.source):
        raise InputError(
            "Its source does not match its row id. Were only some columns sorted?",
            "原文与行编号不符，是否只对部分列排了序？",
        )
    if checksum(cells[_TRANSLATION]) != sent:
        return row, checked(row, cells[_TRANSLATION])
    if (is_accepted := means_yes(cells[_ACCEPTED])) is None:
        mark = cells[_ACCEPTED].strip()[:20]
        raise InputError(
            f"'{mark}' is not a clear yes, so the row stays flagged. Write yes, or change the translation.",
            f"“{mark}”不是明确的“是”，该行仍待检查。请填“是”，或修改译文。",
        )
    return (row, checked(row, row.translation)) if is_accepted and checksum(row.translation) == sent else None
