"""What each kind of job makes of its scored pairs: the doubtful ones, the counts, and the new columns."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count

from inference.core.message import Message, sentences
from inference.formats.tables.table import Figure
from inference.jobs.progress import Progress
from inference.matching.comparing.scores import DOUBTFUL, verdict_of
from inference.matching.grouping.distinct import fullness
from inference.matching.grouping.groups import Edge, group, group_numbers
from inference.matching.grouping.linking import Link, link
from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address
from inference.matching.parsing.parse import FAULTS
from inference.store.address_rows import AddressRows

_DECIDED = {
    True: Message("Accepted in review.", "已人工确认为相同。"),
    False: Message("Rejected in review.", "已人工确认为不同。"),
    None: Message(""),
}
_TO_CHECK = Message("To check.", "待检查。")
_MATCHES = Message("Matches row {}.", "与第 {} 行相同。")
_MAY_MATCH = Message("To check: it may be the same as row {}.", "待检查：可能与第 {} 行相同。")
_ALONE = Message("No other row has this address.", "没有其他行是这个地址。")
_NO_LINK = Message("No row of the reference has this address.", "参照表中没有这个地址。")


def _score(score: float) -> Figure:
    return Figure(round(score, 3))


class Outcome(ABC):
    columns: Sequence[str]
    doubtful: Sequence[Edge]

    def __init__(self, rows: AddressRows, matcher: Matcher) -> None:
        self._rows, self._matcher = rows, matcher
        self._row_addresses = rows.row_addresses()
        self._address: Callable[[int], Address] = lru_cache(50_000)(
            lambda number: matcher.aliases.parse(rows.text_of(number), once=True)
        )
        self._decide(list(map(Edge._make, rows.scores())))

    @abstractmethod
    def _decide(self, edges: Sequence[Edge]) -> None: ...

    @abstractmethod
    def _matched(self) -> int: ...

    @abstractmethod
    def values(self, say: Callable[[str], str]) -> Iterator[Sequence[str]]:
        """The new cells of each row of the table. `say` chooses the language of its prose."""

    def to_check(self) -> Iterator[bool]:
        """For each row, whether it has a doubtful pair."""
        doubted = {address for edge in self.doubtful for address in edge[:2]}
        return (address in doubted for address in self._row_addresses)

    def count_into(self, progress: Progress) -> None:
        progress.total = progress.done = len(self._row_addresses)
        progress.flagged = len(self.doubtful)
        # Rows that repeat another, are linked, or are an exact pair.
        progress.counts["matched"] = self._matched()
        progress.counts["not_addresses"] = sum(address < 0 for address in self._row_addresses)

    def _conflict(self, a: int, b: int) -> bool:
        return self._matcher.conflict(self._address(a), self._address(b))

    def _reasons(self, edges: Iterable[Edge], say: Callable[[str], str]) -> dict[tuple[int, int], str]:
        wanted = {(edge.a, edge.b) for edge in edges}
        return {pair: say(Message(*texts)) for pair, texts in self._rows.reasons() if pair in wanted}


class _Pairs(Outcome):
    columns = ("score", "verdict", "reason")

    def _decide(self, edges: Sequence[Edge]) -> None:
        self._edges = edges
        self.doubtful = [edge for edge in edges if self._is_doubtful(edge)]

    def _is_doubtful(self, edge: Edge) -> bool:
        return edge.decision is None and DOUBTFUL <= edge.score < self._matcher.threshold

    def _verdict(self, edge: Edge) -> str:
        if edge.decision is None:
            return verdict_of(edge.score, self._matcher.threshold)
        return "exact" if edge.decision else "different"

    def _matched(self) -> int:
        return sum(self._verdict(edge) == "exact" for edge in self._edges)

    def values(self, say: Callable[[str], str]) -> Iterator[Sequence[str]]:
        for edge, (_, texts) in zip(self._edges, self._rows.reasons(), strict=True):
            opening = _TO_CHECK if self._is_doubtful(edge) else _DECIDED[edge.decision]
            reason = Message(*texts)
            yield _score(edge.score), self._verdict(edge), say(sentences(opening, reason) if opening else reason)


class _Groups(Outcome):
    columns = ("group", "canonical", "score", "reason")

    def _decide(self, edges: Sequence[Edge]) -> None:
        self._grouping = group(edges, self._matcher.threshold, self._conflict)
        self.doubtful = self._grouping.doubtful
        self._groups = group_numbers(max(self._row_addresses, default=-1) + 1, self._grouping.partition)

    def _matched(self) -> int:
        return sum(address >= 0 for address in self._row_addresses) - max(self._groups, default=0)

    def values(self, say: Callable[[str], str]) -> Iterator[Sequence[str]]:
        grouping, groups = self._grouping, self._groups
        addresses = [address._replace(text="") for address in self._rows.addresses()]
        sizes = Counter(groups[address] for address in self._row_addresses if address >= 0)
        heads = {
            groups[members[0]]: max(members, key=lambda member: fullness(self._address(member)))
            for members in grouping.partition.groups()
        }
        # Each address's best edge of each kind. They come best first.
        joined, doubts = (
            {end: edge for edge in reversed(edges) for end in edge[:2]} for edges in (grouping.joined, self.doubtful)
        )
        reasons = self._reasons((*joined.values(), *doubts.values()), say)
        spare = count(max(groups, default=0) + 1)

        def about(edge: Edge, address: int, opening: Message) -> str:
            place = addresses[edge.a + edge.b - address].place
            return sentences(Message(opening.format(place), opening.zh.format(place)), reasons[edge.a, edge.b])

        for address in self._row_addresses:
            if address < 0:
                yield Figure(next(spare)), "", "", say(FAULTS[address])
                continue
            number, stored = groups[address], addresses[address]
            head, score, size = heads.get(number, address), 1.0, sizes[number]
            if head != address:
                edge = joined[address]
                score, reason = edge.score, sentences(_DECIDED[edge.decision], about(edge, address, _MATCHES))
            elif size > 1:
                reason = Message(
                    f"Every part agrees with the canonical address, which {size} rows share.",
                    f"各部分与标准地址一致，共 {size} 行。",
                )
            else:
                reason = _ALONE
            if address in doubts:
                score = score if size > 1 else doubts[address].score
                reason = sentences(about(doubts[address], address, _MAY_MATCH), reason if size > 1 else "")
            elif stored.remark and head == address:
                reason = sentences(reason, stored.remark)
            yield Figure(number), addresses[head].standard, _score(score), say(reason)


class _Links(Outcome):
    columns = ("reference_row", "score", "verdict", "reason")

    def _decide(self, edges: Sequence[Edge]) -> None:
        candidates = defaultdict(list)
        for edge in edges:
            candidates[edge.a].append(edge)
        self._links = {
            address: link(found, self._matcher.threshold, self._conflict) for address, found in candidates.items()
        }
        self.doubtful = [edge for link in self._links.values() for edge in link.doubtful]

    def _matched(self) -> int:
        return sum(self._links[address].is_linked for address in self._row_addresses if address in self._links)

    def values(self, say: Callable[[str], str]) -> Iterator[Sequence[str]]:
        places = [address.place for address in self._rows.addresses()]
        reasons = self._reasons((link.best for link in self._links.values() if link.best), say)
        for address in self._row_addresses:
            best, is_linked, doubtful = self._links.get(address, Link(None))
            if not best:
                yield "", _score(0), "different", say(_NO_LINK if address >= 0 else FAULTS[address])
            elif is_linked:
                place = places[best.b]
                verdict = "exact" if best.decision else verdict_of(best.score, self._matcher.threshold)
                reason = sentences(_DECIDED[best.decision], reasons[best.a, best.b])
                yield Figure(place) if place.isdecimal() else place, _score(best.score), verdict, say(reason)
            else:
                rows = [places[edge.b] for edge in doubtful or [best]]
                opening = (
                    Message(
                        f"To check: it may be row {' or '.join(rows)}.", f"待检查：可能是第 {' 或 '.join(rows)} 行。"
                    )
                    if doubtful
                    else Message(f"Not linked. The nearest is row {rows[0]}.", f"未关联，最接近的是第 {rows[0]} 行。")
                )
                yield "", _score(best.score), "partial", say(sentences(opening, reasons[best.a, best.b]))


def outcome_of(kind: str, rows: AddressRows, matcher: Matcher) -> Outcome:
    kinds: dict[str, Callable[[AddressRows, Matcher], Outcome]] = {"pairs": _Pairs, "dedupe": _Groups, "link": _Links}
    return kinds[kind](rows, matcher)
