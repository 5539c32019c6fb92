"""The HTML that the server draws. Every text from a user, a file or a model is escaped here."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from inference.core.message import Message, chinese
from inference.core.segment import Note
from inference.jobs.progress import Progress
from inference.jobs.translate.lines import LinesJob
from inference.jobs.translate.report import Report
from inference.translation.translator import Translator

ROWS_SHOWN = 300
_CHARACTERS_SHOWN = 600
SOURCE, TRANSLATION = Message("Source", "原文"), Message("Translation", "译文")
PLACE, REASON = Message("Place", "位置"), Message("Reason", "原因")
_PLACE_WORDS = {
    **{
        "line": "第 {} 行",
        "paragraph": "第 {} 段",
        "cue": "第 {} 条字幕",
        "slide": "第 {} 张幻灯片",
        "page": "第 {} 页",
    },
    **{"header": "页眉 {}", "footer": "页脚 {}", "chart": "图表 {}", "footnotes": "脚注", "endnotes": "尾注"},
    **{
        "comments": "批注",
        "notes": "备注",
        "picture": "图片",
        "layout": "版式",
        "document": "文档",
        "workbook": "工作簿",
    },
}
_PLACE_WORD = re.compile(rf"(?:^|(?<=[:,] ))({'|'.join(_PLACE_WORDS)})(?: (\d+))?(?=,| \(|$)")


def say(text: str) -> str:
    if chinese(text) == text:
        return escape(text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "…")
    return f'<span class="en">{escape(text)}</span><span class="zh" lang="zh">{escape(chinese(text))}</span>'


def masthead(translator: Translator | None) -> str:
    icon = files("webui.page").joinpath("static/icon.svg").read_text(encoding="utf-8")
    tagline = Message("Bulk translation and address matching on your own hardware", "在自己的机器上批量翻译、匹配地址")
    model = f"<b>{say(translator.model_name)}</b>" if translator else ""
    about = f'<span class="tagline">{say(tagline)}{" · " * bool(model)}</span>{model}'
    return f'<div class="brand">{icon}<div><h1>Duiyi 对译</h1><p>{about}</p></div></div>'


def account(user: str) -> str:
    button = f"<button>{say(Message('Log out', '退出'))}</button>"
    return f'<form class="account" method="post" action="logout"><span>{escape(user)}</span>{button}</form>'


def footer(translator: Translator) -> str:
    licence = f"{say(Message('Model licence: ', '模型许可：'))}{say(translator.profile.family.licence)}"
    return f'<p class="small">{say(Message("Engine: ", "引擎："))}{say(translator.engine_label)} · {licence}</p>'


def notice(text: str, kind: str = "error") -> str:
    return f'<div class="notice {kind}" role="alert">{say(text)}</div>'


def duration(seconds: float) -> Message:
    if seconds < 90:
        shown = f"{seconds:.1f}" if seconds < 10 and not isinstance(seconds, int) else f"{seconds:.0f}"
        return Message(f"{shown} s", f"{shown} 秒")
    minutes = round(seconds / 60)
    if minutes < 90:
        return Message(f"{minutes} min", f"{minutes} 分钟")
    return Message(f"{minutes / 60:.1f} h", f"{minutes / 60:.1f} 小时")


def status(progress: Progress, *, running: bool, extra: Sequence[tuple[str, str]] = ()) -> str:
    left = progress.seconds_left
    speed = (progress.translated + progress.cached) / progress.seconds if progress.seconds else 0
    is_reading = progress.files_read < progress.files
    figures: list[tuple[str, str]] = [
        (f"{progress.files_read:,} / {progress.files:,}", Message("files read", "已读取文件"))
        if is_reading
        else (f"{progress.done:,} / {progress.total:,}", Message("done", "已完成")),
        (f"{speed:,.{1 if speed < 100 else 0}f}", Message("segments a second", "条/秒")),
        (f"{progress.cached:,}", Message("cache hits", "缓存命中")),
        (f"{progress.flagged:,}", Message("to check", "待检查")),
        (duration(left) if left else "…", Message("left", "剩余"))
        if running
        else (duration(progress.seconds), Message("taken", "用时")),
        *extra,
    ]
    return tiles(figures, progress.share, running=running)


def tiles(figures: Iterable[tuple[str, str]], share: float, *, running: bool) -> str:
    shown = "".join(f"<div><b>{say(value)}</b> <span>{say(name)}</span></div>" for value, name in figures)
    bar = f'<progress value="{share:.3f}"></progress>' if running else ""
    state = "running" if running else "ended"
    return f'<div class="status" data-state="{state}">{bar}<div class="tiles">{shown}</div></div>'


def lines_status(job: LinesJob, *, running: bool) -> str:
    found = Counter(result.source for result in job.results if result and result.source).most_common(2)
    names = Message(", ".join(own.english for own, _ in found), "、".join(own.chinese for own, _ in found))
    return status(
        job.progress, running=running, extra=[(names, Message("detected", "检测到"))] * bool(found and not job.source)
    )


def table(kind: str, title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], more: str = "") -> str:
    head = "".join(f"<th>{say(header)}</th>" for header in headers)
    body = "".join("<tr>" + "".join(f'<td dir="auto">{say(cell)}</td>' for cell in row) + "</tr>" for row in rows)
    return (
        f'<section class="listing {kind}"><h2>{say(title)}</h2><div class="scroll"><table>'
        f'<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div><p class="small">{say(more)}</p></section>'
    )


def _more(total: int) -> str:
    if total <= ROWS_SHOWN:
        return ""
    return Message(f"The first {ROWS_SHOWN} of {total:,}.", f"共 {total:,} 条，显示前 {ROWS_SHOWN} 条。")


def findings(report: Report) -> str:
    """The flagged rows, and what was left as it is."""
    rows = [(place(row.place), row.source, row.translation, row.reason) for row in report.flagged[:ROWS_SHOWN]]
    title, headers = Message("Rows to check", "需要检查的行"), (PLACE, SOURCE, TRANSLATION, REASON)
    return table("flagged", title, headers, rows, _more(len(report.flagged))) * bool(rows) + notes(
        report.notes, len(report.notes)
    )


def notes(shown: Sequence[Note], total: int) -> str:
    rows = ((place(note.place), note.source, note.reason) for note in shown)
    return table("notes", Message("Notes", "说明"), (PLACE, SOURCE, REASON), rows, _more(total)) if shown else ""


def place(text: str) -> str:
    def in_chinese(found: re.Match[str]) -> str:
        return _PLACE_WORDS[found[1]].format(found[2] or "").strip()

    return Message(text, _PLACE_WORD.sub(in_chinese, text))


def side_by_side(job: LinesJob) -> str:
    shown = zip(job.lines[:ROWS_SHOWN], job.results, strict=False)
    rows = [
        (str(at), line, result.text if result else "…") for at, (line, result) in enumerate(shown, 1) if line.strip()
    ]
    title = Message("Line by line", "逐行对照")
    return table("pairs", title, ("#", SOURCE, TRANSLATION), rows, _more(len(job.lines))) if len(rows) > 1 else ""


def preview(name: str, rows: Sequence[Sequence[str]], *, has_header: bool) -> str:
    headers, body = (rows[0], rows[1:]) if has_header and rows else ((), rows)
    return table("preview", name, headers, ([cell[:120] for cell in row] for row in body))
