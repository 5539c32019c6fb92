"""The outcome of de-duplicating a table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from inference.core.message import Message, sentences
from inference.formats.tables.table import Figure
from inference.jobs.addresses.outcomes.outcome import DECIDED, Outcome, score_cell
from inference.matching.grouping.distinct import fullness
from inference.matching.grouping.edges import Edge
from inference.matching.grouping.groups import group, group_numbers
from inference.matching.parsing.parse import FAULTS, NO_DOOR

_MATCHES = Message("Matches row {}.", "与第 {} 行相同。")
_MAY_MATCH = Message("To check: it may be the same as row {}.", "待检查：可能与第 {} 行相同。")
_ALONE = Message("No other row has this address.", "没有其他行是这个地址。")


class _Shown(NamedTuple):
    place: str
    standard: str
    remark: str
    fullness: int


_UNUSED = _Shown("", "", "", 0)


class Groups(Outcome):
    columns = ("group", "canonical", "score", "reason")

    def _decide(self, edges: Iterable[Edge]) -> None:
        state = self._rows.state()
        spellings = range(state["first_reference"], state.get("first_doorless", 0))
        # The first pairs are those of each spelling with its fullest form. Unless a decision or another pair is about
        # a spelling, it simply goes where that form goes.
        edges, compared = iter(edges), []
        self._followers: dict[int, int] = {}
        for edge in islice(edges, len(spellings)):
            if edge.decision is None:
                self._followers[edge.b] = edge.a
            else:
                compared.append(edge)
        compared += edges
        for address in {end for edge in compared for end in edge[:2]} & self._followers.keys():
            compared.append(Edge(self._followers.pop(address), address, 1.0))
        self._grouping = grouping = group(
            compared, self._matcher.threshold, lambda a, b: self._matcher.apartness(self._address(a), self._address(b))
        )
        self.doubtful, self.choices, self.overruled = grouping.doubtful, grouping.choices, grouping.overruled
        self._groups = group_numbers(max(self._row_addresses, default=-1) + 1, grouping.partition, self._followers)

    def _stands_for(self, address: int) -> int:
        return self._followers.get(address, address)

    def _matched(self) -> int:
        return sum(address >= 0 for address in self._row_addresses) - max(self._groups, default=0)

    def _fullest(self, members: Sequence[int], addresses: Sequence[_Shown]) -> int:
        ranks = {member: addresses[member].fullness or fullness(self._address(member)) for member in members}
        most = max(ranks.values())
        best = [member for member in members if ranks[member] == most]
        return best[0] if len(best) == 1 else max(best, key=lambda member: self._rows.address(member).text)

    def values(self, say: Callable[[str], str]) -> Iterator[Sequence[str]]:
        grouping, groups = self._grouping, self._groups
        addresses = [
            _UNUSED
            if number in self._followers
            else _Shown(address.place, address.standard, address.remark, address.fullness)
            for number, address in enumerate(self._rows.addresses())
        ]
        sizes = Counter(groups[address] for address in self._row_addresses if address >= 0)
        heads = {groups[members[0]]: self._fullest(members, addresses) for members in grouping.partition.groups()}
        # Each address's best edge of each kind. They come best first.
        joined, doubts = (
            {end: edge for edge in reversed(edges) for end in edge[:2]} for edges in (grouping.joined, self.doubtful)
        )
        reasons = self._reasons((*joined.values(), *doubts.values()), say)
        spare = count(max(groups, default=0) + 1)

        def about(edge: Edge, address: int, opening: Message) -> str:
            place = addresses[edge.a + edge.b - address].place
            return sentences(Message(opening.format(place), opening.zh.format(place)), reasons[edge.a, edge.b])

        for address in map(self._stands_for, self._row_addresses):
            if address < 0:
                yield Figure(next(spare)), "", "", say(FAULTS[address])
                continue
            number, remark = groups[address], addresses[address].remark
            head, score, size = heads.get(number, address), 1.0, sizes[number]
            reason: str
            if head != address:
                edge = joined[address]
                score, reason = edge.score, sentences(DECIDED[edge.decision], about(edge, address, _MATCHES))
            elif size > 1:
                reason = Message(
                    f"Every part agrees with the canonical address, which {size} rows share.",
                    f"各部分与标准地址一致，共 {size} 行。",
                )
            else:
                reason = "" if remark == NO_DOOR else _ALONE
            if address in doubts:
                score = score if size > 1 else doubts[address].score
                reason = sentences(about(doubts[address], address, _MAY_MATCH), reason if size > 1 else "")
            elif remark and head == address:
                reason = sentences(reason, remark)
            canonical = addresses[head].standard or self._address(head).standard
            yield Figure(number), canonical, score_cell(score), say(reason)
