"""The HTML of an address job: its counts, its scores, and the pairs to decide."""

import math
from collections.abc import Sequence

from inference.core.message import Message, sentences
from inference.jobs.addresses.job import AddressJob
from inference.jobs.addresses.plan import KINDS, AddressProgress
from inference.matching.comparing.reasons import HELD_BACK
from inference.matching.comparing.scores import DOUBTFUL, PARTIAL
from inference.store.address_rows import BINS, StoredPair
from inference.store.job_list import JobRecord
from webui.page import render
from webui.page.comparison import marked, verdict_badge
from webui.page.panels import job_view
from webui.page.panels.parts import PAGE_ROWS, Answer, Asked, button, editable_table, links_by_language, upload_button
from webui.page.render import say

_MATCHED = {
    "pairs": Message("exact", "相同"),
    "dedupe": Message("repeat another row", "与其他行重复"),
    "link": Message("linked", "已关联"),
}
# The lowest score of a pair that each kind of job keeps.
_LOWEST = {"pairs": 0, "dedupe": DOUBTFUL, "link": PARTIAL}
_LISTS = {
    "doubtful": Message("To check", "待检查"),
    "exact": Message("Exact, lowest first", "相同（低分在前）"),
    "all": Message("All", "全部"),
}
_HINT = Message(
    "Doubtful pairs stay apart until you accept them. Download gives the file with your decisions, "
    "which later jobs remember.",
    "存疑的地址在确认之前不会合并。下载的文件包含你的决定，以后的任务也会沿用。",
)
_NOTHING = Message("No pairs in this list.", "这个列表中没有内容。")


def show(job: AddressJob, record: JobRecord, asked: Asked, answer: Answer, *, has_list: bool) -> Answer:
    """`asked.search` names the list of pairs."""
    version = f"{record.state} {record.is_active or record.updated} {bool(record.error)}"
    name = asked.search if asked.search in _LISTS else "all" if job.plan.kind == "pairs" else "doubtful"
    is_new = asked.action != "refresh" or version != asked.version
    if is_new or record.is_active:
        answer.regions["head"] = job_view.BACK.join(_head(job, record)) if has_list else "".join(_head(job, record))
    if is_new:
        answer.regions |= {"notes": "", "tools": "", "rows": ""}
        if record.state == "done":
            notes = "".join(render.notice(note.reason, "warning") for _, note in job.files.notes(5))
            answer.regions["notes"] = notes + _histogram(
                job.rows.histogram(), _LOWEST[job.plan.kind], job.settings.threshold
            )
            answer.regions |= {"tools": _tools(job, name), "rows": _pairs(job, name, asked.start)}
    answer.view = {"job": job.id, "search": asked.search, "start": asked.start, "version": version}
    return answer


def _head(job: AddressJob, record: JobRecord) -> tuple[str, str]:
    """What comes before and after the place for a way back."""
    progress, kind = AddressProgress.of(record.progress), job.plan.kind
    figures: list[tuple[str, str]] = [(f"{progress.rows:,}", Message("rows", "行"))]
    if record.state == "done":
        figures += [
            (f"{progress.matched:,}", _MATCHED[kind]),
            (f"{progress.flagged:,}", Message("pairs to check", "对待检查")),
            *[(f"{progress.not_addresses:,}", Message("hold no address", "行没有地址"))] * (kind != "pairs"),
        ]
    figures.append((render.duration(progress.seconds), Message("taken", "用时")))
    actions = job_view.controls(record, is_own_page=True) + job_view.delete_button(record) * (not record.is_active)
    return (
        f'<div class="job" data-state="{record.state}"><div class="bar heading">',
        f"<h2>{say(KINDS[kind])} · {say(record.title)}</h2>{job_view.badge(record)}</div>"
        f'{render.tiles(figures, progress.share, running=record.is_active)}<div class="bar">{actions}</div>'
        f"{render.notice(record.error) if record.error else ''}</div>",
    )


