"""Whether two addresses are the same delivery point."""

from inference.matching.comparing.accounting import names_only_the_site
from inference.matching.comparing.evidence import ABSENT, DIFFERENT, MISSING, SAME, Evidence, Part, compared
from inference.matching.comparing.latin_areas import may_lie_apart
from inference.matching.comparing.likeness import LIKELY, RELATED, SURE
from inference.matching.comparing.scores import Judgement
from inference.matching.parsing.gazetteer import CITY
from inference.matching.parsing.latin import DIRECTIONS
from inference.matching.parsing.words import Kind

# The most that a pair can score, for each thing that stands between it and certainty.
_UNRELATED = 0.2
_SAME_ROAD = 0.3
_SIBLINGS = 0.45
_CONTAINED = 0.55
_UNLIKELY = 0.62
_POSSIBLE = 0.72
_PROBABLE = 0.84
_PART_LEFT_OUT = 0.92
_CERTAIN = Judgement(1)


def judge(evidence: Evidence, inner: tuple[Part, ...] | None = None) -> Judgement:
    """The score of two addresses as delivery points.

    `inner` stands in for the comparison of building, unit, floor, room and further numbers.
    """
    if evidence.area is not None:
        # Nearer misses score a little more.
        return Judgement(0.05 * evidence.area + (0.1 if evidence.road > 0 else 0), True)
    if evidence.a.rest == evidence.b.rest and evidence.a.area.key == evidence.b.area.key:
        return _CERTAIN
    inner = evidence.inner if inner is None else inner
    site = _site(evidence, inner)
    if site.score < _SIBLINGS:
        return site
    limits = (site, _numbers(evidence, inner), _names(evidence, inner), _surroundings(evidence))
    return Judgement(min(limit.score for limit in limits), any(limit.has_conflict for limit in limits))


def _from_likeness(value: float, *, is_supported: bool = False) -> float:
    """The most that a pair can score, given the likeness of its names.

    A doubtful spelling is believed when the rest of the site agrees. A room is no help: all estates have them.
    """
    if value >= SURE:
        return value
    if value >= LIKELY and is_supported:
        return _PROBABLE
    return _POSSIBLE if value >= LIKELY or is_supported else _UNLIKELY


def _site(evidence: Evidence, inner: tuple[Part, ...]) -> Judgement:
    """Whether a road and number, or a name, puts them in one place."""
    a, b = evidence.a, evidence.b
    twins = [twin for twin in evidence.twins if Kind.ZONE < twin.kind < Kind.OCCUPANT and not a.is_latin]
    name = max((twin.likeness for twin in twins), default=0)
    is_named = any(twin.likeness >= LIKELY and twin.kind > Kind.VILLAGE for twin in twins)
    agreeing = inner.count(SAME)
    if a.road and b.road:
        if evidence.road >= RELATED and evidence.number == SAME:
            if evidence.road < LIKELY and name < LIKELY:
                return Judgement(_UNLIKELY if agreeing else _SAME_ROAD, True)
            return Judgement(_from_likeness(evidence.road, is_supported=name >= SURE and is_named))
        if evidence.any_road < LIKELY or (evidence.number != ABSENT and evidence.road < LIKELY):
            if name >= SURE and (is_named or evidence.any_road >= LIKELY):  # an estate may have gates on two roads
                may_be_one = agreeing or (is_named and evidence.number != DIFFERENT)
                return Judgement(_POSSIBLE if may_be_one else _CONTAINED, True)
            return Judgement(_UNRELATED + 0.1 * max(name, evidence.any_road), True)
    if evidence.number == DIFFERENT:
        is_one_place = name >= LIKELY or (evidence.road >= SURE and a.number.split("-")[0] == b.number.split("-")[0])
        return Judgement(_SIBLINGS if is_one_place else _SAME_ROAD if evidence.road else _UNRELATED, True)
    if name >= LIKELY or (name >= RELATED and agreeing > 1):
        return _named_site(evidence, name, is_named, agreeing)
    return _unnamed_site(evidence)


