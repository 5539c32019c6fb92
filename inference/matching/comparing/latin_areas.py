"""Whether two addresses in Latin script may lie in different towns or states. Nearly every town has a Main Street."""

from functools import cache, lru_cache
from typing import NamedTuple

from babel import Locale
from rapidfuzz.distance import OSA

from inference.matching.parsing.address import Address
from inference.matching.parsing.latin import DIRECTIONS, STREET_TYPES, words_of
from inference.matching.parsing.normalise import fold

# By country, each after its postal abbreviation.
_STATES = {
    "US": """AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware,
    DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas,
    KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi,
    MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York,
    NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
    SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington,
    WV West Virginia, WI Wisconsin, WY Wyoming""",
    "CA": """AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick, NL Newfoundland, NS Nova Scotia,
    ON Ontario, PE Prince Edward Island, QC Quebec, SK Saskatchewan""",
    "AU": "NSW New South Wales, QLD Queensland, SA South Australia, TAS Tasmania, VIC Victoria, WA Western Australia",
}
_COUNTRIES = {"US": "US", "USA": "US", "U S A": "US", "UNITED STATES OF AMERICA": "US", "UK": "GB"}
_LONGEST_REGION = 4


class _Area(NamedTuple):
    # Whatever else stands between commas too, such as a firm.
    towns: tuple[str, ...]
    regions: frozenset[str]


@cache
def _regions() -> dict[str, set[str]]:
    """The states and countries, by each way to write them. A state stands for its country too."""
    countries = {" ".join(words_of(fold(name))): code for code, name in Locale("en").territories.items()}
    regions = {name: {f"country {code}"} for name, code in (countries | _COUNTRIES).items() if code.isalpha()}
    for country, states in _STATES.items():
        for code, name in (entry.split(maxsplit=1) for entry in states.split(",")):
            regions[" ".join(words_of(fold(name)))] = meaning = {code, f"country {country}"}
            regions[code] = regions.get(code, meaning) & meaning  # WA is in two countries
    return regions


@lru_cache(50_000)
def _area_of(names: tuple[str, ...]) -> _Area:
    towns: list[str] = []
    regions: set[str] = set()
    for name in names:
        words = name.split()
        # With no town before it, New York or Washington is one.
        fewest = 0 if towns or len(name) <= 3 else 1
        while size := _region_at_end(words, fewest):
            regions |= _regions()[" ".join(words[-size:])]
            del words[-size:]
        if words:
            towns.append(" ".join(words))
    return _Area(tuple(towns), frozenset(regions))


def _region_at_end(words: list[str], fewest_left: int) -> int:
    """How many words it has."""
    sizes = range(min(_LONGEST_REGION, len(words) - fewest_left), 0, -1)
    return next((size for size in sizes if " ".join(words[-size:]) in _regions()), 0)


def _names(address: Address, other: Address) -> tuple[str, ...]:
    """The names of an address's area, with the end of its street where that has no type and runs into the town."""
    names = tuple(name.key for name in address.names)
    if not (address.road and other.road) or not STREET_TYPES.keys().isdisjoint(address.road.key.split()[1:]):
        return names
    others = other.road.key.split()
    words = [word for word in address.road.key.split() if word not in DIRECTIONS or word in others]
    # Its first word is the street's name, however it is spelt.
    shared = next((at for at in range(1, len(words)) if words[at] not in others), len(words))
    return (" ".join(words[shared:]), *names) if words[shared:] else names


def unshared_towns(a: Address, b: Address) -> tuple[str, str]:
    """Where both name a town, any further name of one. It may be a wing of the house as well as a suburb."""
    one, other = _area_of(_names(a, b)).towns, _area_of(_names(b, a)).towns
    if len(one) == len(other) or not (one and other) or " ".join(one) == " ".join(other):
        return "", ""
    return ", ".join(name for name in one if name not in other), ", ".join(name for name in other if name not in one)


def may_lie_apart(a: Address, b: Address) -> bool:
    """Whether two addresses may be in different towns or states.

    One may leave out the town, the state or the country. What both name has to be the same, word for word.
    """
    one, other = _area_of(_names(a, b)), _area_of(_names(b, a))
    if one == other:
        return False
    # Charleston and Charlestown are two towns, so a misspelling takes the postcode to vouch for it.
    edits = 1 if a.postcode and a.postcode == b.postcode else 0
    are_one = OSA.distance("".join(one.towns).replace(" ", ""), "".join(other.towns).replace(" ", "")) <= edits
    return all(
        not ((are_one or set(ours.towns) <= set(theirs.towns)) and ours.regions <= theirs.regions)
        for ours, theirs in ((one, other), (other, one))
    )
