"""What the outcomes of all kinds share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from inference.core.message import Message
from inference.formats.tables.table import Figure
from inference.jobs.progress import Progress
from inference.matching.grouping.edges import Edge
from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address
from inference.store.job.address_rows import AddressRows

DECIDED = {
    True: Message("Accepted in review.", "已人工确认为相同。"),
    False: Message("Rejected in review.", "已人工确认为不同。"),
    None: Message(""),
}


def score_cell(score: float) -> Figure:
    return Figure(round(score, 3))


def address_reader(rows: AddressRows, matcher: Matcher) -> Callable[[int], Address]:
    """A stored address in parts, by its number."""
    return lru_cache(50_000)(lambda number: matcher.aliases.parse(rows.address(number).text, once=True))


class Outcome(ABC):
    columns: Sequence[str]
    doubtful: Sequence[Edge]
    # Doubtful pairs of which no more than one can be right.
    choices: Sequence[Sequence[Edge]] = ()
    # Accepted pairs that contradict other decisions, and so are open again.
    overruled: Collection[Edge] = ()

    def __init__(self, rows: AddressRows, matcher: Matcher) -> None:
        self._rows, self._matcher = rows, matcher
        self._row_addresses = rows.row_addresses()
        self._address = address_reader(rows, matcher)
        self._decide(map(Edge._make, rows.scores()))

    @abstractmethod
    def _decide(self, edges: Iterable[Edge]) -> None: ...

    @abstractmethod
    def _matched(self) -> int: ...

    @abstractmethod
    def values(self, say: Callable[[str], str]) -> Iterator[Sequence[str]]:
        """The new cells of each row of the table. `say` chooses the language of its prose."""

    def to_check(self) -> Iterator[bool]:
        """For each row, whether it has a doubtful pair."""
        doubted = {address for edge in self.doubtful for address in edge[:2]}
        return (self._stands_for(address) in doubted for address in self._row_addresses)

    def _stands_for(self, address: int) -> int:
        return address

    def count_into(self, progress: Progress) -> None:
        progress.total = progress.done = len(self._row_addresses)
        progress.flagged = len(self.doubtful)
        # Rows that repeat another, are linked, or are an exact pair.
        progress.counts["matched"] = self._matched()
        progress.counts["not_addresses"] = sum(address < 0 for address in self._row_addresses)

    def _reasons(self, edges: Iterable[Edge], say: Callable[[str], str]) -> dict[tuple[int, int], str]:
        wanted = {(edge.a, edge.b) for edge in edges}
        return {pair: say(Message(*texts)) for pair, texts in self._rows.reasons() if pair in wanted}
