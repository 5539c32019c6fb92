"""What a job needs from a file."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from inference.core.segment import Note, Segment


class Selection(Protocol):
    """The text chosen from a document, and the way to put translations in its place."""

    segments: list[Segment]
    # Text that stays as it is.
    skipped: list[Note]

    def rewrite(self, translations: Sequence[str]) -> bytes:
        """The file with one translation over each segment."""


class Document(Protocol):
    # The headers of a table; None for a file that has no columns.
    columns: list[str] | None

    def preview(self, rows: int) -> list[list[str]]: ...

    def select(self, columns: Sequence[str]) -> Selection:
        """With no columns, all text."""


class ColumnSelection(Selection, Protocol):
    """What `select` gives for the columns of a table."""

    def add_neighbours(self, translations: Mapping[str, Sequence[str]]) -> tuple[bytes, list[Note]]:
        """The file with a new column for each chosen column and language code."""
