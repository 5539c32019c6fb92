"""From scored pairs to groups, without letting a vague address chain two places together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, count, product

from inference.matching.grouping.distinct import distinct
from inference.matching.grouping.edges import Edge, batches, likely_pairs
from inference.matching.grouping.index import candidate_pairs
from inference.matching.grouping.rulings import WITNESSES, HowApart, Rulings, overruled
from inference.matching.matcher import Matcher
from inference.matching.partition import Partition


@dataclass
class Grouping:
    partition: Partition = field(default_factory=Partition)
    joined: list[Edge] = field(default_factory=list)
    # For a person to look at: those that score too low, and those that would have joined different places.
    doubtful: list[Edge] = field(default_factory=list)
    # Doubtful pairs that share a group, and exclude each other.
    choices: list[list[Edge]] = field(default_factory=list)
    # Accepted pairs that were treated as undecided.
    overruled: set[Edge] = field(default_factory=set)


def _best_first(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: (-edge.score, edge.a, edge.b))


class _Grouper:
    def __init__(self, edges: Iterable[Edge], threshold: float, apartness: HowApart) -> None:
        edges = _best_first(edges)
        self._apartness = apartness
        self.grouping = Grouping(overruled=overruled([edge for edge in edges if edge.decision is not None], apartness))
        self._partition = self.grouping.partition
        if self.grouping.overruled:
            edges = [edge._replace(decision=None) if edge in self.grouping.overruled else edge for edge in edges]
        self._rulings = Rulings(apartness, (edge for edge in edges if edge.decision is not None))
        for edge in edges:
            if edge.decision:
                self._join(edge)
        sure = [edge for edge in edges if edge.decision is None and edge.score >= threshold]
        unsure = [edge for edge in edges if edge.decision is None and edge.score < threshold]
        self._direct = {edge[:2] for edge in sure}
        self._ask_about([*unsure, *self._join_sure(sure)])
        self._find_choices()

    def _join(self, edge: Edge) -> None:
        self._partition.join(edge.a, edge.b)
        self.grouping.joined.append(edge)

    def _clash(self, a: int, b: int) -> bool:
        is_tied = (min(a, b), max(a, b)) in self._direct or self._partition.together(a, b)
        return not is_tied and self._rulings.clash(a, b)

    def _join_sure(self, sure: Sequence[Edge]) -> list[Edge]:
        """Gives the pairs that had to be held back."""
        partition, vague, held_back = self._partition, self._vague([*self.grouping.joined, *sure]), []

        def may_join(a: int, b: int) -> bool:
            if a in vague or b in vague or self._rulings.rejection(partition, a, b):
                return False
            members = product(partition.members(a)[:WITNESSES], partition.members(b)[:WITNESSES])
            return not any(self._clash(*two) for two in members)

        for edge in sure:
            if partition.together(edge.a, edge.b) or may_join(edge.a, edge.b):
                self._join(edge)
            else:
                held_back.append(edge)
        return held_back

    def _vague(self, edges: Iterable[Edge]) -> set[int]:
        """The addresses that match two which cannot both be right."""
        matches = defaultdict(list)
        for a, b, *_ in edges:
            matches[a].append(b)
            matches[b].append(a)
        return {
            address
            for address, others in matches.items()
            if any(self._clash(*two) for two in combinations(others[:WITNESSES], 2))
        }

    def _ask_about(self, edges: Iterable[Edge]) -> None:
        """One question for each two groups is enough, and none where earlier answers settle it."""
        partition, rulings, asked = self._partition, self._rulings, set()
        for edge in _best_first(edges):
            one, other = partition.members(edge.a), partition.members(edge.b)
            groups = frozenset((one[0], other[0]))
            if len(groups) == 1 or groups in asked or rulings.rejection(partition, edge.a, edge.b):
                continue
            if not (rulings.has_accepted((*one, *other)) and rulings.obstacle(edge.a, edge.b, partition)):
                asked.add(groups)
                self.grouping.doubtful.append(edge)

    def _find_choices(self) -> None:
        # By group: each of its doubtful pairs, with the address at the other end.
        options: dict[int, list[tuple[Edge, int]]] = defaultdict(list)
        for edge in self.grouping.doubtful:
            options[self._partition.members(edge.a)[0]].append((edge, edge.b))
            options[self._partition.members(edge.b)[0]].append((edge, edge.a))
        taken: set[Edge] = set()
        for found in sorted(options.values(), key=len, reverse=True):
            free = [option for option in found if option[0] not in taken][:WITNESSES]
            rivals = {option for two in combinations(free, 2) if self._exclude_each_other(*two) for option in two}
            if choice := [edge for edge, end in free if (edge, end) in rivals]:
                self.grouping.choices.append(choice)
                taken.update(choice)

    def _exclude_each_other(self, one: tuple[Edge, int], other: tuple[Edge, int]) -> bool:
        if self._rulings.rejection(self._partition, one[1], other[1]):
            return True
        forgiven = max(self._apartness(edge.a, edge.b) for edge, _ in (one, other))
        return self._rulings.clash(one[1], other[1], forgiven)


def group(edges: Iterable[Edge], threshold: float, apartness: HowApart) -> Grouping:
    return _Grouper(edges, threshold, apartness).grouping


def group_numbers(total: int, partition: Partition, followers: dict[int, int]) -> list[int]:
    """The group of each address, counted from 1 in their order. A follower has that of the address that it spells."""
    numbers, last = [0] * total, 0
    for address in range(total):
        if address in followers:
            numbers[address] = numbers[followers[address]]
        elif not numbers[address]:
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
    grouping = group(edges, matcher.threshold, lambda a, b: matcher.apartness(addresses[a], addresses[b]))
    followers = {number: head for number, (head, _) in enumerate(found.spellings, len(addresses))}
    numbers = group_numbers(max(found.rows, default=-1) + 1, grouping.partition, followers)
    spare = count(max(numbers, default=0) + 1)
    return [numbers[address] if address >= 0 else next(spare) for address in found.rows]
