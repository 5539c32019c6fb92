"""The page's HTML comes from Jinja templates, which escape every value unless it is markup already."""

import re
import time
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.ext import Extension
from markupsafe import Markup, escape

from inference.core.message import Message, chinese
from webui.doubts import in_pieces

_CHARACTERS_SHOWN = 600
_BOTH_LANGUAGES = Markup('<span class="en">{}</span><span class="zh" lang="zh">{}</span>')
_PLACE_WORDS = {
    "line": "第 {} 行",
    "paragraph": "第 {} 段",
    "cue": "第 {} 条字幕",
    "slide": "第 {} 张幻灯片",
    "page": "第 {} 页",
    "header": "页眉 {}",
    "footer": "页脚 {}",
    "chart": "图表 {}",
    "footnotes": "脚注",
    "endnotes": "尾注",
    "comments": "批注",
    "notes": "备注",
    "picture": "图片",
    "layout": "版式",
    "document": "文档",
    "workbook": "工作簿",
    "bookmark": "书签 {}",
}
_PLACE_WORD = re.compile(rf"(?:^|(?<=[:,] ))({'|'.join(_PLACE_WORDS)})(?: (\d+))?(?=,| \(|$)")


def say(text: str, zh: str = "") -> Markup:
    """A text in both languages, of which the style sheet shows one. A long text that has only one is cut."""
    zh = zh or chinese(text)
    if zh != text:
        return _BOTH_LANGUAGES.format(text, zh)
    return escape(text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "…")


def filled(message: Message, *values: object) -> Message:
    """A message with values in its braces."""
    return Message(message.format(*values), message.zh.format(*values))


def place(text: str) -> Message:
    """A place in a file, such as "slide 2, paragraph 1", in both languages."""

    def in_chinese(found: re.Match[str]) -> str:
        return _PLACE_WORDS[found[1]].format(found[2] or "").strip()

    return Message(text, _PLACE_WORD.sub(in_chinese, text))


def duration(seconds: float) -> Message:
    if seconds < 90:
        shown = f"{seconds:.1f}" if seconds < 10 and not isinstance(seconds, int) else f"{seconds:.0f}"
        return Message(f"{shown} s", f"{shown} 秒")
    minutes = round(seconds / 60)
    if minutes < 90:
        return Message(f"{minutes} min", f"{minutes} 分钟")
    return Message(f"{minutes / 60:.1f} h", f"{minutes / 60:.1f} 小时")


class _JoinLines(Extension):
    """Drops a template's line breaks and indentation, which would show in cells that keep their white space."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return source if str(name).endswith(".svg") else re.sub(r"\n\s*", "", source)


_environment = Environment(
    loader=PackageLoader("webui", "page/templates"),
    autoescape=True,
    undefined=StrictUndefined,
    extensions=[_JoinLines],
    auto_reload=False,
)
_GLOBALS: dict[str, Any] = {
    "say": say,
    "Message": Message,
    "filled": filled,
    "chinese": chinese,
    "in_pieces": in_pieces,
}
_environment.globals |= _GLOBALS
_environment.filters |= {
    "place": place,
    "duration": duration,
    "thousands": lambda number: f"{number:,.0f}",
    "twice": lambda value: (value, value),
    "percent": lambda share: f"{share:.0%}",
    "local_time": lambda seconds, form: time.strftime(form, time.localtime(seconds)),
}


def render(template: str, **values: object) -> str:
    """A whole document."""
    return _environment.get_template(template).render(values)


@cache
def macros(template: str) -> Any:
    """The macros of a template, as functions that return markup."""
    return _environment.get_template(f"{template}.html").module
