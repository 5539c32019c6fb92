"""The unit of work that formats and translation exchange, and what can be said about one."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Flag:
    """Why a person should look at a result. `code` is stable; `reason` is prose."""

    code: str
    reason: str


class Segment(NamedTuple):
    place: str
    text: str
    # What the file loses if this text is replaced.
    loss: Flag | None = None
    # The most characters that its place can hold.
    room: int | None = None


@dataclass(frozen=True, slots=True)
class Note:
    """Something about a file that its owner should know, such as text that was left as it is."""

    place: str
    source: str
    reason: str
