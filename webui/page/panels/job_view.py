"""The HTML of the list of jobs, and of one job with its rows."""

import time
from collections.abc import Callable, Sequence
from html import escape

from inference.core.languages import all_languages
from inference.core.message import Message
from inference.core.tags import cut_at_tags, has_tags
from inference.jobs.addresses.plan import KINDS
from inference.jobs.progress import Progress, progress_of
from inference.jobs.translate.job import FileJob
from inference.jobs.translate.plan import Plan
from inference.store.job_list import JobRecord
from inference.store.job_rows import ReviewRow, Status
from webui.page import render
from webui.page.panels.parts import (
    PAGE_ROWS,
    button,
    editable_table,
    link,
    links_by_language,
    search_box,
    text_area,
    upload_button,
)
from webui.page.render import say

_STATES = {
    "queued": Message("Waiting", "排队中"),
    "running": Message("Running", "进行中"),
    "interrupted": Message("Interrupted", "已中断"),
    "cancelled": Message("Cancelled", "已取消"),
    "failed": Message("Failed", "失败"),
    "done": Message("Done", "已完成"),
}
_FAILURES_SHOWN = 20
PIPELINE = Message("Pipeline", "流程")
BACK = button(Message("‹ All jobs", "‹ 全部任务"), "show", kind="quiet", job="", search="", start=0)
_DELETE = Message(
    "Delete this job, its stored files and its cached text? Your corrections stay.",
    "删除这个任务及其保存的文件和缓存？已保存的修正会保留。",
)
_HINT = Message(
    "Flagged rows come first. A saved row changes wherever its source recurs, and is remembered for later jobs. "
    "Tags such as <1>…</1> carry formatting.",
    "待检查的行排在最前。保存后，相同原文的行会一并更新，以后的任务也会沿用。<1>…</1> 等标签代表格式。",
)


def badge(record: JobRecord) -> str:
    label = _STATES.get(record.state, record.state)
    if failed := record.failed_files:
        label = Message("1 file failed" if failed == 1 else f"{failed:,} files failed", f"{failed:,} 个文件失败")
    return f'<span class="badge {record.outcome}">{say(label)}</span>'


def _kept_until(record: JobRecord, expiry: float | None) -> str:
    """It says what it is, because a phone shows no headers."""
    if expiry:
        day = time.strftime("%Y-%m-%d", time.localtime(expiry))
        return Message(f"Kept until {day}", f"保留至 {day}")
    if record.has_unfetched_edits:
        return Message("Kept until its corrections are downloaded", "保留至修正后的结果被下载")
    return ""


def _targets(record: JobRecord) -> Message:
    if not record.is_translation:
        return KINDS.get(record.kind, PIPELINE)
    languages = [all_languages()[code] for code in Plan.of(record.plan).targets]
    return Message(", ".join(own.english for own in languages), "、".join(own.chinese for own in languages))


def controls(record: JobRecord, *, is_own_page: bool) -> str:
    job, is_done = record.id, record.state == "done"
    if record.is_active:
        return button(Message("Cancel", "取消"), "cancel", on=job)
    url, kind = f"page/jobs/{job}/files", "primary" * is_own_page
    if is_done:
        return (link if record.is_translation else links_by_language)(Message("Download", "下载"), url, kind)
    has_some = record.is_translation and Progress.of(record.progress).done > 0
    so_far = link(Message("Download so far", "下载已完成部分"), url) * has_some
    return button(Message("Resume", "继续"), "resume", kind=kind, on=job) + so_far


def delete_button(record: JobRecord) -> str:
    return button(Message("Delete", "删除"), "delete", kind="quiet", question=_DELETE, on=record.id)


