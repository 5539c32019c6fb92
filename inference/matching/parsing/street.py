"""Reading what follows the divisions: the road, the place, and the numbers within it. No character is dropped unless it
says nothing: what has no other place goes to `unread`.
"""

import re
from functools import lru_cache
from typing import TypeVar

from inference.matching.parsing.address import INNER, Address, Name, name_of
from inference.matching.parsing.cleaning import is_harmless_note
from inference.matching.parsing.contacts import is_person
from inference.matching.parsing.divisions import AreaReader
from inference.matching.parsing.numerals import NUMERAL, in_digits
from inference.matching.parsing.phrases import phrases
from inference.matching.parsing.tokens import ROLE_OF, TOKEN, USE_OF, is_in_name
from inference.matching.parsing.words import MARKERS, Kind

# Each is compared with each of another address, so any more are run together.
_MAX_NAMES = 8
_LONE_NUMERAL = re.compile(NUMERAL)
_ROADSIDE = ("辅路", "路口", "路东", "路西", "路南", "路北")
_SIDES = ("东南", "东北", "西南", "西北")
_IDLE = ("内", "里", "的", "处", "在", "与", "和", "院内", "里面", "门口")
_POSITIONS = tuple(side + "角" for side in _SIDES)
_OF_TOWNS = re.compile("街道|[镇乡]")
# After a road these are its buildings. Any other word after 号 is not part of the house number.
_NUMBERED_ON_A_ROAD = re.compile("号(?:楼(?![上下])|[栋幢院])")

Item = TypeVar("Item")
# The parts in the order in which they were written, each after its role. For a name, that is its kind.
Trail = list[tuple[Kind | str, str]]


@lru_cache(20_000)
def _shared(parts: tuple[Item, ...]) -> tuple[Item, ...]:
    """One copy for all the flats of an estate."""
    return parts


