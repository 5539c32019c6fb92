"""The address functions that `duiyi` exports."""

from collections.abc import Iterable

from inference.core.errors import InputError
from inference.jobs.addresses.matchers import recent_matcher
from inference.matching.comparing.scores import Match


def _text(value: object, name: str) -> str:
    """A value as an address. None, and the NaN that pandas has for an empty cell, are empty."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    raise InputError(f"{name} is {type(value).__name__}, not a string.")


def match(a: str, b: str, *, level: str | None = None, **settings: object) -> Match:
    """Compare two addresses. `level` is "door", unless the settings say otherwise, or "place".

    match("北京市朝阳区望京SOHO塔1", "北京朝阳望京SOHO T1").verdict == "exact"
    """
    return recent_matcher(level=level, **settings).match(_text(a, "a"), _text(b, "b"))


def dedupe(addresses: Iterable[str], *, level: str | None = None, **settings: object) -> list[int]:
    """A group for each address, counted from 1. Doubtful pairs are not merged, and what is no address stands alone.

    dedupe(["杭州市西湖区青禾苑3栋501室", "杭州西湖区青禾苑3-501", "杭州西湖区青禾苑3-502"]) == [1, 1, 2]
    """
    from inference.matching.grouping import groups as grouping

    matcher = recent_matcher(level=level, **settings)
    if isinstance(addresses, str):
        raise InputError("addresses must be a list of strings, not one string.")
    return grouping.dedupe([_text(text, f"addresses[{at}]") for at, text in enumerate(addresses)], matcher)