def job_list(
    records: Sequence[JobRecord], total: int, start: int, expiry_of: Callable[[JobRecord], float | None]
) -> str:
    if not total:
        empty = Message(
            "No jobs yet. Start one in the Files, Match or Pipelines tab.",
            "还没有任务。请在“文件”、“地址匹配”或“流程”页开始。",
        )
        return f'<p class="empty">{say(empty)}</p>'
    rows = []
    for record in records:
        progress = progress_of(record)
        share = "" if record.state == "done" else f" {int(100 * progress.share)}%"
        flagged = (
            Message(f"{progress.flagged:,} to check", f"{progress.flagged:,} 条待检查") if progress.flagged else ""
        )
        cells = (
            button(record.title, "show", kind="title", job=record.id, start=0),
            say(_targets(record)),
            badge(record) + share,
            say(flagged),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(record.created)),
            say(_kept_until(record, expiry_of(record))),
            f'<div class="bar">{controls(record, is_own_page=False)}{delete_button(record)}</div>',
        )
        rows.append("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>")
    headers = (
        *(Message("Files", "文件"), Message("Task", "内容"), Message("State", "状态")),
        *(Message("Review", "审校"), Message("Started", "开始时间"), Message("Expiry", "期限"), ""),
    )
    return editable_table("job-list", headers, rows, start, total)


def head(job: FileJob, record: JobRecord) -> str:
    progress = Progress.of(record.progress) if record.is_active else job.progress
    title = f"<h2>{say(record.title)} → {say(_targets(record))}</h2>"
    actions = controls(record, is_own_page=True)
    notices = render.notice(record.error) if record.error else ""
    if not record.is_active:
        if progress.flagged:
            retry = Message("Retry flagged rows", "重译待检查的行")
            sheet, url = Message("Review sheet", "导出审校表"), f"page/jobs/{job.id}/review"
            actions += button(retry, "retry", on=job.id)
            actions += links_by_language(sheet, url)
        actions += link(Message("Report", "下载报告"), f"page/jobs/{job.id}/report") + delete_button(record)
        failures = job.failures()
        notices += "".join(render.notice(own) for own in failures[:_FAILURES_SHOWN] if own != record.error)
        if (more := len(failures) - _FAILURES_SHOWN) > 0:
            notices += render.notice(Message(f"{more:,} more are in the report.", f"另有 {more:,} 个，详见报告。"))
    status = render.status(progress, running=record.is_active)
    return (
        f'<div class="job" data-state="{record.outcome}"><div class="bar heading">{BACK}{title}{badge(record)}</div>'
        f'{status}<div class="bar">{actions}</div>{notices}</div>'
    )


def notes(job: FileJob) -> str:
    count = job.files.note_count()
    title = Message(f"Notes on what was left as it is: {count:,}", f"未翻译内容等说明：{count:,} 条")
    listing = render.notes(job.notes(render.ROWS_SHOWN), count)
    return f"<details><summary>{say(title)}</summary>{listing}</details>" if count else ""


def tools() -> str:
    importing = upload_button(Message("Import review sheet", "导入审校表"), ".xlsx,.csv")
    return f'<div class="bar spread"><p class="small">{say(_HINT)}</p>{search_box()}{importing}</div>'


def _source(text: str) -> str:
    if not has_tags(text):
        return escape(text)
    return "".join(
        escape(plain) + (tag and f'<span class="tag">{escape(tag)}</span>') for plain, tag in cut_at_tags(text)
    )


def _row(job: FileJob, row: ReviewRow) -> str:
    place = render.place(job.place(row.file, row.place))
    language = f" → {escape(row.language)}" * (len(job.plan.targets) > 1)
    if row.status == Status.CHECKED:
        kind, remark = "checked", say(Message("✓ Saved", "✓ 已保存"))
    else:
        kind, remark = ("flagged", say(row.flag.reason)) if row.flag else ("", "")
    buttons = button(Message("Save", "保存"), "save", kind="primary when-edited")
    buttons += button(Message("It is right", "无需修改"), "save", kind="unless-edited") * row.is_flagged
    return (
        f'<tr data-row="{row.segment}:{escape(row.language)}" class="{kind}"><td>{say(place)}{language}</td>'
        f'<td dir="auto">{_source(row.source)}</td><td>{text_area("target", row.translation, place)}</td>'
        f'<td><div class="remark">{remark}</div><div class="problem" role="alert"></div>{buttons}</td></tr>'
    )


def rows(job: FileJob, search: str, start: int) -> str:
    total, found = job.rows.listing(search, start, PAGE_ROWS)
    if not total and not search:
        return ""
    headers = (render.PLACE, render.SOURCE, render.TRANSLATION, render.REASON)
    return editable_table("review", headers, [_row(job, row) for row in found], start, total)
