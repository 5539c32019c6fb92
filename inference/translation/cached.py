"""An answer as the cache holds it: a line that says which checks it has passed, and then its text."""

from typing import NamedTuple

# Raise it when a check is added or made stricter. Answers that are cached already are then checked again.
_CHECKS = "1"


class CachedAnswer(NamedTuple):
    text: str
    is_checked: bool


def to_cache(text: str) -> str:
    return f"{_CHECKS}\n{text}"


def from_cache(value: str) -> CachedAnswer:
    """An answer is one line, so a value without a line break is from a release that did not note its checks."""
    checks, _, text = value.rpartition("\n")
    return CachedAnswer(text, checks == _CHECKS)
