"""The page's own scripts. Each runs inside a piece of HTML, which it knows as `element`."""

import json
from importlib.resources import files
from typing import Any

import gradio as gr

from inference.core.message import Message
from webui.page import render

_SHARED = ("session.js", "drafts.js", "morph.js")
_FAILED = Message(
    "That did not work: the server may have restarted. Nothing that you entered is lost. Try again.",
    "操作未成功，服务器可能已重启。输入的内容都还在，请重试。",
)


def scripted(html: str, name: str, *scripts: str) -> None:
    code = (files("webui.page").joinpath("static", script).read_text("utf-8") for script in (*_SHARED, *scripts))
    gr.HTML(str(html), js_on_load="\n".join(code), elem_id=name)


def tell_failure(event: Any, status: gr.HTML) -> None:
    """Have a Gradio event say so when it fails. It needs no server, which may be the cause."""
    event.failure(None, None, status, js=f"() => {json.dumps(render.notice(_FAILED))}")
