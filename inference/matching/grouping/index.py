"""Finding the few addresses that one could match, without looking at the rest.

Two addresses are candidates when they share a key: a road or a piece of a name, together with the numbers that would
have to agree. The numbers are what keeps an estate of 300,000 flats from being one block.
"""

import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from inference.matching.parsing.address import Address
from inference.matching.parsing.gazetteer import DISTRICT
from inference.matching.parsing.sounds import sound
from inference.matching.parsing.words import Kind

# In a block larger than this, such as every 人民路1号, an address meets only this many neighbours on each side: once in
# the order of their divisions, and once in the order of the rest.
_WINDOW = 8
Numbers = tuple[str, ...]


def _inner_numbers(address: Address, level: str) -> set[Numbers]:
    if level != "door":
        return {tuple(address.building.split("-")) if address.building else ()}
    found = {address.sequence}
    if address.floor and address.room:
        found.add(tuple(part for part in (address.building, address.unit, address.room) if part))
    return found


def _keys(address: Address, inner: Numbers) -> Iterator[str]:
    house = tuple(address.number.split("-")) if address.number else ()
    names = [name for name in address.names if Kind.ZONE < name.kind < Kind.OCCUPANT and not address.is_latin]
    if address.road and (house or not names):
        numbers, core = house + inner, address.road.core or address.road.key
        tail = " ".join((*numbers[:2], *numbers[2:][-1:]))
        if address.is_latin:
            words = core.split()
            yield from (f"r{words[0][:3]}|{tail}", f"e{words[-1][-4:]}|{tail}")
        else:
            yield f"r{sound(core)}|{tail}"
            if house and (district := address.area.names[DISTRICT]):  # for a wrong character
                yield from (f"{district}{end}{core[end]}|{tail}" for end in (0, -1))
            yield from (f"r{sound(road.core)}|{tail}" for road in address.side_roads if not house)
    elif not names:
        wide = address.names[-1].sound if address.names else address.town.sound if address.town else address.district
        yield f"w{wide or address.area.key}|{house}{inner}"
    numbers = inner if address.road else house + inner
    tail = " ".join((*numbers[:1], *numbers[1:][-1:]))
    for name in names[-3:]:
        core = name.core if len(name.core) > 1 else name.key
        yield from (f"n{sound(core[:2])}|{tail}", f"n{sound(core[-2:])}|{tail}")
        if len(core) > 2:
            yield f"a{core[0]}{core[-1]}|{tail}"  # for an abbreviation
        if house and not address.road and inner:
            yield f"n{sound(core[:2])}|{' '.join((*inner[:1], *inner[1:][-1:]))}"


def _hashed(address: Address, variants: set[Numbers]) -> set[int]:
    """The same in every process, so that a job can be resumed. A collision costs only a comparison."""
    return {zlib.crc32(key.encode("utf-8", "replace")) for inner in variants for key in _keys(address, inner)}


def keys_of(address: Address, level: str) -> set[int]:
    """Two addresses that may be the same share one of these."""
    return _hashed(address, _inner_numbers(address, level))


def _sorted_entries(addresses: Sequence[Address], level: str) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Keys in order, and beside each the number of its address."""
    entries = array("Q")
    for number, address in enumerate(addresses):
        entries.extend([key << 32 | number for key in keys_of(address, level)])
    ordered = np.sort(np.frombuffer(entries, np.uint64))
    return (ordered >> np.uint64(32)).astype(np.uint32), (ordered & np.uint64(2**32 - 1)).astype(np.int64)


def _local_order(address: Address) -> tuple[Numbers, str, list[str], str, str]:
    """A sort key from the inside out, since it is the outer parts that get left off."""
    names = [name.sound for name in reversed(address.names) if name.kind < Kind.OCCUPANT]
    return address.sequence, address.section_text, names, address.number, address.road.sound if address.road else ""


def candidate_pairs(addresses: Sequence[Address], level: str) -> NDArray[np.int64]:
    """Rows of two numbers, the lower first, in order. `addresses` are in the order of their signatures."""
    keys, numbers = _sorted_entries(addresses, level)
    starts = np.flatnonzero(np.diff(keys, prepend=~keys[:1]))
    sizes = np.diff(starts, append=len(keys))
    orders = [(keys, numbers)]
    is_crowded = np.repeat(sizes > _WINDOW + 1, sizes)
    if is_crowded.any():
        crowd = sorted(np.unique(numbers[is_crowded]).tolist(), key=lambda number: _local_order(addresses[number]))
        ranks = np.zeros(len(addresses), np.int64)
        ranks[crowd] = np.arange(len(crowd))
        order = np.lexsort((ranks[numbers[is_crowded]], keys[is_crowded]))
        orders.append((keys[is_crowded][order], numbers[is_crowded][order]))
    pairs = np.empty(0, np.int64)
    for own_keys, own_numbers in orders:
        for step in range(1, _WINDOW + 1):
            is_near = own_keys[step:] == own_keys[:-step]
            one, other = own_numbers[step:][is_near], own_numbers[:-step][is_near]
            pairs = np.union1d(pairs, np.minimum(one, other) << 32 | np.maximum(one, other))
    return np.stack((pairs >> 32, pairs & 2**32 - 1), axis=1)


class ReferenceIndex:
    """A master list, in the order of its signatures, to look addresses up in."""

    def __init__(self, references: Sequence[Address], level: str) -> None:
        self._references, self._level = references, level
        self._keys, self._numbers = _sorted_entries(references, level)
        self._crowds: dict[int, list[int]] = {}

    def candidates(self, address: Address) -> list[int]:
        """The references that could be the same as an address, or could contain it: its building, or its estate."""
        variants = _inner_numbers(address, self._level)
        variants |= {inner[:length] for inner in variants for length in range(len(inner))}
        keys = np.array(sorted(_hashed(address, variants)), np.uint32)
        found: set[int] = set()
        for start, end in zip(self._keys.searchsorted(keys), self._keys.searchsorted(keys, "right"), strict=True):
            block = self._numbers[start:end]
            found.update(block.tolist() if end - start <= 3 * _WINDOW else self._nearest(address, block, start))
        return sorted(found)

    def _nearest(self, address: Address, block: NDArray[np.int64], first: int) -> list[int]:
        """The members of a crowded block that lie around the address, by each of the two orders."""
        if first not in self._crowds:
            self._crowds[first] = sorted(block.tolist(), key=lambda number: _local_order(self._references[number]))
        crowd, level = self._crowds[first], self._level
        at = bisect_left(
            block, address.signature(level), key=lambda reference: self._references[reference].signature(level)
        )
        local = bisect_left(
            crowd, _local_order(address), key=lambda reference: _local_order(self._references[reference])
        )
        return [*block[max(at - _WINDOW, 0) : at + _WINDOW].tolist(), *crowd[max(local - _WINDOW, 0) : local + _WINDOW]]
