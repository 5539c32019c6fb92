"""The HTML of a pipeline's job: its graph with live counts, its flagged rows, and the start of its result."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from inference.core.message import Message, prefixed
from inference.pipelines.finishing import cell
from inference.pipelines.graph.draft import Draft
from inference.pipelines.job import PipelineJob
from inference.pipelines.nodes import BUILT_IN
from inference.pipelines.plan import PipelineProgress
from inference.store.job_list import JobRecord
from webui.page import render
from webui.page.panels import job_view
from webui.page.panels.parts import PAGE_ROWS, Answer, Asked, button, editable_table, link
from webui.page.panels.pipeline_drawing import Card, drawing
from webui.page.render import say

_HEIGHT = 92
_ROWS_SHOWN = 10
_TITLES = {node.type: node.title for node in BUILT_IN}
_EDIT = button(Message("‹ Edit the pipeline", "‹ 编辑流程"), "show", kind="quiet", job="", start=0)
_REMARKS = {
    "waiting": Message("{:,} waiting", "{:,} 行等待"),
    "failed": Message("{:,} failed", "{:,} 行失败"),
    "dropped": Message("{:,} left out", "排除 {:,} 行"),
    "flagged": Message("{:,} flagged", "标记 {:,} 行"),
}


def show(job: PipelineJob, record: JobRecord, asked: Asked, answer: Answer, *, has_list: bool) -> Answer:
    progress = PipelineProgress.of(record.progress)
    version = f"{record.state} {min(progress.flagged, PAGE_ROWS) if record.is_active else record.updated}"
    is_new = asked.action != "refresh" or version != asked.version
    if is_new or record.is_active:
        state = job.rows.state()
        answer.regions["head"] = _head(job, record, progress, state["name"], has_list=has_list)
        answer.regions["tools"] = _drawn(Draft(state["graph"]), progress, is_running=record.state == "running")
    if is_new:
        answer.regions |= {"rows": _flagged(job, asked.start) + _result(job), "notes": ""}
    answer.view = {"job": job.id, "search": "", "start": asked.start, "version": version}
    return answer


def _head(job: PipelineJob, record: JobRecord, progress: PipelineProgress, name: str, *, has_list: bool) -> str:
    actions = job_view.controls(record, is_own_page=True)
    if not record.is_active:
        actions += link(Message("Report", "下载报告"), f"page/jobs/{job.id}/report")
        actions += link(Message("Pipeline file", "下载流程文件"), f"page/jobs/{job.id}/pipeline")
        actions += job_view.delete_button(record)
    is_loading = record.is_active and not progress.nodes
    figures = [
        ("…", Message("loading", "正在加载"))
        if is_loading
        else (f"{progress.done:,} / {progress.rows:,}", Message("rows", "行")),
        (f"{progress.dropped:,}", Message("left out", "已排除")),
        (f"{progress.flagged:,}", Message("to check", "待检查")),
        (render.duration(progress.seconds), Message("taken", "用时")),
    ]
    notices = "".join(render.notice(prefixed(own.place, own.reason), "warning") for _, own in job.files.notes(20))
    tiles = render.tiles(figures, progress.share, running=record.is_active)
    title = f"<h2>{say(name or job_view.PIPELINE)} · {say(record.title)}</h2>{job_view.badge(record)}"
    return (
        f'<div class="job" data-state="{record.state}"><div class="bar heading">{job_view.BACK if has_list else _EDIT}'
        f'{title}</div>{tiles}<div class="bar">{actions}</div>'
        f"{render.notice(record.error) if record.error else ''}{notices}</div>"
    )


def _drawn(draft: Draft, progress: PipelineProgress, *, is_running: bool) -> str:
    longest = max((own["seconds"] for own in progress.nodes.values()), default=0) or 1
    cards = {}
    for name, entry in draft.nodes.items():
        html = f"<b>{say(name)}</b><small>{say(_TITLES.get(entry['type'], entry['type']))}</small>"
        if own := progress.nodes.get(name):
            html += _figures(own if is_running else own | {"waiting": 0})
            html += f'<i style="width:{own["seconds"] / longest:.0%}"></i>'
        if is_slowest := name == progress.bottleneck:
            html += f"<em>{say(Message('bottleneck', '瓶颈'))}</em>"
        cards[name] = Card(html, "bottleneck" * is_slowest)
    taken = {(name, branch): count for name, own in progress.nodes.items() for branch, count in own["branches"].items()}
    return drawing(draft, cards, _HEIGHT, taken)


def _figures(own: Mapping[str, Any]) -> str:
    rows = Message(f"{own['rows']:,} row{'s' * (own['rows'] != 1)}", f"{own['rows']:,} 行")
    remarks = [
        say(Message(text.format(own[key]), text.zh.format(own[key]))) for key, text in _REMARKS.items() if own[key]
    ]
    return (
        f'<span class="count">{say(rows)} · {say(render.duration(own["seconds"]))}</span>'
        f"<small>{' · '.join(remarks)}</small>"
    )


def _flagged(job: PipelineJob, start: int) -> str:
    if not (total := job.rows.flag_count()):
        return ""
    rows = [
        "<tr>" + "".join(f'<td dir="auto">{say(text)}</td>' for text in cells) + "</tr>"
        for own in job.rows.flags(start, PAGE_ROWS)
        for cells in [
            (render.place(own.place), " · ".join(filter(None, (own.node, own.column))), own.value, own.reason)
        ]
    ]
    headers = render.PLACE, Message("Node", "节点"), Message("Text", "内容"), render.REASON
    title = f'<section class="listing title"><h2>{say(Message("Rows to check", "需要检查的行"))}</h2></section>'
    return title + editable_table("flagged", headers, rows, start, total)


def _result(job: PipelineJob) -> str:
    if not job.rows.state().get("is_finished"):
        return ""
    layout = job.layout()
    columns = list(dict.fromkeys((layout.given[0], *layout.shown)))[:40]
    kept = islice((item for item in islice(job.finished(), 2000) if not item.is_dropped), _ROWS_SHOWN)
    rows = [
        [render.place(item.place), *(Message(*(cell(item, own, zh)[:120] for zh in (False, True))) for own in columns)]
        for item in kept
    ]
    return render.table("preview", Message("The first rows", "结果的前几行"), [render.PLACE, *columns], rows)
