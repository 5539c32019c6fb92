"""The unit of work that formats and translation exchange, and what can be said about one."""

from dataclasses import dataclass
from typing import NamedTuple

from inference.core.message import Message

# With one of these flags the attempt is worse than no translation, so the source text is kept.
UNUSABLE = frozenset({"loop", "placeholder", "empty", "instruction", "refusal", "repeated", "model"})
# With one of these, for whatever reason, a text or a piece of it still holds its source.
UNTRANSLATED = UNUSABLE | {"unsupported_language", "too_long", "recut"}
# These are given when a file is written, and are taken back when it is written again.
OF_FORMATS = frozenset({"formula", "overflow", "glyph"})


def is_a_failure(code: str, rows: int) -> bool:
    """Whether a task whose rows have all failed is itself a failure.

    A lone one with a fault of its own is flagged, as it is among others.
    """
    return rows > 1 or code in ("model", "failed", "repeated", "unsupported_language")


class Words(NamedTuple):
    """The doubtful words on each side, spelled as they are there."""

    source: tuple[str, ...] = ()
    translation: tuple[str, ...] = ()


NO_WORDS = Words()


@dataclass(frozen=True, slots=True)
class Flag:
    """Why a person should look at a result. `code` is stable; `reason` is prose."""

    code: str
    reason: str
    words: Words = NO_WORDS

    @classmethod
    def of(cls, code: str, english: str, chinese: str) -> "Flag":
        return cls(code, Message(english, chinese))


def risk_of(flag: Flag | None, of_meaning: float = 0.0) -> float:
    """From 0 to 1. What a rule has flagged is high at once, and the doubt about its meaning puts such rows in order."""
    if flag is None or flag.code == "meaning":
        return of_meaning
    if flag.code in UNTRANSLATED:
        return 1.0
    least = 0.5 if flag.code == "formatting" else 0.8
    return round(least + (1 - least) * of_meaning, 3)


# The keys and indices that lead to a value in a file, and then which of its sentences is meant.
KeyPath = tuple[str | int, ...]
Key = tuple[KeyPath, str]


class Segment(NamedTuple):
    place: str
    text: str
    # What the file loses if this text is replaced.
    loss: Flag | None = None
    # The most characters that its place can hold.
    room: int | None = None
    # What the model is shown beside it: a comment, its key, or its column's name.
    context: str = ""
    # By which it is found again in another version of the file.
    key: Key | None = None


@dataclass(frozen=True, slots=True)
class Note:
    """Something about a file that its owner should know, such as text that was left as it is."""

    place: str
    source: str
    reason: str
