"""What the panels share: their frame, what they are asked, and what they answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from inference.core.errors import DuiyiError
from inference.core.message import chinese
from webui.page.render import notice
from webui.page.scripts import scripted
from webui.templating import macros, say

PAGE_ROWS = 50
# HTML, by the name of the part of a panel that it fills.
Regions = dict[str, str]
RowName = Annotated[str, Field(max_length=100)]


class Asked(BaseModel):
    """What a panel shows, and what has been done in it."""

    action: str = "refresh"
    job: str = ""
    # The job that the action is for, which in the list is not one that is shown.
    on: str = ""
    list: str = "glossary"
    search: str = Field(default="", max_length=500)
    state: str = Field(default="", max_length=20)
    code: str = Field(default="", max_length=40)
    file: int = Field(default=0, ge=0, lt=2**40)
    language: str = Field(default="", max_length=20)
    start: int = Field(default=0, ge=0, lt=2**40)
    # Of a PDF, from 1. With 0 it is that of the first row.
    page: int = Field(default=0, ge=0, lt=2**40)
    # The rows that a person is working on. They stay, whatever has become of their list.
    shown: Sequence[RowName] = Field(default=(), max_length=PAGE_ROWS)
    # Of the rows that are shown, so that they are drawn again only when they have changed.
    version: str = ""
    row: str = Field(default="", max_length=100)
    source: str = ""
    target: str = ""
    source_language: str = ""
    target_language: str = ""
    name: str = Field(default="", max_length=250)
    # A decision on a pair, or a threshold.
    value: str = Field(default="", max_length=20)
    # Rows to mend or to change back, and the phrase to be replaced in them.
    rows: Sequence[RowName] = Field(default=(), max_length=1000)
    old: str = Field(default="", max_length=200)
    new: str = Field(default="", max_length=200)
    header_row: str = Field(default="", max_length=10)
    # The answer to a `Question` was yes.
    is_sure: bool = False

    def view(self, version: str) -> dict[str, object]:
        """What the script is to send with its next action."""
        names = {"job", "list", "search", "state", "code", "file", "language", "start", "page", "shown"}
        return {name: getattr(self, name) for name in names} | {"version": version}

    @property
    def number(self) -> int | None:
        """The number of the row, in a list that numbers them."""
        return int(self.row) if self.row.isdecimal() and len(self.row) < 16 else None


class Question(DuiyiError):
    """An action would destroy something, so the person is asked first."""


@dataclass
class Answer:
    regions: Regions = field(default_factory=dict)
    view: dict[str, object] = field(default_factory=dict)
    # Why the row that was to be saved was not.
    problem: str = ""
    # In each language.
    question: dict[str, str] | None = None
    # By scope and name.
    drafts: dict[str, dict[str, str]] = field(default_factory=dict)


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
        return self.start + len(self.rows)

    @property
    def span(self) -> str:
        return f"{self.start + 1:,}–{self.start + len(self.rows):,}" if self.rows else "0"


class Panel(ABC):
    def answer(self, asked: Asked, upload: Path | None = None) -> Answer:
        """Do what was asked, and draw what has changed."""
        try:
            regions = self._act(asked, upload)
        except Question as question:
            return Answer(question={"en": str(question.message), "zh": chinese(question.message)})
        except DuiyiError as error:
            # The row may be out of sight by now.
            return Answer({"message": notice(error.message)}, problem=say(error.message))
        answer = Answer({} if asked.action == "refresh" else {"message": ""} | regions)
        self._draw(asked, answer)
        return answer

    @abstractmethod
    def _act(self, asked: Asked, upload: Path | None) -> Regions:
        """Carry out the action, and return what there is to say of it."""

    @abstractmethod
    def _draw(self, asked: Asked, answer: Answer) -> None: ...


def frame(name: str) -> None:
    scripted(macros("parts").frame(name), name, "panel.js", *(["review_keys.js"] if name == "jobs" else []))
