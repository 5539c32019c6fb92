"""Which divisions an address may lie in, narrowed a name at a time."""

from dataclasses import dataclass
from functools import lru_cache

from inference.matching.parsing.gazetteer import DISTRICT, LEVELS, Division, gazetteer, town_stem


@dataclass(frozen=True, eq=False, slots=True)
class Area:
    """More than one candidate means that a name is ambiguous, and none that nothing is known."""

    candidates: tuple[Division, ...] = ()
    # For each level down to districts, where the candidates lie. It is empty unless they all say.
    levels: tuple[frozenset[Division], ...] = (frozenset(),) * 3
    # For each level, the name if they all have one. Of same-named districts it is known, though the city is not.
    names: tuple[str | None, ...] = (None,) * 3
    key: str = ""

    def conflict(self, other: "Area") -> int | None:
        """The highest level at which no candidates agree."""
        for level, (ours, theirs) in enumerate(zip(self.levels, other.levels, strict=True)):
            if ours and theirs and ours.isdisjoint(theirs) and all(theirs.isdisjoint(one.kin) for one in ours):
                return level
        return None


ANYWHERE = Area()


@lru_cache(50_000)
def area_of(candidates: tuple[Division, ...]) -> Area:
    levels = ([candidate.line[level] for candidate in candidates] for level in LEVELS)
    known = tuple(frozenset(filter(None, level)) if all(level) else frozenset() for level in levels)
    names = tuple(
        names.pop() if len(names) == 1 else None for names in ({one.name for one in level} for level in known)
    )
    return Area(candidates, known, names, " ".join(sorted(candidate.full_name for candidate in candidates)))


def _deeper(one: Division, other: Division) -> Division | None:
    """The one that lies within the other."""
    high, low = (one, other) if one.level <= other.level else (other, one)
    return low if low.line[high.level] is high else None


def within(area: Area, divisions: tuple[Division, ...]) -> tuple[Division, ...]:
    if not area.candidates:
        return divisions
    found = (_deeper(one, other) for one in area.candidates for other in divisions)
    return tuple(dict.fromkeys(filter(None, found)))


@lru_cache(100_000)
def narrowed_by(area: Area, name: str) -> tuple[Area, bool] | None:
    """The area with a name added, and whether the name is a former one. None if it does not fit."""
    entry = gazetteer().names[name]
    # 吉林 is the province the first time, and the city the second.
    named = {division for candidate in area.candidates for division in candidate.line}
    for is_former in (False, True):
        meant = [
            division
            for division in entry.divisions
            if (division in entry.formerly) == is_former and within(area, (division,))
        ]
        if new := [division for division in meant if division not in named]:
            top = min(division.level for division in new)
            # 朝阳 alone is a city or a district, and they are far apart. 长沙 is the city, with its county inside.
            kept = [
                division
                for division in new
                if division.level == top or not any(_deeper(division, high) for high in new if high.level == top)
            ]
            is_repeat = len(new) < len(meant) and (entry.has_ending or top == DISTRICT)
            return (area if is_repeat else area_of(within(area, tuple(kept)))), is_former
        if meant:
            return area, is_former
    return None


@lru_cache(100_000)
def with_town(area: Area, name: str) -> tuple[Area, str] | None:
    """The area around a town in it, and the town's current name."""
    listed = gazetteer().towns
    # 西乡 is no township, but short for 西乡街道.
    towns = [town for stem in dict.fromkeys((town_stem(name), name)) for town in listed.get(stem, ())]
    fitting = [(town, parent) for town, parent in towns if within(area, (parent,)) and not _is_wider(parent, area)]
    fitting = [town for town in fitting if town[0] == name] or (fitting if area.candidates else [])
    return (area_of(tuple(dict.fromkeys(parent for _, parent in fitting))), fitting[0][0]) if fitting else None


def _is_wider(division: Division, area: Area) -> bool:
    """A town that the list puts straight under a city is not known to be in one of its districts."""
    return division.level < DISTRICT and bool(area.levels[DISTRICT])
