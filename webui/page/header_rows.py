"""The control with which a person says which row of a table is its header."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from inference.core.message import Message
from webui.page.labels import Labels

_OFFERED = 12
# These choices change with the upload, and so cannot follow the page's language.
_FIXED = [("As guessed 自动判断", "auto"), ("None 没有表头", "0")]


def header_choices(first_rows: Sequence[tuple[int, list[str]]]) -> list[tuple[str, str]]:
    rows = [(f"{number}: {' | '.join(cells)}"[:70], str(number)) for number, cells in first_rows[:_OFFERED]]
    return [*_FIXED, *rows]


def header_picker(labels: Labels, name: str, **properties: Any) -> gr.Dropdown:
    # A value that the choices have lost must not make Gradio refuse every later event.
    return labels.add(
        gr.Dropdown,
        label=Message("Header row", "表头所在的行"),
        choices=_FIXED,
        value="auto",
        allow_custom_value=True,
        elem_id=name,
        **properties,
    )
