"""The HTML that the server draws. Every text from a user, a file or a model is escaped here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from inference.core.message import Message, chinese
from inference.jobs.job import Job
from inference.jobs.lines import LinesJob
from inference.jobs.report import Report
from inference.translation.translator import Translator

_ROWS_SHOWN = 300
_CHARACTERS_SHOWN = 600
_SOURCE, _TRANSLATION = Message("Source", "原文"), Message("Translation", "译文")
_PLACE, _REASON = Message("Place", "位置"), Message("Reason", "原因")


def say(text: str) -> str:
    if chinese(text) == text:
        return escape(text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "…")
    return f'<span class="en">{escape(text)}</span><span class="zh" lang="zh">{escape(chinese(text))}</span>'


def masthead(translator: Translator) -> str:
    icon = files("webui").joinpath("icon.svg").read_text(encoding="utf-8")
    tagline = Message("Bulk translation on your own hardware", "在自己的机器上批量翻译")
    return (
        f'<div class="brand">{icon}<div><h1>Duiyi 对译</h1>'
        f"<p>{say(tagline)} · <b>{say(translator.profile.name)}</b></p></div></div>"
    )


def footer(translator: Translator) -> str:
    licence = f"{say(Message('Model licence: ', '模型许可：'))}{say(translator.profile.family.licence)}"
    return f'<p class="small">{say(Message("Engine: ", "引擎："))}{say(translator.engine_label)} · {licence}</p>'


def notice(text: str, kind: str = "error") -> str:
    return f'<div class="notice {kind}" role="alert">{say(text)}</div>'


def _duration(seconds: float) -> Message:
    if seconds < 90:
        shown = f"{seconds:.1f}" if seconds < 10 else f"{seconds:.0f}"
        return Message(f"{shown} s", f"{shown} 秒")
    minutes = round(seconds / 60)
    if minutes < 90:
        return Message(f"{minutes} min", f"{minutes} 分钟")
    return Message(f"{minutes / 60:.1f} h", f"{minutes / 60:.1f} 小时")


def status(job: Job, *, running: bool) -> str:
    report, left = job.report, job.seconds_left
    speed = (report.translated + report.cached) / report.seconds if report.seconds else 0
    figures: list[tuple[str, str]] = [
        (f"{report.segments:,} / {job.total:,}", Message("done", "已完成")),
        (f"{speed:,.{1 if speed < 100 else 0}f}", Message("segments a second", "条/秒")),
        (f"{report.cached:,}", Message("cache hits", "缓存命中")),
        (f"{len(report.flagged):,}", Message("to check", "待检查")),
        (_duration(left) if left else "…", Message("left", "剩余"))
        if running
        else (_duration(report.seconds), Message("taken", "用时")),
    ]
    if isinstance(job, LinesJob) and job.source is None:
        found = Counter(result.source for result in job.results if result and result.source).most_common(2)
        if found:
            names = Message(", ".join(lang.english for lang, _ in found), "、".join(lang.chinese for lang, _ in found))
            figures.append((names, Message("detected", "检测到")))
    tiles = "".join(f"<div><b>{say(value)}</b> <span>{say(name)}</span></div>" for value, name in figures)
    bar = f'<progress value="{job.progress:.3f}"></progress>' if running else ""
    state = "running" if running else "ended"
    return f'<div class="status" data-state="{state}">{bar}<div class="tiles">{tiles}</div></div>'


def _table(kind: str, title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], more: str = "") -> str:
    head = "".join(f"<th>{say(header)}</th>" for header in headers)
    body = "".join("<tr>" + "".join(f'<td dir="auto">{say(cell)}</td>' for cell in row) + "</tr>" for row in rows)
    return (
        f'<section class="listing {kind}"><h2>{say(title)}</h2><div class="scroll"><table>'
        f'<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div><p class="small">{say(more)}</p></section>'
    )


def _more(total: int) -> str:
    if total <= _ROWS_SHOWN:
        return ""
    return Message(f"The first {_ROWS_SHOWN} of {total:,}.", f"共 {total:,} 条，显示前 {_ROWS_SHOWN} 条。")


def findings(report: Report) -> str:
    """The flagged rows, and what was left as it is."""
    html = ""
    if flagged := list(report.flagged):
        several = len({row.language for row in flagged}) > 1
        rows = (
            (_place(row.place + (f" → {row.language}" if several else "")), row.source, row.translation, row.reason)
            for row in flagged[:_ROWS_SHOWN]
        )
        title = Message("Rows to check", "需要检查的行")
        html += _table("flagged", title, (_PLACE, _SOURCE, _TRANSLATION, _REASON), rows, _more(len(flagged)))
    if report.notes:
        notes = ((note.place, note.source, note.reason) for note in report.notes[:_ROWS_SHOWN])
        html += _table("notes", Message("Notes", "说明"), (_PLACE, _SOURCE, _REASON), notes, _more(len(report.notes)))
    return html


def _place(place: str) -> str:
    start, is_line, number = place.rpartition("line ")
    return Message(place, f"{start}第 {number} 行") if is_line and number.isdecimal() else place


def side_by_side(job: LinesJob) -> str:
    shown = zip(job.lines[:_ROWS_SHOWN], job.results, strict=False)
    rows = [
        (str(at), line, result.text if result else "…") for at, (line, result) in enumerate(shown, 1) if line.strip()
    ]
    title = Message("Line by line", "逐行对照")
    return _table("pairs", title, ("#", _SOURCE, _TRANSLATION), rows, _more(len(job.lines))) if len(rows) > 1 else ""


def preview(name: str, rows: Sequence[Sequence[str]], *, has_header: bool) -> str:
    headers, body = (rows[0], rows[1:]) if has_header and rows else ((), rows)
    return _table("preview", name, headers, ([cell[:120] for cell in row] for row in body))
