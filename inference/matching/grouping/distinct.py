"""The distinct addresses of a list, numbered in an order that does not depend on the list's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address
from inference.matching.parsing.doors import has_door
from inference.matching.parsing.parse import FAULT_NUMBERS

REPORT_EVERY = 2000


@dataclass
class Distinct:
    """The three lists are numbered through, one after another."""

    # The fullest spelling of each, in the order of their signatures. Only these are compared.
    addresses: list[Address]
    # Each other text that agrees with one of those in every part, after the number of that one.
    spellings: list[tuple[int, str]]
    # One for each row that names no door, even where rows are equal: its text, and its standard form.
    doorless: list[tuple[str, str]]
    # For each row its number, or that of its fault.
    rows: list[int]


def fullness(address: Address) -> int:
    """Higher for an address that says more, and says it more plainly. Jobs store it. It is never 0."""
    inner = (address.building, address.unit, address.floor, address.room)
    parts = sum(map(bool, (*address.area.names, address.town, address.road, address.number, address.names, *inner)))
    is_plain = not (address.has_guessed_roles or address.former or address.phone or address.recipient)
    return parts * 10**7 + is_plain * 10**6 + address.divisions_written * 1000 + 999 - len(address.rest)


def distinct(texts: Sequence[str], matcher: Matcher, tick: Callable[[int], None] = lambda count: None) -> Distinct:
    """`tick` is told now and then how many of the texts have been read."""
    fullest: dict[str, Address] = {}
    outdone: list[tuple[str, str]] = []
    doorless: dict[str, str] = {}
    numbers: dict[str, int] = {}
    for count, text in enumerate(texts):
        if count % REPORT_EVERY == 0:
            tick(count)
        if text in numbers:
            continue
        address = matcher.aliases.parse(text, once=True)
        numbers[text] = FAULT_NUMBERS.get(address.fault, 0)
        if address.fault:
            continue
        if matcher.level == "door" and not has_door(address):
            doorless[text] = address.standard
            continue
        signature = address.signature(matcher.level)
        if (other := fullest.setdefault(signature, address)) is not address:
            lesser, fullest[signature] = sorted((address, other), key=lambda one: (fullness(one), one.text))
            outdone.append((signature, lesser.text))

    addresses = [fullest[signature] for signature in sorted(fullest)]
    numbers.update((address.text, number) for number, address in enumerate(addresses))
    spellings = sorted((numbers[fullest[signature].text], text) for signature, text in outdone)
    del fullest, outdone
    numbers.update((text, number) for number, (_, text) in enumerate(spellings, len(addresses)))
    rows = [numbers[text] for text in texts]
    alone = sorted((text, row) for row, text in enumerate(texts) if text in doorless)
    for number, (_, row) in enumerate(alone, len(addresses) + len(spellings)):
        rows[row] = number
    return Distinct(addresses, spellings, [(text, doorless[text]) for text, _ in alone], rows)
