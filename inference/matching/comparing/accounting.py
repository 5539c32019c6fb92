"""What stands between two addresses and `exact`: every part of both has to agree, or be surely harmless.

`door.judge` ranks a pair by what the two have in common. This looks at what is left over. A building, unit or
section that one leaves out is not here: the rules doubt it, but a model that a user has trained may know better.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from inference.matching.comparing.evidence import SAME, Evidence, roles_clash
from inference.matching.comparing.latin_areas import unshared_towns
from inference.matching.comparing.spellings import is_same_latin_street, is_same_name, may_be_two_slips
from inference.matching.parsing.address import Address, Name, name_of
from inference.matching.parsing.doors import is_named_place
from inference.matching.parsing.gazetteer import CITY, DISTRICT, stem
from inference.matching.parsing.latin import DIRECTIONS
from inference.matching.parsing.words import KINDS, TELLS_DOORS, Kind

_FIRM_ENDINGS = tuple(word for word, kind in KINDS.items() if kind == Kind.TENANT and word != "仓库")
# These name one of several things at a street number, where a tower's name only names the number.
_PART_OF_A_SITE = re.compile("宿舍|家属|办公楼|综合楼|别墅|^.{0,2}(?:园区|校区|片区)$")


class Leftover(NamedTuple):
    """What each address has that nothing in the other accounts for. One of the two may be empty."""

    a: str
    b: str
    # Both say something at the same point, and not the same thing.
    is_conflict: bool = False


def leftovers(evidence: Evidence) -> list[Leftover]:
    a, b = evidence.a, evidence.b
    found = list(_in_latin(evidence) if a.is_latin else _in_chinese(evidence))
    if a.unread != b.unread:
        ours, theirs = (
            " ".join([text for text in one.unread if text not in other.unread]) for one, other in ((a, b), (b, a))
        )
        found += [Leftover(ours, theirs, bool(ours and theirs))] if ours or theirs else []
    return found


def _in_latin(evidence: Evidence) -> Iterator[Leftover]:
    a, b = evidence.a, evidence.b
    if a.road and b.road and a.road.key != b.road.key:
        directions = [DIRECTIONS.keys() & road.key.split() for road in (a.road, b.road)]
        short, long = sorted((a.road.core, b.road.core), key=len)
        # A street with no type runs on into its town, which `unshared_towns` looks at.
        is_same = is_same_latin_street(a.road, b.road) or (long.startswith(f"{short} ") and (a.names or b.names))
        if directions[0] != directions[1] or not is_same:
            yield Leftover(a.road.text, b.road.text)
    if any(towns := unshared_towns(a, b)):
        yield Leftover(*towns)


def _in_chinese(evidence: Evidence) -> Iterator[Leftover]:
    a, b = addresses = evidence.a, evidence.b
    if a.town and b.town and not is_same_name(a.town, b.town, addresses):
        yield Leftover(a.town.text, b.town.text, True)
    is_one_road = a.road == b.road or share_a_road(a, b)
    if a.road and b.road and not is_one_road:
        yield Leftover(a.road.text, b.road.text, not may_be_two_slips(a.road, b.road))
    at_one_number = bool(a.road and is_one_road) and evidence.number == SAME
    twins = _twins(evidence, at_one_number)
    yield from _names(evidence, twins, at_one_number)
    if not at_one_number:
        yield from _street_left_out(evidence, twins)
        if not _is_in_one_area(evidence, twins, is_one_road):
            yield Leftover(_area_text(a), _area_text(b))
    if a.directions != b.directions and (
        (a.directions and b.directions) or not (at_one_number or SAME in evidence.inner)
    ):
        yield Leftover(a.directions, b.directions)
    if a.gate != b.gate:
        yield Leftover(a.gate, b.gate)
    if evidence.differs_in_position:
        yield Leftover(a.near, b.near)
    if a.sequence == b.sequence and a.stated_roles != b.stated_roles and roles_clash(a, b):
        yield Leftover(a.rest, b.rest, True)


def share_a_road(a: Address, b: Address) -> bool:
    """A house number is on one road. Without one, an address may name the roads around it in any order."""
    ours, theirs = (address.roads[:1] if a.number and b.number else address.roads for address in (a, b))
    return any(is_same_name(one, other, (a, b)) for one in ours for other in theirs)


def _twins(evidence: Evidence, at_one_number: bool) -> list[tuple[Name, Name]]:
    a, b = evidence.a, evidence.b
    if a.names == b.names:
        return list(zip(a.names, b.names, strict=True))
    pairs = [(one, other) for one in a.names for other in b.names]
    if pairs and len(a.names) + len(b.names) > 2:  # perhaps only cut differently
        one, other = (name_of(_joined(names), names[-1].kind) for names in (a.names, b.names))
        if is_same_name(one, other, (a, b), at_one_number=at_one_number):
            return pairs
    return [pair for pair in pairs if is_same_name(*pair, (a, b), at_one_number=at_one_number)]


def _joined(names: Sequence[Name]) -> str:
    return "".join([name.text for name in names])


def _names(evidence: Evidence, twins: Sequence[tuple[Name, Name]], at_one_number: bool) -> Iterator[Leftover]:
    a, b = evidence.a, evidence.b
    if a.names == b.names and a.landmarks == b.landmarks:
        return
    has_room = evidence.inner[3] == SAME
    if at_one_number and names_only_the_site(evidence):
        return
    left = []
    for side, (one, other) in enumerate(((a, b), (b, a))):
        shared = [twin[side] for twin in twins]
        unshared = (name for name in one.names if name not in shared)
        left.append(
            [name for name in unshared if not _may_be_left_out(name, one, other, shared, at_one_number, has_room)]
        )
    if any(left):
        is_conflict = all(left) and not (len(left[0]) == len(left[1]) == 1 and may_be_two_slips(left[0][0], left[1][0]))
        yield Leftover(_joined(left[0]), _joined(left[1]), is_conflict)
    elif (a.landmarks or b.landmarks) and any(
        (a.names.index(one) < a.landmarks) != (b.names.index(other) < b.landmarks) for one, other in twins
    ):
        yield Leftover(a.rest, b.rest, True)  # the shop opposite the bank is not the bank opposite the shop


def names_only_the_site(evidence: Evidence) -> bool:
    """Whether one adds just the name of an estate, between a house number and a building that both have."""
    bare, named = sorted((evidence.a, evidence.b), key=lambda address: len(address.names))
    if bare.names or len(named.names) != 1 or evidence.number != SAME or evidence.inner[0] != SAME:
        return False
    (name,) = named.names
    is_site = is_named_place(name) and not _PART_OF_A_SITE.search(name.text) and not name.text.endswith(("楼", "部"))
    return is_site and named.building in named.rest.partition(name.text)[2] and not _starts_with_a_position(name)


def _may_be_left_out(
    name: Name, own: Address, other: Address, shared: Sequence[Name], at_one_number: bool, has_room: bool
) -> bool:
    """Whether a name adds nothing to what both addresses say."""
    places = [twin for twin in shared if Kind.VILLAGE < twin.kind < Kind.OCCUPANT]
    if _is_a_division_of(name, own) or _is_a_division_of(name, other):
        return True
    if any(len(name.core) > 1 and name.text in twin.text for twin in shared):  # said twice
        return True
    if name.kind >= Kind.TENANT:  # a firm in the room that both name
        is_firm = name.text.endswith(_FIRM_ENDINGS) and len(name.core) > 1 and not _starts_with_a_position(name)
        return is_firm and has_room and bool(at_one_number or places)
    position = own.rest.find(name.text)
    is_before_road = bool(at_one_number and own.road and position < own.rest.find(own.road.text))
    if name.kind <= Kind.VILLAGE:  # the surroundings
        if is_before_road or (at_one_number and name.text.endswith("店")):
            return True
        if places and position < own.rest.find(places[-1].text):
            return True
    # A wider place, such as an industrial park, before the road or the place that both have in the same district.
    is_before_place = places and position < own.rest.find(places[0].text) and own.district and other.district
    if (is_before_road or is_before_place) and places and not _PART_OF_A_SITE.search(name.text):
        return len(other.names) == len(shared)
    # Whatever lies around one shop at one house number, it is that shop.
    last = own.names[-1]
    is_same_shop = last in shared and last.kind in (Kind.TENANT, Kind.OCCUPANT) and len(last.core) > 2
    if at_one_number and is_same_shop and not _starts_with_a_position(name):
        return True
    names_the_number = at_one_number and name == own.names[-1 - (own.names[-1].kind == Kind.OCCUPANT)] and not places
    is_whole_site = len(name.core) > 1 and not _PART_OF_A_SITE.search(name.text) and not _starts_with_a_position(name)
    return names_the_number and is_whole_site and not any(theirs.kind == name.kind for theirs in other.names)


def _is_a_division_of(name: Name, address: Address) -> bool:
    """A short name that comes late in an address is read as a place: 福田市场8562 义乌."""
    divisions = [division for division in (*address.area.names, *address.former) if division]
    return any(name.text in (division, stem(division)) for division in divisions)


def _starts_with_a_position(name: Name) -> bool:
    """左户青禾公司 does. 上海青禾公司 and 中兴大厦 do not, so it takes two such characters, or one and no name."""
    return len(TELLS_DOORS.findall(name.key[:2])) > (1 if len(name.core) > 1 else 0) or name.text[:1] in "左右对隔"


def _street_left_out(evidence: Evidence, twins: Sequence[tuple[Name, Name]]) -> Iterator[Leftover]:
    """A named place may go without its road and number. A village may not, nor a place that the road runs through."""
    streets = [(address.road.text if address.road else "") + address.number for address in (evidence.a, evidence.b)]
    lacks_number = bool(evidence.a.number) != bool(evidence.b.number) and evidence.number != SAME
    if not lacks_number and bool(evidence.a.road) == bool(evidence.b.road):
        return
    side = int(bool(evidence.b.number if lacks_number else evidence.b.road))
    own = (evidence.a, evidence.b)[side]
    least = Kind.VILLAGE if evidence.inner[0] == SAME and not own.number else Kind.PREMISES
    places = [twin[side] for twin in twins if least <= twin[side].kind < Kind.OCCUPANT]
    is_outside = places and own.road and own.rest.find(own.road.text) < own.rest.rfind(places[-1].text)
    if not (is_outside or (places and (SAME in evidence.inner or not own.number))):
        yield Leftover(streets[0], streets[1])


def _is_in_one_area(evidence: Evidence, twins: Sequence[tuple[Name, Name]], is_one_road: bool) -> bool:
    """Nearly every town has a 阳光小区, so something has to say that both mean the same one."""
    a, b = evidence.a, evidence.b
    if evidence.town == SAME or (a.road and is_one_road) or evidence.is_one_of_a_kind:
        return True
    agreeing = (*evidence.inner, evidence.sections).count(SAME)
    if a.area.key == b.area.key:
        is_one_fuller = a.road or b.road or a.directions or b.directions or evidence.only_a or evidence.only_b
        return bool(a.area.candidates) or (not (a.town or b.town) and (agreeing > 1 or not is_one_fuller))
    names_others_area = any(_is_a_division_of(name, other) for one, other in ((a, b), (b, a)) for name in one.names)
    if names_others_area or (a.area.levels[DISTRICT] and b.area.levels[DISTRICT]):
        return True
    if a.area.levels[CITY] and b.area.levels[CITY]:
        # A chain has many shops in a city, and a city many villages of one name.
        return bool(agreeing) or any(twin.kind in (Kind.PREMISES, Kind.OTHER) for twin in evidence.twins)
    wider, narrower = sorted((a, b), key=lambda address: sum(map(bool, address.area.levels)))
    if wider.town or evidence.inner[0] != SAME:
        return False
    # One names no city. The rest has to make up for that, or else hold nothing that could lie elsewhere.
    says_nothing_else = not wider.road and all(name in chain(*twins) for name in wider.names)
    return agreeing > 1 or narrower.divisions_written > 1 or says_nothing_else


def _area_text(address: Address) -> str:
    return address.standard.removesuffix(address.rest) + (address.town.text if address.town else "")
