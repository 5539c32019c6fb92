"""Choosing, for an address, its row of a master list."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import DOUBTFUL, EXACT, PARTIAL, Match
from inference.matching.grouping.distinct import fullness
from inference.matching.grouping.edges import Edge, is_worth_comparing
from inference.matching.grouping.index import ReferenceIndex
from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address
from inference.matching.parsing.doors import has_door
from inference.matching.parsing.normalise import fold
from inference.matching.parsing.sounds import sound
from inference.matching.parsing.words import Kind

# Every candidate that may be the same is kept, and of the others only enough to make up this many.
_KEPT = 4
# Another row that scores within this of the best is as likely.
_MARGIN = 0.09


class Link(NamedTuple):
    # The best candidate, and whether the address is linked to it.
    best: Edge | None
    is_linked: bool = False
    doubtful: Sequence[Edge] = ()


def _as_names(cells: Sequence[str], reference: Address) -> list[str]:
    """The cells of a reference's row that could be the name of its shop."""
    folded = (fold(cell) for cell in cells if len(cell) < 60)
    return [cell for cell in folded if len(cell) > 2 and not cell.isascii() and cell not in reference.standard]


class References:
    def __init__(self, addresses: Sequence[Address], kept: Sequence[Sequence[str]], matcher: Matcher) -> None:
        """A master list in the order of its signatures, and beside each address the cells that it brings along."""
        self._addresses, self._kept, self._matcher = addresses, kept, matcher
        self._index = ReferenceIndex(addresses, matcher.level)

    def _as_seen_by(self, address: Address, number: int) -> Address:
        """The reference, with its shop's name if that is in another cell and the address ends with it."""
        reference = self._addresses[number]
        for name in _as_names(self._kept[number], reference) if address.names else ():
            if address.rest.endswith(name):
                return self._matcher.aliases.parse(f"{reference.text} {name}")
        return reference

    def best_for(self, addresses: Sequence[Address]) -> Iterator[tuple[int, int, Match]]:
        """The candidates for each address, best first: its position, theirs, and the match."""
        compared = [
            (row, number, Evidence(address, self._as_seen_by(address, number)))
            for row, address in enumerate(addresses)
            for number in self._index.candidates(address)
            if is_worth_comparing(address, self._addresses[number])
        ]
        scores = self._matcher.scores([evidence for *_, evidence in compared])
        found: list[list[int]] = [[] for _ in addresses]
        for at, (row, *_) in enumerate(compared):
            if scores[at].score >= PARTIAL:
                found[row].append(at)

        def merit(at: int) -> tuple[object, ...]:
            # Of a building and its estate, which both contain a flat, the building says more.
            reference = compared[at][2].b
            return scores[at].score, len(reference.sequence), fullness(reference), reference.text

        for candidates in found:
            for rank, at in enumerate(sorted(candidates, key=merit, reverse=True)):
                if rank < _KEPT or scores[at].score >= DOUBTFUL:
                    row, number, evidence = compared[at]
                    yield row, number, self._matcher.explained(evidence, scores[at])


@dataclass
class Linker:
    matcher: Matcher
    # By number: an address, and the cells that a reference brings along.
    address: Callable[[int], Address]
    kept: Callable[[int], Sequence[str]]

    def link(self, candidates: Sequence[Edge]) -> Link:
        """The link of one address. Its `candidates` come best first, and no more than one is accepted."""
        if accepted := next((edge for edge in candidates if edge.decision), None):
            return Link(accepted, True)
        open_ones = [edge for edge in candidates if edge.decision is None]
        if not open_ones:
            return Link(None)
        best, likely = open_ones[0], [edge for edge in open_ones if edge.score >= DOUBTFUL]
        if best.score < DOUBTFUL:
            return self._within(open_ones)
        if best.score >= self.matcher.threshold:
            tied = [best, *(edge for edge in likely[1:] if self._is_tied(edge, best))]
            chosen = self._settled(tied) if len(tied) > 1 else best
            if chosen and chosen.score >= self.matcher.threshold:
                return Link(chosen, True)
        return Link(best, doubtful=likely)

    def _conflict(self, a: int, b: int) -> bool:
        return self.matcher.conflict(self.address(a), self.address(b))

    def _is_tied(self, edge: Edge, best: Edge) -> bool:
        if edge.score >= self.matcher.threshold:
            return True
        one, other = self.address(edge.b), self.address(best.b)
        is_one_door = (one.all_numbers, one.sections) == (other.all_numbers, other.sections)
        return is_one_door and not self._conflict(edge.a, edge.b)

    def _settled(self, tied: Sequence[Edge]) -> Edge | None:
        """The one whose shop the address names, if there is one such. At the place level its door will do too."""
        address = self.address(tied[0].a)
        spoken = sound(fold(address.text))
        named = [{name for name in self._shop_names(edge.b) if name in spoken} for edge in tied]
        # 青禾便利店二店 holds 青禾便利店 too.
        winners = [
            edge
            for edge, own in zip(tied, named, strict=True)
            if own and all(any(name in longer for longer in own) for theirs in named for name in theirs)
        ]
        if len(winners) > 1:
            winners = [edge for edge in winners if all(name in spoken for name in self._shop_names(edge.b))]
        if len(winners) != 1 and self.matcher.level != "door":
            by_door = replace(self.matcher, level="door")
            winners = [edge for edge in tied if by_door.judge(Evidence(address, self.address(edge.b))).score >= EXACT]
        return winners[0] if len(winners) == 1 else None

    def _shop_names(self, number: int) -> list[str]:
        """How they sound."""
        reference = self.address(number)
        written = [name.text for name in reference.names if name.kind >= Kind.TENANT]
        names = (*written, reference.recipient, *_as_names(self.kept(number), reference))
        return [sound(name) for name in names if len(name) > 1]

    def _within(self, candidates: Sequence[Edge]) -> Link:
        """A row that contains the address is a link, if a partial one. A neighbour is not."""
        around = [edge for edge in candidates if not self._conflict(edge.a, edge.b)]
        if not around or (self.matcher.level == "door" and not has_door(self.address(candidates[0].a))):
            return Link(candidates[0])
        best = around[0]

        def is_rival(edge: Edge) -> bool:
            one, other = self.address(edge.b), self.address(best.b)
            judged = self.matcher.judge(Evidence(one, other))
            return judged.has_conflict or judged.score >= DOUBTFUL

        rivals = [edge for edge in around[1:] if edge.score >= best.score - _MARGIN and is_rival(edge)]
        return Link(best, doubtful=[best, *rivals]) if rivals else Link(best, True)
