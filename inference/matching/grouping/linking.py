"""Choosing, for an address, its row of a master list."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import DOUBTFUL, PARTIAL, Match
from inference.matching.grouping.distinct import fullness
from inference.matching.grouping.groups import Edge, worth_comparing
from inference.matching.grouping.index import ReferenceIndex
from inference.matching.matcher import Matcher, Scored
from inference.matching.parsing.address import Address

# A person chooses among this many at the most.
_KEPT = 4
# Another row that scores within this of the best is as likely.
_MARGIN = 0.09


class Link(NamedTuple):
    # The best candidate, and whether the address is linked to it.
    best: Edge | None
    is_linked: bool = False
    doubtful: Sequence[Edge] = ()


def best_candidates(
    addresses: Sequence[Address], numbers: range, first_reference: int, index: ReferenceIndex, matcher: Matcher
) -> Iterator[tuple[int, int, Match]]:
    """The candidates for each of `numbers`, best first. The master list is `addresses` from `first_reference` on."""
    pairs = ((number, first_reference + other) for number in numbers for other in index.candidates(addresses[number]))
    compared = list(worth_comparing(addresses, pairs))
    scores = matcher.scores([evidence for *_, evidence in compared])
    found: dict[int, list[tuple[int, Evidence, Scored]]] = {}
    for (row, other, evidence), scored in zip(compared, scores, strict=True):
        if scored.score >= PARTIAL:
            found.setdefault(row, []).append((other, evidence, scored))
    for row, candidates in found.items():
        # Of a building and its estate, which both contain a flat, the building says more.
        candidates.sort(key=lambda one: (one[2].score, len(one[1].b.sequence), fullness(one[1].b)), reverse=True)
        for other, evidence, scored in candidates[:_KEPT]:
            yield row, other, matcher.explained(evidence, scored)


def link(candidates: Sequence[Edge], threshold: float, conflict: Callable[[int, int], bool]) -> Link:
    """The link of one address, from its `candidates`, which come best first."""
    for edge in candidates:
        if edge.decision or (edge.score == 1 and edge.decision is None):
            return Link(edge, True)
    open_ones = [edge for edge in candidates if edge.decision is None]
    if not open_ones:
        return Link(None)
    best = open_ones[0]
    if DOUBTFUL <= best.score < threshold:
        return Link(best, doubtful=[edge for edge in open_ones if edge.score >= DOUBTFUL])
    if best.score < threshold:
        # A row that contains the address is a link, if a partial one. A neighbour is not.
        open_ones = [edge for edge in open_ones if not conflict(edge.a, edge.b)]
        if not open_ones:
            return Link(best)
        best = open_ones[0]
    rivals = [edge for edge in open_ones[1:] if edge.score >= best.score - _MARGIN and conflict(best.b, edge.b)]
    return Link(best, doubtful=[best, *rivals]) if rivals else Link(best, True)
