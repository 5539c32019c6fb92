"""An answer as the cache holds it: a line that says which checks it has passed, and then its text."""

from typing import NamedTuple

# Raise it when a check is added or made stricter. Answers that are cached already are then checked again.
_CHECKS = "2"


class CachedAnswer(NamedTuple):
    text: str
    is_checked: bool
    # The version of the scorer that has weighed its meaning, if any has.
    scorer: str = ""
    risk: float = 0.0


def to_cache(text: str, scorer: str, risk: float) -> str:
    return f"{_CHECKS} {scorer} {risk}\n{text}" if scorer else f"{_CHECKS}\n{text}"


def from_cache(value: str) -> CachedAnswer:
    """An answer is one line, so a value without a line break is from a release that did not note its checks."""
    passed, _, text = value.rpartition("\n")
    if passed.count(" ") != 2:
        return CachedAnswer(text, passed == _CHECKS)
    checks, scorer, risk = passed.split(" ")
    return CachedAnswer(text, checks == _CHECKS, scorer, float(risk))