def _histogram(counts: Sequence[int], lowest: float, threshold: float) -> str:
    if not any(counts):
        return ""
    first, tallest = round(lowest * BINS), math.sqrt(max(counts))
    bars = "".join(
        f'<i class="{"exact" if at >= threshold * BINS - 1e-6 else "doubtful" if at >= DOUBTFUL * BINS else ""}" '
        f'style="height:{100 * math.sqrt(count) / tallest:.0f}%" '
        f'title="{at / BINS:.2f}–{(at + 1) / BINS:.2f}: {count:,}"></i>'
        for at, count in enumerate(counts[first:], first)
    )
    ticks = "".join(f"<span>{tick / 10:.1f}</span>" for tick in range(round(10 * lowest), 11))
    title = Message("Pairs by score. Exact from", "各分数的配对数量。判为相同的最低分：")
    return (
        f'<figure class="histogram" style="--lowest:{lowest};--least:{DOUBTFUL};--threshold:{threshold}">'
        f"<figcaption>{say(title)} <output>{threshold:.2f}</output></figcaption>"
        f'<div class="bars">{bars}</div>'
        f'<input type="range" min="{DOUBTFUL}" max="1" step="{1 / BINS}" value="{threshold}" '
        f'aria-label="Threshold 阈值"><div class="ticks">{ticks}</div></figure>'
    )


def _tools(job: AddressJob, shown: str) -> str:
    switch = "".join(
        button(label, "show", kind="primary" * (name == shown), search=name, start=0) for name, label in _LISTS.items()
    )
    sheets = links_by_language(Message("Review sheet", "导出审校表"), f"page/jobs/{job.id}/review")
    sheets += upload_button(Message("Import review sheet", "导入审校表"), ".xlsx,.csv")
    return f'<div class="bar spread">{switch}<p class="small">{say(_HINT)}</p>{sheets}</div>'


def _pairs(job: AddressJob, name: str, start: int) -> str:
    total, pairs = job.rows.listing(name, job.settings.threshold, start, PAGE_ROWS)
    if not total:
        return f'<p class="empty">{say(_NOTHING)}</p>'
    headers = (Message("Addresses", "地址"), render.REASON, Message("The same?", "是否相同"))
    return editable_table("address-pairs", headers, [_row(pair, job) for pair in pairs], start, total)


def _row(pair: StoredPair, job: AddressJob) -> str:
    other = Message("reference {}", "参照表 {}") if job.plan.kind == "link" else Message("row {}", "第 {} 行")
    places = (
        Message(f"row {pair.a_place}", f"第 {pair.a_place} 行"),
        Message(other.format(pair.b_place), other.zh.format(pair.b_place)),
    )
    addresses = "".join(
        f'<div class="address"><span class="remark">{say(place)}</span><span>{text}</span></div>'
        for place, text in zip(places, marked(pair.a_text, pair.b_text), strict=True)
    )
    if pair.decision is None:
        kind = "flagged" * pair.is_doubtful
        choice = button(Message("Accept", "相同"), "decide", value="same") + button(
            Message("Reject", "不同"), "decide", value="different"
        )
    else:
        kind, label = (
            ("checked", Message("✓ Accepted", "✓ 已确认相同"))
            if pair.decision
            else ("", Message("✗ Rejected", "✗ 已确认不同"))
        )
        choice = f"<span>{say(label)}</span>" + button(Message("Undo", "撤销"), "decide", kind="quiet", value="")
    reason = (
        sentences(HELD_BACK, pair.reason) if pair.is_doubtful and pair.score >= job.settings.threshold else pair.reason
    )
    badge = verdict_badge(pair.score, 2 if pair.is_doubtful else job.settings.threshold)
    return (
        f'<tr data-row="{pair.id}" class="{kind}"><td>{addresses}</td>'
        f'<td>{badge} <span class="remark">{say(reason)}</span></td>'
        f'<td><div class="bar">{choice}</div><div class="problem" role="alert"></div></td></tr>'
    )