def _named_site(evidence: Evidence, name: float, is_named: bool, agreeing: int) -> Judgement:
    a, b = evidence.a, evidence.b
    limit = _from_likeness(name, is_supported=evidence.road >= SURE)
    lacks_road = bool(a.road) != bool(b.road)
    if evidence.number == MISSING and (not is_named or not (a if a.number else b).road):
        return Judgement(_CONTAINED)  # a house in a village
    if lacks_road or evidence.number == MISSING:
        # A chain has many shops, and a village many roads.
        is_unique = any(twin.kind in (Kind.PREMISES, Kind.OTHER) for twin in evidence.twins) or not lacks_road
        if is_unique or agreeing or evidence.is_one_of_a_kind:
            limit = min(limit, _PART_LEFT_OUT)
        else:
            limit = min(limit, _POSSIBLE if is_named or evidence.number == SAME else _CONTAINED)
    if lacks_road and not agreeing and evidence.town != SAME and not _are_near(evidence):
        # Only the name puts them near each other.
        limit = min(limit, _POSSIBLE if name >= SURE and not (evidence.only_a and evidence.only_b) else _SAME_ROAD)
    if a.road and b.road:
        limit = min(limit, _from_likeness(evidence.road, is_supported=True))
    return Judgement(limit)


def _are_near(evidence: Evidence) -> bool:
    a, b = evidence.a, evidence.b
    is_one_city = all(address.district or address.area.levels[CITY] for address in (a, b))
    return is_one_city or bool(a.area.candidates and a.area.key == b.area.key) or evidence.is_one_of_a_kind


def _unnamed_site(evidence: Evidence) -> Judgement:
    """The judgement of two sites that share no name.

    With no name or house number in common, one address must lie within the other.
    """
    a, b = evidence.a, evidence.b
    places = [[name for name in address.names if name.kind > Kind.ZONE and not a.is_latin] for address in (a, b)]
    has_zone = any(twin.likeness >= SURE for twin in evidence.twins) and not a.is_latin
    shares_ground = evidence.road >= LIKELY or has_zone
    specific = [
        bool(names or address.number or (address.road and not shares_ground))
        for address, names in zip((a, b), places, strict=True)
    ]
    if evidence.number == SAME and not any(places) and not (a.road or b.road):
        specific = [False, False]
    if all(specific):
        is_related = max((twin.likeness for twin in evidence.twins), default=0) >= 0.6
        return Judgement(_SIBLINGS if is_related else _SAME_ROAD if shares_ground else _UNRELATED, all(places))
    shares_ground |= evidence.town == SAME or bool(
        a.area.candidates and b.area.candidates and evidence.area_doubt is None
    )
    if not shares_ground or (not evidence.road and evidence.town == DIFFERENT):
        return Judgement(_UNRELATED, evidence.town == DIFFERENT)
    if any(specific):
        return Judgement(_SIBLINGS)
    if evidence.road >= LIKELY:
        return Judgement(min(_from_likeness(evidence.road), _PART_LEFT_OUT))
    is_one_wider = evidence.town == MISSING or (not a.town and a.area.key != b.area.key)
    if bool(a.names) != bool(b.names) or (is_one_wider and not has_zone):
        return Judgement(_SIBLINGS)
    return Judgement(_PART_LEFT_OUT) if has_zone or not a.names else Judgement(_SAME_ROAD, True)


def _numbers(evidence: Evidence, inner: tuple[Part, ...]) -> Judgement:
    a, b = evidence.a, evidence.b
    building, unit, floor, room, extra = inner
    gate = compared(a.gate, b.gate)
    if DIFFERENT in inner or DIFFERENT in (evidence.sections, gate):
        return Judgement(_SIBLINGS + 0.02 * inner.count(SAME), True)
    if room == MISSING or (MISSING in inner and room != SAME):
        return Judgement(_CONTAINED)
    # Room 501 says its floor, but many units have one.
    if MISSING in (building, unit, extra):
        return Judgement(_UNLIKELY if building == MISSING else _POSSIBLE)
    if floor == MISSING and not a.room.startswith(a.floor or b.floor):
        return Judgement(_POSSIBLE)
    if evidence.sections == MISSING:
        return Judgement(_POSSIBLE if SAME in inner or evidence.number == SAME else _CONTAINED)
    if gate == MISSING:
        return Judgement(_PROBABLE if SAME in inner else _CONTAINED)
    return Judgement(_PART_LEFT_OUT) if floor == MISSING else _CERTAIN


