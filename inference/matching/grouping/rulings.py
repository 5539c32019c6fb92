"""What people have decided about the pairs of one list, and which further decision would contradict that."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from inference.matching.comparing.limits import Apartness
from inference.matching.grouping.edges import Edge
from inference.matching.partition import Partition

# How many of an address's matches, or of a group's members, are checked against each other.
WITNESSES = 12
HowApart = Callable[[int, int], Apartness]


class Contradiction(NamedTuple):
    """Two addresses that must not be in one group."""

    a: int
    b: int
    # Otherwise they differ in a part.
    is_rejected: bool


class Rulings:
    def __init__(self, apartness: HowApart, decided: Iterable[Edge] = ()) -> None:
        self._apartness = apartness
        self._accepted = Partition()
        self._rejected: dict[int, set[int]] = defaultdict(set)
        # Who accepts 青禾苑 as 青禾大厦 has said that their names do not matter. Their rooms still do.
        self._forgiven: dict[int, Apartness] = {}
        for edge in decided:
            (self.accept if edge.decision else self.reject)(edge.a, edge.b)

    def reject(self, a: int, b: int) -> None:
        self._rejected[a].add(b)
        self._rejected[b].add(a)

    def accept(self, a: int, b: int) -> None:
        forgiven = max(self._apartness(a, b), self._forgiven_for(a, b))
        self._accepted.join(a, b)
        self._forgiven.update(dict.fromkeys(self._accepted.members(a), forgiven))

    def has_accepted(self, addresses: Iterable[int]) -> bool:
        return not self._forgiven.keys().isdisjoint(addresses)

    def accepted_with(self, address: int) -> Sequence[int]:
        return self._accepted.members(address)

    def _forgiven_for(self, a: int, b: int) -> Apartness:
        return max(self._forgiven.get(a, Apartness.NONE), self._forgiven.get(b, Apartness.NONE))

    def clash(self, a: int, b: int, forgiven: Apartness = Apartness.NONE) -> bool:
        """Whether two differ by more than has been forgiven."""
        return self._apartness(a, b) > max(forgiven, self._forgiven_for(a, b))

    def rejection(self, groups: Partition, a: int, b: int) -> Contradiction | None:
        """A rejected pair that has one end in the group of each."""
        if not self._rejected:
            return None
        one, other = sorted((groups.members(a), groups.members(b)), key=len)
        barred = ((member, end) for member in one for end in self._rejected.get(member, ()))
        return next((Contradiction(*two, True) for two in barred if groups.together(two[1], other[0])), None)

    def obstacle(self, a: int, b: int, groups: Partition | None = None) -> Contradiction | None:
        """What speaks against accepting a pair, given the `groups` so far, or else those that people have made."""
        groups = groups or self._accepted
        if groups.together(a, b):
            return None
        if rejection := self.rejection(groups, a, b):
            return rejection
        forgiven = self._apartness(a, b)
        pairs = product(groups.members(a)[:WITNESSES], groups.members(b)[:WITNESSES])
        return next((Contradiction(*two, False) for two in pairs if self.clash(*two, forgiven)), None)


def overruled(decided: Sequence[Edge], apartness: HowApart) -> set[Edge]:
    """The accepted pairs that together would join a rejected pair, or two doors.

    Nothing says which of them is the mistake, so all are to be asked again.
    """
    rulings = Rulings(apartness, (edge for edge in decided if not edge.decision))
    accepted, at_fault = [edge for edge in decided if edge.decision], []
    for edge in accepted:
        if rulings.obstacle(edge.a, edge.b):
            at_fault.append(edge.a)
        rulings.accept(edge.a, edge.b)
    spoilt = {member for address in at_fault for member in rulings.accepted_with(address)}
    return {edge for edge in accepted if edge.a in spoilt}
