"""Two addresses compared part by part. It draws no conclusion, and is the same whichever comes first."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

from inference.matching.comparing import likeness
from inference.matching.comparing.likeness import LIKELY, RELATED, SURE
from inference.matching.comparing.overlap import innermost
from inference.matching.parsing.address import INNER, Address, Name
from inference.matching.parsing.words import Kind


class Part(IntEnum):
    ABSENT = 0
    # Only one address has it.
    MISSING = 1
    SAME = 2
    DIFFERENT = 3


ABSENT, MISSING, SAME, DIFFERENT = Part


def compared(a: object, b: object) -> Part:
    if a and b:
        return SAME if a == b else DIFFERENT
    return MISSING if a or b else ABSENT


class Twin(NamedTuple):
    """A name of each address, and how alike they are."""

    likeness: float
    a: Name
    b: Name

    @property
    def kind(self) -> Kind:
        """An unknown ending, or a place after the room number, says nothing against the other's kind."""
        return (
            min(self.a.kind, self.b.kind)
            if max(self.a.kind, self.b.kind) >= Kind.OTHER
            else max(self.a.kind, self.b.kind)
        )


class Evidence:
    __slots__ = (
        *("a", "b", "area", "area_doubt", "town", "road", "any_road", "number", "sections"),
        *("inner", "twins", "only_a", "only_b"),
    )

    def __init__(self, a: Address, b: Address) -> None:
        self.a, self.b = a, b
        # The level at which the divisions differ: those that are written, and those that are only suggested.
        self.area = None if a.stated is b.stated else a.stated.conflict(b.stated)
        self.area_doubt = None if a.area is b.area else a.area.conflict(b.area)
        if a.town and b.town:
            self.town = SAME if a.town.sound == b.town.sound else DIFFERENT
        else:
            self.town = MISSING if a.town or b.town else ABSENT
        self._compare_roads()
        self._compare_numbers()
        self._compare_names()
        self.sections = _compare_sections(a.sections, b.sections) if a.sections or b.sections else ABSENT

    def _compare_roads(self) -> None:
        """Compare the roads.

        `road` is the likeness of the roads that the numbers are on, and `any_road` the best of any two.
        """
        a, b = self.a, self.b
        self.road: float = 0
        self.any_road: float = 0
        if a.road and b.road:
            alike = likeness.of_latin_streets if a.is_latin else likeness.of_roads
            self.road = self.any_road = alike(a.road, b.road)
            if self.road < 1 and (a.side_roads or b.side_roads):
                self.any_road = max(alike(one, other) for one in a.roads for other in b.roads)
                if not (a.number or b.number):
                    self.road = self.any_road

    def _compare_numbers(self) -> None:
        a, b = self.a, self.b
        self.number = compared(a.number, b.number)
        if not (a.sequence or b.sequence or a.extra or b.extra):
            self.inner: tuple[Part, ...] = _NONE
            return
        self.inner = (
            *(compared(a.building, b.building), compared(a.unit, b.unit), compared(a.floor, b.floor)),
            *(compared(a.room, b.room), compared(a.extra, b.extra)),
        )
        # 3-2-501 does not say what its numbers are, so they agree with any that come in the same order.
        if (a.has_guessed_roles or b.has_guessed_roles) and not roles_clash(a, b):
            if a.sequence == b.sequence and self.number != DIFFERENT:
                self.inner = self._all_same()
            elif self.number != SAME and a.all_numbers == b.all_numbers:
                self.number, self.inner = SAME, self._all_same()

    @property
    def labelled(self) -> Address:
        """The one that says more plainly what its numbers are."""
        return min(
            self.a,
            self.b,
            key=lambda address: (
                address.has_guessed_roles,
                address.building,
                address.unit,
                address.floor,
                address.room,
            ),
        )

    @property
    def ends_at_one_place(self) -> bool:
        """Whether the last name of both is the same place, and not something that it is near to."""
        a, b = self.a, self.b
        if a.is_latin or len(a.names) == a.landmarks or len(b.names) == b.landmarks:
            return False
        ends = innermost(a), innermost(b)
        if a.names[-1] != ends[0] and b.names[-1] != ends[1] and a.names[-1] != b.names[-1]:  # 青禾苑公寓, 青禾苑别墅
            return False
        return any(twin[1:] == ends and twin.likeness >= SURE and twin.kind > Kind.VILLAGE for twin in self.twins)

    @property
    def is_one_of_a_kind(self) -> bool:
        """No two companies may register one name, and two names together seldom repeat."""
        same = [twin for twin in self.twins if twin.a.key == twin.b.key and len(twin.a.core) > 1]
        return len(same) > 1 or any("有限" in twin.a.text and "有限" in twin.b.text for twin in same)

    @property
    def differs_in_position(self) -> bool:
        """青禾路18号附近青禾公寓 is 青禾公寓. What only one says of the way to a place changes nothing."""
        a, b = self.a, self.b
        return a.near != b.near and bool((a.near and b.near) or self.number != SAME or not self.ends_at_one_place)

    def _all_same(self) -> tuple[Part, ...]:
        labelled = self.labelled
        return (*(SAME if getattr(labelled, role) else ABSENT for role in INNER), ABSENT)

    def _compare_names(self) -> None:
        a, b = self.a, self.b
        self.twins: list[Twin] = []
        self.only_a: Sequence[Name] = a.names
        self.only_b: Sequence[Name] = b.names
        if not (a.names and b.names):
            return
        alike: Callable[[Name, Name], float] = likeness.of_latin_places if a.is_latin else likeness.of_places
        self.twins = [
            Twin(value, one, other) for one in a.names for other in b.names if (value := alike(one, other)) >= RELATED
        ]
        if len(a.names) != len(b.names) and not a.is_latin:
            self._compare_joined()
        if self.twins:
            self.only_a = [
                name for name in a.names if not any(t.a is name and t.likeness >= LIKELY for t in self.twins)
            ]
            self.only_b = [
                name for name in b.names if not any(t.b is name and t.likeness >= LIKELY for t in self.twins)
            ]

    def _compare_joined(self) -> None:
        """Compare names where one spelling is cut in two and the other is not."""
        a, b = self.a.names, self.b.names
        if "".join(name.sound for name in a) == "".join(name.sound for name in b):
            self.twins += [Twin(likeness.SOUNDS_THE_SAME, one, other) for one in a for other in b]
        elif len(a) == 1 or len(b) == 1:
            (whole,), cut = sorted((a, b), key=len)
            is_all_there = whole.key[-2:] == cut[-1].key[-2:] and all(name.key[0] in whole.key for name in cut)
            if is_all_there and likeness.abbreviates(whole.key, "".join(name.key for name in cut)):
                self.twins += [Twin(likeness.ABBREVIATED, one, other) for one in a for other in b]


_NONE = (ABSENT,) * 5


def roles_clash(a: Address, b: Address) -> bool:
    """Whether two addresses give one number different roles, as in 3栋501 and 3单元501. 号 is anything but a floor."""
    stated = ({one, other} for one, other in zip(a.stated_roles[::-1], b.stated_roles[::-1], strict=False))
    return any(len(two) == 2 and "" not in two and ("号" not in two or "floor" in two) for two in stated)


def _compare_sections(a: Sequence[tuple[str, str]], b: Sequence[tuple[str, str]]) -> Part:
    if a == b:
        return SAME
    only_a, only_b = set(a) - set(b), set(b) - set(a)
    return DIFFERENT if {kind for kind, _ in only_a} & {kind for kind, _ in only_b} else MISSING