class Street:
    """Fills in an address as its tokens arrive."""

    def __init__(self, address: Address, area: AreaReader) -> None:
        self._address, self._area = address, area
        self._roads: list[Name] = []
        self._names: list[Name] = []
        self._sections: list[tuple[str, str]] = []
        self._sequence: list[str] = []
        self._stated_roles: list[str] = []
        self._extra: list[str] = []
        # The kind of the last name, or the role of the last number.
        self._last: Kind | str | None = None
        self._is_aside = False
        self.trail: Trail = []

    def read(self, text: str) -> None:
        start = 0
        for token in TOKEN.finditer(text):
            if is_in_name(token, start, follows_numbers=bool(self._sequence)):
                continue
            if token.start() > start:
                self._read_names(text[start : token.start()])
            start = self._read_token(token)
        if start < len(text):
            self._read_names(text[start:])
        self._finish()

    def _keep(self, text: str) -> None:
        if text not in self._address.unread:
            self._address.unread += (text,)

    def _read_names(self, text: str) -> None:
        address = self._address
        for phrase, kind in phrases(text.replace(" ", "").replace("#", "").replace("-", "")):
            if kind >= Kind.NEAR:
                self._set_near("交叉口" if kind == Kind.CROSSING else phrase.removesuffix("边"))
            elif kind == Kind.TOWN and not self._area.town:
                self._area.add_town(phrase)
            elif kind == Kind.ROAD and len(self._roads) < _MAX_NAMES:
                self._add_road(name_of(phrase, kind))
            elif phrase in _IDLE or (phrase == "店" and self._is_aside):  # a branch is named after its road
                continue
            elif (phrase in _SIDES or phrase in MARKERS) and not (self._is_aside and self._last == Kind.ROAD):
                self._add_section("", phrase)
                continue
            elif (self._sequence or address.number) and _LONE_NUMERAL.fullmatch(phrase):
                self._guess([in_digits(phrase)])
                continue
            elif self._is_no_name(phrase):
                self._keep(USE_OF.get(phrase, phrase))
                continue
            else:
                self._add_name(name_of(phrase, max(kind, Kind.ZONE)))
            self._last = kind

    def _is_no_name(self, phrase: str) -> bool:
        if len(phrase) == 1 or phrase in _POSITIONS or phrase in _SIDES:
            return True
        if phrase in USE_OF:
            return bool(self._address.number or self._sequence)
        return self._last == Kind.ROAD and phrase in _ROADSIDE

    def _set_near(self, near: str) -> None:
        address = self._address
        self.trail.append(("near", near))
        if near != "交叉口" and not address.near.startswith("交叉口"):
            address.landmarks = len(self._names)
        if address.near == "交叉口" and "米" in near:
            address.near += near
        elif address.near in ("", near):
            address.near = near
        else:
            self._keep(near)

    def _add_road(self, road: Name) -> None:
        if road.key[:-1].isdecimal() and road.key[-1] in "巷街" and (self._roads or self._names):
            self._add_section(road.key[-1], road.key[:-1])
            return
        if road in self._roads:
            self._roads.remove(road)
        self._roads.append(road)
        self.trail.append((Kind.ROAD, road.text))

    def _add_name(self, name: Name) -> None:
        address = self._address
        if self._is_aside and name.kind == Kind.TENANT and self._names and name.text.endswith("店"):
            name = name._replace(kind=Kind.ZONE)  # a branch is named after where it is
        elif address.room and name.kind >= Kind.TENANT and (self._names or address.number):
            if is_harmless_note(name.text) and len(name.text) > 2:
                return
            if not address.recipient and is_person(name.text):
                address.recipient, address.rest = name.text, "".join(address.rest.rsplit(name.text, 1))
                return
            name = name._replace(kind=Kind.OCCUPANT)
        is_town = name.kind == Kind.ZONE and _OF_TOWNS.search(name.text) and name.text[:2] == self._area.town[:2]
        if is_town or any(earlier.key == name.key for earlier in self._names):
            return
        self.trail.append((name.kind, name.text))
        if len(self._names) == _MAX_NAMES:
            name = name_of(self._names.pop().text + name.text, Kind.OTHER)
        self._names.append(name)

    def _add_section(self, kind: str, value: str) -> None:
        if (kind, value) not in self._sections:
            self._sections.append((kind, value))
            self.trail.append((f"section {kind}", value))

    def _set_gate(self, gate: str) -> None:
        if self._address.gate not in ("", gate):
            self._keep(self._address.gate)
        self._address.gate = gate

    def _read_token(self, token: re.Match[str]) -> int:
        """Gives where the text goes on."""
        kind = token.lastgroup
        if kind == "unit" and self._is_number_before_a_word(token):
            self._set_number(in_digits(token["value"]))
            return token.start("unit") + 1
        if kind in ("unit", "value"):
            self._read_number(in_digits(token["value"]), token["unit"] or "")
        elif kind == "mark":
            self._is_aside = token[0] == "(" or (self._is_aside and token[0] == " ")
        elif kind == "near":
            self._set_near(token[0])
        elif kind == "gate":
            self._set_gate(in_digits(token[0]))
        elif kind == "tower":
            self._set("building", in_digits(token["tower"]))
        elif kind in ("basement", "floor"):
            self._set("floor", ("B" if kind == "basement" else "") + in_digits(token[kind]))
        elif kind == "half":
            self._set("room", token["half"])
        elif kind == "quarter" and token["quarter"] in ROLE_OF and token["quarter"] not in "区段":
            self._set("building" if token["quarter"] == "楼" else ROLE_OF[token["quarter"]], token["side"])
        elif kind == "quarter":
            self._add_section("段" if token["quarter"] == "段" else "区", token["side"])
        elif self._last == "number":
            self._address.number += "-" + in_digits(token["annex"])
        else:
            self._guess([in_digits(token["annex"])], written="之")
        return token.end()

    def _is_number_before_a_word(self, token: re.Match[str]) -> bool:
        """青禾路8号厂房 is the factory at number 8, and not the eighth factory."""
        unit = token["unit"]
        if len(unit) == 1 or unit[0] != "号" or self._last != Kind.ROAD or self._address.number:
            return False
        return not _NUMBERED_ON_A_ROAD.match(token.string, token.start("unit"))

    def _read_number(self, value: str, unit: str) -> None:
        address, role = self._address, ROLE_OF.get(unit, "")
        is_on_road = self._last == Kind.ROAD and not address.number
        if role == "section":
            self._add_section(unit.replace("队", "组").replace("社", "组").removesuffix("块"), value)
            return
        if role == "gate":
            self._set_gate(value + unit)
            return
        if role == "number" or (role == "any" and is_on_road):
            self._set_number(value + "弄" if unit == "弄" else value)
            return
        if role == "any" and self._last == Kind.ROAD and value == address.number:
            self._last = "number"  # the road and number again
            return
        pieces = value.split("-")
        if role in INNER:
            if role == "floor" and unit == "楼" and pieces[-1][0].isalpha() and not address.building:
                role = "building"
            if role == "building" and len(pieces) == 2 and not is_on_road:
                pieces = [value]
            self._read_bare(pieces[:-1], is_on_road, role)
            self._set(role, pieces[-1])
            if use := USE_OF.get(unit.removeprefix("号")):
                self._keep(use)
        elif unit == "#" and not address.building and len(pieces) == 1:
            self._set("building", value)
        elif unit == "号" and self._is_house_number():
            self._set_number(value)
        elif unit == "号" and len(pieces) == 1:
            self._guess(pieces, "" if self._sequence else "unit", written="号")
        else:
            self._read_bare(pieces, is_on_road, "")

    def _is_house_number(self) -> bool:
        """A village numbers its houses as a road does. In an estate, 号 is a building or a room."""
        is_estate = self._last == Kind.PREMISES or (self._roads and self._last == Kind.OTHER)
        return not (self._address.number or self._sequence or is_estate)

    def _read_bare(self, pieces: list[str], is_on_road: bool, before: str) -> None:
        is_in_village = self._last == Kind.VILLAGE and len(pieces) == 1 and not before and self._is_house_number()
        if pieces and (is_on_road or is_in_village):
            # 18-1 is a house number, and 18-501 a room in one.
            count = 2 if len(pieces) == 2 and len(pieces[1]) < 3 and not before else 1
            self._set_number("-".join(pieces[:count]))
            self._address.has_guessed_roles = True
            pieces = pieces[count:]
        if pieces:
            self._guess(pieces, before)

    def _set_number(self, value: str) -> None:
        address = self._address
        if not address.number:
            address.number = value
            address.road = self._roads[-1] if self._roads else None
            self.trail.append(("number", value))
        elif value != address.number:
            self._set("", value)
        self._last = "number"

    def _guess(self, pieces: list[str], before: str = "", *, written: str = "") -> None:
        """Roles for numbers that have none, between the last that was given and the one that follows."""
        address = self._address
        address.has_guessed_roles = True
        given = [at for at, role in enumerate(INNER) if getattr(address, role)]
        free = list(INNER[given[-1] + 1 if given else 0 : INNER.index(before) if before else None])
        if not before and free:
            last = pieces[-1]
            is_room = len(last) > 2 or len(pieces) > 2 or "unit" not in free
            if is_room:
                free = [*free[:-1][: len(pieces) - 1], "room"]
        for role, piece in zip([*free, *[""] * len(pieces)], pieces, strict=False):
            self._set(role, piece, stated=written)

    def _set(self, role: str, value: str, *, stated: str | None = None) -> None:
        """`stated` is what the text says of the role, where that is less than the role itself."""
        address = self._address
        if role == "unit" and self._last == "floor" and not address.building and not address.unit:
            address.building, address.floor = address.floor, ""  # 3楼2单元
            self._stated_roles[-1] = ""
        old = getattr(address, role) if role else None
        if old == value:
            self._last = role
            return
        if old == "":
            setattr(address, role, value)
        else:
            self._extra.append(value)
        self._sequence += value.split("-")
        stated = "" if old != "" or "-" in value else role if stated is None else stated
        self._stated_roles += [stated] * (value.count("-") + 1)
        self._last = role

    def _finish(self) -> None:
        address, roads = self._address, self._roads
        if roads:
            address.road = address.road or roads[0]
            address.side_roads = tuple([road for road in roads if road != address.road])
        address.names, address.sections = _shared(tuple(self._names)), tuple(sorted(self._sections))
        address.stated_roles = _shared(tuple(self._stated_roles))
        address.sequence, address.extra = tuple(self._sequence), tuple(self._extra)
        if self._area.town:
            address.town = name_of(self._area.town, Kind.TOWN)
