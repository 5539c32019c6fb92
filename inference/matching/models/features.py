"""A pair of addresses as numbers, for a trained model.

A stored model asks for its features by name, so a feature that has been released keeps its name and its meaning.
Unlike the rules, they tell the first address from the second: one is often as typed, and the other from a map.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq, Postfix

from inference.matching.comparing import door, likeness, place
from inference.matching.comparing.accounting import leftovers
from inference.matching.comparing.evidence import Evidence, compared
from inference.matching.comparing.overlap import cores, coverage, innermost, longest_run, without_asides
from inference.matching.models.text_features import text_features
from inference.matching.parsing.address import INNER, Address, Name
from inference.matching.parsing.doors import has_door
from inference.matching.parsing.sounds import sound
from inference.matching.parsing.words import Kind

NOT_APPLICABLE = -1
_NUMBER = re.compile("[0-9]+")


class Rarity:
    """How telling each pair of characters is, from how many of the training addresses have it."""

    def __init__(self, counts: Mapping[str, int], total: int) -> None:
        self.counts, self.total = counts, total
        self._weights = {pair: math.log((total + 3) / count) for pair, count in counts.items()}
        self._rarest = math.log(total + 3) - math.log(2)

    def weigh(self, pairs: set[str]) -> float:
        return math.fsum([self._weights.get(pair, self._rarest) for pair in pairs])


def bigrams(text: str) -> set[str]:
    return {text[at : at + 2] for at in range(len(text) - 1)}


def _distance(a: str, b: str) -> float:
    one, other = _NUMBER.search(a), _NUMBER.search(b)
    return math.log1p(abs(int(one[0][:9]) - int(other[0][:9]))) if one and other else NOT_APPLICABLE


def _shape(address: Address) -> Iterator[tuple[str, float]]:
    last, kinds = innermost(address), [name.kind for name in address.names]
    yield "length", len(address.rest)
    yield "divisions", sum(map(bool, address.stated.levels))
    yield "divisions_written", address.divisions_written
    yield "division_text", len(address.text) - len(address.rest)
    yield "roads", len(address.roads)
    yield "names", len(kinds)
    yield "name_length", len(cores(address.names))
    yield "last_kind", last.kind if last else NOT_APPLICABLE
    yield "last_length", len(last.core) if last else NOT_APPLICABLE
    yield "first_kind", kinds[0] if kinds else NOT_APPLICABLE
    yield "sections", len(address.sections)
    yield "extra", len(address.extra)
    yield "guessed", address.has_guessed_roles
    yield (
        "near",
        ("交叉" in address.near) + (2 if "米" in address.near else 0) + (4 if "附近" in address.near else 0)
        or (8 if address.near else 0),
    )
    yield "aside", "(" in address.rest
    yield "ends_in_number", bool(re.search("[0-9A-Z][号楼栋幢座]*$", address.rest))
    yield "directions", len(address.directions)
    yield "has_door", has_door(address)
    yield "unread", len(address.unread)
    yield "candidates", len(address.area.candidates)
    yield "district_alone", bool(address.district) and address.divisions_written == 1 and not address.road
    yield "building_value", int(address.building[:9]) if address.building.isdecimal() else NOT_APPLICABLE
    yield "number_length", len(address.number)
    yield "is_address", not address.fault
    for part in ("town", "number", *INNER, "gate"):
        yield part, bool(getattr(address, part))
    for kind in (Kind.ZONE, Kind.VILLAGE, Kind.PREMISES, Kind.TENANT, Kind.OTHER):
        yield kind.name.lower(), kinds.count(kind)


def _name_in(name: Name | None, other: Address, rarity: Rarity) -> Iterator[tuple[str, float]]:
    if not name:
        return
    pairs = bigrams(name.key)
    shared = pairs & bigrams(other.text.upper())
    yield "key", coverage(name.key, other.rest)
    yield "core", coverage(name.core, other.rest)
    yield "core_in_all", coverage(name.core, other.text)
    yield "characters", sum(char in other.rest for char in name.core) / max(len(name.core), 1)
    yield "sound", fuzz.partial_ratio(name.sound, sound(other.rest))
    yield "head", name.core[:2] in other.rest
    yield "tail", name.key[-2:] in other.rest
    yield "run", longest_run(name.key, other.rest)
    yield "shared_weight", rarity.weigh(shared)
    yield "own_weight", rarity.weigh(pairs - shared)
    alike = [likeness.of_places(name, theirs) for theirs in other.names]
    yield "twin", max(alike, default=NOT_APPLICABLE)
    yield "twin_from_end", alike[::-1].index(max(alike)) if alike else NOT_APPLICABLE
    at = other.rest.rfind(name.core[-2:]) if name.core else -1
    yield "text_after", len(other.rest) - at if at >= 0 else NOT_APPLICABLE


def _one_in_other(one: Address, other: Address, rarity: Rarity) -> Iterator[tuple[str, float]]:
    named = {"last": innermost(one), "first": next((name for name in one.names if name.kind > Kind.ZONE), None)}
    for role, name in named.items():
        yield from ((f"{role}_{feature}", value) for feature, value in _name_in(name, other, rarity))
    covered = [coverage(name.core, other.text) for name in one.names if name.core]
    yield "best_name", max(covered, default=NOT_APPLICABLE)
    yield "worst_name", min(covered, default=NOT_APPLICABLE)
    yield "names_found", sum(share > 0.7 for share in covered)
    yield "names_lacking", sum(share < 0.3 for share in covered)
    yield "text", coverage(one.rest, other.rest)
    bare = without_asides(one.rest)
    yield "bare_text", coverage(bare, other.rest)
    for count in (2, 4, 7):
        yield f"end_{count}", coverage(bare[-count:], other.rest)
    yield "start", coverage(one.text[:3], other.text)
    yield "aside_text", coverage(one.rest[one.rest.find("(") :], other.rest) if bare != one.rest else NOT_APPLICABLE
    yield "road", max((coverage(road.core, other.rest) for road in one.roads), default=NOT_APPLICABLE)
    yield "town", coverage(one.town.key, other.text) if one.town else NOT_APPLICABLE
    yield "district", coverage((one.district or "")[:2], other.text) if one.stated.candidates else NOT_APPLICABLE
    numbers = {*other.all_numbers, *other.extra, other.number, *(value for _, value in other.sections)}
    yield "number", one.number.split("-")[0] in numbers if one.number else NOT_APPLICABLE
    yield "building", one.building in numbers if one.building else NOT_APPLICABLE
    yield "building_is_number", bool(one.building) and one.building == other.number
    yield "numbers", len(set(one.all_numbers) - numbers)
    yield "sections", len(set(one.sections) - set(other.sections))
    pairs, theirs = bigrams(one.rest), bigrams(other.rest)
    unshared, shared = rarity.weigh(pairs - theirs), rarity.weigh(pairs & theirs)
    yield "own_weight", unshared
    yield "weight_share", shared / (unshared + shared or 1)


def _around_twins(one: Address, other: Address, twins: Sequence[Name]) -> Iterator[tuple[str, float]]:
    """What an address says before and after the names that both have."""
    names = "".join(name.core for name in one.names if name.kind > Kind.ZONE)
    found = {at + step for at in range(len(names) - 1) if names[at : at + 2] in other.text for step in (0, 1)}
    yield from (("found", len(found)), ("lacking", len(names) - len(found)))
    if found:
        yield from (("before", min(found)), ("after", len(names) - 1 - max(found)))
    yield (
        "wide_names",
        sum(len(name.core) > 1 and name.core in other.text for name in one.names if name.kind <= Kind.VILLAGE),
    )
    if twins:
        last = max(map(one.names.index, twins))
        yield from (("kind", one.names[last].kind), ("names_after", len(one.names) - 1 - last))
        if last < len(one.names) - 1:
            yield "kind_after", one.names[-1].kind
        bare = without_asides(one.rest)
        yield "number_after", bool(re.search("[0-9A-Z]", bare[max(bare.rfind(name.core[-2:]) for name in twins) :]))


def _both(evidence: Evidence, rarity: Rarity) -> Iterator[tuple[str, float]]:
    a, b = evidence.a, evidence.b
    at_door, at_place = door.judge(evidence), place.judge(evidence)
    yield from (("door_score", at_door.score), ("door_conflict", at_door.has_conflict))
    yield from (("place_score", at_place.score), ("place_conflict", at_place.has_conflict))
    yield from (("one_place", evidence.ends_at_one_place), ("one_of_a_kind", evidence.is_one_of_a_kind))
    yield "leftovers", sum(len(left.a) + len(left.b) for left in leftovers(evidence))
    yield "area_conflict", NOT_APPLICABLE if evidence.area is None else evidence.area
    yield "area_doubt", NOT_APPLICABLE if evidence.area_doubt is None else evidence.area_doubt
    yield (
        "area_shared",
        sum(not ours.isdisjoint(theirs) for ours, theirs in zip(a.area.levels, b.area.levels, strict=True)),
    )
    yield "road", evidence.road if a.road and b.road else NOT_APPLICABLE
    yield "any_road", evidence.any_road if a.road and b.road else NOT_APPLICABLE
    for part in ("town", "number", "sections"):
        yield part, getattr(evidence, part)
    yield from zip((*INNER, "extra"), evidence.inner, strict=True)
    yield "gate", compared(a.gate, b.gate)
    yield "number_distance", _distance(a.number, b.number)
    yield "building_distance", _distance(a.building, b.building)
    best = max(evidence.twins, key=lambda twin: (twin.likeness, len(twin.a.core)), default=None)
    yield "twins", len(evidence.twins)
    if best:
        yield from (
            ("twin", best.likeness),
            ("twin_kind", best.kind),
            ("twin_length", min(len(best.a.core), len(best.b.core))),
        )
    yield from (("only_a", len(evidence.only_a)), ("only_b", len(evidence.only_b)))
    lasts = innermost(a), innermost(b)
    if lasts[0] and lasts[1]:
        yield "lasts", likeness.of_places(lasts[0], lasts[1])
        yield "lasts_ratio", fuzz.ratio(lasts[0].key, lasts[1].key)
        yield "lasts_core_ratio", fuzz.ratio(lasts[0].core, lasts[1].core)
        yield "lasts_sound_ratio", fuzz.ratio(sound(lasts[0].core), sound(lasts[1].core))
        yield "lasts_ending", Postfix.similarity(lasts[0].text, lasts[1].text)
    names = cores(a.names), cores(b.names)
    yield "name_run", longest_run(names[0].replace(" ", "|"), names[1])
    yield "name_weight", rarity.weigh(bigrams(names[0].replace(" ", "|")) & bigrams(names[1]))
    yield "run", longest_run(a.rest, b.rest)
    yield "subsequence", LCSseq.similarity(a.rest, b.rest)
    yield "ratio", fuzz.ratio(a.rest, b.rest)
    yield "partial_ratio", fuzz.partial_ratio(a.rest, b.rest)
    yield "ending", Postfix.similarity(a.rest, b.rest)
    shared = bigrams(a.rest) & bigrams(b.rest)
    yield "shared_weight", rarity.weigh(shared)
    yield "rarest_shared", max((rarity.weigh({pair}) for pair in shared), default=0)


def features(evidence: Evidence, rarity: Rarity) -> dict[str, float]:
    """A pair's features by name. One that is left out does not apply."""
    a, b = evidence.a, evidence.b
    found = dict(_both(evidence, rarity))
    found.update(text_features(a, b))
    for side, one, other in (("a", a, b), ("b", b, a)):
        twins = [twin.a if side == "a" else twin.b for twin in evidence.twins if twin.likeness >= likeness.LIKELY]
        found.update({f"{side}_twins_{name}": value for name, value in _around_twins(one, other, twins)})
        found.update({f"{side}_{name}": value for name, value in _shape(one)})
        found.update({f"{side}_in_other_{name}": value for name, value in _one_in_other(one, other, rarity)})
    return found
