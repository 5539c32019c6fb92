"""How much of one text is found in another, wherever the parser may have cut them."""

import re
from collections.abc import Sequence

from inference.matching.parsing.address import Address, Name
from inference.matching.parsing.words import Kind

_ASIDE = re.compile(r"\([^()]*\)?")


def coverage(text: str, other: str) -> float:
    """The share of `text` that lies in runs of two or more characters which `other` has too."""
    if len(text) < 2 or text in other:
        return float(bool(text) and text in other)
    found, end = 0, 0
    for at in range(len(text) - 1):
        if text[at : at + 2] in other:
            found += 2 if at >= end else 1
            end = at + 2
    return found / len(text)


def longest_run(text: str, other: str) -> int:
    best = 0
    for start in range(len(text)):
        while start + best < len(text) and text[start : start + best + 1] in other:
            best += 1
    return best


def without_asides(text: str) -> str:
    return _ASIDE.sub("", text) if "(" in text else text


def cores(names: Sequence[Name]) -> str:
    return " ".join(name.core for name in names)


def innermost(address: Address) -> Name | None:
    """The name of what the address is finally of."""
    for name in reversed(address.names):
        if name.kind > Kind.ZONE and name.core:
            return name
    return address.names[-1] if address.names else None
