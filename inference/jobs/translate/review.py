"""A person's corrections to the rows of a job."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

from inference.core.errors import InputError
from inference.core.pair import Pair
from inference.core.tags import TAG, has_tags, is_pair, is_sound, without_tags
from inference.formats.package import xml_text
from inference.jobs.repository import Desk
from inference.jobs.translate.job import FileJob
from inference.store.job_rows import ReviewRow
from inference.store.pairs import Corrections
from inference.translation.text.detection import detect, script_share
from inference.translation.text.masking import variables_in

MAX_TRANSLATION = 1_000_000


def checked(row: ReviewRow, translation: str) -> str:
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
        lost += [tag for tag in tags if not is_pair(tag) and tag not in own]
        if not is_sound(text) or not set(own) <= set(tags):
            raise InputError(
                "The tags do not fit: use each of the source's once, with words between <1> and </1>.",
                "标签不匹配：原文的每个标签只能用一次，且 <1> 和 </1> 之间要有文字。",
            )
    if lost:
        raise InputError(f"The translation lacks {', '.join(lost[:5])}.", f"译文缺少 {'、'.join(lost[:5])}。")
    return row.source.replace(row.source.strip(), text, 1)


def correct(desk: Desk, job: FileJob, changes: Sequence[tuple[ReviewRow, str]]) -> int:
    """Apply checked translations to every row with the same source, and remember them. Gives the number of rows."""
    pairs = [Pair(_language_of(job, row), row.language, row.source.strip(), text.strip()) for row, text in changes]
    Corrections(desk.home).save(pairs)
    count = job.rows.correct({(row.language, row.source): text for row, text in changes})
    desk.jobs.note_edit(job.id)
    if not job.record.is_active:
        desk.jobs.set_progress(job.id, asdict(job.progress))
    return count


def _language_of(job: FileJob, row: ReviewRow) -> str:
    """Empty unless it is sure: under the wrong language, a correction would never be found."""
    if job.plan.source:
        return job.plan.source
    guess = detect(row.source)
    guess = guess if guess.sure else detect(" ".join(job.rows.around(row, 10)))
    is_known = guess.sure and guess.language and script_share(row.source, guess.language.script) > 0.5
    return guess.language.code if is_known and guess.language and guess.language.code != row.language else ""


def find_row(job: FileJob, segment: int, language: str) -> ReviewRow:
    row = job.rows.row(segment, language) if 0 < segment < 2**62 else None
    if row is None:
        raise InputError("This job has no such row.", "该任务中没有这一行。")
    return row


def row_named(job: FileJob, name: str) -> ReviewRow:
    """By its segment and language, with a colon between them."""
    segment, _, language = name.partition(":")
    return find_row(job, int(segment) if segment.isdecimal() and len(segment) < 16 else 0, language)


def retry_flagged(job: FileJob, *, keep_outputs: bool = False) -> int:
    """Mark the flagged rows, so that the job's next run translates them again.

    With `keep_outputs`, files that a command has written are not written over: they may have been edited since.
    """
    with job.jobs.lock(job.id):
        if count := job.rows.retry_flagged():
            if keep_outputs and job.record.state == "done":
                job.jobs.set_plan(job.id, asdict(replace(job.plan, delivers=False, report=None)))
            job.jobs.set_state(job.id, "interrupted")
        return count