def _names(evidence: Evidence, inner: tuple[Part, ...]) -> Judgement:
    """What the names that have no twin leave open."""
    if evidence.a.is_latin:
        return _latin_names(evidence)
    if not (evidence.only_a or evidence.only_b):
        least = min((twin.likeness for twin in evidence.twins if twin.likeness >= LIKELY), default=1)
        return Judgement((1 + least) / 2)
    kinds = [{name.kind for name in names} for names in (evidence.only_a, evidence.only_b)]
    has_room = inner[3] == SAME
    narrow = [
        kind & ({Kind.PREMISES, Kind.OTHER} if has_room else {Kind.PREMISES, Kind.TENANT, Kind.OTHER}) for kind in kinds
    ]
    if all(narrow):
        is_related = any(twin.a in evidence.only_a and twin.b in evidence.only_b for twin in evidence.twins)
        if is_related and has_room and evidence.number == SAME:
            return Judgement(_POSSIBLE)
        return Judgement(_UNLIKELY if is_related or has_room else _SIBLINGS, True)
    if kinds[0] & kinds[1] & {Kind.VILLAGE, Kind.ZONE}:
        return Judgement(_POSSIBLE, True)
    if any(narrow) and not has_room and not _end_alike(evidence) and not names_only_the_site(evidence):
        # A tower's name only names its street number. A firm's is one of several there.
        shares_only_street = evidence.number == SAME and all(twin.kind <= Kind.VILLAGE for twin in evidence.twins)
        if not (shares_only_street and narrow[0] | narrow[1] == {Kind.PREMISES}):
            return Judgement(_POSSIBLE if SAME in inner or shares_only_street else _CONTAINED)
    return Judgement(_PROBABLE if any(narrow) else _PART_LEFT_OUT)


def _latin_names(evidence: Evidence) -> Judgement:
    a, b = evidence.a, evidence.b
    if may_lie_apart(a, b):
        return Judgement(_UNLIKELY, True)
    # The West of West Springfield is read as the street's, and N Main St may be another street than Main St.
    directions = [DIRECTIONS.keys() & (address.road.key.split() if address.road else ()) for address in (a, b)]
    if directions[0] != directions[1] and a.names and b.names:
        return Judgement(_POSSIBLE)
    return Judgement(_PART_LEFT_OUT) if evidence.only_a or evidence.only_b else _CERTAIN


def _end_alike(evidence: Evidence) -> bool:
    """Then what one of them adds is around the place, and not within it."""
    a, b = evidence.a.names[-1:], evidence.b.names[-1:]
    return any(
        (twin.a, twin.b) == (*a, *b) and twin.likeness >= SURE and twin.kind > Kind.VILLAGE for twin in evidence.twins
    )


def _surroundings(evidence: Evidence) -> Judgement:
    a, b = evidence.a, evidence.b
    if evidence.area_doubt is not None:
        return Judgement(_SAME_ROAD if evidence.area_doubt <= CITY and evidence.town == DIFFERENT else _UNLIKELY, True)
    if evidence.town == DIFFERENT or compared(a.postcode, b.postcode) == DIFFERENT:
        return Judgement(_UNLIKELY, True)
    if evidence.differs_in_position:
        return Judgement(_UNLIKELY, bool(a.near and b.near))
    has_other_roads = (
        a.side_roads and b.side_roads and {road.sound for road in a.roads} != {road.sound for road in b.roads}
    )
    if has_other_roads and evidence.number != SAME:
        return Judgement(_UNLIKELY if evidence.twins else _SAME_ROAD, True)
    if bool(a.side_roads) != bool(b.side_roads) and evidence.number != SAME and not evidence.twins:
        return Judgement(_CONTAINED)
    if bool(a.area.candidates) != bool(b.area.candidates):
        return Judgement(_PROBABLE)
    return _CERTAIN if a.area.key == b.area.key and evidence.town != MISSING else Judgement(_PART_LEFT_OUT)
