"""An address in English, from the room up to the province."""

import re
from collections.abc import Iterator

from inference.matching.labels import names
from inference.matching.labels.pinyin import in_pinyin
from inference.matching.parsing.address import Address
from inference.matching.parsing.gazetteer import CITY, PROVINCE
from inference.matching.parsing.street import Trail
from inference.matching.parsing.words import Kind

_SECTIONS = {"期": "Phase", "区": "Zone", "组": "Group", "组团": "Cluster", "排": "Row", "段": "Section", "巷": "Lane"}
_SIGNS = {"甲": "A", "乙": "B", "丙": "C", "丁": "D", "负": "-", "左": "Left", "右": "Right", **names.SIDES}
_POSITIONS = {
    **dict.fromkeys(("对面", "斜对面", "正对面", "对门"), "Opposite"),
    **dict.fromkeys(("旁", "隔壁"), "Next to"),
    **{"附近": "Near", "后面": "Behind", "交叉口": "At the crossing of"},
}
_SIDE = re.compile("[东南西北]{1,2}")
_METRES = re.compile("([0-9]+)米")


def _value(value: str) -> str:
    """甲18 is A18, and 东 is East."""
    return "".join(sign if sign.isascii() else _SIGNS.get(sign) or in_pinyin(sign) for sign in value)


def _position(near: str) -> str:
    side, metres = _SIDE.search(near), _METRES.search(near)
    if not side:
        return _POSITIONS.get(near) or (f"{metres[1]} m from" if metres else "Near")
    where = (f"{metres[1]} m " if metres else "") + f"{names.SIDES.get(side[0], 'Away')} of"
    return f"{where} the crossing of" if near.startswith("交叉口") else where


def _inside(address: Address) -> Iterator[str]:
    """More numbers than there are roles for stay as they were written."""
    if address.extra:
        yield "No. " + "-".join(map(_value, address.sequence))
    else:
        for word, value in (
            *(("Room", address.room), ("Floor", address.floor)),
            *(("Unit", address.unit), ("Building", address.building)),
        ):
            if value:
                yield _numbered(word, value)
    if address.gate:
        side, number = _SIDE.match(address.gate), "".join(filter(str.isascii, address.gate))
        yield " ".join(filter(None, (side and names.SIDES.get(side[0]), "Gate", number)))


def _numbered(word: str, value: str) -> str:
    """Building 3, but East Building."""
    return (f"{_value(value)} {word}" if value in names.SIDES else f"{word} {_value(value)}").strip()


def _outside_in(trail: Trail, house: str) -> list[str]:
    parts: list[str] = []
    before: Kind | str = ""
    for role, text in trail:
        if role == Kind.ROAD:
            parts.append(names.road(text))
        elif isinstance(role, Kind):
            parts.append(names.place(text))
        elif role == "number":
            number = f"Lane {_value(house.replace('弄', ''))}" if "弄" in house else f"No. {_value(house)}"
            parts.append(f"{number} {parts.pop()}" if before == Kind.ROAD and "弄" not in house else number)
        elif role == "near":
            parts.append(f"{_position(text)} {parts.pop() if parts else ''}".strip())
        else:
            kind = role.removeprefix("section ")
            parts.append(_numbered(_SECTIONS.get(kind) or in_pinyin(kind), text))
        before = role
    return parts


def english(address: Address, trail: Trail) -> str | None:
    """Nothing that tells doors apart is left out: a word that has no English here goes in pinyin."""
    if address.fault:
        return None
    if address.is_latin:
        return " ".join(address.text.split())
    occupants = [names.place(text) for role, text in trail if role == Kind.OCCUPANT]
    words = [_POSITIONS.get(word) or _SIGNS.get(word) or names.place(word) for word in address.unread]
    street = _outside_in([step for step in trail if step[0] != Kind.OCCUPANT], address.number)
    divisions = dict.fromkeys(filter(None, (address.district, address.area.names[CITY], address.area.names[PROVINCE])))
    town = [names.town(address.town.text)] if address.town else []
    inside = list(_inside(address))
    parts = (*occupants, *inside[:1], *words, *inside[1:], *reversed(street), *town, *map(names.division, divisions))
    return ", ".join(filter(None, parts))
