"""What the panels share: their frame, their messages, and small pieces of HTML."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files

import gradio as gr
from pydantic import BaseModel, Field

from inference.core.message import Message
from webui.page import examples
from webui.page.render import notice, say

PAGE_ROWS = 50
_REGIONS = ("message", "head", "notes", "tools", "rows")
OFFLINE = Message(
    "The server does not answer. Jobs go on when it is back, and this page follows by itself.",
    "服务器没有响应。服务器恢复后任务会继续，本页也会自动更新。",
)
_UNSAVED = Message("Some edits are not saved. Go on without them?", "有修改尚未保存，仍要继续吗？")


class Asked(BaseModel):
    """What a panel shows, and what has been done in it."""

    action: str = "refresh"
    job: str = ""
    # The job that the action is for, which in the list is not one that is shown.
    on: str = ""
    list: str = "glossary"
    search: str = Field("", max_length=500)
    start: int = Field(0, ge=0, lt=2**40)
    # Of the rows that are shown, so that they are drawn again only when they have changed.
    version: str = ""
    row: str = Field("", max_length=100)
    source: str = ""
    target: str = ""
    source_language: str = ""
    target_language: str = ""
    name: str = Field("", max_length=250)
    # A decision on a pair, or a threshold.
    value: str = Field("", max_length=20)

    @property
    def number(self) -> int | None:
        """Of the row, in a list that numbers them."""
        return int(self.row) if self.row.isdecimal() and len(self.row) < 16 else None


@dataclass
class Answer:
    regions: dict[str, str] = field(default_factory=dict)
    view: dict[str, object] = field(default_factory=dict)
    # Why the row that was to be saved was not.
    problem: str = ""


def frame(name: str) -> None:
    regions = "".join(f'<div data-region="{region}"></div>' for region in _REGIONS)
    fixed = f'<div class="when-offline">{notice(OFFLINE, "warning")}</div>'
    fixed += f'<div class="unsaved" hidden>{say(_UNSAVED)}</div>'
    script = files("webui.page").joinpath("static/panel.js").read_text(encoding="utf-8")
    gr.HTML(f'<div class="panel-frame" data-panel="{name}">{fixed}{regions}</div>', js_on_load=script, elem_id=name)


def button(label: str, action: str, *, kind: str = "", question: str = "", **values: object) -> str:
    data = "".join(f' data-{name}="{escape(str(value))}"' for name, value in values.items())
    asked = f'<span class="question" hidden>{say(question)}</span>' if question else ""
    return f'<button type="button" class="act {kind}" data-action="{action}"{data}>{say(label)}{asked}</button>'


EXAMPLE = button(examples.LABEL, "example")


def link(label: str, url: str, kind: str = "") -> str:
    return f'<a class="act {kind}" href="{escape(url)}" download>{say(label)}</a>'


def links_by_language(label: str, url: str, kind: str = "") -> str:
    """To a file whose prose follows the page's language."""
    return link(label, url, f"{kind} only-en") + link(label, f"{url}?language=zh", f"{kind} only-zh")


def upload_button(label: str, extensions: str) -> str:
    return f'{button(label, "upload")}<input type="file" accept="{extensions}" hidden>'


def search_box() -> str:
    return f'<label class="search">{say(Message("Search", "搜索"))}<input type="search" maxlength="500"></label>'


def text_area(name: str, text: str, label: str) -> str:
    # A parser drops a line break right after the tag, so it gets one to drop.
    rows = min(len(text) // 45 + text.count("\n") + 1, 10)
    return f'<textarea name="{name}" dir="auto" rows="{rows}" aria-label="{escape(label)}">\n{escape(text)}</textarea>'


def editable_table(kind: str, headers: Sequence[str], rows: Sequence[str], start: int, total: int) -> str:
    head = "".join(f"<th>{say(header)}</th>" for header in headers)
    shown = f"{start + 1:,}–{start + len(rows):,}" if rows else "0"
    turns = [
        button(Message("‹ Previous", "‹ 上一页"), "show", start=max(start - PAGE_ROWS, 0)) * (start > 0),
        f'<span class="count">{say(Message(f"{shown} of {total:,}", f"第 {shown} 条，共 {total:,} 条"))}</span>',
        button(Message("Next ›", "下一页 ›"), "show", start=start + PAGE_ROWS) * (start + PAGE_ROWS < total),
    ]
    return (
        f'<section class="listing editable {kind}"><div class="scroll"><table><thead><tr>{head}</tr></thead>'
        f'<tbody>{"".join(rows)}</tbody></table></div><div class="bar pager">{"".join(turns)}</div></section>'
    )
