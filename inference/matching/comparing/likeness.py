"""How alike two names are, from 0 to 1."""

import re

from rapidfuzz.distance import OSA, Indel, LCSseq

from inference.matching.parsing.address import Name
from inference.matching.parsing.latin import DIRECTIONS, STREET_TYPES
from inference.matching.parsing.sounds import sound
from inference.matching.parsing.words import MARKERS, Kind

SOUNDS_THE_SAME = 0.95
# From here up two names are one, and from LIKELY up they may be.
SURE = 0.85
ABBREVIATED = 0.8
LIKELY = 0.7
RELATED = 0.5

_DIGITS = re.compile("[0-9]+")
# Endings that people mix up.
_HOMES = re.compile("(?:[花家佳嘉][园苑]|[苑园]|小区)$")
# How much it says that a name of so many characters is found in another. A longer one is sure.
_BY_LENGTH = {0: 0, 1: 0, 2: RELATED, 3: LIKELY, 4: 0.8}


def _are_neighbours(a: str, b: str) -> bool:
    """Whether two names are those of neighbours, such as 文一路 and 文二路, or 青禾东苑 and 青禾西苑."""
    if (numbers := _DIGITS.findall(a)) and (others := _DIGITS.findall(b)) and numbers != others:
        return True
    if len(a) != len(b):
        return False
    changed = [(one, other) for one, other in zip(a, b, strict=True) if one != other]
    return len(changed) == 1 and MARKERS.issuperset(changed[0])


def _typo(a: str, b: str) -> float:
    """The likeness of two names that may differ by a slip. One wrong character matters less in a longer name."""
    if OSA.distance(a, b, score_cutoff=1) > 1 or len(a) != len(b):
        return 0
    return _BY_LENGTH.get(len(a), SURE)


def abbreviates(short: str, long: str) -> bool:
    """Whether one name abbreviates another, as 市人社局 does 人力社保局."""
    short = short.lstrip("省市区县")
    return short[:1] == long[:1] and LCSseq.similarity(short, long) == len(short)


def of_roads(a: Name, b: Name) -> float:
    if a.key == b.key:
        return 1
    if _are_neighbours(a.key, b.key):
        return 0
    if a.sound == b.sound:
        return SOUNDS_THE_SAME
    short, long = (a, b) if (len(a.key), len(a.core)) < (len(b.key), len(b.core)) else (b, a)
    if len(short.key) > 2 and long.key.endswith(short.key):
        return 0.8
    if len(short.core) > 1 and short.core in (long.core, long.core.rstrip("东南西北中")):
        return LIKELY  # 青禾街 or 青禾东路 for 青禾路
    return _typo(a.core, b.core)


def of_places(a: Name, b: Name) -> float:
    if a.key == b.key:
        return 1
    if _are_neighbours(a.key, b.key):
        return RELATED if _DIGITS.sub("", a.core)[:2] == _DIGITS.sub("", b.core)[:2] and len(a.core) > 2 else 0
    if a.sound == b.sound:
        return SOUNDS_THE_SAME
    if set(a.key).isdisjoint(b.key):
        return 0
    short, long = (a, b) if (len(a.key), a.key) < (len(b.key), b.key) else (b, a)
    if short.key in long.key and (len(short.core) > 1 or len(short.key) > 3):
        before, _, after = long.key.partition(short.key)
        if not MARKERS.isdisjoint(before[-1:] + after[:1]) and len(before + after) < 3:
            return 0.6
        if len(before) > 6:
            return LIKELY if len(short.core) > 2 and not after else 0.6
        if not after:
            return SURE if len(short.core) > 1 and len(short.key) > 2 else LIKELY  # a brand or a district before it
        is_ending_only = long.core.endswith(short.core) and short.kind in (Kind.OTHER, Kind.OCCUPANT, long.kind)
        return SURE if is_ending_only and len(short.core) > 1 else 0.65
    if len(short.core) > 1 and sound(a.core) == sound(b.core):
        if _HOMES.sub("", a.text) == _HOMES.sub("", b.text):
            return 0.8
        return 0.75 if a.kind == b.kind or Kind.OTHER in (a.kind, b.kind) else 0.6
    if len(short.core) > 1 and abbreviates(short.key, long.key):
        return ABBREVIATED if len(short.key) > 3 else LIKELY
    if len(a.key) == len(b.key) and (typo := _typo(a.core, b.core)):
        return typo
    if len(short.core) > 1 and short.core in long.core:
        return 0.7 if len(short.core) > 2 else 0.6
    return 0.75 * Indel.normalized_similarity(a.core, b.core) if a.core and b.core else 0


def of_latin_streets(a: Name, b: Name) -> float:
    if a.key == b.key:
        return 1
    ours, theirs = a.key.split(), b.key.split()
    directions = [DIRECTIONS.keys() & words for words in (ours, theirs)]
    if all(directions) and directions[0] != directions[1]:
        return 0
    types = [STREET_TYPES.keys() & words for words in (ours, theirs)]
    most = LIKELY if all(types) and types[0].isdisjoint(types[1]) else SOUNDS_THE_SAME
    if a.sound == b.sound:
        return most
    short, long = sorted((a.core.split(), b.core.split()), key=len)
    if _DIGITS.findall(a.core) != _DIGITS.findall(b.core):
        return 0
    if len(short) < len(long) and (short == long[: len(short)] or short == long[-len(short) :]):
        return min(most, SURE if not all(types) else 0.8)  # a street with no type runs on into its town
    edits, length = OSA.distance(a.sound, b.sound), min(len(a.sound), len(b.sound))
    return min(most, SURE if edits == 1 and length > 5 else LIKELY if edits * 4 <= length else 0)


def of_latin_places(a: Name, b: Name) -> float:
    ours, theirs = set(a.key.split()), set(b.key.split())
    if a.key == b.key or ours <= theirs or theirs <= ours:
        return 1 if ours == theirs else SURE
    return float(Indel.normalized_similarity(a.key, b.key))
