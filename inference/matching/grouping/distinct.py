"""The distinct addresses of a list, in an order that does not depend on the list's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address

_REPORT_EVERY = 2000


@dataclass
class Distinct:
    # The fullest spelling of each, in the order of their signatures.
    addresses: list[Address]
    # For each text, its place in `addresses`, or else why it is not an address.
    numbers: dict[str, int]
    faults: dict[str, str]


def fullness(address: Address) -> tuple[int, bool, int, int, str]:
    """Higher for an address that says more, and says it more plainly. No two texts tie."""
    inner = (address.building, address.unit, address.floor, address.room)
    parts = sum(map(bool, (*address.area.names, address.town, address.road, address.number, address.names, *inner)))
    is_plain = not (address.has_guessed_roles or address.former or address.phone or address.recipient)
    return parts, is_plain, address.divisions_written, -len(address.rest), address.text


def distinct(texts: Iterable[str], matcher: Matcher, tick: Callable[[int], None] = lambda count: None) -> Distinct:
    """The distinct addresses among some texts. `tick` is told now and then how many of the texts have been read."""
    fullest: dict[str, Address] = {}
    signatures: dict[str, str] = {}
    faults: dict[str, str] = {}
    # So that rows with one signature share one string.
    known: dict[str, str] = {}
    for count, text in enumerate(texts):
        if count % _REPORT_EVERY == 0:
            tick(count)
        if text in signatures or text in faults:
            continue
        address = matcher.aliases.parse(text, once=True)
        if address.fault:
            faults[text] = address.fault
            continue
        signature = address.signature(matcher.level)
        signatures[text] = signature = known.setdefault(signature, signature)
        other = fullest.setdefault(signature, address)
        if other is not address and fullness(address) > fullness(other):
            fullest[signature] = address
    del known
    places = {signature: number for number, signature in enumerate(sorted(fullest))}
    return Distinct(
        [fullest[place] for place in places],
        {text: places[signature] for text, signature in signatures.items()},
        faults,
    )
