"""A user's word that two names are one place, as 望京SOHO is 望京街10号."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from inference.core.errors import InputError
from inference.matching.comparing.evidence import DIFFERENT, Evidence
from inference.matching.comparing.likeness import SURE
from inference.matching.parsing.address import Address, Name
from inference.matching.parsing.area import Area
from inference.matching.parsing.parse import parse, parse_once
from inference.matching.parsing.words import Kind
from inference.matching.partition import Partition


class Alias(NamedTuple):
    name: str
    same_as: str


@dataclass(eq=False)
class _Side:
    """What an address must have for one side of an alias to apply."""

    written: Address
    area: Area
    # The road and the names that stand for every side that it is tied to.
    street: Address | None = None
    names: tuple[Name, ...] = ()

    def fits(self, address: Address) -> bool:
        written = self.written
        has_street = not written.road or bool(address.road and address.road.sound == written.road.sound)
        has_names = all(any(_is_called(name, wanted) for name in address.names) for wanted in written.names)
        has_numbers = written.number in ("", address.number) and set(written.sections) <= set(address.sections)
        return has_street and has_names and has_numbers and self.area.conflict(address.area) is None


def _is_called(name: Name, wanted: Name) -> bool:
    return name.sound == wanted.sound or (len(wanted.key) > 2 and name.key.endswith(wanted.key))


def _key(address: Address) -> str:
    return address.names[-1].sound if address.names else f"{address.road and address.road.sound}{address.number}"


def checked(alias: Alias) -> Alias:
    a, b = sides = parse_once(alias.name), parse_once(alias.same_as)
    for text, side in zip(alias, sides, strict=True):
        if not (side.names or side.road):
            raise InputError(
                f"'{text[:60]}' names no road or place, so it cannot be an alias.",
                f"“{text[:60]}”没有道路或地点名称，不能用作别名。",
            )
    if a.sequence != b.sequence:
        raise InputError(
            f"An alias ties places, not buildings or rooms: leave those out of '{alias.name}' and '{alias.same_as}'.",
            f"别名关联的是地点，而不是楼栋或房间：请去掉“{alias.name}”和“{alias.same_as}”中的楼栋和房间。",
        )
    return Alias(*(" ".join(text.split()) for text in alias))


def learnt_from(a: Address, b: Address) -> Alias | None:
    """What two addresses that a person has called the same say about others. Often that is nothing."""
    evidence = Evidence(a, b)
    if a.fault or b.fault or a.is_latin or b.is_latin or evidence.area is not None or DIFFERENT in evidence.inner:
        return None
    is_one_street = evidence.road >= SURE and evidence.number != DIFFERENT
    area = max(a.area, b.area, key=lambda area: (len(area.candidates) == 1, sum(map(bool, area.levels))))
    prefix = area.candidates[0].full_name if len(area.candidates) == 1 else ""
    shared = {name for twin in evidence.twins if twin.likeness >= SURE for name in (twin.a, twin.b)}
    unshared = [[name for name in one.names if name not in shared and len(name.core) > 1] for one in (a, b)]
    # A shop is only one of the things at its street number, and may be one of a chain.
    kinds = (Kind.VILLAGE, Kind.PREMISES, Kind.OTHER, *([Kind.TENANT] if all(unshared) else []))
    sides = []
    for address, names in zip((a, b), unshared, strict=True):
        number = address.number + ("号" if address.number[-1:].isascii() else "")
        street = address.road.text + number if address.road and address.number and not is_one_street else ""
        sides.append("".join(name.text for name in names if name.kind in kinds) or street)
    try:
        return checked(Alias(*(prefix + side for side in sides))) if all(sides) else None
    except InputError:
        return None


class Aliases:
    def __init__(self, aliases: Iterable[Alias] = ()) -> None:
        sides: list[_Side] = []
        self._by_key: dict[str, list[int]] = defaultdict(list)
        ties = Partition()
        for alias in sorted(aliases):
            pair = parse_once(alias.name), parse_once(alias.same_as)
            numbers = []
            for address, other in (pair, pair[::-1]):
                side = _Side(address, address.stated if address.stated.candidates else other.stated)
                known = (at for at in self._by_key[_key(address)] if _are_one(sides[at], side))
                numbers.append(next(known, len(sides)))
                if numbers[-1] == len(sides):
                    self._by_key[_key(address)].append(len(sides))
                    sides.append(side)
            ties.join(*numbers)
        for members in ties.groups():
            written = [sides[at].written for at in members]
            street = max(
                (address for address in written if address.road), key=lambda address: bool(address.number), default=None
            )
            names = next((address.names for address in written if address.names), ())
            for at in members:
                sides[at].street, sides[at].names = street, names
        self._sides = sides

    def parse(self, text: str, *, once: bool = False) -> Address:
        address = parse_once(text) if once else parse(text)
        if not self._sides:
            return address
        keys = [name.sound for name in address.names]
        keys += [name.sound[at + 1 :] for name in address.names for at, char in enumerate(name.sound) if char == " "]
        keys += [address.road.sound + address.number, address.road.sound] if address.road else []
        for at in sorted({at for key in keys for at in self._by_key.get(key, ())}):
            if self._sides[at].fits(address):
                address = _renamed(address, self._sides[at])
        return address


def _are_one(a: _Side, b: _Side) -> bool:
    return a.area.key == b.area.key and a.fits(b.written) and b.fits(a.written)


def _renamed(address: Address, side: _Side) -> Address:
    written, street = side.written, side.street
    others = [name for name in address.names if not any(_is_called(name, old) for old in (*written.names, *side.names))]
    sections = tuple(section for section in address.sections if section not in written.sections)
    address = replace(address, names=(*side.names, *others), sections=sections, alias=written.text, fault="")
    # An address that gives another street of its own keeps it.
    if street and (written.road or not address.number):
        address.road, address.number = (
            street.road,
            street.number if written.number or not written.road else address.number,
        )
    return address
