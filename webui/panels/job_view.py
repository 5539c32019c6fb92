"""The HTML of the list of jobs, and of one job with its rows."""

import time
from collections.abc import Sequence
from html import escape

from inference.core.languages import all_languages
from inference.core.message import Message
from inference.core.tags import cut_at_tags, has_tags
from inference.jobs.file_job import FileJob
from inference.jobs.plan import Plan
from inference.jobs.progress import Progress
from inference.store.job_list import JobRecord
from inference.store.job_rows import Row, Status
from webui import render
from webui.panels.parts import PAGE_ROWS, button, editable_table, link, search_box, text_area, upload_button
from webui.render import say

_STATES = {
    "queued": Message("Waiting", "排队中"),
    "running": Message("Running", "进行中"),
    "interrupted": Message("Interrupted", "已中断"),
    "cancelled": Message("Cancelled", "已取消"),
    "failed": Message("Failed", "失败"),
    "done": Message("Done", "已完成"),
}
_FAILURES_SHOWN = 20
_DELETE = Message(
    "Delete this job and its stored files? Your corrections stay.", "删除这个任务及其保存的文件？已保存的修正会保留。"
)
_HINT = Message(
    "Flagged rows come first. A saved row changes wherever its source recurs, and is remembered for later jobs. "
    "Tags such as <1>…</1> carry formatting.",
    "待检查的行排在最前。保存后，相同原文的行会一并更新，以后的任务也会沿用。<1>…</1> 等标签代表格式。",
)


def _badge(record: JobRecord) -> str:
    return f'<span class="badge {record.state}">{say(_STATES.get(record.state, record.state))}</span>'


def _targets(record: JobRecord) -> Message:
    languages = [all_languages()[code] for code in Plan.of(record.plan).targets]
    return Message(", ".join(own.english for own in languages), "、".join(own.chinese for own in languages))


def _controls(record: JobRecord, progress: Progress, *, is_own_page: bool) -> str:
    job, is_done = record.id, record.state == "done"
    if record.is_active:
        return button(Message("Cancel", "取消"), "cancel", on=job)
    label = Message("Download", "下载") if is_done else Message("Download so far", "下载已完成部分")
    return button(Message("Resume", "继续"), "resume", kind="primary" * is_own_page, on=job) * (not is_done) + link(
        label, f"page/jobs/{job}/files", "primary" * (is_own_page and is_done)
    ) * (is_done or progress.done > 0)


def _delete(record: JobRecord) -> str:
    return button(Message("Delete", "删除"), "delete", kind="quiet", question=_DELETE, on=record.id)


def job_list(records: Sequence[JobRecord], total: int, start: int, keep_days: int) -> str:
    if not total:
        empty = Message("No jobs yet. Start one in the Files tab.", "还没有任务。请在“文件”页开始。")
        return f'<p class="empty">{say(empty)}</p>'
    rows = []
    for record in records:
        progress = Progress.of(record.progress)
        share = "" if record.state == "done" else f" {int(100 * progress.share)}%"
        flagged = (
            Message(f"{progress.flagged:,} to check", f"{progress.flagged:,} 条待检查") if progress.flagged else ""
        )
        cells = (
            button(record.title, "show", kind="title", job=record.id, start=0),
            say(_targets(record)),
            _badge(record) + share,
            say(flagged),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(record.created)),
            f'<div class="bar">{_controls(record, progress, is_own_page=False)}{_delete(record)}</div>',
        )
        rows.append("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>")
    headers = (
        *(Message("Files", "文件"), Message("To", "目标语言"), Message("State", "状态")),
        *(Message("Review", "审校"), Message("Started", "开始时间"), ""),
    )
    kept = Message(
        f"An ended job is deleted {keep_days} days after its last change.",
        f"任务结束后，{keep_days} 天没有改动即自动删除。",
    )
    return (
        editable_table("job-list", headers, rows, start, total) + f'<p class="small">{say(kept) * bool(keep_days)}</p>'
    )


def head(job: FileJob, record: JobRecord) -> str:
    progress = Progress.of(record.progress) if record.is_active else job.progress
    back = button(Message("‹ All jobs", "‹ 全部任务"), "show", kind="quiet", job="", search="", start=0)
    title = f"<h2>{say(record.title)} → {say(_targets(record))}</h2>"
    actions = _controls(record, progress, is_own_page=True)
    notices = render.notice(record.error) if record.error else ""
    if not record.is_active:
        if progress.flagged:
            retry = Message("Retry flagged rows", "重译待检查的行")
            sheet, url = Message("Review sheet", "导出审校表"), f"page/jobs/{job.id}/review"
            actions += button(retry, "retry", on=job.id)
            actions += link(sheet, url, "only-en") + link(sheet, f"{url}?language=zh", "only-zh")
        actions += link(Message("Report", "下载报告"), f"page/jobs/{job.id}/report") + _delete(record)
        failures = job.failures()
        notices += "".join(render.notice(own) for own in failures[:_FAILURES_SHOWN] if own != record.error)
        if (more := len(failures) - _FAILURES_SHOWN) > 0:
            notices += render.notice(Message(f"{more:,} more are in the report.", f"另有 {more:,} 个，详见报告。"))
    status = render.status(progress, running=record.is_active)
    return (
        f'<div class="job" data-state="{record.state}"><div class="bar heading">{back}{title}{_badge(record)}</div>'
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


def _row(job: FileJob, row: Row) -> str:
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
