"""What the panels share: their frame, what they are asked, and what they answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
from pydantic import BaseModel, Field

from inference.core.errors import DuiyiError
from webui.page.render import notice
from webui.templating import macros, say

PAGE_ROWS = 50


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
        """The number of the row, in a list that numbers them."""
        return int(self.row) if self.row.isdecimal() and len(self.row) < 16 else None


@dataclass
class Answer:
    regions: dict[str, str] = field(default_factory=dict)
    view: dict[str, object] = field(default_factory=dict)
    # Why the row that was to be saved was not.
    problem: str = ""


class Page(NamedTuple):
    """The rows of a long list that are shown."""

    start: int
    total: int
    rows: Sequence[Any]

    @property
    def previous(self) -> int:
        return max(self.start - PAGE_ROWS, 0)

    @property
    def next(self) -> int:
        return self.start + PAGE_ROWS

    @property
    def span(self) -> str:
        return f"{self.start + 1:,}–{self.start + len(self.rows):,}" if self.rows else "0"


class Panel(ABC):
    def answer(self, asked: Asked, upload: Path | None = None) -> Answer:
        """Do what was asked, and draw what has changed."""
        try:
            message = self._act(asked, upload)
        except DuiyiError as error:
            if asked.action == "save":
                return Answer(problem=say(error.message))
            message = notice(error.message)
        answer = Answer({} if asked.action == "refresh" else {"message": message})
        self._draw(asked, answer)
        return answer

    @abstractmethod
    def _act(self, asked: Asked, upload: Path | None) -> str:
        """Carry out the action, and return a notice if there is something to say."""

    @abstractmethod
    def _draw(self, asked: Asked, answer: Answer) -> None: ...


def frame(name: str) -> None:
    script = files("webui.page").joinpath("static/panel.js").read_text(encoding="utf-8")
    gr.HTML(str(macros("parts").frame(name)), js_on_load=script, elem_id=name)
