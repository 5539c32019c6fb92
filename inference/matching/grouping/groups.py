"""From scored pairs to groups, without letting a vague address chain two places together."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import DOUBTFUL
from inference.matching.grouping.distinct import distinct
from inference.matching.grouping.index import candidate_pairs
from inference.matching.matcher import Matcher, Scored
from inference.matching.parsing.address import Address
from inference.matching.partition import Partition

# How many of an address's matches, or of a group's members, are checked against each other.
_WITNESSES = 12
_BATCH = 500


class Edge(NamedTuple):
    a: int
    b: int
    score: float
    # True or False once a person has said whether they are the same.
    decision: bool | None = None


@dataclass
class Grouping:
    partition: Partition = field(default_factory=Partition)
    joined: list[Edge] = field(default_factory=list)
    # For a person to look at: those that score too low, and those that would have joined different places.
    doubtful: list[Edge] = field(default_factory=list)


def worth_comparing(
    addresses: Sequence[Address], pairs: Iterable[Sequence[int]]
) -> Iterator[tuple[int, int, Evidence]]:
    for one, other in pairs:
        a, b = addresses[one], addresses[other]
        if a.is_latin == b.is_latin and (a.stated is b.stated or a.stated.conflict(b.stated) is None):
            yield one, other, Evidence(a, b)


def batches(numbers: range) -> Iterator[range]:
    return (numbers[start : start + _BATCH] for start in range(0, len(numbers), _BATCH))


def likely_pairs(
    addresses: Sequence[Address], numbers: range, pairs: NDArray[np.int64], matcher: Matcher
) -> Iterator[tuple[int, int, Evidence, Scored]]:
    """The candidate `pairs` that start with one of `numbers` and may be the same."""
    start, end = (bisect_left(pairs[:, 0], number) for number in (numbers.start, numbers.stop))
    compared = list(worth_comparing(addresses, pairs[start:end].tolist()))
    scores = matcher.scores([evidence for *_, evidence in compared], both_ways=True)
    return ((*pair, scored) for pair, scored in zip(compared, scores, strict=True) if scored.score >= DOUBTFUL)


def group(edges: Iterable[Edge], threshold: float, conflict: Callable[[int, int], bool]) -> Grouping:
    grouping, rejected = Grouping(), defaultdict(set)
    sure: list[Edge] = []
    unsure: list[Edge] = []
    for edge in sorted(edges, key=lambda edge: (-edge.score, edge.a, edge.b)):
        if edge.decision:
            grouping.partition.join(edge.a, edge.b)
            grouping.joined.append(edge)
        elif edge.decision is False:
            rejected[edge.a].add(edge.b)
            rejected[edge.b].add(edge.a)
        else:
            (sure if edge.score >= threshold else unsure).append(edge)
    partition = grouping.partition

    def is_refused(edge: Edge) -> bool:
        one, other = sorted((partition.members(edge.a), partition.members(edge.b)), key=len)
        return any(partition.together(barred, other[0]) for member in one for barred in rejected.get(member, ()))

    direct = {(edge.a, edge.b) for edge in sure}

    def clash(a: int, b: int) -> bool:
        return (min(a, b), max(a, b)) not in direct and not partition.together(a, b) and conflict(a, b)

    def groups_clash(edge: Edge) -> bool:
        return any(clash(a, b) for a, b in product(*(partition.members(end)[:_WITNESSES] for end in edge[:2])))

    vague = _vague([*grouping.joined, *sure], clash)
    for edge in sure:
        if partition.together(edge.a, edge.b):
            grouping.joined.append(edge)
        elif edge.a in vague or edge.b in vague or is_refused(edge) or groups_clash(edge):
            unsure.append(edge)
        else:
            partition.join(edge.a, edge.b)
            grouping.joined.append(edge)
    # One question for each two groups is enough.
    asked = set()
    for edge in sorted(unsure, key=lambda edge: (-edge.score, edge.a, edge.b)):
        groups = frozenset(partition.members(end)[0] for end in edge[:2])
        if len(groups) > 1 and groups not in asked and not is_refused(edge):
            asked.add(groups)
            grouping.doubtful.append(edge)
    return grouping


def _vague(edges: Iterable[Edge], clash: Callable[[int, int], bool]) -> set[int]:
    """The addresses that match two which cannot both be right."""
    matches = defaultdict(list)
    for a, b, *_ in edges:
        matches[a].append(b)
        matches[b].append(a)
    return {
        address
        for address, others in matches.items()
        if any(clash(*two) for two in combinations(others[:_WITNESSES], 2))
    }


def group_numbers(count: int, partition: Partition) -> list[int]:
    """The group of each address, counted from 1 in the order of the addresses."""
    numbers, last = [0] * count, 0
    for address in range(count):
        if not numbers[address]:
            last += 1
            for member in partition.members(address):
                numbers[member] = last
    return numbers


def dedupe(texts: Sequence[str], matcher: Matcher) -> list[int]:
    """The group of each text. Each text that is no address is a group of its own, numbered after the others."""
    found = distinct(texts, matcher)
    addresses, edges = found.addresses, []
    pairs = candidate_pairs(addresses, matcher.level)
    for batch in batches(range(len(addresses))):
        edges += [Edge(a, b, scored.score) for a, b, _, scored in likely_pairs(addresses, batch, pairs, matcher)]
    grouping = group(edges, matcher.threshold, lambda a, b: matcher.conflict(addresses[a], addresses[b]))
    numbers = group_numbers(len(addresses), grouping.partition)
    spare = iter(range(max(numbers, default=0) + 1, 2**62))
    return [numbers[found.numbers[text]] if text in found.numbers else next(spare) for text in texts]
