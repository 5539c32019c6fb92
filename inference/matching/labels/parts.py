"""All that `parse` says of an address."""

from typing import Any, NamedTuple

from inference.core.message import Message
from inference.matching.labels.english import english
from inference.matching.parsing.doors import has_door
from inference.matching.parsing.parse import NO_DOOR, parse_once
from inference.matching.parsing.street import Trail

# Those that a table can hold, in the order of its new columns.
PARTS = (
    *("province", "city", "district", "town", "road", "number", "place"),
    *("building", "unit", "floor", "room", "recipient", "phone", "adcode", "english"),
)
# Hong Kong and Macao.
_WITHOUT_CITIES = ("810000", "820000")
_AMBIGUOUS = ("Its divisions are ambiguous: {}.", "区划有歧义：{}。")
_NO_CITY = Message("It names no city.", "没有写明城市。")


class Parsed(NamedTuple):
    # By name, with None for each that is absent.
    parts: dict[str, Any]
    # Why it is no address, if it is none.
    fault: str
    # That, or else why a parcel with this label may not arrive.
    problem: str


def parts_of(text: str) -> Parsed:
    trail: Trail = []
    address = parse_once(text, trail)
    parts = {**address.parts(), "adcode": address.adcode, "english": english(address, trail)}
    if address.fault or not has_door(address):
        problem = address.fault or NO_DOOR
    elif parts["candidates"]:
        problem = Message(*(form.format(", ".join(parts["candidates"][:6])) for form in _AMBIGUOUS))
    else:
        problem = (
            ""
            if address.is_latin or parts["city"] or parts["district"] or parts["adcode"] in _WITHOUT_CITIES
            else _NO_CITY
        )
    return Parsed(parts, address.fault, problem)
