"""An address in parts."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from inference.matching.parsing.area import ANYWHERE, Area
from inference.matching.parsing.gazetteer import CITY, DISTRICT, PROVINCE, gazetteer, town_stem
from inference.matching.parsing.numerals import in_digits
from inference.matching.parsing.sounds import sound
from inference.matching.parsing.words import COMMON, OPTIONAL_ENDING, ROAD_ENDING, Kind

# The numbers within a place, from the outside in.
INNER = ("building", "unit", "floor", "room")


class Name(NamedTuple):
    text: str
    kind: Kind
    # The same for the usual ways to write it.
    key: str
    # What is left of the key without words that many names have.
    core: str
    sound: str


@lru_cache(200_000)
def name_of(text: str, kind: Kind) -> Name:
    key = text
    if kind == Kind.TOWN:
        key = town_stem(text)
    elif kind != Kind.ROAD:
        key = OPTIONAL_ENDING.sub("", OPTIONAL_ENDING.sub("", _without_divisions(text)))
    spoken, key = sound(key), in_digits(key)
    core = key.rstrip("路街道巷").removesuffix("大") if kind == Kind.ROAD else COMMON.sub("", key)
    return Name(text, kind, key, core, spoken if not any(map(str.isdigit, text)) else sound(key))


def _without_divisions(text: str) -> str:
    """A name without a division at its start. 杭州市青禾机械厂 is also written without its city. 杭州大厦 is not."""
    known = gazetteer()
    for length in known.lengths.get(text[:2], ()):
        entry, rest = known.names.get(text[:length]), text[length:]
        is_division = entry and (entry.has_ending or entry.divisions[0].level <= CITY)
        if is_division and len(COMMON.sub("", rest)) > 1 and not ROAD_ENDING.match(rest):
            return _without_divisions(rest)
    return text


@dataclass(slots=True)
class Address:
    """An address in parts. It is not changed once it is parsed, because it is shared through a cache."""

    # As it was given, and normalised without its divisions, recipient, phone and notes.
    text: str
    rest: str = ""
    # Why it cannot be matched.
    fault: str = ""
    is_latin: bool = False
    recipient: str = ""
    phone: str = ""
    stated: Area = ANYWHERE
    area: Area = ANYWHERE
    divisions_written: int = 0
    former: tuple[str, ...] = ()
    town: Name | None = None
    # The road that the number is on, and any others.
    road: Name | None = None
    side_roads: tuple[Name, ...] = ()
    number: str = ""
    names: tuple[Name, ...] = ()
    # Such as ("期", "2") or ("区", "东"), sorted.
    sections: tuple[tuple[str, str], ...] = ()
    building: str = ""
    unit: str = ""
    floor: str = ""
    room: str = ""
    # The numbers within the place as they were written, which is all that can be trusted of 3-2-501.
    sequence: tuple[str, ...] = ()
    # For each of those, the role that the text gives it, if it gives one. 号 and 之 leave it open, but rule some out.
    stated_roles: tuple[str, ...] = ()
    has_guessed_roles: bool = False
    # More numbers than there are roles for.
    extra: tuple[str, ...] = ()
    gate: str = ""
    # 对面, 东50米 or 交叉口.
    near: str = ""
    # How many of the names come before that, and so are only what it is near to.
    landmarks: int = 0
    # A landmark in brackets, by which to find it.
    directions: str = ""
    postcode: str = ""
    # Words and signs that belong to no other part. Another address has to have them too.
    unread: tuple[str, ...] = ()
    # Some of it is hidden, as in 青禾路***号.
    is_masked: bool = False
    # The name that an alias has replaced.
    alias: str = ""

    @property
    def roads(self) -> tuple[Name, ...]:
        return (self.road, *self.side_roads) if self.road else ()

    @property
    def all_numbers(self) -> tuple[str, ...]:
        return (*self.number.split("-"), *self.sequence) if self.number else self.sequence

    @property
    def section_text(self) -> str:
        return "".join([value + kind for kind, value in self.sections])

    @property
    def district(self) -> str | None:
        """A district that was shared out among several has no one current name, so it keeps its own."""
        is_shared_out = len(self.area.levels[DISTRICT]) > 1 and self.former
        return self.area.names[DISTRICT] or (self.former[-1] if is_shared_out else None)

    @property
    def adcode(self) -> str | None:
        """The code of the narrowest division that it is known to lie in."""
        known = [next(iter(level)) for level in self.area.levels if len(level) == 1]
        return known[-1].code if known else None

    @property
    def standard(self) -> str:
        """The address with its divisions in full, by their current names."""
        names = (self.area.names[PROVINCE], self.area.names[CITY], self.district)
        return "".join(dict.fromkeys(filter(None, names))) + self.rest

    @property
    def plain(self) -> str:
        """The address as it was written, unless that would show a recipient or a phone."""
        return self.standard if self.phone or self.recipient else " ".join(self.text.split())

    def signature(self, level: str) -> str:
        """Addresses with the same signature agree in every part that the level looks at."""
        names = [name.text for name in (self.town, self.road, *self.side_roads) if name]
        inner = [self.building]
        if level == "door":
            names += [name.text for name in self.names]
            roles = "".join([role[:1] or "?" for role in self.stated_roles])
            inner += (self.unit, self.floor, self.room, roles, *self.extra, "", *self.sequence, "", *self.unread)
        else:
            names += [name.text for name in self.names if name.kind != Kind.OCCUPANT]
        near = f"{self.landmarks}{self.near}" if self.near else ""
        others = (self.number, *map("".join, self.sections), self.gate, near + self.directions, self.postcode)
        stated = "" if self.stated is self.area else self.stated.key
        return "|".join((self.area.key, " ".join(names), *others, *inner, stated))

    def parts(self) -> dict[str, Any]:
        names = [name.text for name in self.names if name.kind != Kind.OCCUPANT]
        parts = {
            "province": self.area.names[PROVINCE],
            "city": self.area.names[CITY],
            "district": self.district,
            "town": self.town and self.town.text,
            "road": self.road and self.road.text,
            "number": self.number,
            "place": (" " if self.is_latin else "").join(names) + self.section_text,
            **{role: getattr(self, role) for role in INNER},
            "recipient": self.recipient,
            "phone": self.phone,
        }
        candidates = sorted(candidate.full_name for candidate in self.area.candidates)
        return {
            "address": self.text,
            **{name: value or None for name, value in parts.items()},
            "candidates": candidates if len(candidates) > 1 else [],
        }
