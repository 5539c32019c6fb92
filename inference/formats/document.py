"""What a job needs from a file."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol, Self

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.segment import Flag, Note, Segment
from inference.core.tags import without_tags

# How deeply the values of a JSON or YAML file, the branches of a message or Markdown's blocks may lie.
MAX_NESTING = 100


@dataclass(frozen=True)
class Edition:
    """How a translated file is to be written."""

    language: Language
    bilingual: bool = False
    # The positions of flagged segments, for formats that can mark them.
    doubtful: Container[int] = ()
    # The anchors that other files of the job link to.
    linked: Container[str] = ()
    # The format fills this in: by position, the segments that it could not write as they were given, and why.
    remarks: dict[int, Flag] = field(default_factory=dict)


class Selection(Protocol):
    """The text chosen from a document, and the way to put translations in its place."""

    @property
    def skipped(self) -> Iterable[Note]:
        """Text that stays as it is."""

    @property
    def segments(self) -> Iterable[Segment]:
        """The same each time. Formats that can be long make them as they are read."""

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        """The file with one translation over each segment."""


class Document(Protocol):
    # The headers of a table; None for a file that has no columns.
    columns: list[str] | None

    def preview(self, rows: int) -> list[list[str]]: ...

    def select(self, columns: Sequence[str]) -> Selection:
        """The text of some columns, or with none all text."""


class ColumnSelection(Selection, Protocol):
    """What `select` gives for the columns of a table."""

    def add_neighbours(self, translations: Mapping[str, Iterable[str]]) -> tuple[bytes, list[Note]]:
        """The file with a new column for each chosen column and language code."""


class WholeDocument(ABC):
    """A file without columns, which is its own selection."""

    columns: list[str] | None = None
    skipped: list[Note]

    @property
    @abstractmethod
    def segments(self) -> Iterable[Segment]: ...

    @abstractmethod
    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes: ...

    def preview(self, rows: int) -> list[list[str]]:
        return [[without_tags(segment.text)] for segment in islice(self.segments, rows)]

    def select(self, columns: Sequence[str]) -> Self:
        return self


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def is_short(text: str) -> bool:
    """Whether a text is too short for its meaning to be clear by itself."""
    return len(text) <= 24 and (
        text.count(" ") < 2 if text.isascii() else len(text) <= 4 or (len(text) < 16 and max(text) < "\u2e80")
    )


def is_description(text: str) -> bool:
    """Whether the text that stands in for a picture describes it. Some programs put its file name there."""
    return has_letters(text) and not re.search(r"\.(?:png|jpe?g|gif|bmp|svg|webp|tiff?|[ew]mf)\s*$", text[-20:], re.I)


def too_deep() -> InputError:
    return InputError(
        f"The file is nested deeper than the limit of {MAX_NESTING} levels.", f"文件的嵌套超过 {MAX_NESTING} 层的上限。"
    )


def malformed(kind: str, line: int, cause: str) -> InputError:
    return InputError(f"Line {line} is not valid {kind}: {cause}.", f"第 {line} 行不是有效的 {kind}：{cause}。")
